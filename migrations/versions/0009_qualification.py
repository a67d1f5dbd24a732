"""The tables of `app.qualification`."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "dashboards",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("computed_at", sa.DateTime(), nullable=False),
        sa.Column("change", sa.Integer(), nullable=False),
        sa.Column("rows", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_dashboards_project_id")
        ),
        sa.PrimaryKeyConstraint("project_id", "part", name=op.f("pk_dashboards")),
    )
    op.create_table(
        "extra_read_ledgers",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("cases", sa.Integer(), nullable=False),
        sa.Column("newest_case", sa.Integer(), nullable=False),
        sa.Column("reached", sa.Integer(), nullable=False),
        sa.Column("spent", sa.Integer(), nullable=False),
        sa.Column("recent", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_extra_read_ledgers_project_id")
        ),
        sa.PrimaryKeyConstraint("project_id", name=op.f("pk_extra_read_ledgers")),
    )
    op.create_table(
        "priority_batches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("priority", sa.Double(), nullable=False),
        sa.Column("cases", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_priority_batches_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_priority_batches")),
        sa.UniqueConstraint("project_id", "name", name=op.f("uq_priority_batches_project_id_name")),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("rules", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column(
            "outcome",
            sa.Enum(
                "open", "passed", "failed", "void", name="outcome", native_enum=False, length=24
            ),
            nullable=False,
        ),
        sa.Column("cases", sa.Integer(), nullable=False),
        sa.Column("f1", sa.Double(), nullable=True),
        sa.Column("precision", sa.Double(), nullable=True),
        sa.Column("recall", sa.Double(), nullable=True),
        sa.Column("critical_sensitivity", sa.Double(), nullable=True),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["member_id"], ["members.id"], name=op.f("fk_attempts_member_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_attempts")),
        sa.UniqueConstraint("member_id", "number", name=op.f("uq_attempts_member_id_number")),
    )
    op.create_table(
        "labeller_records",
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("definitions_read_at", sa.DateTime(), nullable=True),
        sa.Column("extra_attempts", sa.Integer(), nullable=False),
        sa.Column("strength", sa.Double(), nullable=True),
        sa.Column("suspicion", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["member_id"], ["members.id"], name=op.f("fk_labeller_records_member_id")
        ),
        sa.PrimaryKeyConstraint("member_id", name=op.f("pk_labeller_records")),
    )
    op.create_table(
        "pauses",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column(
            "gate",
            sa.Enum(
                "pending",
                "passed",
                "waived",
                "failed",
                "paused",
                name="gate",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("gate_note", sa.Text(), nullable=False),
        sa.Column("gate_changed_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["member_id"], ["members.id"], name=op.f("fk_pauses_member_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pauses")),
    )
    op.create_index(op.f("ix_pauses_member_id"), "pauses", ["member_id"], unique=False)
    op.create_table(
        "answer_keys",
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column(
            "purpose",
            sa.Enum(
                "live",
                "gold",
                "practice",
                "assessment",
                "localisation",
                "adjudication",
                "study",
                name="purpose",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("present", sa.Text(), nullable=False),
        sa.Column("asked_id", sa.Integer(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("disputed", sa.Text(), nullable=False),
        sa.Column("upheld", sa.Text(), nullable=False),
        sa.Column("is_retired", sa.Boolean(), nullable=False),
        sa.Column("changed_by", sa.Text(), nullable=False),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["asked_id"], ["asked_sets.id"], name=op.f("fk_answer_keys_asked_id")
        ),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_answer_keys_case_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_answer_keys_project_id")
        ),
        sa.PrimaryKeyConstraint("case_id", name=op.f("pk_answer_keys")),
    )
    op.create_index(
        op.f("ix_answer_keys_project_id_purpose_case_id"),
        "answer_keys",
        ["project_id", "purpose", "case_id"],
        unique=False,
    )
    op.create_table(
        "sightings",
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_sightings_case_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_sightings_user_id")),
        sa.PrimaryKeyConstraint("user_id", "case_id", name=op.f("pk_sightings")),
    )
    op.create_index(op.f("ix_sightings_case_id"), "sightings", ["case_id"], unique=False)
    op.create_table(
        "extra_reads",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("expected_error", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_extra_reads_task_id")),
        sa.PrimaryKeyConstraint("task_id", "place", name=op.f("pk_extra_reads")),
    )
    op.create_table(
        "weighings",
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("reads", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_weighings_task_id")),
        sa.PrimaryKeyConstraint("task_id", name=op.f("pk_weighings")),
    )
    op.create_table(
        "marks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("attempt_id", sa.Integer(), nullable=True),
        sa.Column(
            "purpose",
            sa.Enum(
                "live",
                "gold",
                "practice",
                "assessment",
                "localisation",
                "adjudication",
                "study",
                name="purpose",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("ticked", sa.Text(), nullable=False),
        sa.Column("asked_id", sa.Integer(), nullable=False),
        sa.Column("hit", sa.Text(), nullable=False),
        sa.Column("missed", sa.Text(), nullable=False),
        sa.Column("overcalled", sa.Text(), nullable=False),
        sa.Column("cleared", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["asked_id"], ["asked_sets.id"], name=op.f("fk_marks_asked_id")),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_marks_assignment_id")
        ),
        sa.ForeignKeyConstraint(["attempt_id"], ["attempts.id"], name=op.f("fk_marks_attempt_id")),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_marks_case_id")),
        sa.ForeignKeyConstraint(["member_id"], ["members.id"], name=op.f("fk_marks_member_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_marks")),
        sa.UniqueConstraint("assignment_id", name=op.f("uq_marks_assignment_id")),
    )
    op.create_index(op.f("ix_marks_attempt_id"), "marks", ["attempt_id"], unique=False)
    op.create_index(op.f("ix_marks_case_id"), "marks", ["case_id"], unique=False)
    op.create_index(
        op.f("ix_marks_member_id_purpose_id"), "marks", ["member_id", "purpose", "id"], unique=False
    )
