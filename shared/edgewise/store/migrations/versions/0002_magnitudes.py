"""The numbers and times in items' metadata, for ranges."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, ForeignKey

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "magnitudes",
        Column("item", BigInteger, ForeignKey("items.number", ondelete="CASCADE"), primary_key=True),
        Column("scale", BigInteger, primary_key=True, autoincrement=False),
        Column("value", Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("magnitudes_in_order", "magnitudes", ["scale", "value"])
