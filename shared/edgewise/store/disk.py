"""Writing to a disk that may lose power, or fill up."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from edgewise.errors import OverloadedError, UnavailableError

#: New pictures are refused below this much free space, which leaves room to finish those already accepted.
RESERVED_BYTES = 256 << 20
UNFINISHED = ".part"
_BALLAST_BYTES = 16 << 20


class Ballast:
    """Room that is held back for a full disk, where opening and deleting must write before they free
    anything.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / "ballast"

    def release(self, needed: int) -> None:
        """Give up only as much as it takes for `needed` bytes to be free: whatever filled the disk may take
        it.
        """
        with suppress(OSError):
            if (short := needed - shutil.disk_usage(self._path).free) > 0:
                os.truncate(self._path, max(0, self._path.stat().st_size - short))

    def regain(self, *, only_with_room: bool = False) -> None:
        """Take back what was given up, or as much of it as there is."""
        with suppress(OSError), self._path.open("ab", buffering=0) as file:
            if not only_with_room or shutil.disk_usage(self._path).free > 2 * _BALLAST_BYTES:
                file.write(bytes(max(0, _BALLAST_BYTES - file.tell())))


def require_room(folder: Path, reserved: int, for_bytes: int = 0) -> None:
    if shutil.disk_usage(folder).free - for_bytes < reserved:
        raise disk_full(f"less than the reserve of {reserved >> 20} MB is left")


def disk_full(detail: object) -> OverloadedError:
    return OverloadedError(f"the disk is full ({detail}): free some space, delete images or set a retention")


@contextmanager
def explained(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(error.strerror) from error
        raise UnavailableError(f"{what} failed: {error}") from error


def replace_file(path: Path, data: bytes, *, durably: bool = True) -> None:
    """Write `path` at once, readable by its owner alone. Done durably, it survives a power cut."""
    with replacing(path, durably=durably) as file:
        file.write(data)


@contextmanager
def replacing(path: Path, *, durably: bool = True) -> Iterator[BinaryIO]:
    """As `replace_file`, for what is written piece by piece."""
    draft = path.with_name(path.name + UNFINISHED)
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            yield file
            file.flush()
            if durably:
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if durably and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
