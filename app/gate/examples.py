"""Example cases, which every member may open from a finding's definition."""

from collections.abc import Sequence

from sqlalchemy import Select, exists, select
from sqlalchemy.orm import contains_eager

from app.cases import cases, identity
from app.cases.models import Case, Split, Status, Use
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.projects.ontologies import versions
from app.projects.ontologies.models import Example
from app.reading.models import AnswerKey
from app.work.models import Purpose
from radquorum.errors import InputError

MOST_NOTE = 1000


def is_example(case: Case) -> bool:
    """Whether it has ever been one, so that members may have seen its answer."""
    return bool(db.session().scalar(select(exists().where(Example.case_id == case.id))))


def _shown(project: Project) -> Select[Example]:
    return (
        select(Example)
        .filter_by(project_id=project.id, is_removed=False)
        .join(Example.case)
        .where(Case.status == Status.READY)
        .options(contains_eager(Example.case))
    )


def of_project(project: Project) -> Sequence[Example]:
    """Those whose case can be shown, which one that is held cannot."""
    return db.session().scalars(_shown(project).order_by(Example.id)).all()


def find(project: Project, example_id: int) -> Example:
    if example := db.session().scalar(_shown(project).where(Example.id == example_id)):
        return example
    raise NotFoundError("This example is no longer shown. Go back to the findings.")


def _require_no_secret(case: Case) -> None:
    """An example is shown to everyone, which would give a hidden answer away."""
    key = db.session().get(AnswerKey, case.id)
    if key and key.purpose != Purpose.PRACTICE and not key.is_retired:
        raise ConflictError(
            f"{case.name} is in use for {key.purpose}, so its answer must stay hidden. "
            "Retire its key under Teaching cases first, or choose another case."
        )


def attach(project: Project, finding: str, case_name: str, note: str = "") -> Example:
    """Show a case to everyone. Its answer is then known, so it becomes a training case."""
    note = " ".join(note.split())
    if len(note) > MOST_NOTE or not note.isprintable():
        raise InputError(f"The note must be plain text of up to {MOST_NOTE:,} characters.")
    with db.writing() as session:
        tree, case = versions.tree(project), cases.find(project, case_name.strip())
        if not tree.is_live(id_ := tree.resolve(finding)):
            raise ConflictError(f"{id_} is retired. Choose a current finding.")
        if case.status != Status.READY:
            raise ConflictError(f"{case.name} is {case.status}. Choose a case that can be read.")
        if case.patient.split not in (None, Split.TRAINING):
            raise ConflictError(f"{case.name} is of a patient kept for testing. Choose another.")
        _require_no_secret(case)
        case.patient.split = Split.TRAINING
        if case.use != Use.TRAINING:
            cases.set_use(case, Use.TRAINING)
        example = session.scalar(select(Example).filter_by(case_id=case.id, finding=id_))
        example = example or Example(project_id=project.id, case=case, finding=id_)
        example.note, example.is_removed = identity.scrub(case, note), False
        session.add(example)
        audit.record("example.attached", case.name, project.id)
        session.flush()
    return example


def remove(example: Example) -> None:
    with db.writing():
        example.is_removed = True
        audit.record("example.removed", example.case.name, example.project_id)
