"""Accounts can be reset, and a link ends with the role, or the right, that it was issued for."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

IDLE = """
    SELECT user_id FROM members JOIN users ON users.id = user_id WHERE NOT is_admin
    GROUP BY user_id HAVING max(roles) = ''
"""
BEYOND_THEIR_INVITER = """
    SELECT invited.id FROM users invited
    JOIN users inviter ON inviter.name = invited.invited_by AND NOT inviter.is_admin
    JOIN members held ON held.user_id = invited.id AND held.roles <> ''
    WHERE NOT invited.has_joined AND NOT EXISTS (
        SELECT 1 FROM members WHERE user_id = inviter.id AND project_id = held.project_id
        AND roles LIKE '%manager%'
    )
"""


def upgrade() -> None:
    op.add_column(
        "users", sa.Column("has_joined", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("users", sa.Column("reset_asked_by", sa.Text()))
    op.add_column("credentials", sa.Column("issued_by", sa.Text()))
    op.execute("UPDATE users SET has_joined = (coalesce(password_hash, external_id) IS NOT NULL)")
    op.execute(
        "UPDATE credentials SET issued_by = "
        "(SELECT invited_by FROM users WHERE users.id = user_id AND NOT has_joined) "
        "WHERE kind = 'invitation'"
    )
    for accounts in (IDLE, BEYOND_THEIR_INVITER):
        op.execute(f"DELETE FROM credentials WHERE kind = 'invitation' AND user_id IN ({accounts})")
