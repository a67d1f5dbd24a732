"""Each person's own layout, panel width and windows."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.create_table(
        "viewing_preferences",
        sa.Column("user_id", sa.Integer(), sa.ForeignKey("users.id"), primary_key=True),
        sa.Column("layout", sa.String(24), nullable=False),
        sa.Column("panel_width", sa.Integer(), nullable=True),
        sa.Column("windows", sa.JSON(), nullable=False),
    )
