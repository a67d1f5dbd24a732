"""Earlier passes come to say what they covered, and extra reads are ranked on a new scale."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.execute("UPDATE extra_read_ledgers SET recent = '[]'")
    new = sa.text(
        "INSERT INTO jobs "
        "(kind, project_id, actor, arguments, state, attempts, done, stage, created_at, due_at) "
        "SELECT 'restate-passes', id, '(upgrade)', '', 'queued', 0, 0, '', :at, :at FROM projects "
        "WHERE id IN (SELECT project_id FROM members WHERE gate = 'passed')"
    )
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), type_=sa.DateTime())
    op.execute(new.bindparams(at))
