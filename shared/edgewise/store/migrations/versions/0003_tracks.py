"""When each track began and was last seen, for listing them by time."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("parts", sa.Column("track_start", sa.BigInteger))
    op.add_column("parts", sa.Column("track_end", sa.BigInteger))
    op.add_column("parts", sa.Column("track_is_open", sa.Boolean))
    for name, columns, condition in (
        ("tracks_in_order", ["track_start", "sequence"], sa.text("track_start IS NOT NULL")),
        ("tracks_open", ["track_end"], sa.text("track_is_open")),
    ):
        op.create_index(name, "parts", columns, sqlite_where=condition, postgresql_where=condition)
