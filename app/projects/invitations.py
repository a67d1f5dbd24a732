"""What a manager may do to accounts: bring people in, without taking anyone's account over."""

from app.accounts import users
from app.accounts.models import User
from app.core import db
from app.core.access import Role
from app.projects import members, projects
from app.projects.models import Member, Project
from ontology import Ontology


def create_managed(name: str, ontology: Ontology | None, manager: User) -> Project:
    with db.writing():
        project = projects.create(name, ontology)
        members.add(project, manager, Role.MANAGER)
    return project


def invite(
    project: Project, name: str, role: Role, *, waive_gate: str | None, exception: str | None
) -> tuple[Member, str | None]:
    """Give someone a role. A password link comes back only if their account is new."""
    with db.writing():
        existing = users.named(name)
        user = existing or users.add(name)
        member = members.add(project, user, role, waive_gate=waive_gate, exception=exception)
        return member, None if existing else users.invitation_link(user)


def may_renew(manager: User, member: Member) -> bool:
    """A link hands over the account, so a manager renews only their own unused invitation."""
    user = member.user
    if user is None or user.is_disabled:
        return False
    if manager.is_admin:
        return True
    unused = not user.has_joined and user.invited_by == manager.name
    return unused and len(projects.open_to(user)) <= 1
