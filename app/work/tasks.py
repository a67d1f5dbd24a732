"""Finding tasks, and bringing a case's tasks into line with what it needs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, insert, select
from sqlalchemy.orm import contains_eager

from app.cases.models import Case
from app.core import db, events
from app.work import leases
from app.work.models import HAS_ROOM, KINDS, SUBJECTS, Assignment, Kind, Task


class Need(NamedTuple):
    """A task as it should be. The fields are `Task`'s."""

    kind: Kind
    subject: int = 0
    #: Places that are held stay, so a task may have more.
    wanted: int | None = 1
    is_open: bool = True
    priority: int = 0
    findings: tuple[str, ...] | None = None
    since_version: int | None = None
    follows_review_id: int | None = None
    batch_id: int | None = None


class Stored(NamedTuple):
    """A task as it is."""

    id: int
    taken: int
    done: int
    meets: Need


#: A case's tasks, by kind and subject.
OfCase = Mapping[tuple[Kind, int], Stored]

_WITH_ROOM = select(Task).where(Task.id == bindparam("id"), HAS_ROOM)
_STORED = select(
    Task.case_id, Task.id, Task.taken, Task.done, *(getattr(Task, name) for name in Need._fields)
).where(Task.case_id.in_(bindparam("cases", expanding=True)))


@lru_cache(4096)
def _first_unlocked(queue: Select[Task]) -> Select[Task]:
    whole = queue.join(Task.case).options(contains_eager(Task.case)).limit(1)
    locking = whole.with_for_update(of=(Case, Task), key_share=True, skip_locked=True)
    return locking.execution_options(populate_existing=True)


def pick(preferred: Sequence[int], queue: Select[Task]) -> Task | None:
    """One of the preferred tasks, or else the queue's first, with its case held.

    It waits for nobody: a task whose case another writer holds is passed over. If that leaves none,
    only the writer's turn can tell whether the queue is empty.
    """
    tries = [*((_WITH_ROOM, {"id": id_}) for id_ in preferred), (queue, {})]
    for query, values in tries:
        if task := db.session().scalar(_first_unlocked(query), values):
            db.note_held(Case, [task.case_id])
            return task
    db.require_turn()
    return None


def find(case: Case, kind: Kind, subject: int = 0) -> Task | None:
    return db.session().scalar(select(Task).filter_by(case_id=case.id, kind=kind, subject=subject))


def of(case: Case, kind: Kind, subject: int = 0) -> Task:
    """A task that the case's facts call for, even if they were changed in this very block."""
    events.follow_now()
    task = find(case, kind, subject)
    assert task is not None
    return task


def is_about(kind: Kind, subject: Any) -> ColumnElement[bool]:
    return (Task.kind == kind) & (Task.subject == subject)


def stored(case_ids: Collection[int]) -> dict[int, OfCase]:
    found: dict[int, Any] = {case_id: {} for case_id in case_ids}
    rows = db.session().connection().execute(_STORED, {"cases": list(case_ids)})
    for case_id, id_, taken, done, *fields in rows:
        need = Need(*fields)
        found[case_id][need.kind, need.subject] = Stored(id_, taken, done, need)
    return found


def differences(have: OfCase, needs: Sequence[Need]) -> Iterator[tuple[int | None, Need]]:
    """Each task that is not as it should be: its id, if it exists, and what it should be.

    A task that is no longer needed stays, closed and with no free place, since answers name it.
    """
    needed = {(need.kind, need.subject): need for need in needs}
    for name, task in have.items():
        need = needed.pop(name, None) or task.meets._replace(wanted=0, is_open=False)
        if need.wanted is not None and need.wanted < task.taken:
            need = need._replace(wanted=task.taken)
        if need != task.meets:
            yield task.id, need
    yield from ((None, need) for need in needed.values())


def align(
    project_id: int, have: Mapping[int, OfCase], needs: Mapping[int, Sequence[Need]]
) -> set[int]:
    """Make, resize, reorder and close these cases' tasks. Returns the cases that it changed."""
    new, changes, changed = [], {}, set()
    for case_id, needed in needs.items():
        for task_id, need in differences(have[case_id], needed):
            changed.add(case_id)
            if task_id is None:
                new.append(_row(project_id, case_id, need))
            else:
                changes[task_id] = need
    if not changed:
        return changed
    with db.writing() as session:
        if new:
            session.connection().execute(insert(Task), new)
        in_hand = []
        for task in session.scalars(select(Task).where(Task.id.in_(changes))) if changes else ():
            for name, value in changes[task.id]._asdict().items():
                setattr(task, name, value)
            in_hand += [task.id] * (not task.is_open and task.taken > task.done)
        session.flush()
        if in_hand:
            leases.lapse(Assignment.task_id.in_(in_hand))
    return changed


def _row(project_id: int, case_id: int, need: Need) -> dict[str, Any]:
    named = {name: need.subject if name == KINDS[need.kind][1] else None for name in SUBJECTS}
    return need._asdict() | named | {"project_id": project_id, "case_id": case_id}
