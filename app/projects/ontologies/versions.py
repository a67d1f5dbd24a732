"""A project's published trees."""

from blinker import Signal
from flask import current_app
from sqlalchemy import select

from app.core import audit, db
from app.core.errors import NotFoundError
from app.projects.models import Project
from app.projects.ontologies.models import OntologyVersion
from ontology import Ontology

#: Sent with the project, inside the transaction that publishes a version.
published = Signal()


def tree(project: Project, number: int | None = None) -> Ontology:
    """A version of the project's tree, by default the current one."""
    key = (project.id, project.ontology_version if number is None else number)
    parsed: dict[tuple[int, int], Ontology] = current_app.extensions.setdefault("ontologies", {})
    if key not in parsed:
        query = select(OntologyVersion.document).filter_by(project_id=key[0], number=key[1])
        document = db.session().scalar(query)
        if document is None:
            raise NotFoundError(f"{project} has no ontology version {number}.")
        parsed[key] = Ontology.from_dict(document)
    return parsed[key]


def publish(project: Project, ontology: Ontology) -> OntologyVersion:
    with db.writing() as session:
        project.ontology_version += 1
        version = OntologyVersion(
            project_id=project.id,
            number=project.ontology_version,
            document=ontology.to_dict(),
            published_by=audit.actor(),
        )
        session.add(version)
        audit.record("ontology.published", f"version {version.number}", project.id)
        published.send(project)
    return version
