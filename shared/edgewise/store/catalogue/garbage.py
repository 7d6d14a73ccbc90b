"""What the blob and vector stores may hold that no part owns. It is noted here first, against a crash."""

from collections.abc import Sequence

import sqlalchemy as sa

from edgewise.protocol.ids import version_at
from edgewise.store.catalogue.rows import MANY, Rows
from edgewise.store.catalogue.tables import garbage
from edgewise.v1.image_pb2 import Image

_RESERVATION_SECONDS = 3_600
_NOW = 0
_CLAIM = garbage.delete().where(garbage.c.part == sa.bindparam("key"), garbage.c.due != _NOW)
_REMOVE = garbage.delete().where(garbage.c.part.in_(MANY))


class Garbage(Rows):
    added = False

    def add(self, images: Sequence[Image]) -> None:
        blobs = {image.key: image.blob for image in images}
        self.added |= bool(blobs)
        self._for_each(_REMOVE, list(blobs))
        rows = (
            {"part": key, "blob": blob, "due": _NOW, "only_vectors": False} for key, blob in blobs.items()
        )
        self._for_rows(garbage.insert(), rows)

    def reserve(self, keys: Sequence[str]) -> None:
        """These become garbage unless they are claimed in time."""
        due = version_at(-_RESERVATION_SECONDS)
        rows = ({"part": key, "blob": key, "due": due, "only_vectors": False} for key in keys)
        self._for_rows(garbage.insert(), rows)

    def claim(self, key: str) -> bool:
        return self._run(_CLAIM, {"key": key}).rowcount > 0

    def abandon(self, keys: Sequence[str]) -> None:
        self._for_each(garbage.update().where(garbage.c.part.in_(MANY)).values(due=_NOW), keys)

    def reserved(self, *, only_expired: bool) -> list[str]:
        statement = sa.select(garbage.c.part).where(garbage.c.due != _NOW)
        if only_expired:
            statement = statement.where(garbage.c.due < version_at())
        return list(self._run(statement).scalars())

    def due(self, limit: int, *, only_vectors: bool) -> dict[str, str]:
        """Keys, with their blobs."""
        is_due = garbage.c.due == _NOW, garbage.c.only_vectors == only_vectors
        statement = sa.select(garbage.c.part, garbage.c.blob).where(*is_due).limit(limit)
        return {row.part: row.blob for row in self._run(statement)}

    def leave_only_vectors(self, keys: Sequence[str]) -> None:
        self._for_each(garbage.update().where(garbage.c.part.in_(MANY)).values(only_vectors=True), keys)

    def has_vectors(self) -> bool:
        return self._run(sa.select(garbage.c.part).where(garbage.c.due == _NOW).limit(1)).first() is not None

    def remove_cleared(self, keys: Sequence[str]) -> None:
        """Unless they have been added again."""
        self._for_each(_REMOVE.where(garbage.c.only_vectors), keys)
