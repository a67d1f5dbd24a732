"""The tables of `app.localisation`."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "localisation_plans",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("finding", sa.Text(), nullable=False),
        sa.Column("cap", sa.Integer(), nullable=True),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_localisation_plans_project_id")
        ),
        sa.PrimaryKeyConstraint("project_id", "finding", name=op.f("pk_localisation_plans")),
    )
    op.create_table(
        "localisation_targets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("finding", sa.Text(), nullable=False),
        sa.Column("is_positive", sa.Boolean(), nullable=False),
        sa.Column("is_test", sa.Boolean(), nullable=False),
        sa.Column(
            "stage",
            sa.Enum(
                "waiting",
                "open",
                "fusing",
                "doubted",
                "disputed",
                "finished",
                name="stage",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("series_id", sa.Integer(), nullable=True),
        sa.Column("needs_side", sa.Boolean(), nullable=False),
        sa.Column("needs_mask", sa.Boolean(), nullable=False),
        sa.Column("outcome_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name=op.f("fk_localisation_targets_case_id")
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_localisation_targets_project_id")
        ),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_localisation_targets_series_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_localisation_targets")),
        sa.UniqueConstraint(
            "case_id", "finding", name=op.f("uq_localisation_targets_case_id_finding")
        ),
    )
    op.create_index(
        "ix_localisation_queue",
        "localisation_targets",
        ["project_id", "is_positive", "stage", "finding", "is_test", "id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_localisation_targets_series_id"),
        "localisation_targets",
        ["series_id"],
        unique=False,
    )
    op.create_table(
        "localisation_answers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("not_seen", sa.Boolean(), nullable=False),
        sa.Column(
            "side",
            sa.Enum(
                "left",
                "right",
                "bilateral",
                "midline",
                name="laterality",
                native_enum=False,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column("mask_key", sa.Text(), nullable=True),
        sa.Column("volume_ml", sa.Double(), nullable=True),
        sa.Column("comment", sa.Text(), nullable=False),
        sa.Column("active_seconds", sa.Double(), nullable=True),
        sa.Column("is_imported", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("dice", sa.Double(), nullable=True),
        sa.Column("surface_mm", sa.Double(), nullable=True),
        sa.Column("sensitivity", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name=op.f("fk_localisation_answers_assignment_id"),
        ),
        sa.ForeignKeyConstraint(
            ["member_id"], ["members.id"], name=op.f("fk_localisation_answers_member_id")
        ),
        sa.ForeignKeyConstraint(
            ["target_id"],
            ["localisation_targets.id"],
            name=op.f("fk_localisation_answers_target_id"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_localisation_answers")),
        sa.UniqueConstraint(
            "assignment_id", "revision", name=op.f("uq_localisation_answers_assignment_id_revision")
        ),
    )
    op.create_index(
        op.f("ix_localisation_answers_member_id"),
        "localisation_answers",
        ["member_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_localisation_answers_target_id"),
        "localisation_answers",
        ["target_id"],
        unique=False,
    )
    op.create_table(
        "localisation_outcomes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=True),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column(
            "side",
            sa.Enum(
                "left",
                "right",
                "bilateral",
                "midline",
                name="laterality",
                native_enum=False,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column("side_score", sa.Double(), nullable=True),
        sa.Column("mask_key", sa.Text(), nullable=True),
        sa.Column("probability_key", sa.Text(), nullable=True),
        sa.Column("volume_ml", sa.Double(), nullable=True),
        sa.Column("figures", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["member_id"], ["members.id"], name=op.f("fk_localisation_outcomes_member_id")
        ),
        sa.ForeignKeyConstraint(
            ["target_id"],
            ["localisation_targets.id"],
            name=op.f("fk_localisation_outcomes_target_id"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_localisation_outcomes")),
    )
    op.create_index(
        op.f("ix_localisation_outcomes_target_id"),
        "localisation_outcomes",
        ["target_id"],
        unique=False,
    )
    op.create_table(
        "mask_drafts",
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name=op.f("fk_mask_drafts_assignment_id")
        ),
        sa.PrimaryKeyConstraint("assignment_id", name=op.f("pk_mask_drafts")),
    )
