"""The note of each earlier pass comes to say how many findings its cases covered."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    new = sa.text(
        "INSERT INTO jobs "
        "(kind, project_id, actor, arguments, state, attempts, done, stage, created_at, due_at) "
        "SELECT 'restate-passes', id, '(upgrade)', '', 'queued', 0, 0, '', :at, :at FROM projects "
        "WHERE id IN (SELECT project_id FROM members WHERE gate = 'passed')"
    )
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), type_=sa.DateTime())
    op.execute(new.bindparams(at))
