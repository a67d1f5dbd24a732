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
from itertools import zip_longest

from sqlalchemy import Select, bindparam, func, null, select
from sqlalchemy.orm import aliased

from app.core import db
from app.projects.models import Gate, Member
from app.reading.models import Read
from app.work import offers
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
    select(null(), _mine.id, _theirs.member_id)
    .join(_theirs, _theirs.task_id == _mine.task_id)
    .where(_mine.id.in_(_LATEST), _theirs.place.is_not(None))
)
_SEATED = select(Assignment.task_id, Assignment.id, Assignment.member_id).where(
    Assignment.task_id.in_([bindparam(f"task_{at}") for at in range(_WINDOW)]),
    Assignment.place.is_not(None),
)
#: In one round trip. Only the rows of the first have a task.
_SEATED_AND_MET = _SEATED.union_all(_MET)
_CROWD = select(func.count()).where(
    Member.project_id == bindparam("project"),
    (Member.gate == Gate.PASSED) | (Member.gate == Gate.WAIVED),
)


@lru_cache(4096)
def _front(queue: Select[Task]) -> Select[int, int, int, int | None, int]:
    columns = Task.id, Task.priority, Task.taken, Task.wanted
    return queue.limit(_WINDOW).with_only_columns(*columns, _CROWD.scalar_subquery().label("crowd"))


def choose(member: Member) -> int | None:
    """The id of a panel. Others may be taking its places meanwhile, so pass it to `tasks.pick`."""
    db.session().flush()
    front = _front(offers.new_to(member, Kind.PANEL))
    window = db.session().connection().execute(front, {"project": member.project_id}).all()
    if not window:
        return None
    first = window[0]
    equals = [row for row in window if row.priority == first.priority]
    begun = [row.id for row in equals if row.taken]
    if not begun or first.crowd <= (first.wanted or 0):
        return int(first.id)
    fresh = next((row.id for row in equals if not row.taken), None)
    return _least_met(member, begun, fresh, first.crowd - 1)


def _least_met(member: Member, begun: list[int], fresh: int | None, others: int) -> int:
    tasks = {f"task_{at}": id_ for at, id_ in zip_longest(range(_WINDOW), begun)}
    rows = db.session().connection().execute(_SEATED_AND_MET, {"member": member.id, **tasks})
    met, seated = list[tuple[int, int]](), defaultdict[int, dict[int, int]](dict)
    for task, assignment, reader in rows.all():
        if task is None:
            met.append((assignment, reader))
        else:
            seated[task][assignment] = reader
    own = sorted({assignment for assignment, _ in met})
    meetings = Counter(reader for _, reader in met if reader != member.id)
    fair = meetings.total() / others

    def reads_since(assignment: int) -> int:
        return len(own) - bisect(own, assignment)

    def cost(task: int) -> float:
        excess = sum(meetings[reader] - fair for reader in seated[task].values())
        return excess - _PATIENCE * reads_since(min(seated[task], default=0))

    if reads_since(max(seated[begun[0]], default=0)) == _MEMORY:
        return begun[0]
    best = min(begun, key=cost)
    return fresh if fresh is not None and cost(best) > 1 else best
