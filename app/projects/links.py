"""Who may hold a link to an account.

Whoever holds a link can make the account theirs. A manager therefore holds one only while the
account opens nothing that they do not manage already.
"""

from collections.abc import Sequence

from sqlalchemy import select

from app.accounts import credentials, users
from app.accounts.models import User
from app.core import db
from app.core.access import Role
from app.projects.models import Member


def _memberships(user: User) -> Sequence[Member]:
    return db.session().scalars(select(Member).filter_by(user_id=user.id)).all()


def has_rights(user: User) -> bool:
    return user.is_admin or any(member.roles for member in _memberships(user))


def obstacle(manager: User, user: User) -> str | None:
    """Why this manager may not hold a link to the account, or None if they may."""
    if manager.is_admin:
        return None
    managed = {each.project_id for each in _memberships(manager) if Role.MANAGER in each.roles}
    # A project that they have left counts too: it has their reads, and may take them back.
    theirs = [each for each in _memberships(user) if each.roles or user.has_joined]
    if user.is_admin or any(each.project_id not in managed for each in theirs):
        return "the account is used outside the projects that you manage"
    is_own_invitation = not user.has_joined and user.invited_by == manager.name
    if any(Role.MANAGER in each.roles for each in theirs) and not is_own_invitation:
        return "the account is a manager's"
    if user.external_id:
        return "the account signs in through your organisation's provider"
    return None


def follow_roles(user: User) -> None:
    """After a change of roles, withdraw each link that has no purpose or is in the wrong hands."""
    for link in credentials.open_links(user):
        issuer = users.named(link.issued_by or "")
        is_idle = link.user is user and not has_rights(user)
        if is_idle or (issuer and obstacle(issuer, link.user)):
            users.withdraw(link)
