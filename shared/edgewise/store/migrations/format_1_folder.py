"""Reading the data folder of format 1."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from edgewise.errors import RecipeError
from edgewise.store.catalogue.database import lost_catalogue
from edgewise.store.disk import RESERVED_BYTES
from edgewise.store.vectors.interface import LostVectorsError
from edgewise.v1.image_pb2 import Image


class Format1Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._catalogue = folder / "catalogue-1.db"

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

    def remove(self, generations: Sequence[str]) -> None:
        """Also the generations that a failed reindex left unlisted."""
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
