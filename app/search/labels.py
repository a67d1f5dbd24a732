"""Labels for a search, which are those of `app.releases.labels`.

Scoring a whole large project takes seconds. So a job stores each finding's labels after a refit,
and a search scores only the cases that have been read or decided since.
"""

from collections.abc import Sequence
from datetime import timedelta
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, func, select
from sqlalchemy.orm import undefer

from app.cases.models import Case, Status
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.core.columns import now
from app.core.models import JobState
from app.core.turns import Turns
from app.decisions.models import Decision
from app.projects.models import Project
from app.reading.models import Read
from app.reading.panels import PanelSettings
from app.scoring import parameters, runs
from app.search.columns import ANY, Column, columns_of
from app.search.models import LabelIndex

JOB = "index-labels"
#: Up to this many cases are scored on the spot, and a project with no more has no index.
FEW = 2000
#: Beyond this many, it is quicker to score the whole project than to name them.
_MANY = 30_000
#: For this long after a refit, a server goes on with the last fit's index while it waits.
_PATIENCE = timedelta(minutes=2)
_REST_AFTER_FAILURE = timedelta(minutes=10)


class Basis(NamedTuple):
    """What labels rest on, besides reads and decisions."""

    run_id: int
    ontology_version: int
    least_reads: int
    erased: int

    @classmethod
    def of(cls, project: Project) -> "Basis":
        erased = db.count(select(Case).filter_by(project_id=project.id, status=Status.ERASED))
        least = PanelSettings.of(project).reads
        return cls(parameters.latest_id(project), project.ontology_version, least, erased)

    @classmethod
    def of_index(cls, index: LabelIndex) -> "Basis":
        return cls(*(getattr(index, name) for name in cls._fields))


def _usable(project: Project, findings: Sequence[str], *, exact: bool) -> list[LabelIndex]:
    """One for each finding, or none."""
    query = select(LabelIndex).filter_by(project_id=project.id).options(undefer(LabelIndex.data))
    found = db.session().scalars(query.where(LabelIndex.finding.in_(findings))).all()
    basis, run = Basis.of(project), runs.latest(project)
    start = int(not exact and run is not None and now() - run.created_at < _PATIENCE)
    usable = {each.finding: each for each in found if Basis.of_index(each)[start:] == basis[start:]}
    return [usable[each] for each in findings] if len(usable) == len(findings) else []


def _changed_since(project: Project, indexes: Sequence[LabelIndex]) -> list[int]:
    since = (
        (Read, min(each.last_read for each in indexes)),
        (Decision, min(each.last_decision for each in indexes)),
    )
    newer = (
        select(table.case_id).where(table.project_id == project.id, table.id > last)
        for table, last in since
    )
    return [case_id for query in newer for case_id in db.session().scalars(query)]


def of_cases(
    project: Project, findings: Sequence[str], case_ids: NDArray[np.int64], *, exact: bool
) -> dict[str, Column]:
    """`case_ids` are sorted. With `exact`, an earlier fit will never do."""
    from app.releases import labels

    columns = {finding: Column.unlabelled(case_ids) for finding in findings}
    names, unscored = list(columns), case_ids
    if indexes := _usable(project, names, exact=exact):
        for index in indexes:
            columns[index.finding].fill(Column.from_bytes(index.data))
        unscored = case_ids[np.isin(case_ids, _changed_since(project, indexes))]
    parts = (
        [labels.of_project(project)]
        if len(unscored) > _MANY
        else (labels.of_cases(project, some) for some in in_chunks(unscored.tolist(), FEW))
    )
    for part in parts:
        for finding, column in zip(names, columns_of(part, names), strict=True):
            columns[finding].fill(column)
    return columns


def store(project: Project) -> None:
    from app.releases import labels

    with db.snapshot(between_writers=True) as session:
        basis, stated = Basis.of(project), labels.of_project(project)
        last_read, last_decision = (
            session.scalar(select(func.max(table.id)).filter_by(project_id=project.id)) or 0
            for table in (Read, Decision)
        )
    fields = basis._asdict() | {"last_read": last_read, "last_decision": last_decision}
    # The last row says that the others are whole.
    findings, turns = [*stated.findings, ANY], Turns()
    for finding, column in zip(findings, columns_of(stated, findings), strict=True):
        data = column.to_bytes()
        with turns.writing() as session:
            if Basis.of(project) != basis:
                return  # The sweep starts again. Above all, no erased case's labels come back.
            session.merge(LabelIndex(project_id=project.id, finding=finding, data=data, **fields))
    forget(project.id, keep=findings)


def forget(project_id: int, keep: Sequence[str] = ()) -> None:
    with db.writing() as session:
        theirs = delete(LabelIndex).filter_by(project_id=project_id)
        session.execute(theirs.where(LabelIndex.finding.not_in(keep)))


@jobs.handler(JOB)
def _store_job(run: jobs.Run) -> None:
    store(db.session().get_one(Project, run.project_id))


def store_where_due() -> None:
    for project in db.session().scalars(select(Project)).all():
        run = runs.latest(project)
        if run is None or run.cases <= FEW or run.seconds is None:
            continue
        index = db.session().get(LabelIndex, (project.id, ANY))
        if index and Basis.of_index(index) == Basis.of(project):
            continue
        job = runs.last_job(project, JOB)
        rest = _REST_AFTER_FAILURE if job and job.state == JobState.FAILED else timedelta()
        if job is None or (job.finished_at and now() - job.finished_at >= rest):
            jobs.submit_once(JOB, project.id)


def contested(project: Project, case_ids: Sequence[int]) -> dict[int, list[str]]:
    """Each case's contested findings."""
    from app.releases import labels

    stated = labels.of_cases(project, case_ids)
    return {
        case_id: list(compress(stated.findings, row))
        for case_id, row in zip(stated.case_ids.tolist(), stated.contested, strict=True)
    }
