"""Making and finding projects."""

import re
from collections.abc import Sequence

from sqlalchemy import bindparam, func, select

from app.accounts.models import User
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.projects import settings
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from ontology import Ontology, head_ct
from ontology.templates import Template
from radquorum.errors import InputError

_NAME = re.compile(r"[^\W_](?:[\w. -]{0,62}\w)?")
_NAMED = select(Project).where(func.lower(Project.name) == func.lower(bindparam("name")))


def named(name: str) -> Project | None:
    return db.session().scalar(_NAMED, {"name": name}) if _NAME.fullmatch(name) else None


def find(name: str) -> Project:
    project = named(name)
    if project is None:
        raise NotFoundError(
            f"There is no project {name!r}.", hint="`radquorum project list` shows them."
        )
    return project


def create(
    name: str,
    ontology: Ontology | None = None,
    *,
    template: Template | None = None,
    synthetic: bool = False,
) -> Project:
    """A `template` brings its settings, and its tree unless an `ontology` is given.

    With neither, the project has the head CT tree, and a read is its ticks alone.
    """
    name = name.strip()
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name[:100]!r} cannot be a project's name. Use up to 64 letters, digits, spaces "
            "and . _ -, starting and ending with a letter or digit."
        )
    ontology = ontology or (template.tree if template else head_ct())
    with db.writing() as session:
        if named(name):
            raise ConflictError(f"The project {name!r} exists already. Choose another name.")
        project = Project(name=name, synthetic=synthetic)
        session.add(project)
        session.flush()
        audit.record("project.created", name, project.id)
        versions.publish(project, ontology)
        for section, values in (template.settings if template else {}).items():
            settings.section(section).change(project, values)
    return project


def open_to(user: User) -> Sequence[tuple[Project, tuple[str, ...]]]:
    """The projects that a user may enter, each with the user's roles in it."""
    mine = (Member.project_id == Project.id) & (Member.user_id == user.id)
    rows = db.session().execute(
        select(Project, Member.roles).outerjoin(Member, mine).order_by(Project.name)
    )
    return [(project, roles or ()) for project, roles in rows if roles or user.is_admin]
