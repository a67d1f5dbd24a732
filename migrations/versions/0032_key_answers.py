"""Keys hold answers to questions, labellers are tested on them, and models give them."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    op.add_column("labeller_records", sa.Column("question_gate", sa.String(24)))
    op.add_column(
        "labeller_records",
        sa.Column("question_suspicion", sa.Double(), nullable=False, server_default="0"),
    )
    op.create_table(
        "key_answers",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), primary_key=True),
        sa.Column("finding", sa.Text(), primary_key=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("contents", sa.JSON(), nullable=False),
        sa.Column("is_curated", sa.Boolean(), nullable=False),
        sa.Column("is_served", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "question_steps",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            "member_id", sa.Integer(), sa.ForeignKey("members.id"), nullable=False, index=True
        ),
        sa.Column("gate", sa.String(24), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("threshold", sa.Double()),
        sa.Column("at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "answer_marks",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("assignment_id", sa.Integer(), sa.ForeignKey("assignments.id"), nullable=False),
        sa.Column("finding", sa.Text(), nullable=False),
        sa.Column("member_id", sa.Integer(), sa.ForeignKey("members.id"), nullable=False),
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), nullable=False, index=True),
        sa.Column("purpose", sa.String(24), nullable=False),
        sa.Column("asked_when", sa.String(24), nullable=False),
        sa.Column("step_id", sa.Integer(), sa.ForeignKey("question_steps.id")),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("contents", sa.JSON(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("is_due", sa.Boolean(), nullable=False, index=True),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("errors", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("assignment_id", "finding"),
        sa.Index(None, "member_id", "purpose", "id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "model_answers",
        sa.Column("model_id", sa.Integer(), sa.ForeignKey("models.id"), primary_key=True),
        sa.Column("finding", sa.Text(), primary_key=True),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), primary_key=True, index=True),
        sa.Column("value", sa.JSON(), nullable=False),
    )
    # Gold that was made of adjudicated cases takes up their finished sides and masks.
    new = sa.text(
        "INSERT INTO jobs "
        "(kind, project_id, actor, arguments, state, attempts, done, stage, created_at, due_at) "
        "SELECT 'restate-passes', id, '(upgrade)', '', 'queued', 0, 0, '', :at, :at FROM projects "
        "WHERE id IN (SELECT k.project_id FROM answer_keys AS k "
        "JOIN localisation_targets AS t ON t.case_id = k.case_id)"
    )
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), type_=sa.DateTime())
    op.execute(new.bindparams(at))
