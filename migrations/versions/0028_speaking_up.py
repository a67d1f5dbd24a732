"""Threads, notices and e-mail, and a record of what each assignment showed."""

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"


def _link(name: str, table: str, *, nullable: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), sa.ForeignKey(f"{table}.id"), nullable=nullable)


def _table(name: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), primary_key=True),
        *columns,
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sqlite_autoincrement=True,
    )


def upgrade() -> None:
    op.add_column("assignments", sa.Column("withheld", sa.Text()))
    op.add_column("assignments", sa.Column("has_fetched_images", sa.Boolean()))
    op.add_column("users", sa.Column("email", sa.Text()))
    op.add_column(
        "users",
        sa.Column("is_email_vouched", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    _table(
        "notices",
        _link("user_id", "users"),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("is_seen", sa.Boolean(), nullable=False),
    )
    _table(
        "outbox",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column(
            "credential_id", sa.Integer(), sa.ForeignKey("credentials.id", ondelete="CASCADE")
        ),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
    )
    _table(
        "threads",
        _link("project_id", "projects"),
        _link("member_id", "members"),
        sa.Column("topic", sa.String(24), nullable=False),
        _link("assignment_id", "assignments", nullable=True),
        _link("case_id", "cases", nullable=True),
        sa.Column("finding", sa.Text()),
        _link("series_id", "series", nullable=True),
        sa.Column("point", sa.JSON()),
        sa.Column("is_waiting", sa.Boolean(), nullable=False),
        sa.Column("told_at", sa.DateTime(), nullable=False),
    )
    _table(
        "thread_messages",
        _link("thread_id", "threads"),
        _link("user_id", "users"),
        sa.Column("is_reply", sa.Boolean(), nullable=False),
        sa.Column("comment", sa.Text(), nullable=False),
    )
    op.create_table(
        "thread_visits",
        sa.Column("member_id", sa.Integer(), sa.ForeignKey("members.id"), primary_key=True),
        sa.Column("case_id", sa.Integer(), sa.ForeignKey("cases.id"), primary_key=True),
    )
    for table, *columns in (
        ("notices", "user_id", "is_seen"),
        ("outbox", "credential_id"),
        ("threads", "project_id"),
        ("threads", "assignment_id"),
        ("threads", "case_id"),
        ("threads", "topic", "is_waiting"),
        ("thread_messages", "thread_id"),
        ("thread_visits", "case_id"),
    ):
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
