"""Labellers read what has changed, and take no new case until they accept a change of meaning."""

from sqlalchemy import bindparam, func, select

from app.core import audit, db
from app.core.access import Role
from app.core.errors import ForbiddenError
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.projects.ontologies.models import Acknowledgement, OntologyVersion
from ontology import Finding
from ontology.changes import Change

_KNOWN = select(
    func.coalesce(
        select(func.max(Acknowledgement.version))
        .filter_by(member_id=bindparam("member"))
        .scalar_subquery(),
        select(func.max(OntologyVersion.number))
        .filter_by(project_id=bindparam("project"))
        .where(OntologyVersion.published_at <= bindparam("joined"))
        .scalar_subquery(),
        1,
    )
)


def known_version(member: Member) -> int:
    """The last version that they acknowledged, or else the one that they joined under."""
    if member.project.ontology_version == 1:
        return 1
    values = {"member": member.id, "project": member.project_id, "joined": member.created_at}
    return int(db.session().scalars(_KNOWN, values).one())


def unseen(member: Member) -> list[Change]:
    project, known = member.project, known_version(member)
    if known == project.ontology_version:
        return []
    return versions.difference(project, project.ontology_version, known)


def is_due(member: Member) -> bool:
    """Whether a finding or a question has changed its meaning since they last looked."""
    project, known = member.project, known_version(member)
    if known == project.ontology_version:
        return False
    old, new = versions.tree(project, known), versions.tree(project)
    return any(
        _asks_otherwise(old[id_], new[id_]) if old.is_live(id_) else new[id_].replaces
        for id_ in new.descendants(None)
    )


def _asks_otherwise(old: Finding, new: Finding) -> bool:
    """Whether a question has taken the place of another."""
    before, after = ({question.id for question in each.asked} for each in (old, new))
    return bool(before - after and after - before)


def refusal() -> ForbiddenError:
    return ForbiddenError(
        "The meaning of a finding or a question has changed. Open Findings and acknowledge the "
        "change, then go on."
    )


def acknowledge(member: Member, version: int) -> None:
    """`version` is the one that they were shown, which may no longer be the latest."""
    with db.writing() as session:
        versions.tree(member.project, version)
        if version > known_version(member):
            session.add(Acknowledgement(member_id=member.id, version=version))
            audit.record("ontology.acknowledged", f"version {version}", member.project_id)


def waiting(project: Project) -> list[Member]:
    """The labellers who have a change of meaning to acknowledge."""
    everyone = members.everyone(project)
    return [member for member in everyone if Role.LABELLER in member.roles and is_due(member)]
