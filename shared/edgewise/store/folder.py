"""The data folder of an embedded index, which one process holds at a time."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from edgewise.errors import InvalidInputError, RecipeError
from edgewise.sources.folders import INDEX_MARKER
from edgewise.store.disk import Ballast, explained, replace_file

FORMAT_VERSION = 2
#: What opening writes: SQLite's two side files, and the holder's address.
_OPENING_BYTES = 256 << 10


class Holder(NamedTuple):
    """How other processes reach the one that holds the folder."""

    address: str
    key: str


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.models = self.path / "models"
        self.catalogue = self.path / "catalogue.db"
        self.vectors = self.path / "vectors"
        self.blobs = self.path / "blobs"
        self.ballast = Ballast(self.path)
        self._marker = self.path / INDEX_MARKER
        self._lock = FileLock(self.path / "lock", thread_local=False)
        self._holder = self.path / "holder.json"

    def has_index(self) -> bool:
        return self._marker.exists() or self.catalogue.exists()

    def try_to_hold(self) -> bool:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise InvalidInputError(f"cannot use {self.path} as the data folder: {error.strerror}") from error
        self.withdraw()  # a killed holder's address
        return True

    def release(self) -> None:
        self._lock.release()

    def is_held_by(self, holder: Holder | None) -> bool:
        time.sleep(0.1)  # a killed process closes its sockets just before it loses its lock
        if self.try_to_hold():
            self.release()
        return self.holder() == holder

    def begin(self) -> int | None:
        """Get ready to open the stores, and give the format that the folder is marked with, if it is."""
        self.ballast.release(_OPENING_BYTES)
        if (version := self._format()) > FORMAT_VERSION:
            raise RecipeError(
                f"the index has format {version}, but this Edgewise reads up to {FORMAT_VERSION}: upgrade it"
            )
        return version if self._marker.exists() else None

    def mark(self) -> None:
        if self._format() != FORMAT_VERSION:
            replace_file(self._marker, json.dumps({"format": FORMAT_VERSION}).encode())

    def announce(self, holder: Holder) -> None:
        self.ballast.release(_OPENING_BYTES)
        with explained("the data folder"):
            replace_file(self._holder, json.dumps(holder._asdict()).encode())

    def withdraw(self) -> None:
        self._holder.unlink(missing_ok=True)

    def holder(self) -> Holder | None:
        try:
            return Holder(**json.loads(self._holder.read_bytes()))
        except FileNotFoundError:
            return None
        except PermissionError as error:
            raise InvalidInputError(f"another user's process holds {self.path}: use --server") from error

    def _format(self) -> int:
        """0 where the marker is missing or damaged. The catalogue itself then tells what it is."""
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            return int(json.loads(self._marker.read_bytes())["format"])
        return 0
