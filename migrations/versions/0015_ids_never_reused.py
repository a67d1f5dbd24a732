"""SQLite gives no id twice. A patient's side is called their split."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

#: Rows of these may have been erased, and nothing says how high their ids went.
ERASABLE = {
    *("analyses", "assignments", "credentials", "downloads", "examples", "flags", "series"),
    *("decisions", "localisation_answers", "localisation_targets", "reads"),
}
GAP = 1_000_000


def numbered_tables(connection: sa.Connection) -> list[str]:
    inspector = sa.inspect(connection)
    return [
        table
        for table in inspector.get_table_names()
        if inspector.get_pk_constraint(table)["constrained_columns"] == ["id"]
        if isinstance(inspector.get_columns(table)[0]["type"], sa.Integer)
    ]


def upgrade() -> None:
    op.execute("ALTER TABLE patients RENAME COLUMN side TO split")
    op.add_column("models", sa.Column("shown_in", sa.Text()))
    op.execute(
        "UPDATE models SET shown_in = "
        "(SELECT name FROM studies WHERE model_id = models.id ORDER BY id LIMIT 1)"
    )
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        return
    is_in_use = connection.scalar(sa.text("SELECT count(*) FROM projects"))
    for table in numbered_tables(connection):
        with op.batch_alter_table(
            table, recreate="always", table_kwargs={"sqlite_autoincrement": True}
        ):
            pass
        if is_in_use and table in ERASABLE:
            op.execute(f"DELETE FROM sqlite_sequence WHERE name = '{table}'")
            op.execute(
                f"INSERT INTO sqlite_sequence SELECT '{table}', coalesce(max(id), 0) + {GAP} "
                f"FROM {table}"
            )
    # SQLite does not report an index's direction, so the rebuild has lost it.
    op.drop_index("ix_tasks_queue", "tasks")
    op.execute(
        "CREATE INDEX ix_tasks_queue ON tasks (project_id, purpose, priority DESC, id) "
        "WHERE is_open AND (wanted IS NULL OR taken < wanted)"
    )
