"""Indexes for the foreign keys that lead to a case and had none."""

from alembic import op

revision = "0035"
down_revision = "0034"


def upgrade() -> None:
    op.create_index("ix_assignments_case_id", "assignments", ["case_id"])
    for table in ("model_masks", "threads"):
        op.create_index(f"ix_{table}_series_id", table, ["series_id"])
    for column in ("target_id", "review_id", "follows_review_id"):
        op.execute(f"CREATE INDEX ix_tasks_{column} ON tasks ({column}) WHERE {column} IS NOT NULL")
