"""Making tasks, withdrawing them, and finding those that someone may take."""

from functools import lru_cache

from sqlalchemy import ColumnElement, Select, bindparam, exists, select
from sqlalchemy.orm import aliased, joinedload

from app.cases.models import Case, Status
from app.core import db
from app.projects.models import Member
from app.work import leases
from app.work.models import HAS_ROOM, Assignment, Purpose, Task
from app.work.purposes import ROLE

_WITH_CASE = select(Task).filter_by(id=bindparam("id")).options(joinedload(Task.case))


def with_case(task_id: int) -> Task:
    return db.session().scalars(_WITH_CASE, {"id": task_id}).one()


def find(case: Case, purpose: Purpose, topic: str = "") -> Task | None:
    return db.session().scalar(
        select(Task).filter_by(case_id=case.id, purpose=purpose, topic=topic)
    )


def ensure(
    case: Case,
    purpose: Purpose,
    topic: str = "",
    *,
    wanted: int | None,
    priority: float = 0.0,
    findings: tuple[str, ...] | None = None,
) -> Task:
    """Make a task. One that exists stays as it is, but is offered again if it was withdrawn."""
    with db.writing() as session:
        task = find(case, purpose, topic)
        if task is None:
            task = Task(project_id=case.project_id, case=case, purpose=purpose, topic=topic)
            task.wanted, task.priority, task.findings = wanted, priority, findings
            session.add(task)
        task.is_withdrawn, task.is_open = False, case.status == Status.READY
        session.flush()
    return task


def set_wanted(task: Task, wanted: int) -> None:
    """Change the number of places. Those that are held stay."""
    with db.writing():
        task.wanted = max(wanted, task.taken)


def withdraw(task: Task) -> None:
    """Stop offering it, and end its leases. Drafts and submitted work are kept."""
    with db.writing():
        task.is_withdrawn, task.is_open = True, False
        leases.lapse(Assignment.task_id == task.id)


def follow_case(case: Case) -> None:
    """A case's tasks are offered only while it is ready."""
    for task in db.session().scalars(select(Task).filter_by(case_id=case.id)).all():
        task.is_open = case.status == Status.READY and not task.is_withdrawn
        if not task.is_open and task.taken > task.done:
            leases.lapse(Assignment.task_id == task.id)


def met_in_another_role(member: Member, purpose: Purpose, case_id: object) -> ColumnElement[bool]:
    """True where the member has met this case's patient in a role other than this purpose's."""
    return _met(member.id, purpose, case_id)


def _met(member_id: int, purpose: Purpose, case_id: object) -> ColumnElement[bool]:
    this, other, met = aliased(Case), aliased(Case), aliased(Assignment)
    return exists().where(
        this.id == case_id,
        other.patient_id == this.patient_id,
        met.case_id == other.id,
        met.member_id == member_id,
        met.purpose.in_([each for each in Purpose if ROLE[each] != ROLE[purpose]]),
    )


def open_to(member: Member, purpose: Purpose) -> Select[Task]:
    """The tasks that a member may take, first choice first. Add conditions and a limit."""
    return _open_to(member.id, member.project_id, purpose, member.has_changed_sides)


@lru_cache(4096)  # Building it takes longer than running it.
def _open_to(
    member_id: int, project_id: int, purpose: Purpose, changed_sides: bool
) -> Select[Task]:
    had = (Assignment.member_id == member_id) & (Assignment.case_id == Task.case_id)
    if purpose == Purpose.LIVE:
        # Nobody reads a case twice, though they may be asked again about a few findings.
        earlier = aliased(Task)
        topic = select(earlier.topic).where(earlier.id == Assignment.task_id).scalar_subquery()
        asked = (Assignment.ontology_version >= Task.since_version) & (topic == "")
        had &= (Assignment.task_id == Task.id) | (Task.topic == "") | asked
    elif purpose != Purpose.GOLD:
        had &= Assignment.task_id == Task.id
    query = (
        select(Task)
        .where(Task.project_id == project_id, Task.purpose == purpose, HAS_ROOM)
        .where(~exists().where(had))
        .order_by(Task.priority.desc(), Task.id)
    )
    return query.where(~_met(member_id, purpose, Task.case_id)) if changed_sides else query
