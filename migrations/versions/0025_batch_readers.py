"""A batch gets an order, named readers and a due date."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.drop_column("priority_batches", "cases")
    op.add_column("priority_batches", sa.Column("due", sa.Text()))
    for table, column in (("priority_batches", "top_priority"), ("batch_cases", "priority")):
        op.add_column(table, sa.Column(column, sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE priority_batches SET top_priority = id")
    op.execute("UPDATE batch_cases SET priority = batch_id")
    op.create_table(
        "batch_readers",
        sa.Column("batch_id", sa.Integer(), sa.ForeignKey("priority_batches.id"), primary_key=True),
        sa.Column("member_id", sa.Integer(), sa.ForeignKey("members.id"), primary_key=True),
    )
    op.add_column("tasks", sa.Column("batch_id", sa.Integer()))
    op.execute(
        "UPDATE tasks SET batch_id = "
        "(SELECT batch_id FROM batch_cases WHERE batch_cases.case_id = tasks.case_id) "
        "WHERE kind IN ('panel', 'reread') AND case_id IN (SELECT case_id FROM batch_cases)"
    )
    op.drop_index("ix_tasks_queue", "tasks")
    op.execute(
        "CREATE INDEX ix_tasks_queue ON tasks (project_id, kind, priority DESC, id, batch_id) "
        "WHERE is_open AND (wanted IS NULL OR taken < wanted)"
    )
