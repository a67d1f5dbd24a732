"""What a manager may do to accounts: bring people in, without taking anyone's account over."""

from app.accounts import credentials, notices, trail, users
from app.accounts.models import Kind, User
from app.core import audit, db
from app.core.access import Role
from app.core.errors import ConflictError, NotFoundError
from app.projects import links, members, projects
from app.projects.models import Member, Project
from ontology import Ontology
from ontology.templates import Template


class NameTakenError(ConflictError):
    """An invitation names an account that may be somebody else's."""


def create_managed(
    name: str, ontology: Ontology | None, manager: User, template: Template | None = None
) -> Project:
    with db.writing():
        project = projects.create(name, ontology, template=template)
        members.add(project, manager, Role.MANAGER)
    return project


def _is_free(user: User) -> bool:
    """Whether an account is no more than a name, such as a withdrawn invitation leaves."""
    was_used = user.has_joined or trail.shows("token.issued", user)
    is_promised = links.has_rights(user) or credentials.has(user, Kind.INVITATION)
    return not (was_used or is_promised or user.is_disabled)


def _account(project: Project, manager: User, name: str, existing: bool) -> User:
    user = users.named(name)
    if user is None:
        if existing:
            raise NotFoundError(f"There is no account {name[:100]!r}. Check its spelling.")
        return users.add(name)
    member = members.of(project, user)
    if _is_free(user):
        user.invited_by = manager.name
    elif not (existing or user is manager or (member and member.roles)):
        raise NameTakenError(
            f"The name {user.name} is taken, by someone who is not in {project}. For another "
            'person, choose another name. If it is the same person, send "existing": true.'
        )
    users.require_enabled(user)
    return user


def invite(
    project: Project,
    manager: User,
    name: str,
    role: Role,
    *,
    existing: bool = False,
    waive_gate: str | None = None,
    exception: str | None = None,
) -> tuple[Member, str | None]:
    """Give someone a role, and a link if they have no way in.

    `existing` says that the manager means whoever has this name already.
    """
    with db.writing():
        user = _account(project, manager, name, existing)
        member = members.add(project, user, role, waive_gate=waive_gate, exception=exception)
        if users.can_sign_in(user) or credentials.has(user, Kind.INVITATION):
            return member, None
        if links.obstacle(manager, user):
            _ask_administrator(manager, user)
            return member, None
        audit.record("invitation.issued", user.name, project.id)
        return member, users.invitation_link(user)


def _ask_administrator(manager: User, user: User) -> None:
    if user.reset_asked_by != manager.name:
        user.reset_asked_by = manager.name
        trail.record("reset.asked", user)
        text = f"{manager.name} asks you to reset the password of {user.name}."
        notices.send(notices.administrators(), "A password needs a reset", text, "/users")


def reset(manager: User, member: Member) -> str | None:
    """Reset a member's account, and give its link. If the manager may not hold that link, the
    account stays as it is, an administrator is asked, and the answer is None."""
    with db.writing():
        if member.user is None or not member.roles:
            raise ConflictError(f"{member.name} has no role in {member.project}.")
        users.require_enabled(member.user)
        if links.obstacle(manager, member.user):
            _ask_administrator(manager, member.user)
            return None
        return users.reset(member.user)
