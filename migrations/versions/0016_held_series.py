"""A series can be held for a manager, and can be found by its pixels."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("series", sa.Column("doubt", sa.Text()))
    op.create_index("ix_series_digest", "series", ["digest"])
    held = sa.text("doubt IS NOT NULL")
    op.create_index(
        "ix_series_held",
        "series",
        ["case_id", "superseded"],
        sqlite_where=held,
        postgresql_where=held,
    )
