"""Deleting the oldest items of a source, by age and by size."""

import logging
import math
import time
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
_REST_RATIO = 20


class Retainer:
    """The rule of the source "*" holds for each source that has none of its own."""

    def __init__(self, rules: Mapping[str, Retention], catalogue: Catalogue, cleaner: Cleaner) -> None:
        self._rules = rules
        self._catalogue = catalogue
        self._cleaner = cleaner
        self._rested_at = 0.0

    def enforce(self) -> None:
        """Does nothing too soon after a long look through the catalogue. Deleting itself earns no rest."""
        if (start := time.monotonic()) >= self._rested_at:
            surplus = list(self._surplus())
            self._rested_at = start + _REST_RATIO * (time.monotonic() - start)
            if surplus:
                self._cleaner.delete_items(surplus[::-1], "retention")

    def _surplus(self) -> Iterator[int]:
        with self._catalogue.reading() as tables:
            by_default = dict.fromkeys(tables.parts.sources(), self._rules["*"]) if "*" in self._rules else {}
            for source, (max_seconds, max_bytes) in (by_default | dict(self._rules)).items():
                oldest_kept, room = (
                    version_at(max_seconds) if max_seconds else -math.inf,
                    max_bytes or math.inf,
                )
                size, oldest = tables.parts.totals(source)
                if oldest is not None and (size > room or oldest < oldest_kept):
                    yield from _beyond(source, tables.parts.usage(source), oldest_kept, room)


def _beyond(source: str, newest_first: Sequence[Usage], oldest_kept: float, room: float) -> Iterator[int]:
    used, given_up = 0, version_at(_UNFINISHED_SECONDS)
    for item in newest_first:
        if item.is_pending or (not item.is_finished and item.version > given_up):
            continue
        if item.stored_bytes > room:  # it could never be kept, so nothing else goes for its sake
            log.warning("an item of %s bytes is over the whole size of %s", f"{item.stored_bytes:,}", source)
            yield item.item
        elif (used := used + item.stored_bytes) > room or item.version < oldest_kept:
            yield item.item
