"""Keeping each case's summary row in step with its scores."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Insert,
    Integer,
    bindparam,
    exists,
    func,
    literal_column,
    select,
)
from sqlalchemy import case as sql_case
from sqlalchemy import update as sql_update
from sqlalchemy.dialects import postgresql, sqlite

from app.cases import cases
from app.cases.models import Case, Status, Use
from app.core import bulk, db
from app.projects.models import Project
from app.reading.panels import PanelSettings
from app.scoring import scores
from app.scoring.models import CaseSummary
from app.scoring.scores import Scores
from app.work.models import Kind, Task

IS_COMPLETE = func.coalesce(Task.done >= Task.wanted, False)


def all_of(project: Project) -> ColumnElement[bool]:
    """For a pass over all its rows. An index would visit them out of order, six times slower."""
    return CaseSummary.project_id + 0 == project.id


def is_panel(case_id: Any) -> ColumnElement[bool]:
    return (Task.case_id == case_id) & (Task.kind == Kind.PANEL)


def is_ready_with(reads: Any, least: Any) -> ColumnElement[bool]:
    return (Case.status == Status.READY) & (Case.use == Use.LIVE) & (reads >= least)


@cache
def _upsert(is_sqlite: bool, is_refit: bool, names: tuple[str, ...]) -> Insert:
    """Takes packed rows, and adds the state that each one's case and panel have at that moment.

    A refit writes only a row that is as it last saw it. Any other write is a new revision.
    """
    table = CaseSummary.__table__
    values: dict[str, Any] = bulk.unpacked(CaseSummary, names)
    values |= {name: bindparam(name, type_=Integer) for name in ("project_id", "run_id")}
    # Someone who only re-read a few findings is a reader of the case, but not on its panel.
    done = func.coalesce(Task.done, 0)
    reads = sql_case((done < values["reads"], done), else_=values["reads"])
    is_ready = is_ready_with(reads, bindparam("least_reads", type_=Integer))
    values |= {
        "reads": reads,
        "is_complete": IS_COMPLETE,
        "is_ready": is_ready,
        "contest": sql_case((is_ready, values["worst_error"]), else_=0.0),
    }
    source = select(*values.values()).select_from(Case).outerjoin(Task, is_panel(Case.id))
    if is_refit:
        # An erasure may have removed the row since the refit took its snapshot. Against a
        # parameter, PostgreSQL expects no case to pass, and unpacks the rows again for each.
        source = source.where(Case.status != literal_column(f"'{Status.ERASED}'"))
    insert = (sqlite if is_sqlite else postgresql).insert(table)
    insert = insert.from_select(list(values), source.where(Case.id == values["case_id"]))
    new = {column.name: column for column in insert.excluded if column.name != "case_id"}
    if is_refit:
        unchanged = CaseSummary.revision == insert.excluded.revision
        return insert.on_conflict_do_update(index_elements=["case_id"], set_=new, where=unchanged)
    new["revision"] = CaseSummary.revision + 1
    return insert.on_conflict_do_update(index_elements=["case_id"], set_=new)


def _names(findings: Sequence[str], chosen: np.ndarray) -> list[str]:
    """Each row's chosen findings, as they are stored."""
    row, column = np.nonzero(chosen)
    names = np.array(findings, object)[column].tolist()
    starts = np.searchsorted(row, np.arange(len(chosen) + 1)).tolist()
    return [";".join(names[start:end]) for start, end in pairwise(starts)]


def columns_of(found: Scores, block: slice) -> dict[str, Any]:
    errors, contested = found.errors[block], found.contested[block]
    worst = found.urgency(block)
    # A contested finding must reach the queue even if its score is all but certain.
    worst_error = np.where(contested.any(1), np.maximum(worst.max(1), 1e-9), 0)
    return {
        "case_id": found.case_ids[block],
        "reads": found.reads[block].tolist(),
        "expected_error": errors.sum(1).tolist(),
        "expected_errors": (errors / found.weights).sum(1).tolist(),
        "worst_finding": [
            found.findings[at] if error else None
            for at, error in zip(worst.argmax(1).tolist(), worst_error.tolist(), strict=True)
        ],
        "worst_error": worst_error.tolist(),
        "contested_errors": (errors * contested / found.weights).sum(1).tolist(),
        "contested_count": contested.sum(1).tolist(),
        "contested": _names(found.findings, contested),
        "positives": _names(found.findings, found.score[block] > scores.POSITIVE_ABOVE),
    }


def write(
    project: Project, run_id: int, columns: Mapping[str, Any], seen: Mapping[int, int] | None = None
) -> None:
    """Store `columns_of`. A refit gives the revisions that it has `seen`, by case."""
    revisions = [1 if seen is None else seen.get(case, 0) for case in columns["case_id"]]
    rows = bulk.pack(zip(*columns.values(), revisions, strict=True))
    shared = {"project_id": project.id, "run_id": run_id}
    with db.writing() as session:
        upsert = _upsert(db.is_sqlite(), seen is not None, (*columns, "revision"))
        least = {"least_reads": PanelSettings.of(project).reads}
        session.connection().execute(upsert, rows | shared | least)


def update(case: Case) -> CaseSummary:
    """Score a case afresh, and have its work follow the new scores."""
    with db.writing() as session:
        found = scores.of_case(case)
        write(case.project, found.run_id, columns_of(found, slice(1)))
        cases.note_change(case)
        return session.get_one(CaseSummary, case.id, populate_existing=True)


_stored, _least = CaseSummary.__table__.c, bindparam("least_reads", type_=Integer)
_is_complete = exists().where(is_panel(_stored.case_id), Task.done >= Task.wanted)
_is_complete = _is_complete.correlate_except(Task)
_is_ready = (
    exists()
    .where(Case.id == _stored.case_id, is_ready_with(_stored.reads, _least))
    .where(is_panel(Case.id), Task.done >= _least)
    .correlate_except(Case, Task)
)
#: A summary needs `follow_cases`. It takes the parameter `least_reads`.
IS_BEHIND_ITS_CASE = (_stored.is_complete != _is_complete) | (_stored.is_ready != _is_ready)
_RESTATE = (
    sql_update(CaseSummary)
    .where(_stored.case_id.in_(bindparam("cases", expanding=True)), IS_BEHIND_ITS_CASE)
    .values(is_complete=_is_complete, is_ready=_is_ready, revision=_stored.revision + 1)
    .values(contest=sql_case((_is_ready, _stored.worst_error), else_=0.0))
)


def follow_cases(project: Project, case_ids: Collection[int]) -> None:
    """Bring what depends on these cases' status and panels up to date."""
    values = {"cases": list(case_ids), "least_reads": PanelSettings.of(project).reads}
    db.session().connection().execute(_RESTATE, values)
