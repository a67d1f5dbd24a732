"""The tables of `app.adjudication`."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "full_cases",
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_full_cases_case_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_full_cases_project_id")
        ),
        sa.PrimaryKeyConstraint("case_id", name=op.f("pk_full_cases")),
    )
    op.create_index(op.f("ix_full_cases_project_id"), "full_cases", ["project_id"], unique=False)
    op.create_table(
        "pairings",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("agreed", sa.Integer(), nullable=False),
        sa.Column("disputed", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_pairings_project_id")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_pairings_task_id")),
        sa.PrimaryKeyConstraint("task_id", name=op.f("pk_pairings")),
    )
    op.create_index(op.f("ix_pairings_project_id"), "pairings", ["project_id"], unique=False)
    op.create_table(
        "reviews",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column(
            "queue",
            sa.Enum("contested", "test", "audit", name="queue", native_enum=False, length=24),
            nullable=False,
        ),
        sa.Column(
            "reason",
            sa.Enum(
                "routine",
                "conflict",
                "second-opinion",
                "not-seen",
                "requested",
                name="reason",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("origin", sa.Integer(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("is_pending", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_reviews_case_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_reviews_project_id")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_reviews_task_id")),
        sa.PrimaryKeyConstraint("task_id", name=op.f("pk_reviews")),
    )
    op.create_index(op.f("ix_reviews_case_id"), "reviews", ["case_id"], unique=False)
    op.create_index(
        op.f("ix_reviews_project_id_is_pending_queue"),
        "reviews",
        ["project_id", "is_pending", "queue"],
        unique=False,
    )
    op.create_table(
        "blind_answers",
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("present", sa.Text(), nullable=False),
        sa.Column("indeterminate", sa.Text(), nullable=False),
        sa.Column("confirmed", sa.Text(), nullable=False),
        sa.Column("missed", sa.Text(), nullable=False),
        sa.Column("overcalled", sa.Text(), nullable=False),
        sa.Column("true_negatives", sa.Integer(), nullable=False),
        sa.Column("bands", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_blind_answers_assignment_id")
        ),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_blind_answers_case_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_blind_answers_project_id")
        ),
        sa.PrimaryKeyConstraint("assignment_id", name=op.f("pk_blind_answers")),
    )
    op.create_index(op.f("ix_blind_answers_case_id"), "blind_answers", ["case_id"], unique=False)
    op.create_index(
        op.f("ix_blind_answers_project_id"), "blind_answers", ["project_id"], unique=False
    )
    op.create_table(
        "deferrals",
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_deferrals_assignment_id")
        ),
        sa.PrimaryKeyConstraint("assignment_id", name=op.f("pk_deferrals")),
    )
    op.create_table(
        "opinions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column(
            "queue",
            sa.Enum("contested", "test", "audit", name="queue", native_enum=False, length=24),
            nullable=False,
        ),
        sa.Column("thread", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("ontology_version", sa.Integer(), nullable=False),
        sa.Column("verdicts", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("referred", sa.Text(), nullable=False),
        sa.Column(
            "basis",
            sa.Enum(
                "this-study", "other-imaging", "report", name="basis", native_enum=False, length=24
            ),
            nullable=False,
        ),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("active_seconds", sa.Double(), nullable=True),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_opinions_assignment_id")
        ),
        sa.ForeignKeyConstraint(["member_id"], ["members.id"], name=op.f("fk_opinions_member_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_opinions_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_opinions")),
        sa.UniqueConstraint(
            "assignment_id", "revision", name=op.f("uq_opinions_assignment_id_revision")
        ),
    )
    op.create_index(op.f("ix_opinions_member_id_id"), "opinions", ["member_id", "id"], unique=False)
    op.create_index(
        op.f("ix_opinions_project_id_queue_id"),
        "opinions",
        ["project_id", "queue", "id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_opinions_thread_member_id"), "opinions", ["thread", "member_id"], unique=False
    )
