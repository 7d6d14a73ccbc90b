"""Items and their parts, records, alerts and the event log."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

_SEQUENCE = BigInteger().with_variant(Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "items",
        Column("number", _SEQUENCE, primary_key=True),
        Column("id", LargeBinary, nullable=False, unique=True),
        Column("name_term", BigInteger, nullable=False, index=True),
        Column("digest", LargeBinary, nullable=False, index=True),
        Column("finished", Boolean, nullable=False),
        Column("details", LargeBinary, nullable=False),
    )
    op.create_table(
        "terms",
        Column("term", BigInteger, primary_key=True, autoincrement=False),
        Column(
            "item", BigInteger, ForeignKey("items.number", ondelete="CASCADE"), primary_key=True, index=True
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "parts",
        Column("sequence", _SEQUENCE, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("id", LargeBinary, nullable=False, unique=True),
        Column("item", BigInteger, ForeignKey("items.number"), nullable=False),
        Column("slot", LargeBinary, nullable=False),
        Column("kind", Integer, nullable=False),
        Column("state", Integer, nullable=False),
        Column("source", LargeBinary, nullable=False),
        Column("captured", BigInteger, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("stored_bytes", BigInteger, nullable=False),
        Column("is_news", Boolean, nullable=False),
        Column("changes", Integer, nullable=False),
        Column("details", LargeBinary, nullable=False),
    )
    op.create_index("parts_of_item", "parts", ["item", "slot"], unique=True)
    op.create_index("parts_in_order", "parts", ["state", "kind", "sequence"])
    op.create_index("parts_by_source", "parts", ["source", "state", "kind", "sequence"])
    changed = sa.text("changes > 0")
    op.create_index("parts_changed", "parts", ["changes"], sqlite_where=changed, postgresql_where=changed)
    op.create_table(
        "records",
        Column("part", Text, primary_key=True),
        Column("layer", Text, primary_key=True),
        Column("features", LargeBinary, nullable=False),
    )
    op.create_table(
        "garbage",
        Column("part", Text, primary_key=True),
        Column("blob", Text, nullable=False),
        Column("due", BigInteger, nullable=False),
        Column("only_vectors", Boolean, nullable=False),
    )
    op.create_table("deleted_files", Column("term", BigInteger, primary_key=True, autoincrement=False))
    op.create_table(
        "alerts",
        Column("number", _SEQUENCE, primary_key=True),
        Column("name", LargeBinary, nullable=False),
        Column("after_event", BigInteger, nullable=False),
        Column("details", LargeBinary),
    )
    op.create_table(
        "events",
        Column("sequence", _SEQUENCE, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("cause", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("part", Text, nullable=False),
        Column("cursor", BigInteger, unique=True),
        Column("alert", BigInteger, ForeignKey("alerts.number")),
        Column("stream", BigInteger),
        Column("moment", BigInteger),
        Column("details", LargeBinary),
    )
    op.create_index("matches_by_stream", "events", ["alert", "stream", "moment"])
    op.create_table(
        "documents",
        Column("kind", Text, primary_key=True),
        Column("key", LargeBinary, primary_key=True),
        Column("value", LargeBinary, nullable=False),
    )
