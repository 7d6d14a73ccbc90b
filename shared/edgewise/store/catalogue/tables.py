"""The schema as it is now. `store/migrations/versions` has the steps that lead to it."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text


class UserText(sa.TypeDecorator[str]):
    """Kept as UTF-8 bytes, since PostgreSQL's text has no room for a NUL."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, dialect: Any) -> str | None:
        return None if value is None else bytes(value).decode()


#: Counts up in the order of commits, whatever the clock does. SQLite numbers only an INTEGER by itself.
Sequence = BigInteger().with_variant(Integer(), "sqlite")

schema = sa.MetaData()

items = Table(
    "items",
    schema,
    Column("number", Sequence, primary_key=True),
    Column("id", UserText, nullable=False, unique=True),
    Column("name_term", BigInteger, nullable=False, index=True),
    Column("digest", LargeBinary, nullable=False, index=True),
    Column("finished", Boolean, nullable=False),
    Column("details", LargeBinary, nullable=False),  # an Image with the item's fields
)

terms = Table(
    "terms",
    schema,
    Column("term", BigInteger, primary_key=True, autoincrement=False),
    Column("item", BigInteger, ForeignKey(items.c.number, ondelete="CASCADE"), primary_key=True, index=True),
    sqlite_with_rowid=False,
)

#: The numbers and times in items' metadata.
magnitudes = Table(
    "magnitudes",
    schema,
    Column("item", BigInteger, ForeignKey(items.c.number, ondelete="CASCADE"), primary_key=True),
    Column("scale", BigInteger, primary_key=True, autoincrement=False),
    Column("value", sa.Double, nullable=False),
    Index("magnitudes_in_order", "scale", "value"),
    sqlite_with_rowid=False,
)

_IS_TRACK, _IS_OPEN = sa.text("track_start IS NOT NULL"), sa.text("track_is_open")

parts = Table(
    "parts",
    schema,
    Column("sequence", Sequence, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("id", UserText, nullable=False, unique=True),
    Column("item", BigInteger, ForeignKey(items.c.number), nullable=False),
    Column("slot", UserText, nullable=False),
    Column("kind", Integer, nullable=False),
    Column("state", Integer, nullable=False),
    Column("source", UserText, nullable=False),  # its item's, so that counts need no join
    Column("captured", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("stored_bytes", BigInteger, nullable=False),
    Column("is_news", Boolean, nullable=False),  # until it has been searchable once
    Column("changes", Integer, nullable=False),  # of its details, that the other stores have yet to see
    Column("details", LargeBinary, nullable=False),  # an Image with the other fields
    # For the frame that stands for a track: when it began and was last seen, and whether it may go on.
    Column("track_start", BigInteger),
    Column("track_end", BigInteger),
    Column("track_is_open", Boolean),
    Index("tracks_in_order", "track_start", "sequence", sqlite_where=_IS_TRACK, postgresql_where=_IS_TRACK),
    Index("tracks_open", "track_end", sqlite_where=_IS_OPEN, postgresql_where=_IS_OPEN),
    Index("parts_of_item", "item", "slot", unique=True),
    Index("parts_in_order", "state", "kind", "sequence"),
    Index("parts_by_source", "source", "state", "kind", "sequence"),
    Index(
        "parts_changed",
        "changes",
        sqlite_where=sa.text("changes > 0"),
        postgresql_where=sa.text("changes > 0"),
    ),
)

records = Table(
    "records",
    schema,
    Column("part", Text, primary_key=True),
    Column("layer", Text, primary_key=True),
    Column("features", LargeBinary, nullable=False),
)

#: What is to be removed from the other stores: deleted parts, and keys that were reserved but never accepted.
garbage = Table(
    "garbage",
    schema,
    Column("part", Text, primary_key=True),
    Column("blob", Text, nullable=False),
    Column("due", BigInteger, nullable=False),
    Column("only_vectors", Boolean, nullable=False),
)

#: A hash for each file whose entry was deleted, so that a watched folder does not add it again.
deleted_files = Table(
    "deleted_files", schema, Column("term", BigInteger, primary_key=True, autoincrement=False)
)

alerts = Table(
    "alerts",
    schema,
    Column("number", Sequence, primary_key=True),
    Column("name", UserText, nullable=False),
    Column("after_event", BigInteger, nullable=False),
    Column("details", LargeBinary),  # an Alert; null once it is removed, while its matches stay
)

events = Table(
    "events",
    schema,
    Column("sequence", Sequence, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("part", Text, nullable=False),
    # The rest are a match's.
    Column("cursor", BigInteger, unique=True),
    Column("alert", BigInteger, ForeignKey(alerts.c.number)),
    Column("stream", BigInteger),
    Column("moment", BigInteger),
    Column("details", LargeBinary),  # a Hit without its image
    Index("matches_by_stream", "alert", "stream", "moment"),
)

#: Small things: the generations, leases, gateways' reports, followers' cursors.
documents = Table(
    "documents",
    schema,
    Column("kind", Text, primary_key=True),
    Column("key", UserText, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)
