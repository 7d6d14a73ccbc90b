"""Records: the packed features that re-ranking reads. A part has one for each layer, even if it is empty."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import sqlalchemy as sa

from edgewise.store.catalogue.parts import SELECT_PARTS, Part, as_part
from edgewise.store.catalogue.rows import MANY, Rows
from edgewise.store.catalogue.tables import events, parts, records
from edgewise.v1.image_pb2 import STATE_SEARCHABLE

# The sum keeps SQLite off the index on states, which would have it read nearly every part.
_IS_SEARCHABLE = parts.c.state + 0 == STATE_SEARCHABLE
_IN_LAYERS = records.c.layer.in_(sa.bindparam("layers", expanding=True))
_GET = (
    sa.select(records)
    .join_from(parts, records, records.c.part == parts.c.key)
    .where(parts.c.key.in_(MANY), _IN_LAYERS, _IS_SEARCHABLE)
)
_INSERT = records.insert()
_REMOVE_ONE = records.delete().where(
    records.c.part == sa.bindparam("key"), records.c.layer == sa.bindparam("of")
)


class Records(Rows):
    def get(self, keys: Sequence[str], layers: Sequence[str]) -> dict[str, dict[str, bytes]]:
        """Of those that are searchable, each layer's packed `Features`."""
        found: dict[str, dict[str, bytes]] = defaultdict(dict)
        for key, layer, features in self._each(_GET, keys, layers=layers):
            found[key][layer] = features
        return dict(found)

    def add(self, rows: Iterable[tuple[str, str, bytes]]) -> None:
        """Each row is a key, a layer and its features."""
        self._for_rows(
            _INSERT, ({"part": key, "layer": layer, "features": data} for key, layer, data in rows)
        )

    def replace(self, rows: Sequence[tuple[str, str, bytes]]) -> None:
        self._for_rows(_REMOVE_ONE, ({"key": key, "of": layer} for key, layer, _ in rows))
        self.add(rows)

    def remove(self, keys: Sequence[str], layers: Sequence[str] | None = None) -> None:
        statement = records.delete().where(records.c.part.in_(MANY))
        self._for_each(statement if layers is None else statement.where(records.c.layer.in_(layers)), keys)

    def keys_in(self, layers: Sequence[str]) -> list[str]:
        statement = sa.select(records.c.part).where(records.c.layer.in_(layers)).distinct()
        return list(self._run(statement).scalars())

    def lacking(
        self, layers: Mapping[str, Sequence[int]], limit: int, after: int = 0, since_event: int | None = None
    ) -> list[Part]:
        """The searchable parts that lack a layer for their kind, oldest first from the sequence `after`."""
        statement = SELECT_PARTS.where(_lacks(layers), parts.c.sequence > after)
        if since_event is not None:
            recent = sa.select(events.c.part).where(events.c.sequence > since_event)
            statement = statement.where(parts.c.key.in_(recent))
        return list(map(as_part, self._run(statement.order_by(parts.c.sequence).limit(limit))))

    def count_lacking(self, layers: Mapping[str, Sequence[int]]) -> int:
        return self._run(sa.select(sa.func.count()).select_from(parts).where(_lacks(layers))).scalar_one()


def _lacks(layers: Mapping[str, Sequence[int]]) -> sa.ColumnElement[bool]:
    gaps = (
        parts.c.kind.in_(kinds) & ~sa.exists().where(records.c.part == parts.c.key, records.c.layer == layer)
        for layer, kinds in layers.items()
    )
    return _IS_SEARCHABLE & sa.or_(sa.false(), *gaps)
