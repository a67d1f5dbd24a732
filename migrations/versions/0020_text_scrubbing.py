"""A project's struck and kept words, withheld texts and rare words. Stored texts fall behind the
new rules, so a worker scrubs them again, and until then they are scrubbed as they are shown."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "project_words",
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True),
        sa.Column("marks", sa.Text(), nullable=False),
        sa.Column("kept", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("applied_revision", sa.Integer(), nullable=False),
    )
    op.create_table(
        "withheld_texts",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), primary_key=True),
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("script", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.create_table(
        "rare_words",
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), primary_key=True),
        sa.Column("word", sa.Text(), primary_key=True),
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), nullable=False),
        sa.Column("has_capital", sa.Boolean(), nullable=False),
    )
    op.create_index(
        "ix_rare_words_project_id_word_has_capital_case_id",
        "rare_words",
        ["project_id", "word", "has_capital", "case_id"],
    )
    op.execute("INSERT INTO project_words SELECT DISTINCT project_id, '', '', 1, 0 FROM cases")
