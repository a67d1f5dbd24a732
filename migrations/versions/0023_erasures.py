"""Erasures get a record, a joined patient a pointer, and possible duplicates an answer."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("patients", sa.Column("joined_to", sa.Integer()))
    op.add_column("origins", sa.Column("has_issuer", sa.Boolean()))
    op.create_table(
        "different_patients",
        sa.Column("patient_id", sa.Integer(), sa.ForeignKey("patients.id"), primary_key=True),
        sa.Column("other_id", sa.Integer(), sa.ForeignKey("patients.id"), primary_key=True),
    )
    op.create_table(
        "erasures",
        sa.Column("patient_id", sa.Integer(), sa.ForeignKey("patients.id"), primary_key=True),
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("cases", sa.JSON(), nullable=False),
        sa.Column("releases", sa.JSON(), nullable=False),
        sa.Column("copies", sa.JSON(), nullable=False),
        sa.Column("analyses", sa.Integer(), nullable=False),
        sa.Column("matches", sa.JSON(), nullable=False),
        sa.Column("objects", sa.JSON(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
    )
    op.create_index("ix_erasures_project_id", "erasures", ["project_id"])
    # Earlier erasures did less, and some failed halfway. A worker does them again.
    again = sa.text(
        "INSERT INTO jobs "
        "(kind, project_id, actor, arguments, state, attempts, done, stage, created_at, due_at) "
        "SELECT 'erase-patient', id, '(upgrade)', '', 'queued', 0, 0, '', :at, :at FROM projects "
        "WHERE id IN (SELECT project_id FROM cases WHERE status = 'erased')"
    )
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), type_=sa.DateTime())
    op.execute(again.bindparams(at))
