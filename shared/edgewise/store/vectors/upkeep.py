"""When Qdrant Edge may tidy up. It holds the GIL meanwhile, and no query should sit through two pauses."""

import math
import time

import qdrant_edge as qdrant

_BUSY_SECONDS = 5
#: After a pause: enough for a query to finish on a busy machine, or else for a first one to show up.
_BUSY_REST_SECONDS, _IDLE_REST_SECONDS = 1, 0.1


class Upkeep:
    def __init__(self, shard: qdrant.EdgeShard) -> None:
        self._shard = shard
        self._asked_at = self._paused_at = -math.inf
        self._unflushed = False

    def note_query(self) -> None:
        self._asked_at = time.monotonic()

    def wait_until_rested(self) -> None:
        while (seconds := self._rest_left()) > 0:
            time.sleep(seconds)

    def step(self) -> None:
        """Make at most one pause, and none too soon after the last."""
        if self._rest_left() > 0:
            return
        if self._unflushed:
            self._shard.flush()  # lets the write-ahead log shrink
            self._unflushed, self._paused_at = False, time.monotonic()
        elif self._shard.optimize():  # seals full segments, and rewrites those thinned by deletes
            self._unflushed, self._paused_at = True, time.monotonic()

    def _rest_left(self) -> float:
        now = time.monotonic()
        rest = _BUSY_REST_SECONDS if now - self._asked_at < _BUSY_SECONDS else _IDLE_REST_SECONDS
        return self._paused_at + rest - now
