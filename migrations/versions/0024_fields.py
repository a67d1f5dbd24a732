"""A team's own fields, and each case's values."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.create_table(
        "fields",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.String(24), nullable=False),
        sa.UniqueConstraint("project_id", "name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "field_values",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), primary_key=True),
        sa.Column("field_id", sa.Integer(), sa.ForeignKey("fields.id"), primary_key=True),
        sa.Column("text", sa.Text()),
        sa.Column("number", sa.Double()),
    )
    for column in ("text", "number"):
        name = f"ix_field_values_field_id_{column}_case_id"
        op.create_index(name, "field_values", ["field_id", column, "case_id"])
