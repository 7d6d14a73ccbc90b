"""Watching a folder for pictures and videos that have finished arriving."""

import logging
import os
import stat
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import watchfiles

from edgewise.errors import EdgewiseError, LimitError
from edgewise.imaging.decode import decode
from edgewise.runtime.workers import Workers
from edgewise.sources.endings import Ending, ending_of
from edgewise.sources.folders import AnyPath, FoundFile, Scan, absolute, is_hidden
from edgewise.sources.kinds import RAW, kind_by_name

log = logging.getLogger(__name__)

_BATCH_FILES = 256
_TICK_MS = 100
_RETRY_SECONDS = 1.0
_TRIAL_SIDE = 64


@dataclass(frozen=True)
class SettleTimes:
    """How many seconds a file must stay unchanged before it is handed on."""

    whole: float = 0.3
    doubtful: float = 3
    """It may be whole, and is taken if it decodes; or it is a RAW file, whose JPEG may be on its way."""
    unknown: float = 30
    """Nothing in the file says whether it is whole."""
    cut_off: float = 3600
    """Its end is missing: a stalled copy, until this long has passed, and then a damaged file."""
    rescan: float = 60
    """Between full scans, which find what the system does not announce, as on network shares."""


def watch(
    folder: AnyPath,
    stop: threading.Event,
    exclude: Iterable[AnyPath] = (),
    settle: SettleTimes = SettleTimes(),
) -> Iterator[list[FoundFile]]:
    """Yield batches of the files that a `Scan` of `folder` finds, now and later, until `stop` is set.

    A file comes once it has stopped changing, and again after each change. A missing folder is waited for.
    """
    root = absolute(folder)
    arrivals = _Arrivals(root, list(exclude), settle)
    for paths in _changes(root, stop, settle.rescan):
        arrivals.notice(paths)
        with closing(arrivals.settled()) as settled:
            while not stop.is_set() and (batch := list(islice(settled, _BATCH_FILES))):
                yield batch


def _changes(root: str, stop: threading.Event, rescan: float) -> Iterator[set[str]]:
    """Several times a second, the paths that may have changed. `root` among them stands for everything."""
    trouble = None
    while not stop.is_set():
        try:
            identity, next_scan = _identity(root), 0.0
            for events in watchfiles.watch(
                root,
                watch_filter=None,
                debounce=2 * _TICK_MS,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                if (watchfiles.Change.deleted, root) in events or _identity(root) != identity:
                    break
                trouble, paths = None, _within(root, (path for _, path in events))
                if time.monotonic() >= next_scan:
                    paths.add(root)
                    next_scan = time.monotonic() + rescan
                yield paths
        # Besides a missing folder: the system's limit on watches, or a name that is not valid text.
        except (OSError, RuntimeError, UnicodeError) as error:
            if trouble != str(error):
                trouble = str(error)
                log.warning("cannot watch %r just now, so looking at it every second: %r", root, trouble)
            yield {root}
            stop.wait(_RETRY_SECONDS)


def _within(root: str, paths: Iterable[str]) -> set[str]:
    """`paths` as a scan of `root` spells them: the system may report a file by way of any link."""
    real_root = Path(os.path.realpath(root))
    places = (Path(os.path.realpath(path.parent), path.name) for path in map(Path, paths))
    return {str(root / place.relative_to(real_root)) for place in places if real_root in place.parents}


def _identity(folder: str) -> tuple[int, int]:
    """This changes when the folder is replaced, mounted or unmounted."""
    status = Path(folder).stat()
    return status.st_dev, status.st_ino


@dataclass
class _Waiting:
    file: FoundFile
    since: float
    wait: float | None = None
    must_decode: bool = False


class _Arrivals:
    """Which files are still settling, and which have been handed on."""

    def __init__(self, root: str, exclude: list[AnyPath], settle: SettleTimes) -> None:
        self._root, self._exclude, self._settle = root, exclude, settle
        self._rules = Scan([], exclude)
        self._waiting: dict[str, _Waiting] = {}
        self._handed_on: dict[str, FoundFile] = {}

    def notice(self, paths: set[str]) -> None:
        if self._root in paths:
            found = list(Scan([self._root], self._exclude))
            self._handed_on = {file.path: file for file in found if self._handed_on.get(file.path) == file}
        else:
            found = [file for path in sorted(paths) for file in self._files_at(path)]
        for file in found:
            if self._handed_on.get(file.path) != file and file.path not in self._waiting:
                self._waiting[file.path] = _Waiting(file, time.monotonic())

    def settled(self) -> Generator[FoundFile]:
        with closing(Workers(1)) as decoder:  # its process starts only if it is asked
            yield from self._settled(decoder)

    def _settled(self, decoder: Workers) -> Iterator[FoundFile]:
        for path, waiting in list(self._waiting.items()):
            if time.monotonic() - waiting.since < self._settle.whole:
                continue
            if waiting.wait is None:
                waiting.wait, waiting.must_decode = self._wait_for(waiting.file)
            if waiting.must_decode and time.monotonic() - waiting.since >= waiting.wait:
                waiting.must_decode = False
                if _is_cut_off(waiting.file, decoder):
                    waiting.wait = self._settle.cut_off
            # Looked at after its ending, so that a write in between is not missed.
            file = self._rules.examine(path)
            if file is None:
                del self._waiting[path]
            elif file != waiting.file:
                self._waiting[path] = _Waiting(file, time.monotonic())
            elif time.monotonic() - waiting.since >= waiting.wait:
                self._handed_on[path] = self._waiting.pop(path).file
                yield file

    def _files_at(self, path: str) -> Iterable[FoundFile]:
        place = Path(path)
        if any(map(is_hidden, place.relative_to(self._root).parts)):
            return []
        if self._rules.is_excluded(str(place.parent)):
            return []
        if file := self._rules.examine(path):
            # A write into a preallocated file can leave its size and time as they were.
            if path in self._waiting:
                self._waiting[path] = _Waiting(file, time.monotonic())
            return [file]
        self._handed_on.pop(path, None)
        # Links to folders are left to the next full scan, which knows loops and doubles.
        return Scan([path], self._exclude) if _is_real_folder(place) else []

    def _wait_for(self, file: FoundFile) -> tuple[float, bool]:
        """How long the file must stay as it is, and whether it must then decode."""
        path, settle = Path(file.path), self._settle
        try:
            # Not mtime, which a copy may set to the original's.
            if time.time() - path.stat().st_ctime > settle.cut_off:
                return 0, False
            with path.open("rb") as stream:
                ending = ending_of(stream, is_video=file.is_video)
        except OSError:
            ending = Ending.UNKNOWN
        if ending is Ending.MISSING:
            log.info("waiting for the rest of %r", file.path)
        waits = {
            Ending.REACHED: settle.doubtful if kind_by_name(file.path) == RAW else 0,
            Ending.ASK_DECODER: settle.doubtful,
            Ending.UNKNOWN: settle.unknown,
            Ending.MISSING: settle.cut_off,
        }
        return waits[ending], ending is Ending.ASK_DECODER


def _is_cut_off(file: FoundFile, decoder: Workers) -> bool:
    try:
        decoder.submit(partial(decode, Path(file.path), _TRIAL_SIDE)).result()
    except LimitError:  # waiting will not make it smaller
        return False
    except EdgewiseError:
        log.info("waiting for the rest of %r", file.path)
        return True
    return False


def _is_real_folder(path: Path) -> bool:
    try:
        return stat.S_ISDIR(path.lstat().st_mode)
    except OSError:
        return False
