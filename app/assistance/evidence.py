"""A model's scores beside today's labels, on the cases that are not kept for testing."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import Select, select

from app.assistance.calibration import Calibration, calibrate
from app.cases import splits
from app.cases.models import Case, Status, Use
from app.core import db
from app.core.errors import ConflictError
from app.predictions import outputs
from app.predictions.models import Model, ModelCase
from app.projects.models import Project
from app.projects.ontologies import versions
from app.scoring import scores
from app.scoring.models import CaseSummary


def untested(project: Project) -> Select[int]:
    """The live cases on which a model may have a say."""
    query = select(Case.id).filter_by(project_id=project.id, status=Status.READY, use=Use.LIVE)
    return query.join(Case.patient).where(splits.OUTSIDE_TEST_SET)


@dataclass(frozen=True)
class Evidence:
    """Arrays are (case, finding), over the scored cases and leaves, but for the last two."""

    case_ids: np.ndarray
    findings: list[str]
    scores: np.ndarray
    #: NaN where there is none, as on a case that still lacks its reads.
    labels: np.ndarray
    decided: np.ndarray
    weights: np.ndarray
    #: Each finding's positive cases, whether the model has scored them or not.
    positives: np.ndarray

    def calibration(self, column: int) -> Calibration:
        return calibrate(self.scores[:, column], self.labels[:, column])


def gather(model: Model) -> Evidence:
    project, tree = model.project, versions.tree(model.project)
    if not (findings := [id_ for id_ in model.findings if id_ in tree.leaves]):
        raise ConflictError(f"{model.name} has scored none of the findings that readers are asked.")
    own = [model.findings.index(id_) for id_ in findings]
    with db.snapshot() as session:
        scored = untested(project).join(ModelCase, ModelCase.case_id == Case.id)
        scored = scored.where(ModelCase.model_id == model.id).add_columns(ModelCase.scores)
        rows = session.execute(scored.order_by(Case.id)).all()
        read = session.scalars(
            untested(project).join(CaseSummary).where(CaseSummary.is_ready)
        ).all()
        known = scores.of_project(project)
    case_ids = np.array([row.id for row in rows], int)
    given = np.empty((len(rows), len(findings)), np.float32)
    for at, row in enumerate(rows):
        given[at] = outputs.unpack(model, row.scores)[own]
    columns = [known.findings.index(id_) for id_ in findings]
    theirs = np.array(known.case_ids, int)
    is_read = np.isin(theirs, read)
    cells = np.ix_(np.flatnonzero(is_read & np.isin(theirs, case_ids)), np.array(columns))
    places = case_ids.searchsorted(theirs[cells[0].ravel()])
    labels, decided = np.full(given.shape, np.nan, np.float32), np.zeros(given.shape, bool)
    labels[places], decided[places] = known.score[cells], known.decided[cells]
    positives = (known.score > scores.POSITIVE_ABOVE)[is_read].sum(0)[columns]
    return Evidence(case_ids, findings, given, labels, decided, known.weights[columns], positives)
