"""A collection's segment files, oldest first. Every change is durable, and any crash leaves them whole.

Each write has a number, and a file is named for the first and last write that it holds. So a merged file's
name says which files it replaces, and no list of them is needed.
"""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from edgewise.errors import EdgewiseError, UnavailableError
from edgewise.runtime.background import in_background
from edgewise.store.disk import RESERVED_BYTES, UNFINISHED, explained, replacing, require_room
from edgewise.store.vectors.embedded.compaction import due_for_rewriting
from edgewise.store.vectors.embedded.payloads import Payloads, compiled, with_keys
from edgewise.store.vectors.embedded.segment import (
    Column,
    Segment,
    Selection,
    joined_columns,
    keys_of,
    mark_alive,
    write_segment,
)
from edgewise.store.vectors.interface import Shape

log = logging.getLogger(__name__)

_SUFFIX = ".segment"
#: Half of the reserve is left for the catalogue, which has to record what is written here.
_ROOM = RESERVED_BYTES // 2


class Segments:
    """`current` is replaced and never changed, so a query needs no lock. Writers hold `turn`."""

    def __init__(self, folder: Path, spaces: Sequence[Shape]) -> None:
        self.spaces = spaces
        self.turn = threading.RLock()
        self.current: Sequence[Segment] = list(_recovered(folder))
        self._folder = folder
        self._last_write = max((_writes(segment.path)[-1] for segment in self.current), default=0)
        self._compaction: Future[None] | None = None
        self._is_closed = False
        if self.current:  # a crash may have come between adding points and removing their old rows
            newest = self.current[-1]
            self._remove(self.holding(newest.payloads.keys_at(newest.alive))[:-1])

    def holding(self, keys: Sequence[str]) -> Selection:
        test = compiled(with_keys(keys))
        return [(segment, rows) for segment in self.current if (rows := segment.passing(test)).any()]

    def add(self, payloads: Payloads, columns: Iterator[tuple[str, Column]]) -> None:
        """These points take the place of any with the same keys."""
        with self._writing():
            require_room(self._folder, _ROOM)
            self._last_write += 1
            path = self._path(self._last_write, self._last_write)
            with replacing(path) as file:
                write_segment(file, payloads, columns)
            added = Segment.read(path)
            self._remove(self.holding(keys_of([(added, added.alive)])), added)

    def remove(self, keys: Sequence[str]) -> None:
        with self._writing():
            self._remove(self.holding(keys))

    def compact_soon(self) -> None:
        with self.turn:
            if not self._compaction and self._due():
                self._compaction = in_background(self._compact)

    def close(self) -> None:
        """Waits for the rewrites that are due."""
        with self.turn:
            self._is_closed, compaction = True, self._compaction
        if compaction:
            compaction.result()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.turn:
            if self._is_closed:
                raise UnavailableError("the vector store has just been closed")
            yield
            self.compact_soon()

    def _remove(self, doomed: Selection, *added: Segment) -> None:
        thinned = {segment: segment.without(rows) for segment, rows in doomed}
        self.current = [*(thinned.get(segment, segment) for segment in self.current), *added]

    def _due(self) -> Sequence[Segment]:
        segments = self.current
        places = due_for_rewriting([each.count for each in segments], [len(each.alive) for each in segments])
        if places:
            return segments[places]
        return [segment for segment in segments if len(segment.columns) > len(self.spaces)][:1]

    def _compact(self) -> None:
        try:
            with explained("merging the vector store's files"):
                while due := self._next_or_end():
                    self._rewrite(due)
        except Exception as error:  # the next write tries again
            log.warning("%s", error, exc_info=not isinstance(error, EdgewiseError))
            self._compaction = None

    def _next_or_end(self) -> Sequence[Segment]:
        with self.turn:
            if not (due := self._due()):
                self._compaction = None
            return due

    def _rewrite(self, old: Sequence[Segment]) -> None:
        """Writers only wait while the new file takes the place of the old ones."""
        kept = [(segment, segment.alive) for segment in old if segment.count]
        paths = [segment.path for segment in old]
        path = self._path(_writes(paths[0])[0], _writes(paths[-1])[-1])
        with ExitStack() as until_replaced:
            if kept:
                require_room(self._folder, _ROOM, sum(each.stat().st_size for each in paths))
                with replacing(path) as file:
                    payloads = Payloads.joined([(segment.payloads, rows) for segment, rows in kept])
                    write_segment(file, payloads, joined_columns(kept, self.spaces))
                    file.flush()
                    os.fsync(file.fileno())
                    until_replaced.enter_context(self.turn)
                    now = {segment.path: segment.alive for segment in self.current}
                    mark_alive(file, np.concatenate([now[segment.path][rows] for segment, rows in kept]))
            until_replaced.enter_context(self.turn)
            others = [segment for segment in self.current if segment.path not in paths]
            self.current = sorted([*others, *([Segment.read(path)] if kept else [])], key=lambda s: s.path)
        for replaced in set(paths) - ({path} if kept else set()):
            replaced.unlink()

    def _path(self, first: int, last: int) -> Path:
        return self._folder / f"{first:012}-{last:012}{_SUFFIX}"


def _writes(path: Path) -> range:
    first, last = path.stem.split("-")
    return range(int(first), int(last) + 1)


def _recovered(folder: Path) -> Iterator[Segment]:
    """Removes what a crash left behind, and damaged files, whose points the engine then computes again."""
    for draft in folder.glob(f"*{UNFINISHED}"):
        draft.unlink()
    covered = 0
    paths = folder.glob(f"[0-9]*-[0-9]*[0-9]{_SUFFIX}")
    for path in sorted(paths, key=lambda path: (_writes(path).start, -_writes(path).stop)):
        if _writes(path).stop <= covered:
            path.unlink()
            continue
        try:
            yield Segment.read(path)
            covered = _writes(path).stop
        except (LookupError, TypeError, ValueError) as error:
            log.warning("%s is damaged: %s", path, error)
            path.unlink()
