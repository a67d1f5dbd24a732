"""An account's events in the audit trail."""

from sqlalchemy import select

from app.accounts.models import User
from app.core import audit, db
from app.core.columns import later_table
from app.core.models import AuditEvent


def record(action: str, user: User) -> None:
    """In the installation's trail, and in that of each project where the user has a role."""
    members = later_table("members").c
    with db.writing() as session:
        audit.record(action, user.name)
        mine = select(members.project_id, members.roles).where(members.user_id == user.id)
        for project_id, roles in session.execute(mine).all():
            if roles:
                audit.record(action, user.name, project_id)


def shows(action: str, user: User) -> bool:
    query = select(AuditEvent.id).filter_by(project_id=None, subject=user.name, action=action)
    return db.session().scalar(query.limit(1)) is not None
