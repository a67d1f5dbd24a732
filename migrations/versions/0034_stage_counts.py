"""Indexes from which a project's home counts the cases at each stage."""

from alembic import op

revision = "0034"
down_revision = "0033"


def upgrade() -> None:
    op.drop_index("ix_localisation_queue", "localisation_targets")
    op.create_index(
        "ix_localisation_queue",
        "localisation_targets",
        ["project_id", "is_positive", "stage", "finding", "is_test", "id", "case_id", "questions"],
    )
    op.execute(
        "CREATE INDEX ix_tasks_short ON tasks (project_id, kind, case_id) WHERE done < wanted"
    )
