"""Finding a model, and reading what it said. Only the data team and the aided arm see that."""

import re
from collections.abc import Sequence

import numpy as np
from sqlalchemy import ColumnElement, delete, select
from typing_extensions import TypedDict

from app.cases.models import Case
from app.core import audit, db, jobs
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.core.models import Job, JobState
from app.predictions.models import Model, ModelAnswer, ModelCase, ModelMask, PredictedCase
from app.projects.models import Project
from radquorum.errors import InputError

SCORE = np.dtype("<f8")
#: The kinds of job that work on a model, whose id is their argument `model`.
TRAIN, PREDICT, ORDER, QUESTION = JOBS = "train", "predict", "order-reading", "question-labels"
#: The settings that pick a model for pre-filled masks.
PROPOSALS = "proposals"
_NAME = re.compile(r"[^\W_](?:[\w. -]{0,62}\w)?")


class ModelRecord(TypedDict):
    name: str
    cases: int
    findings: int
    masks: int
    complete: bool
    left_out: int
    trained_here: bool


def checked_name(name: str, kind: str) -> str:
    if not _NAME.fullmatch(name.strip()):
        raise InputError(
            f"{name[:100]!r} cannot be a {kind}'s name. Use up to 64 letters, digits, spaces and "
            ". _ -, starting and ending with a letter or digit."
        )
    return name.strip()


def everything(project: Project) -> Sequence[Model]:
    query = select(Model).filter_by(project_id=project.id).order_by(Model.id.desc())
    return db.session().scalars(query).all()


def named(project: Project, name: str) -> Model | None:
    wanted = name.strip().casefold()
    return next((one for one in everything(project) if one.name.casefold() == wanted), None)


def find(project: Project, name: str, *, complete: bool = True) -> Model:
    model = named(project, name)
    if model is None:
        raise NotFoundError(f"{project} has no model {name[:100]!r}. Train or import it first.")
    if complete and not model.is_complete and model.training:
        raise ConflictError(f"The training of {model.name} is unfinished. Wait, or resume it.")
    if complete and not model.is_complete:
        raise ConflictError(f"An import of {model.name} is unfinished. Wait, or import it again.")
    return model


def require_unused(model: Model) -> None:
    if model.shown_in:
        raise ConflictError(
            f"The study {model.shown_in} shows {model.name} to its readers, so that cannot change. "
            "Import new output under another name."
        )


def _jobs(model: Model, *conditions: ColumnElement[bool]) -> list[Job]:
    query = select(Job).filter_by(project_id=model.project_id).where(*conditions)
    query = query.where(Job.created_at >= model.created_at).order_by(Job.id.desc()).limit(100)
    return [job for job in db.session().scalars(query) if job.arguments["model"] == model.id]


def latest_job(model: Model, kind: str) -> Job | None:
    return next(iter(_jobs(model, Job.kind == kind)), None)


def _at_work(model: Model) -> list[Job]:
    return _jobs(model, Job.kind.in_(JOBS), Job.state.in_((JobState.QUEUED, JobState.RUNNING)))


def cancel_jobs(model: Model) -> None:
    with db.writing():
        for job in _at_work(model):
            jobs.cancel(job)


def _require_idle(model: Model) -> None:
    picked = model.project.settings.get(PROPOSALS, {}).get("model")
    if picked and named(model.project, picked) is model:
        raise ConflictError(f"Masks are pre-filled from {model.name}. Stop that first.")
    if _at_work(model):
        raise ConflictError(f"A job is at work on {model.name}. Stop it first, or wait.")


def remove(model: Model) -> None:
    with db.writing() as session:
        require_unused(model)
        _require_idle(model)
        keys = list(session.scalars(select(ModelMask.key).filter_by(model_id=model.id)))
        keys += [model.training.key] if model.training and model.training.key else []
        for table in (ModelMask, ModelAnswer, ModelCase, PredictedCase):
            session.execute(delete(table).filter_by(model_id=model.id))
        audit.record("model.removed", model.name, model.project_id)
        session.delete(model)
    for key in keys:
        current().store.delete(key)


def unpack(model: Model, packed: bytes) -> np.ndarray:
    """A case's score for each of the model's findings, NaN where there is none."""
    scores = np.full(len(model.findings), np.nan)
    given = np.frombuffer(packed, SCORE)
    scores[: len(given)] = given
    return scores


def scores_of(model: Model) -> tuple[list[str], np.ndarray]:
    """The cases' names, and their scores as (case, finding)."""
    query = select(Case.name, ModelCase.scores).join(Case).where(ModelCase.model_id == model.id)
    rows = db.session().execute(query.order_by(Case.id)).all()
    scores = np.empty((len(rows), len(model.findings)))
    for at, row in enumerate(rows):
        scores[at] = unpack(model, row.scores)
    return [row.name for row in rows], scores


def as_record(model: Model) -> ModelRecord:
    def count(table: type[ModelCase | ModelMask]) -> int:
        return db.count(select(table).where(table.model_id == model.id))

    return {
        "name": model.name,
        "cases": count(ModelCase),
        "findings": len(model.findings),
        "masks": count(ModelMask),
        "complete": model.is_complete,
        "left_out": sum(len(v) for v in (model.receipt or {}).values() if isinstance(v, list)),
        "trained_here": model.training is not None,
    }


def can_draw(model: Model) -> bool:
    if model.training and model.training.description:
        return any(finding["mask"] for finding in model.training.description["findings"])
    return bool(masked_findings(model))


def masked_findings(model: Model) -> Sequence[str]:
    query = select(ModelMask.finding).filter_by(model_id=model.id).distinct()
    return db.session().scalars(query.order_by(ModelMask.finding)).all()
