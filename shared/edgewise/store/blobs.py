"""Blob storage: the interface, and a folder that implements it."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from edgewise.errors import NotFoundError, OverloadedError, UnavailableError

#: New pictures are refused below this much free space, which leaves room to finish those already accepted.
RESERVED_BYTES = 256 << 20
#: A delete must write before it frees anything, so files of this size are held back for a full disk. There
#: are several, since whatever filled the disk may take the room that one of them leaves.
_BALLAST_BYTES = 4 << 20


class Blobs(Protocol):
    """Bytes under keys of the form "folder/name". A passing fault raises UnavailableError."""

    def put(self, key: str, data: bytes) -> None:
        """Store `data` whole or not at all. It is durable when this returns."""

    def get(self, key: str) -> bytes:
        """Raises NotFoundError where there is none."""

    def keys(self, prefix: str) -> list[str]:
        """The keys that start with `prefix`, which is a folder, a slash and perhaps the start of a name."""

    def remove(self, keys: Sequence[str]) -> None:
        """Absent ones are no error."""

    def free_bytes(self) -> int | None:
        """None where there is no disk to fill."""

    def make_room(self) -> None:
        """If the disk is full, free enough of it for a delete to be recorded."""


class FolderBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ballast = [folder / f"ballast-{number}" for number in range(4)]
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, data: bytes) -> None:
        path = self._folder / key
        require_room(self.free_bytes() - len(data), RESERVED_BYTES)
        with self._explained():
            if not self._ballast[0].exists():
                for ballast in reversed(self._ballast):
                    ballast.write_bytes(bytes(_BALLAST_BYTES))
            path.parent.mkdir(exist_ok=True)
            write_durably(path, data)

    def get(self, key: str) -> bytes:
        with self._explained():
            try:
                return (self._folder / key).read_bytes()
            except FileNotFoundError:
                self._folder.stat()  # with the whole folder gone, nothing is known to be absent
                raise NotFoundError(f"the blob store has no {key}") from None

    def keys(self, prefix: str) -> list[str]:
        folder, _, start = prefix.partition("/")
        with self._explained(), suppress(FileNotFoundError), os.scandir(self._folder / folder) as entries:
            return [f"{folder}/{entry.name}" for entry in entries if entry.name.startswith(start)]
        return []

    def remove(self, keys: Sequence[str]) -> None:
        with self._explained():
            for key in keys:
                (self._folder / key).unlink(missing_ok=True)

    def free_bytes(self) -> int:
        with self._explained():
            return shutil.disk_usage(self._folder).free

    def make_room(self) -> None:
        if self.free_bytes() < _BALLAST_BYTES // 2:
            self.remove([ballast.name for ballast in self._ballast if ballast.exists()][:1])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise _disk_full(error.strerror) from error
            raise UnavailableError(f"the blob store failed: {error}") from error


def require_room(free: int, reserved: int) -> None:
    if free < reserved:
        raise _disk_full(f"less than the reserve of {reserved >> 20} MB is left")


def _disk_full(detail: str | None) -> OverloadedError:
    return OverloadedError(f"the disk is full ({detail}): free some space, delete images or set a retention")


def write_durably(path: Path, data: bytes) -> None:
    """Replace `path` at once, readable by its owner alone, so that it survives a power cut."""
    descriptor, draft = tempfile.mkstemp(prefix=f"{path.name}.", suffix=".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
