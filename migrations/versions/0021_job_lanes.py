"""A job counts its deaths and outages apart and can be cancelled, and a worker names its lanes."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    for name in ("deaths", "outages"):
        op.add_column("jobs", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("cancelled_by", sa.Text()))
    op.add_column("worker_signs", sa.Column("lanes", sa.Text(), nullable=False, server_default=""))
