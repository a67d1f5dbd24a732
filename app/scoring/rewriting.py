"""Bringing every case's summary up to a new run, without holding up a submit."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Text, select, type_coerce

from app.cases.cases import still_there
from app.cases.models import Case
from app.core import db
from app.core.turns import Turns
from app.projects.models import Project
from app.reading.panels import PanelSettings
from app.scoring import parameters, scores, summaries
from app.scoring.models import CaseSummary
from app.scoring.scores import Scores
from app.work.models import Task
from consensus.threads import in_threads

_BLOCK, _BATCH = 4000, 100
#: A refit of a large project moves nearly every score a little. A row is left alone if its findings
#: are the same and its errors, which only order the queues and are added up, are within this share.
_TOLERANCE, _NEGLIGIBLE = 0.02, 1e-3
_ERRORS = ("expected_error", "expected_errors", "worst_error", "contested_errors")
_EXACT, _NAMES = ("reads", "worst_finding"), ("contested", "positives")


def revisions(project: Project, *conditions: ColumnElement[bool]) -> dict[int, int]:
    query = select(CaseSummary.case_id, CaseSummary.revision).where(summaries.all_of(project))
    return dict(db.session().connection().execute(query.where(*conditions)).all())


def _moved(project: Project, new: Mapping[str, Any]) -> list[int]:
    """The positions in `new` whose stored rows will not do."""
    stored, ids = CaseSummary.__table__.c, new["case_id"]
    is_ready = summaries.is_ready_with(stored.reads, PanelSettings.of(project).reads)
    query = (
        select(stored.case_id, *(stored[name] for name in (*_ERRORS, *_EXACT)))
        .add_columns(*(type_coerce(stored[name], Text) for name in _NAMES))
        .join(Case, Case.id == stored.case_id)
        .outerjoin(Task, summaries.is_panel(Case.id))
        .where(stored.case_id.between(ids[0], ids[-1]))
        .where(stored.is_ready == is_ready, stored.is_complete == summaries.IS_COMPLETE)
    )
    with db.session().connection().execute(query) as result:
        found = {row[0]: row[1:] for row in result.cursor.fetchall()}
    if not found:
        return list(range(len(ids)))
    missing, split = (np.nan,) * len(_ERRORS), len(_ERRORS)
    old = [found.get(id_, missing) for id_ in ids]
    errors = np.transpose([new[name] for name in _ERRORS])
    close = np.isclose([row[:split] for row in old], errors, _TOLERANCE, _NEGLIGIBLE)
    near: Any = close.all(1)
    exact = zip(*(new[name] for name in (*_EXACT, *_NAMES)), strict=True)
    return [at for at, row in enumerate(exact) if not (near[at] and row == old[at][split:])]


def rewrite(
    project: Project,
    found: Scores,
    seen: Mapping[int, int],
    progress: Callable[[int, int | None, str], object],
) -> bool:
    """Write a new run's scores, in short batches. `seen` has the revisions that its reads go with.

    Gives up, and returns False, once a newer run is doing the same.
    """

    def write(columns: Mapping[str, Any]) -> bool:
        if is_latest := parameters.latest_id(project) == found.run_id:
            summaries.write(project, found.run_id, columns, seen)
        return is_latest

    total, turns = len(found.case_ids), Turns()
    blocks = [slice(first, first + _BLOCK) for first in range(0, total, _BLOCK)]
    # The later blocks are worked out while the database takes the earlier ones.
    worked_out = in_threads(partial(summaries.columns_of, found), blocks)
    for block, columns in zip(blocks, worked_out, strict=True):
        progress(block.start, total, "Updating the queues")
        moved = _moved(project, columns) if total > _BLOCK else range(total)
        for batch in turns.batches(moved, _BATCH):
            some = {name: [values[at] for at in batch] for name, values in columns.items()}
            # It holds no case: any other write to a summary is a new revision, which stays.
            if not turns.side_by_side(partial(write, some), {}):
                return False
    # Cases that were read or decided between the run's snapshot and its being stored.
    behind = revisions(project, CaseSummary.run_id < found.run_id)
    late = [id_ for id_, revision in behind.items() if revision != seen.get(id_, 0)]
    for case_ids in turns.batches(late, _BATCH // 5):
        turns.side_by_side(partial(_score_again, project, case_ids), {Case: case_ids})
    return True


def _score_again(project: Project, case_ids: Collection[int]) -> None:
    again = scores.of_cases(project, still_there(case_ids))
    summaries.write(project, again.run_id, summaries.columns_of(again, slice(None)))
