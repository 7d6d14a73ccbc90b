"""Parts: what gets analysed. Each is read as an `Image`, together with its item's details."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from edgewise.protocol.filters import Condition
from edgewise.protocol.tracks import span_of
from edgewise.store.catalogue.conditions import in_sql
from edgewise.store.catalogue.items import ITEM_FIELDS
from edgewise.store.catalogue.rows import MANY, Rows
from edgewise.store.catalogue.tables import items, parts
from edgewise.v1.image_pb2 import KIND_PICTURE, KIND_TRACK, STATE_PENDING, STATE_SEARCHABLE, Image

SELECT_PARTS = sa.select(
    parts.c.details, items.c.details, parts.c.sequence, parts.c.item, parts.c.is_news, parts.c.changes
).join_from(parts, items)
_BY_ID, _BY_KEY, _BY_ITEM = (SELECT_PARTS.where(parts.c[name].in_(MANY)) for name in ("id", "key", "item"))
_IN_SLOT = SELECT_PARTS.where(parts.c.item == sa.bindparam("item"), parts.c.slot == sa.bindparam("slot"))
_STATES = (
    sa.select(parts.c.item, parts.c.state, sa.func.min(parts.c.captured))
    .where(parts.c.item.in_(MANY))
    .group_by(parts.c.item, parts.c.state)
)
_ANY_OF_KIND = (
    sa.select(parts.c.sequence)
    .where(parts.c.state == STATE_SEARCHABLE, parts.c.kind == sa.bindparam("kind"))
    .limit(1)
)
_INSERT = parts.insert()
_UPDATE = parts.update().where(parts.c.key == sa.bindparam("part"))
_NOTE_CHANGE = parts.update().where(parts.c.key.in_(MANY)).values(changes=parts.c.changes + 1)
_IS_CHANGED = sa.text("parts.changes > 0")  # as the index spells it


class Part(NamedTuple):
    image: Image
    sequence: int
    #: Its item's number.
    item: int
    is_news: bool
    changes: int


class Usage(NamedTuple):
    """What one item takes up."""

    item: int
    stored_bytes: int
    #: Of its newest part.
    version: int
    is_finished: bool
    #: Whether any of its parts is.
    is_pending: bool


class Parts(Rows):
    def get(self, ids: Sequence[str]) -> dict[str, Part]:
        return {part.image.id: part for part in map(as_part, self._each(_BY_ID, ids))}

    def by_key(self, keys: Sequence[str]) -> dict[str, Part]:
        return {part.image.key: part for part in map(as_part, self._each(_BY_KEY, keys))}

    def of_items(self, numbers: Sequence[int]) -> list[Part]:
        return list(map(as_part, self._each(_BY_ITEM, numbers)))

    def in_slot(self, item: int, slot: str) -> Part | None:
        return next(map(as_part, self._run(_IN_SLOT, {"item": item, "slot": slot}).all()), None)

    def page(self, wanted: Condition, limit: int, before: int | None = None) -> list[Part]:
        """Newest first, from below the sequence `before`."""
        statement = SELECT_PARTS.where(in_sql(wanted)).order_by(parts.c.sequence.desc()).limit(limit)
        if before is not None:
            statement = statement.where(parts.c.sequence < before)
        return list(map(as_part, self._run(statement)))

    def keys(self, wanted: Condition) -> list[str]:
        return list(self._run(sa.select(parts.c.key).where(in_sql(wanted))).scalars())

    def item_numbers(self, wanted: Condition) -> list[int]:
        return list(self._run(sa.select(parts.c.item).where(in_sql(wanted)).distinct()).scalars())

    def count(self, wanted: Condition) -> int:
        return self._run(sa.select(sa.func.count()).select_from(parts).where(in_sql(wanted))).scalar_one()

    def any(self, wanted: Condition) -> bool:
        return self._run(sa.select(parts.c.sequence).where(in_sql(wanted)).limit(1)).first() is not None

    def any_searchable(self, kind: int) -> bool:
        """Each query asks this, and building the statement would take longer than running it."""
        return self._run(_ANY_OF_KIND, {"kind": kind}).first() is not None

    def states(self, numbers: Sequence[int]) -> dict[int, dict[int, int]]:
        """The states that each item's parts are in, with the earliest capture time in each."""
        states: dict[int, dict[int, int]] = defaultdict(dict)
        for item, state, captured in self._each(_STATES, numbers):
            states[item][state] = captured
        return states

    def sources(self) -> dict[str, int]:
        """Every source, with its number of searchable whole pictures."""
        group = parts.c.source, parts.c.state, parts.c.kind
        counts: dict[str, int] = defaultdict(int)
        for source, state, kind, count in self._run(sa.select(*group, sa.func.count()).group_by(*group)):
            counts[source] += count if (state, kind) == (STATE_SEARCHABLE, KIND_PICTURE) else 0
        return counts

    def usage(self, source: str) -> list[Usage]:
        """For each item of a source, newest first."""
        pending = sa.func.max(sa.case((parts.c.state == STATE_PENDING, 1), else_=0))
        totals = sa.cast(sa.func.sum(parts.c.stored_bytes), sa.BigInteger), sa.func.max(parts.c.version)
        statement = (
            sa.select(parts.c.item, *totals, items.c.finished, pending > 0)
            .join_from(parts, items)
            .where(parts.c.source == source)
            .group_by(parts.c.item, items.c.finished)
            .order_by(sa.func.max(parts.c.sequence).desc())
        )
        return [Usage(*row) for row in self._run(statement)]

    def totals(self, source: str) -> tuple[int, int | None]:
        """A source's stored bytes, and its oldest version."""
        totals = sa.func.sum(parts.c.stored_bytes), sa.func.min(parts.c.version)
        size, oldest = self._run(sa.select(*totals).where(parts.c.source == source)).one()
        return int(size or 0), oldest

    def add(self, image: Image, item: int, *, is_news: bool = True, changed: bool = False) -> None:
        self._run(
            _INSERT,
            _row(image) | {"key": image.key, "item": item, "is_news": is_news, "changes": int(changed)},
        )

    def update(self, images: Sequence[Image], **more: Any) -> None:
        self._for_rows(_UPDATE, (_row(image) | {"part": image.key} | more for image in images))

    def remove(self, keys: Sequence[str]) -> None:
        self._for_each(parts.delete().where(parts.c.key.in_(MANY)), keys)

    def note_changes(self, keys: Sequence[str]) -> None:
        self._for_each(_NOTE_CHANGE, keys)

    def changed(self, limit: int) -> list[Part]:
        return list(map(as_part, self._run(SELECT_PARTS.where(_IS_CHANGED).limit(limit))))

    def clear_changes(self, seen: Sequence[Part]) -> None:
        """Unless there have been more since they were read."""
        self._for_rows(
            _UPDATE.where(parts.c.changes == sa.bindparam("seen")).values(changes=0),
            ({"part": part.image.key, "seen": part.changes} for part in seen),
        )


def as_part(row: Any) -> Part:
    own, of_item, *rest = row
    return Part(Image.FromString(own + of_item), *rest)  # two messages end to end parse as one


def _row(image: Image) -> dict[str, Any]:
    own = Image()
    own.CopyFrom(image)
    for field in ITEM_FIELDS:
        own.ClearField(field)  # type: ignore[arg-type]
    columns = ("id", "slot", "kind", "state", "source", "version", "stored_bytes")
    start, end = span_of(image) if image.kind == KIND_TRACK else (None, None)
    return {name: getattr(image, name) for name in columns} | {
        "track_start": start,
        "track_end": end,
        "track_is_open": image.kind == KIND_TRACK and image.live and not image.sighting.ended,
        "captured": image.capture_time.ToMicroseconds(),
        "details": own.SerializeToString(),
    }
