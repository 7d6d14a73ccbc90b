"""Small values by kind and key."""

from collections.abc import Sequence

import sqlalchemy as sa

from edgewise.store.catalogue.rows import MANY, Rows
from edgewise.store.catalogue.tables import documents

_IS_NAMED = documents.c.kind == sa.bindparam("of_kind"), documents.c.key == sa.bindparam("named")
_GET = sa.select(documents.c.value).where(*_IS_NAMED)
_UPDATE = documents.update().where(*_IS_NAMED)


class Documents(Rows):
    def get(self, kind: str, key: str) -> bytes | None:
        value: bytes | None = self._run(_GET, {"of_kind": kind, "named": key}).scalar()
        return value

    def all(self, kind: str) -> dict[str, bytes]:
        return {row.key: row.value for row in self._run(sa.select(documents).where(documents.c.kind == kind))}

    def put(self, kind: str, key: str, value: bytes) -> None:
        if not self._run(_UPDATE, {"of_kind": kind, "named": key, "value": value}).rowcount:
            self._run(documents.insert(), {"kind": kind, "key": key, "value": value})

    def remove(self, kind: str, keys: Sequence[str]) -> None:
        self._for_each(documents.delete().where(documents.c.kind == kind, documents.c.key.in_(MANY)), keys)

    def cursor(self, follower: str) -> int:
        """How far a follower of the event log has come."""
        return int(self.get("cursor", follower) or 0)

    def move_cursor(self, follower: str, cursor: int) -> None:
        self.put("cursor", follower, b"%d" % cursor)
