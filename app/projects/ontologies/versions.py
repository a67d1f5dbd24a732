"""A project's published trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from flask import current_app, g
from sqlalchemy import select
from typing_extensions import TypedDict

from app.core import audit, db, events
from app.core.columns import now
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.projects.ontologies.models import OntologyVersion
from ontology import Ontology
from ontology.changes import Change, compare
from ontology.succession import keep_ids
from radquorum.errors import InputError


@dataclass(frozen=True)
class Published:
    project: Project


def tree(project: Project, number: int | None = None) -> Ontology:
    """A version of the project's tree, by default the current one."""
    key = (project.id, project.ontology_version if number is None else number)
    parsed: dict[tuple[int, int], Ontology] = current_app.extensions.setdefault("ontologies", {})
    if key not in parsed:
        query = select(OntologyVersion.document).filter_by(project_id=key[0], number=key[1])
        document = db.session().scalar(query) if 0 < key[1] < 2**31 else None
        if document is None:
            raise NotFoundError(f"{project} has no ontology version {number}.")
        if key in g.get("unpublished", ()):
            return Ontology.from_dict(document)  # Its transaction may yet be rolled back.
        parsed[key] = Ontology.from_dict(document)
    return parsed[key]


def history(project: Project) -> Sequence[OntologyVersion]:
    """Newest first."""
    query = select(OntologyVersion).filter_by(project_id=project.id)
    return db.session().scalars(query.order_by(OntologyVersion.number.desc())).all()


def find(project: Project, number: int | None = None) -> OntologyVersion:
    number = project.ontology_version if number is None else number
    tree(project, number)
    query = select(OntologyVersion).filter_by(project_id=project.id, number=number)
    return db.session().scalars(query).one()


def difference(project: Project, number: int, since: int | None = None) -> list[Change]:
    """What changed up to a version, by default since the one before."""
    since = max(number - 1, 1) if since is None else since
    return compare(tree(project, since), tree(project, number))


class VersionRecord(TypedDict):
    version: int
    published_by: str
    published_at: datetime
    signed_off_by: str | None
    note: str


def as_record(version: OntologyVersion) -> VersionRecord:
    return {
        "version": version.number,
        "published_by": version.published_by,
        "published_at": version.published_at,
        "signed_off_by": version.signed_off_by,
        "note": version.note,
    }


def _typed(text: str, what: str, limit: int) -> str:
    text = " ".join(text.split())
    if len(text) > limit or not text.isprintable():
        raise InputError(f"{what} must be plain text of up to {limit:,} characters.")
    return text


def sign_off(version: OntologyVersion, name: str) -> None:
    """Record who vouches for a version. That is done once."""
    if not (name := _typed(name, "The name", 200)):
        raise InputError("Name the person who has reviewed this version and signs it off.")
    with db.writing():
        if version.signed_off_by is not None:
            raise ConflictError(f"{version.signed_off_by} has signed off this version already.")
        version.signed_off_by, version.signed_off_at = name, now()
        audit.record("ontology.signed", f"version {version.number}", version.project_id, by=name)


def publish(project: Project, ontology: Ontology, note: str = "") -> OntologyVersion:
    """Make a tree the current version. Findings that it omits stay in it, retired."""
    with db.writing() as session:
        if project.ontology_version:
            ontology = keep_ids(tree(project), ontology)
        project.ontology_version += 1
        version = OntologyVersion(
            project_id=project.id,
            number=project.ontology_version,
            document=ontology.to_dict(),
            published_by=audit.actor(),
            note=_typed(note, "The note", 2000),
        )
        session.add(version)
        key = (project.id, version.number)
        g.setdefault("unpublished", set()).add(key)
        db.after_commit(lambda: g.unpublished.discard(key))
        audit.record("ontology.published", f"version {version.number}", project.id)
        events.announce(Published(project))
    return version
