"""Who belongs to a project, in which roles, and whether they are past the gate."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import joinedload
from typing_extensions import TypedDict

from app.accounts import notices, users
from app.accounts.models import User
from app.core import access, audit, db, events
from app.core.access import SEPARATE, May, Role
from app.core.columns import now
from app.core.errors import ConflictError, ForbiddenError, NotFoundError
from app.projects import links
from app.projects.models import Gate, Member, Project
from radquorum.errors import InputError

_OF = select(Member).filter_by(project_id=bindparam("project"), user_id=bindparam("user"))
_WITH_PROJECT = select(Member).filter_by(id=bindparam("id")).options(joinedload(Member.project))


@dataclass(frozen=True)
class RoleChanged:
    """Given or taken away."""

    member: Member
    role: Role


def reload(member: Member) -> None:
    db.reload(member, _WITH_PROJECT)


def of(project: Project, user: User) -> Member | None:
    return db.session().scalar(_OF, {"project": project.id, "user": user.id})


def everyone(project: Project) -> Sequence[Member]:
    query = select(Member).filter_by(project_id=project.id).options(joinedload(Member.user))
    return sorted(db.session().scalars(query), key=lambda member: member.name)


def roles_of(user: User, member: Member | None) -> set[str]:
    """An administrator manages every project."""
    return {*(member.roles if member else ()), *([Role.MANAGER] if user.is_admin else [])}


def who_may(project: Project, permission: May) -> list[User]:
    """The accounts of the members who have a permission."""
    return [
        member.user
        for member in everyone(project)
        if member.user and member.roles and not member.user.is_disabled
        if access.refusal(roles_of(member.user, member), permission) is None
    ]


def find(project: Project, name: str) -> Member:
    """By user name, the name that a table gave, or pseudonym."""
    candidates, wanted = everyone(project), name.strip()
    for matches in (
        lambda member: member.user and member.name == wanted.lower(),
        lambda member: member.name == wanted,
        lambda member: member.pseudonym == wanted.upper(),
    ):
        if found := next(filter(matches, candidates), None):
            return found
    raise NotFoundError(f"{name!r} is not a member of {project}.")


def role_named(name: str) -> Role:
    if name not in list(Role):
        raise InputError(f"Choose a role: {', '.join(Role)}.")
    return Role(name)


def by_id(project: Project, member_id: int) -> Member:
    member = db.session().get(Member, member_id)
    if member is None or member.project_id != project.id:
        raise NotFoundError(f"{project} has no such member.")
    return member


def _join(project: Project, **identity: object) -> Member:
    session = db.session()
    while True:
        # Random, so that neither the order of joining nor the alphabet gives a reader away.
        pseudonym = f"R{secrets.randbelow(90_000) + 10_000}"
        taken = select(Member.id).filter_by(project_id=project.id, pseudonym=pseudonym)
        if session.scalar(taken) is None:
            break
    member = Member(project_id=project.id, pseudonym=pseudonym, **identity)
    session.add(member)
    session.flush()
    return member


def as_imported_before(project: Project, names: Sequence[str]) -> list[str]:
    """A table's readers, spelt as in earlier tables: `ann` is `Ann`, unless this has both."""
    query = select(Member.imported_name).filter_by(project_id=project.id).order_by(Member.id.desc())
    known = [name for name in db.session().scalars(query) if name]
    spellings, uses = {name.lower(): name for name in known}, Counter(map(str.lower, names))
    settled = {*known, *(name for name in names if uses[name.lower()] > 1)}
    return [name if name in settled else spellings.get(name.lower(), name) for name in names]


def imported(project: Project, name: str) -> Member:
    """The member that stands for a reader named in a table, made on first use."""
    with db.writing() as session:
        query = select(Member).filter_by(project_id=project.id, imported_name=name)
        return session.scalar(query) or _join(project, imported_name=name)


