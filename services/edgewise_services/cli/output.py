"""Results go to standard output, and progress to standard error."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgewise.errors import InvalidInputError
from edgewise_services.runtime.text import printable

if TYPE_CHECKING:
    from edgewise.client.results import ImageInfo, Track
    from edgewise.vision.arrays import Array


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: Any, one_line: bool = False) -> None:
    print(json.dumps(plain(value), indent=None if one_line else 2), flush=True)


def print_csv(results: Iterable[Any]) -> None:
    from edgewise.client.spreadsheet import to_csv

    sys.stdout.buffer.write(to_csv(results).encode())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Never wraps or cuts a cell, so that names can be copied. Columns with nothing in them are left out."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    if not cells:
        return
    shown = [column for column in range(len(header)) if any(row[column] for row in cells)]
    widths = {column: max(cell_len(row[column]) for row in (header, *cells)) for column in shown}
    for row in ([title.upper() for title in header], *cells):
        print(
            "  ".join(
                row[column] + " " * (widths[column] - cell_len(row[column])) for column in shown
            ).rstrip()
        )


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """A bar, on a terminal. Call what this gives with no arguments for one step, or with done and total."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = title, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=total)
        yield (
            lambda *state: (
                bar.update(task, completed=state[0], total=state[1]) if state else bar.advance(task)
            )
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def time_span(start: datetime, end: datetime | None) -> str:
    """Without an end, it is still going on."""
    return f"{local_time(start)} to {f'{end.astimezone():%H:%M:%S}' if end else 'now'}"


def titled(image: "ImageInfo", name: str | None = None) -> str:
    """Its name, with the time in the clip for a frame of a video, or the number of a page."""
    name = name or image.name
    if image.page:
        return f"{name}, page {image.page}"
    if image.clip_seconds is None:
        return name
    return f"{name} at {clip_time(image.clip_seconds)}"


def clip_time(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"


def in_view(track: "Track") -> str:
    if track.start_seconds is None or track.end_seconds is None:
        return time_span(track.start, track.end if track.ended else None)
    return f"{clip_time(track.start_seconds)} to {clip_time(track.end_seconds)}"


def metadata_text(image: "ImageInfo") -> str:
    return ", ".join(f"{key}={value}" for key, value in image.metadata.items())


def plain(value: Any) -> Any:
    """Results and messages as what JSON can hold."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "DESCRIPTOR"):
        if hasattr(value, "ToJsonString"):
            return value.ToJsonString()
        fields = value.DESCRIPTOR.fields
        value = {
            f.name: None if f.has_presence and not value.HasField(f.name) else getattr(value, f.name)
            for f in fields
        }
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [plain(inner) for inner in value]
    return value.isoformat() if isinstance(value, datetime) else value


def save_picture(out: Path, rgb: "Array") -> None:
    from PIL import Image

    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rgb).save(out)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"cannot write {out}: {getattr(error, 'strerror', None) or error}") from None
