"""Models that are trained here, the cases that they were run on, and the labels they question."""

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"


def _link(name: str, table: str, *, primary: bool = False) -> sa.Column[int]:
    return sa.Column(
        name, sa.Integer(), sa.ForeignKey(f"{table}.id"), primary_key=primary, nullable=False
    )


def upgrade() -> None:
    op.create_table(
        "trainings",
        _link("model_id", "models", primary=True),
        _link("release_id", "releases"),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("curves", sa.Text()),
        sa.Column("key", sa.Text()),
        sa.Column("cases", sa.Integer(), nullable=False),
        sa.Column("description", sa.JSON()),
        sa.Column("card", sa.Text()),
    )
    op.create_table(
        "predicted_cases",
        _link("model_id", "models", primary=True),
        _link("case_id", "cases", primary=True),
        sa.Column("was_refused", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_predicted_cases_case_id", "predicted_cases", ["case_id"])
    op.create_table(
        "suspicions",
        _link("case_id", "cases", primary=True),
        sa.Column("finding", sa.Text(), primary_key=True),
        _link("project_id", "projects"),
        _link("review_id", "reviews"),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("was_positive", sa.Boolean(), nullable=False),
    )
    for column in ("project_id", "review_id"):
        op.create_index(f"ix_suspicions_{column}", "suspicions", [column])
