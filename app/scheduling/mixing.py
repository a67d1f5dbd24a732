"""Choosing a labeller's next live case so that panels mix readers.

Left to first come, first served, people who work at the same hours would form fixed panels, and
nothing would show how one panel compares with another. So a labeller looks at the front of the
queue, and joins the panel whose readers they have lately met least. If they have met them all
more than their share, they begin a new case. A case that has waited counts for more and more, so
that panels still finish promptly. The work is the same at any size of project.
"""

from bisect import bisect
from collections import Counter, defaultdict
from functools import lru_cache

from sqlalchemy import Select, bindparam, func, select
from sqlalchemy.orm import aliased

from app.core import db
from app.projects.models import Gate, Member
from app.reading.models import Read
from app.work import offers, tasks
from app.work.models import Assignment, Kind, Purpose, Task

#: How many cases they look at, and how many of their own reads are remembered.
_WINDOW, _MEMORY = 12, 24
#: What each of their reads since a case was begun is worth, in meetings with its readers.
_PATIENCE = 0.15

_mine, _theirs = aliased(Assignment), aliased(Assignment)
_LATEST = (
    select(Read.assignment_id)
    .where(Read.member_id == bindparam("member"), Read.purpose == Purpose.LIVE)
    .order_by(Read.id.desc())
    .limit(_MEMORY)
)
_MET = (
    select(_mine.id, _theirs.member_id)
    .join(_theirs, _theirs.task_id == _mine.task_id)
    .where(_mine.id.in_(_LATEST), _theirs.place.is_not(None))
)
_SEATED = select(Assignment.task_id, Assignment.id, Assignment.member_id).where(
    Assignment.task_id.in_(bindparam("tasks", expanding=True)), Assignment.place.is_not(None)
)
_CROWD = select(func.count()).where(
    Member.project_id == bindparam("project"),
    (Member.gate == Gate.PASSED) | (Member.gate == Gate.WAIVED),
)


@lru_cache(4096)
def _front(queue: Select[Task]) -> Select[int, int, int, int | None]:
    columns = Task.id, Task.priority, Task.taken, Task.wanted
    return queue.limit(_WINDOW).with_only_columns(*columns)


def choose(member: Member) -> Task | None:
    window = db.session().execute(_front(offers.new_to(member, Kind.PANEL))).all()
    if not window:
        return None
    first = window[0]
    equals = [row for row in window if row.priority == first.priority]
    begun = [row.id for row in equals if row.taken]
    if not begun:
        return tasks.with_case(first.id)
    fresh = next((row.id for row in equals if not row.taken), None)
    crowd = db.session().connection().scalar(_CROWD, {"project": member.project_id}) or 0
    if crowd <= (first.wanted or 0):
        return tasks.with_case(first.id)
    return tasks.with_case(_least_met(member, begun, fresh, crowd - 1))


def _least_met(member: Member, begun: list[int], fresh: int | None, others: int) -> int:
    connection = db.session().connection()
    met = connection.execute(_MET, {"member": member.id}).all()
    own = sorted({assignment for assignment, _ in met})
    meetings = Counter(reader for _, reader in met if reader != member.id)
    fair = meetings.total() / others
    seated = defaultdict[int, dict[int, int]](dict)
    for task, assignment, reader in connection.execute(_SEATED, {"tasks": begun}):
        seated[task][assignment] = reader

    def reads_since(assignment: int) -> int:
        return len(own) - bisect(own, assignment)

    def cost(task: int) -> float:
        excess = sum(meetings[reader] - fair for reader in seated[task].values())
        return excess - _PATIENCE * reads_since(min(seated[task], default=0))

    if reads_since(max(seated[begun[0]], default=0)) == _MEMORY:
        return begun[0]
    best = min(begun, key=cost)
    return fresh if fresh is not None and cost(best) > 1 else best
