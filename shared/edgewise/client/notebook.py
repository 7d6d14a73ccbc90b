"""Hits that show as pictures in a notebook."""

import base64
from collections.abc import Callable, Iterable
from contextlib import suppress
from html import escape
from pathlib import PurePath
from typing import Any, SupportsIndex, overload

from edgewise.client.metadata import as_text
from edgewise.client.results import Hit
from edgewise.errors import EdgewiseError

_SIDE = 200
_MOST_SHOWN = 60


class Hits(list[Hit]):
    """A list like any other. `picture` takes an id and a side, and is called only to show it."""

    def __init__(self, hits: Iterable[Hit], picture: Callable[[str, int], bytes]) -> None:
        super().__init__(hits)
        self._picture = picture

    @overload
    def __getitem__(self, place: SupportsIndex) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> "Hits": ...
    def __getitem__(self, place: SupportsIndex | slice) -> "Hit | Hits":
        if isinstance(place, slice):
            return Hits(super().__getitem__(place), self._picture)
        return super().__getitem__(place)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is a plain list, with no tie to the index."""
        return list, (list(self),)

    def _repr_html_(self) -> str:
        figures = "".join(map(self._figure, self[:_MOST_SHOWN]))
        rest = f"<p>and {len(self) - _MOST_SHOWN:,} more</p>" if self[_MOST_SHOWN:] else ""
        style = "display:flex;flex-wrap:wrap;gap:12px;align-items:flex-start"
        # The classes keep MathJax from reading a name's dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{figures or "No hits"}</div>{rest}'
        )

    def _figure(self, hit: Hit) -> str:
        picture = "(no picture: it is deleted, or the index is closed)"
        with suppress(EdgewiseError):
            jpeg = base64.b64encode(self._picture(hit.id, _SIDE)).decode()
            picture = (
                f'<img src="data:image/jpeg;base64,{jpeg}" alt="" style="display:block;margin:0">{_box(hit)}'
            )
        when = "" if hit.clip_seconds is None else f" at {hit.clip_seconds:.1f} s"
        details = "\n".join([hit.name, *(f"{key}: {value}" for key, value in hit.metadata.items())])
        return (
            f'<div title="{escape(as_text(details))}" style="width:{_SIDE}px;overflow-wrap:anywhere">'
            f'<div style="position:relative;width:fit-content">{picture}</div>'
            f"<b>{hit.score:.3f}</b> {escape(as_text(PurePath(hit.name).name))}{when}</div>"
        )


def _box(hit: Hit) -> str:
    if not hit.box:
        return ""
    shares = zip(("left", "top", "width", "height"), hit.box, (hit.width, hit.height) * 2, strict=True)
    place = "".join(f"{name}:{100 * pixels / side:.1f}%;" for name, pixels, side in shares)
    return f'<div style="position:absolute;{place}box-sizing:border-box;border:2px solid #ffd400"></div>'
