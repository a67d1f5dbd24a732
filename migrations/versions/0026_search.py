"""The indexes of a search. A worker fills that of labels by itself."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    ordered = ["project_id", "status", "site", "scanner", "id"]
    carried = ["patient_id", "use", "sex", "age", "thickness"]
    op.create_index("ix_cases_search", "cases", ordered + carried)
    op.create_table(
        "label_indexes",
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True),
        sa.Column("finding", sa.Text(), primary_key=True),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("ontology_version", sa.Integer(), nullable=False),
        sa.Column("least_reads", sa.Integer(), nullable=False),
        sa.Column("erased", sa.Integer(), nullable=False),
        sa.Column("last_read", sa.Integer(), nullable=False),
        sa.Column("last_decision", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
