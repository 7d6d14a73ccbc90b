"""Blobs in a folder."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from edgewise.errors import NotFoundError
from edgewise.store.disk import RESERVED_BYTES, UNFINISHED, explained, replace_file, require_room

_explained = partial(explained, "the blob store")


class FolderBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with _explained():
            folder.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, data: bytes) -> None:
        with _explained():
            require_room(self._folder, RESERVED_BYTES, len(data))
            self._write(key, data, durably=True)

    def put_copies(self, blobs: Mapping[str, bytes]) -> None:
        with _explained():
            for key, data in blobs.items():
                self._write(key, data, durably=False)

    def get(self, key: str) -> bytes:
        with _explained():
            try:
                return (self._folder / key).read_bytes()
            except FileNotFoundError:
                self._folder.stat()  # with the whole folder gone, nothing is known to be absent
                raise NotFoundError(f"the blob store has no {key}") from None

    def keys(self, folder: str) -> list[str]:
        with _explained(), suppress(FileNotFoundError), os.scandir(self._folder / folder) as entries:
            return [f"{folder}/{entry.name}" for entry in entries]
        return []

    def remove(self, keys: Sequence[str]) -> None:
        with _explained():
            self._folder.stat()
            for name in (key + ending for key in keys for ending in ("", UNFINISHED)):
                with suppress(FileNotFoundError):
                    os.unlink(f"{self._folder}/{name}")  # noqa: PTH108 (a Path for each would treble the time)

    def free_bytes(self) -> int:
        with _explained():
            return shutil.disk_usage(self._folder).free

    def _write(self, key: str, data: bytes, durably: bool) -> None:
        path = self._folder / key
        path.parent.mkdir(exist_ok=True)
        replace_file(path, data, durably=durably)