def add(
    project: Project,
    user: User,
    role: Role,
    *,
    waive_gate: str | None = None,
    exception: str | None = None,
) -> Member:
    """Give a user a role, beside any that they have."""
    with db.writing():
        member = of(project, user) or _join(project, user_id=user.id)
        others = SEPARATE.intersection(member.roles_held) - {role}
        if role in SEPARATE and others and not member.exception:
            member.exception = (exception or "").strip()
            if not member.exception:
                raise ConflictError(
                    f"{user.name} has been {' and '.join(sorted(others))} here, and labellers, "
                    "adjudicators and study readers are separate groups. For a small team, record "
                    "an exception with its reason, on their page under People.",
                    hint="Or give --exception REASON.",
                )
            audit.record("member.excepted", user.name, project.id, reason=member.exception)
        if role not in member.roles:
            member.roles = tuple(sorted({*member.roles, role}))
            member.roles_held = tuple(sorted({*member.roles_held, role}))
            audit.record("role.added", user.name, project.id, role=role)
            links.follow_roles(user)
            if user.has_joined and user.name != audit.actor():
                text = f"You now have the role of {role.replace('-', ' ')} in {project}."
                notices.send(
                    [user], f"You are invited to {project}", text, notices.project_path(project)
                )
            events.announce(RoleChanged(member, role))
        if waive_gate is not None:
            waive(member, waive_gate)
    return member


def _is_only_manager(member: Member) -> bool:
    """A manager who is disabled, or has yet to use their link, cannot run the project."""
    managers = [each for each in everyone(member.project) if Role.MANAGER in each.roles]
    return [each for each in managers if each.user and users.can_sign_in(each.user)] == [member]


def remove_role(member: Member, role: Role) -> None:
    """Take a role away. The member's work stays."""
    with db.writing():
        if member.user is None or role not in member.roles:
            raise ConflictError(f"{member.name} is not {role} in {member.project}.")
        if role == Role.MANAGER and _is_only_manager(member):
            raise ConflictError(
                f"{member.name} is the only manager of {member.project} who can sign in. "
                "Make someone else a manager first, and wait until they have joined."
            )
        member.roles = tuple(kept for kept in member.roles if kept != role)
        audit.record("role.removed", member.name, member.project_id, role=role)
        links.follow_roles(member.user)
        events.announce(RoleChanged(member, role))


def remove(member: Member) -> None:
    """Take every role away. The member's work stays, under the same pseudonym."""
    with db.writing():
        if not member.roles:
            raise ConflictError(f"{member.name} has no role in {member.project}.")
        for role in member.roles:
            remove_role(member, Role(role))
        audit.record("member.removed", member.name, member.project_id)


def waive(member: Member, reason: str) -> None:
    if not reason.strip():
        raise InputError("A waiver of the gate needs a reason, which releases will report.")
    if Role.LABELLER not in member.roles:
        raise InputError(f"Only labellers face the gate, and {member.name} is not one.")
    set_gate(member, Gate.WAIVED, reason.strip())


def set_gate(member: Member, gate: Gate, note: str) -> None:
    with db.writing():
        member.gate, member.gate_note, member.gate_changed_at = gate, note, now()
        audit.record(f"gate.{gate}", member.name, member.project_id, reason=note)


def require_qualified(member: Member) -> None:
    if member.is_qualified:
        return
    if member.excluded_because is not None:
        raise ForbiddenError("A manager has taken you off live cases. Ask them why.")
    if member.gate == Gate.PAUSED:
        raise ForbiddenError("Your live cases are paused. Pass the assessment again to go on.")
    raise ForbiddenError(
        "You have not passed this project's gate. Pass the assessment on the project's page, "
        "or ask a manager to record a waiver."
    )


def describe(member: Member, qualifications: str, years_of_experience: int | None) -> None:
    if len(qualifications) > 200 or not 0 <= (years_of_experience or 0) <= 70:
        raise InputError("Give qualifications of up to 200 characters, and from 0 to 70 years.")
    with db.writing():
        member.qualifications = qualifications.strip()
        member.years_of_experience = years_of_experience
        audit.record("member.described", member.name, member.project_id)


class MemberRecord(TypedDict):
    name: str
    pseudonym: str
    roles: list[str]
    gate: Gate | None
    gate_note: str | None
    account: users.AccountState | None


def as_record(member: Member) -> MemberRecord:
    return {
        "name": member.name,
        "pseudonym": member.pseudonym,
        "roles": list(member.roles),
        "gate": member.gate if Role.LABELLER in member.roles else None,
        "gate_note": member.gate_note if member.gate == Gate.PASSED else None,
        "account": users.state(member.user) if member.user and member.roles else None,
    }
