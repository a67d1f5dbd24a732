"""The tables of `app.work`."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "tasks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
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
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("findings", sa.Text(), nullable=True),
        sa.Column("since_version", sa.Integer(), nullable=True),
        sa.Column("wanted", sa.Integer(), nullable=True),
        sa.Column("taken", sa.Integer(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("priority", sa.Double(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("is_withdrawn", sa.Boolean(), nullable=False),
        sa.CheckConstraint("wanted IS NULL OR taken <= wanted", name=op.f("ck_tasks_places")),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_tasks_case_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_tasks_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tasks")),
        sa.UniqueConstraint(
            "case_id", "purpose", "topic", name=op.f("uq_tasks_case_id_purpose_topic")
        ),
    )
    op.create_index(
        op.f("ix_tasks_project_id_purpose_topic_done"),
        "tasks",
        ["project_id", "purpose", "topic", "done"],
        unique=False,
    )
    op.create_index(
        "ix_tasks_queue",
        "tasks",
        ["project_id", "purpose", sa.literal_column("priority DESC"), "id"],
        unique=False,
        sqlite_where=sa.text("is_open AND (wanted IS NULL OR taken < wanted)"),
        postgresql_where=sa.text("is_open AND (wanted IS NULL OR taken < wanted)"),
    )
    op.create_table(
        "assignments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("task_id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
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
        sa.Column(
            "state",
            sa.Enum(
                "open", "lapsed", "submitted", "skipped", name="state", native_enum=False, length=24
            ),
            nullable=False,
        ),
        sa.Column("place", sa.Integer(), nullable=True),
        sa.Column("ontology_version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.Column("closed_at", sa.DateTime(), nullable=True),
        sa.Column("draft", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_assignments_case_id")),
        sa.ForeignKeyConstraint(
            ["member_id"], ["members.id"], name=op.f("fk_assignments_member_id")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_assignments_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assignments")),
        sa.UniqueConstraint("task_id", "member_id", name=op.f("uq_assignments_task_id_member_id")),
        sa.UniqueConstraint("task_id", "place", name=op.f("uq_assignments_task_id_place")),
    )
    op.create_index(op.f("ix_assignments_expires_at"), "assignments", ["expires_at"], unique=False)
    op.create_index(
        op.f("ix_assignments_member_id_case_id"),
        "assignments",
        ["member_id", "case_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_assignments_member_id_state_purpose"),
        "assignments",
        ["member_id", "state", "purpose"],
        unique=False,
    )
