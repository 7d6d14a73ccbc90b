"""Deleting the oldest items of a source, by age and by size."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from edgewise.engine.index.cleaner import Cleaner
from edgewise.protocol.ids import version_at
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.catalogue.parts import Usage

log = logging.getLogger(__name__)

#: The most seconds, counted from when an item was added so that indexing old photos does not delete them
#: at once, and the most bytes of pictures in the blob store. None sets no limit.
Retention: TypeAlias = tuple[float | None, int | None]
#: An unfinished item that has not grown for this long is taken to be given up.
_UNFINISHED_SECONDS = 3_600


def enforce(rules: Mapping[str, Retention], catalogue: Catalogue, cleaner: Cleaner) -> None:
    """The rule of the source "*" holds for each source that has none of its own."""
    with catalogue.reading() as tables:
        by_default = dict.fromkeys(tables.parts.sources(), rules["*"]) if "*" in rules else {}
    for source, (max_seconds, max_bytes) in (by_default | dict(rules)).items():
        oldest_kept, room = version_at(max_seconds) if max_seconds else -math.inf, max_bytes or math.inf
        with catalogue.reading() as tables:
            size, oldest = tables.parts.totals(source)
            is_due = oldest is not None and (size > room or oldest < oldest_kept)
            items = tables.parts.usage(source) if is_due else []
        if surplus := list(_surplus(source, items, oldest_kept, room)):
            cleaner.delete_items(surplus[::-1], "retention")


def _surplus(source: str, newest_first: Sequence[Usage], oldest_kept: float, room: float) -> Iterator[int]:
    used, given_up = 0, version_at(_UNFINISHED_SECONDS)
    for item in newest_first:
        if item.is_pending or (not item.is_finished and item.version > given_up):
            continue
        if item.stored_bytes > room:  # it could never be kept, so nothing else goes for its sake
            log.warning("an item of %s bytes is over the whole size of %s", f"{item.stored_bytes:,}", source)
            yield item.item
        elif (used := used + item.stored_bytes) > room or item.version < oldest_kept:
            yield item.item
