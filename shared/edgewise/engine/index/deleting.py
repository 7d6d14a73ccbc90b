"""Deleting. The catalogue forgets a part at once, and notes what the other stores still have to remove."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from edgewise.store.catalogue.database import Tables
from edgewise.store.catalogue.parts import Part
from edgewise.v1.image_pb2 import KIND_PICTURE

Cause: TypeAlias = Literal["request", "retention", "pruned", "replaced", "moved"]


def remove_parts(tables: Tables, parts: Sequence[Part], cause: Cause, *, keep_items: bool = False) -> int:
    """Remove parts, and the items that they leave empty. Counts whole pictures, and items that had none."""
    if not parts:
        return 0
    if cause == "request":  # a time range may hold only some parts of a track
        parts = tables.tracks.with_their_tracks(parts)
    keys = [part.image.key for part in parts]
    tables.garbage.add([part.image for part in parts])
    tables.parts.remove(keys)
    tables.events.append("deleted", cause, keys)
    emptied = [] if keep_items else tables.items.remove_empty(list({part.item for part in parts}))
    if cause in ("request", "retention"):
        tables.items.note_deleted_files(emptied)
    pictures = [part.item for part in parts if part.image.kind == KIND_PICTURE]
    return len(pictures) + len({item.number for item in emptied}.difference(pictures))


def items_named(tables: Tables, ids: Sequence[str]) -> list[int]:
    """The numbers of the items that have any of `ids`, or a part that has."""
    numbers = {part.item for part in tables.parts.get(ids).values()}
    return sorted(numbers | {item.number for item in tables.items.get(ids).values()})
