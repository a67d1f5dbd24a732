"""A zip knows whether it shows faces, and which of its release's cases it lacks."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column(
        "downloads",
        sa.Column("faces_kept", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column(
        "downloads", sa.Column("withheld", sa.JSON(), nullable=False, server_default="[]")
    )
    op.execute("UPDATE downloads SET faces_kept = (formats <> '')")
