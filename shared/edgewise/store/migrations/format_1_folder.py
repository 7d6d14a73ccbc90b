"""Reading the data folder of format 1, whose vectors are in Qdrant Edge."""

import re
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from edgewise.analysis.family import Sparse
from edgewise.errors import RecipeError, UnavailableError
from edgewise.store.catalogue.database import lost_catalogue
from edgewise.store.disk import RESERVED_BYTES
from edgewise.store.vectors.interface import LostVectorsError
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

#: The system's errors that say nothing about the files: no rights, memory, descriptors or room.
_PASSING_FAULT = re.compile(r"os error (11|12|13|23|24|28|30)\b")


class Format1Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._catalogue = folder / "catalogue-1.db"
        self._shard: Any = None

    def is_unimported(self) -> bool:
        return self._catalogue.exists()

    def is_in_place(self) -> bool:
        """Whether catalogue.db is still the old one."""
        current = self._folder / "catalogue.db"
        return current.exists() and bool(
            self._read(current, "SELECT 1 FROM sqlite_master WHERE name = 'images'")
        )

    def require_room(self) -> None:
        files = (path.stat() for path in (self._folder / "vectors").rglob("*"))
        needed = RESERVED_BYTES + sum(getattr(file, "st_blocks", file.st_size // 512) * 512 for file in files)
        if shutil.disk_usage(self._folder).free < needed:
            raise RecipeError(f"upgrading {self._folder} needs {needed >> 20:,} MB free: nothing was changed")

    def move_aside(self) -> None:
        """Reading it has folded its log in, so it is one file."""
        (self._folder / "catalogue.db").rename(self._catalogue)

    def images(self) -> Iterator[Image]:
        return (
            Image.FromString(packed) for (packed,) in self._read(self._catalogue, "SELECT image FROM images")
        )

    def documents(self, kind: str) -> dict[str, bytes]:
        return dict(self._read(self._catalogue, "SELECT key, value FROM documents WHERE kind = ?", kind))

    def records(self, generation: str, ids: Sequence[str]) -> dict[str, tuple[int, bytes]]:
        sql = f"SELECT id, version, record FROM records WHERE id IN ({', '.join('?' * len(ids))})"
        try:
            rows = self._read(self._folder / "vectors" / generation / "records.db", sql, *ids)
        except RecipeError as error:
            raise LostVectorsError(str(error)) from None
        return {image_id: (version, record) for image_id, version, record in rows}

    def vectors(self, generation: str, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]:
        import qdrant_edge  # nothing else needs it, or Qdrant's client

        from edgewise.store.vectors.dialect import from_qdrant

        folder = self._folder / "vectors" / generation / "qdrant"
        try:
            self._shard = self._shard or qdrant_edge.EdgeShard.load(str(folder))
            points = self._shard.retrieve(list(keys), False, True)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            kind = UnavailableError if _PASSING_FAULT.search(str(error)) else LostVectorsError
            raise kind(f"the vectors in {folder} do not open: {error}") from error
        return {str(point.id): from_qdrant(point.vector) for point in points}

    def close(self) -> None:
        if self._shard:
            self._shard.close()
            self._shard = None

    def remove(self, generations: Sequence[str]) -> None:
        """Also the generations that a failed reindex left unlisted."""
        self.close()
        for generation in [*self._folder.glob("vectors/classic-*"), *self._folder.glob("vectors/deep-*")]:
            shutil.rmtree(generation)
        (self._folder / "open").unlink(missing_ok=True)
        self._catalogue.unlink()

    @staticmethod
    def _read(path: Path, sql: str, *values: str) -> list[Any]:
        try:
            with closing(sqlite3.connect(path)) as database:
                return database.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise lost_catalogue(f"{path} cannot be read ({error})") from None
