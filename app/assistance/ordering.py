"""What to read next: a batch of the unread cases that a model expects to teach the most."""

from contextlib import suppress

import numpy as np
from pydantic import Field
from sqlalchemy import Select
from typing_extensions import TypedDict

from app.assistance import evidence, predicting, ranking
from app.cases import splits
from app.cases.models import Case
from app.core import db, jobs
from app.core.api import Input
from app.core.chunks import in_chunks
from app.core.errors import ConflictError, NotFoundError
from app.predictions import outputs
from app.projects.models import Project
from app.scheduling import batches
from app.search.actions import MOST_IN_A_BATCH
from app.work import offers
from app.work.models import Kind, Task

JOB = outputs.ORDER


class Choice(Input):
    cases: int = Field(default=1000, ge=1, le=MOST_IN_A_BATCH, title="How many cases to put first")


class Ordered(TypedDict):
    batch: str
    cases: int
    #: Unread cases that the model has not scored, and so could not choose.
    unscored: int


def unread(project: Project) -> Select[int]:
    """Nobody has begun them, and no batch keeps them for named readers."""
    query = evidence.untested(project).join(Task, Task.case_id == Case.id)
    free = Task.kind == Kind.PANEL, Task.taken == 0, ~offers.names_readers(Task.batch_id)
    return query.where(*free)


def _numbered(values: list[object]) -> np.ndarray:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


@jobs.handler(JOB)
def _order(run: jobs.Run) -> Ordered:
    model = predicting.model_of(run)
    run.progress(0, None, "Loading the scores")
    known, project = evidence.gather(model), model.project
    query = unread(project).add_columns(Case.site, Case.scanner, Case.patient_id)
    waiting = {row.id: row for row in db.session().execute(query)}
    rows = np.flatnonzero(np.isin(known.case_ids, list(waiting)))
    if not len(rows):
        raise ConflictError(
            f"{model.name} has scored no unread case. Predict some, or import their scores."
            if waiting
            else "No unread case is left outside the test set. Import more cases."
        )
    run.progress(0, None, "Ordering the cases")
    presence = np.empty((len(rows), len(known.findings)), np.float32)
    for column in range(len(known.findings)):
        presence[:, column] = known.calibration(column).presence(known.scores[rows, column])
    cases = [waiting[id_] for id_ in known.case_ids[rows].tolist()]
    sources = _numbered([(case.site, case.scanner) for case in cases])
    patients = _numbered([case.patient_id for case in cases])
    order = ranking.rank(
        presence, known.positives, known.weights, sources, patients, run.arguments["cases"]
    )
    name = f"Chosen by {model.name} ({run.job_id})"
    with suppress(NotFoundError):  # An earlier attempt may have begun it.
        batches.dissolve(project, name)
    chosen = [cases[at].id for at in order]
    for some in in_chunks(chosen, 1000):
        splits.keep_from_testing(some)
    made = batches.make(project, name, chosen)
    return {"batch": name, "cases": made["cases"], "unscored": len(waiting) - len(rows)}
