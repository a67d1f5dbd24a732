"""A patient records that a model has had a hand in their labels."""

import sqlalchemy as sa
from alembic import op

revision = "0033"
down_revision = "0032"


def upgrade() -> None:
    op.add_column(
        "patients",
        sa.Column("is_model_helped", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
