"""The tables of `app.cases`."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "patients",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("identity_hash", sa.Text(), nullable=True),
        sa.Column(
            "side",
            sa.Enum("training", "test", "external", name="side", native_enum=False, length=24),
            nullable=True,
        ),
        sa.Column("fold", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_patients_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_patients")),
        sa.UniqueConstraint(
            "project_id", "identity_hash", name=op.f("uq_patients_project_id_identity_hash")
        ),
        sa.UniqueConstraint("project_id", "name", name=op.f("uq_patients_project_id_name")),
    )
    op.create_table(
        "cases",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("patient_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "status",
            sa.Enum(
                "ready",
                "importing",
                "no-images",
                "incomplete",
                "excluded",
                "held",
                "related",
                "erased",
                name="status",
                native_enum=False,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("status_note", sa.Text(), nullable=False),
        sa.Column("status_chosen", sa.Boolean(), nullable=False),
        sa.Column(
            "use",
            sa.Enum("live", "training", name="use", native_enum=False, length=24),
            nullable=False,
        ),
        sa.Column("modality", sa.Text(), nullable=True),
        sa.Column("day", sa.Integer(), nullable=True),
        sa.Column("age", sa.Integer(), nullable=True),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=True),
        sa.Column("scanner", sa.Text(), nullable=True),
        sa.Column("pixel_digest", sa.Text(), nullable=True),
        sa.Column("thickness", sa.Double(), nullable=True),
        sa.Column("contrast", sa.Boolean(), nullable=False),
        sa.Column("primary_series_id", sa.Integer(), nullable=True),
        sa.Column("primary_chosen", sa.Boolean(), nullable=False),
        sa.Column("frozen", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["patient_id"], ["patients.id"], name=op.f("fk_cases_patient_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_cases_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cases")),
        sa.UniqueConstraint("project_id", "name", name=op.f("uq_cases_project_id_name")),
    )
    op.create_index(op.f("ix_cases_patient_id"), "cases", ["patient_id"], unique=False)
    op.create_index(op.f("ix_cases_project_id_id"), "cases", ["project_id", "id"], unique=False)
    op.create_index(
        op.f("ix_cases_project_id_status_id"), "cases", ["project_id", "status", "id"], unique=False
    )
    op.create_table(
        "import_notices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_import_notices_job_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_notices")),
    )
    op.create_index(
        op.f("ix_import_notices_job_id_kind_id"),
        "import_notices",
        ["job_id", "kind", "id"],
        unique=False,
    )
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("files", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("case_table", sa.Text(), nullable=True),
        sa.Column("job_id", sa.Integer(), nullable=True),
        sa.Column("touched_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_uploads_job_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_uploads_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_uploads")),
    )
    op.create_table(
        "aliases",
        sa.Column("hash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_aliases_case_id")),
        sa.PrimaryKeyConstraint("hash", "case_id", name=op.f("pk_aliases")),
    )
    op.create_index(op.f("ix_aliases_case_id"), "aliases", ["case_id"], unique=False)
    op.create_table(
        "origins",
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("study_hash", sa.Text(), nullable=True),
        sa.Column("header_id", sa.Text(), nullable=True),
        sa.Column("authority", sa.Text(), nullable=True),
        sa.Column("birth", sa.Text(), nullable=True),
        sa.Column("table_id", sa.Text(), nullable=True),
        sa.Column("table_site", sa.Text(), nullable=True),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("institution", sa.Text(), nullable=True),
        sa.Column("name_marks", sa.Text(), nullable=False),
        sa.Column("marks", sa.Text(), nullable=False),
        sa.Column("missing", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_origins_case_id")),
        sa.PrimaryKeyConstraint("case_id", name=op.f("pk_origins")),
        sa.UniqueConstraint("study_hash", name=op.f("uq_origins_study_hash")),
    )
    op.create_index(op.f("ix_origins_header_id"), "origins", ["header_id"], unique=False)
    op.create_index(op.f("ix_origins_institution"), "origins", ["institution"], unique=False)
    op.create_index(op.f("ix_origins_table_id"), "origins", ["table_id"], unique=False)
    op.create_table(
        "series",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("modality", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("index", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("traits", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("superseded", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=op.f("fk_series_case_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_series")),
    )
    op.create_index(op.f("ix_series_case_id"), "series", ["case_id"], unique=False)
    op.create_table(
        "upload_parts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("upload_id", sa.Text(), nullable=False),
        sa.Column("files", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=op.f("fk_upload_parts_upload_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_upload_parts")),
    )
    op.create_index(op.f("ix_upload_parts_upload_id"), "upload_parts", ["upload_id"], unique=False)
