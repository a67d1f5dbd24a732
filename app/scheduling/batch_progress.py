"""How far each batch has got."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from flask import has_request_context
from sqlalchemy import ColumnElement, case, func, literal, select
from typing_extensions import TypedDict

from app.core import db
from app.core.access import May
from app.core.columns import now
from app.projects import guard
from app.projects.models import Member, Project
from app.reading.panels import PanelSettings
from app.scheduling.models import Batch, BatchCase, BatchReader
from app.work.models import Kind, Task


class BatchRecord(TypedDict):
    batch: str
    cases: int
    #: Cases that have all their reads.
    finished: int
    #: Cases that still have a place for a reader.
    waiting: int
    #: Unfinished cases that nobody can read for now, such as held and excluded ones.
    set_aside: int
    reads: int
    reads_wanted: int
    #: None named means every labeller.
    readers: list[str]
    due: date | None
    #: Its due date has passed, in UTC, and some cases are neither finished nor set aside.
    overdue: bool
    created_at: datetime


def everything(project: Project) -> Sequence[Batch]:
    query = select(Batch).filter_by(project_id=project.id).order_by(Batch.id.desc())
    return db.session().scalars(query).all()


def _counted(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _places(batch: Batch) -> Any:
    """Extra reads show that readers disagree, so they are not counted for someone who is blind."""
    if has_request_context() and not guard.may(May.VIEW_ANSWERS):
        return literal(PanelSettings.of(db.session().get_one(Project, batch.project_id)).reads)
    return Task.wanted


def record_of(batch: Batch) -> BatchRecord:
    places = _places(batch)
    done = case((Task.done < places, Task.done), else_=places)
    totals = select(
        func.count(),
        _counted(Task.done >= places),
        _counted(Task.is_open & (Task.taken < places)),
        _counted(~Task.is_open & (Task.done < places)),
        func.sum(done),
        func.sum(case((Task.is_open, places), else_=done)),
    ).join(BatchCase, BatchCase.case_id == Task.case_id)
    totals = totals.where(BatchCase.batch_id == batch.id, Task.kind == Kind.PANEL)
    cases, finished, waiting, set_aside, reads, wanted = db.session().execute(totals).one()
    named = select(Member).join(BatchReader).where(BatchReader.batch_id == batch.id)
    due = date.fromisoformat(batch.due) if batch.due else None
    return {
        "batch": batch.name,
        "cases": cases,
        "finished": finished,
        "waiting": waiting,
        "set_aside": set_aside,
        "reads": reads or 0,
        "reads_wanted": wanted or 0,
        "readers": sorted(member.name for member in db.session().scalars(named)),
        "due": due,
        "overdue": due is not None and due < now().date() and finished + set_aside < cases,
        "created_at": batch.created_at,
    }


def records(project: Project) -> list[BatchRecord]:
    """The first in line first."""
    return [record_of(batch) for batch in everything(project)]
