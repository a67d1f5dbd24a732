"""The tables of `app.scoring`."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "consensus_runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("ontology_version", sa.Integer(), nullable=False),
        sa.Column("cases", sa.Integer(), nullable=False),
        sa.Column("reads", sa.Integer(), nullable=False),
        sa.Column("readers", sa.Integer(), nullable=False),
        sa.Column("sweeps", sa.Integer(), nullable=False),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.Column("last_read", sa.Integer(), nullable=False),
        sa.Column("last_decision", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("is_kept", sa.Boolean(), nullable=False),
        sa.Column("parameters", sa.LargeBinary(), nullable=True),
        sa.Column("figures", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_consensus_runs_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_consensus_runs")),
    )
    op.create_index(
        op.f("ix_consensus_runs_project_id_id"),
        "consensus_runs",
        ["project_id", "id"],
        unique=False,
    )
    op.create_table(
        "case_summaries",
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("reads", sa.Integer(), nullable=False),
        sa.Column("is_complete", sa.Boolean(), nullable=False),
        sa.Column("expected_error", sa.Double(), nullable=False),
        sa.Column("expected_errors", sa.Double(), nullable=False),
        sa.Column("worst_finding", sa.Text(), nullable=True),
        sa.Column("worst_error", sa.Double(), nullable=False),
        sa.Column("is_ready", sa.Boolean(), nullable=False),
        sa.Column("contest", sa.Double(), nullable=False),
        sa.Column("contested_errors", sa.Double(), nullable=False),
        sa.Column("contested_count", sa.Integer(), nullable=False),
        sa.Column("contested", sa.Text(), nullable=False),
        sa.Column("positives", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_case_summaries_case_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_case_summaries_project_id")
        ),
        sa.PrimaryKeyConstraint("case_id", name=op.f("pk_case_summaries")),
    )
    op.create_index(
        op.f("ix_case_summaries_project_id_contest"),
        "case_summaries",
        ["project_id", "contest"],
        unique=False,
    )
    op.create_index(
        op.f("ix_case_summaries_project_id_worst_error"),
        "case_summaries",
        ["project_id", "worst_error"],
        unique=False,
    )
