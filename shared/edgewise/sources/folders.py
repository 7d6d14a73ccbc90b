"""Finding the pictures and videos in files and folders."""

# ruff: noqa: PTH112, PTH116
# Paths stay strings here: a Path for each file would double the time of a scan.

import os
import stat
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from edgewise.sources.kinds import OTHER, PICTURE, RAW, SIDECAR, UNREADABLE, VIDEO, has_jpeg_beside, kind_of

INDEX_MARKER = "edgewise-index.json"
_SYSTEM_FOLDERS = {
    "@eaDir",
    "#recycle",
    "$RECYCLE.BIN",
    "__MACOSX",
    "System Volume Information",
    "lost+found",
}

AnyPath = str | os.PathLike[str]


class FoundFile(NamedTuple):
    path: str
    """Absolute. Bytes that are not valid text stand as surrogates, as in `os.fsdecode`."""
    size: int
    mtime_ns: int
    is_video: bool


def absolute(path: AnyPath) -> str:
    """Links stay as the user wrote them."""
    return os.path.normpath(Path(path).absolute())


def is_gone(path: bytes) -> bool:
    """Whether nothing is at `path`. A file that we may not look at is not gone."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


class Scan:
    """The pictures and videos in `paths`, each once and in a repeatable order, found while you iterate.

    A path that is not a folder is always yielded, even a missing one, so that it fails with its own reason.
    Afterwards `passed_over` counts what could not be used, by kinds such as "other files".
    """

    def __init__(self, paths: Iterable[AnyPath], exclude: Iterable[AnyPath] = ()) -> None:
        self._paths = list(dict.fromkeys(map(absolute, paths)))
        self._excluded = {Path(os.path.realpath(folder)) for folder in exclude}
        self.passed_over: Counter[str] = Counter()

    def __iter__(self) -> Iterator[FoundFile]:
        self.passed_over.clear()
        named, folders = set(), deque[str]()
        for path in self._paths:
            if os.path.isdir(path):
                folders.append(path)
            else:
                named.add(path)
                yield _named_file(path)
        yield from (file for file in self._walk(folders) if file.path not in named)

    def examine(self, path: str) -> FoundFile | None:
        """The file at `path`, if a scan of its folder would yield it."""
        try:
            status = os.stat(path)
        except OSError:
            self.passed_over[UNREADABLE] += 1
            return None
        kind = kind_of(path) if stat.S_ISREG(status.st_mode) else OTHER
        if kind == RAW and has_jpeg_beside(path, os.path.isfile):
            kind = "RAW files with a JPEG beside them"
        if kind in (PICTURE, RAW, VIDEO):
            return FoundFile(path, status.st_size, status.st_mtime_ns, kind == VIDEO)
        if kind != SIDECAR:
            self.passed_over[kind] += 1
        return None

    def is_excluded(self, folder: str) -> bool:
        """Whether `folder` is, or lies in, an excluded folder or an index's own."""
        real = Path(os.path.realpath(folder))
        return any(
            each in self._excluded or os.path.lexists(each / INDEX_MARKER) for each in (real, *real.parents)
        )

    def _walk(self, starts: deque[str]) -> Iterator[FoundFile]:
        """Depth first. Linked folders wait until the end, so a picture goes by its real path if it can."""
        visited = set(map(str, self._excluded))
        while starts:
            start = starts.popleft()
            stack = [] if self.is_excluded(start) else [(start, os.path.realpath(start))]
            while stack:
                folder, real = stack.pop()
                if real in visited:
                    continue
                visited.add(real)
                inside = []
                for entry in self._entries(folder):
                    if entry.is_dir(follow_symlinks=False):
                        inside.append((entry.path, str(Path(real, entry.name))))
                    elif entry.is_symlink() and os.path.isdir(entry.path):
                        if not Path(real).is_relative_to(os.path.realpath(entry.path)):
                            starts.append(entry.path)
                    elif file := self.examine(entry.path):
                        yield file
                stack.extend(reversed(inside))

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not is_hidden(entry.name)]
        except OSError:
            self.passed_over["unreadable folders"] += 1
            return []
        if any(entry.name == INDEX_MARKER for entry in entries):
            return []
        return sorted(entries, key=attrgetter("name"))


def _named_file(path: str) -> FoundFile:
    try:
        status = Path(path).stat()
    except OSError:
        return FoundFile(path, 0, 0, is_video=False)
    is_video = stat.S_ISREG(status.st_mode) and kind_of(path) == VIDEO
    return FoundFile(path, status.st_size, status.st_mtime_ns, is_video)
