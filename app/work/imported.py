"""Places for reads that come from a table, in bulk."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from sqlalchemy import bindparam, select, update

from app.cases import cases
from app.core import bulk, db
from app.core.columns import now
from app.projects.models import Project
from app.work.models import Assignment, Kind, Purpose, State, Task

_GROW = update(Task).where(Task.id == bindparam("task"))


def assign(
    project: Project, reads: Sequence[tuple[int, int]], uncounted: Collection[int], panel_size: int
) -> list[int]:
    """The id of a submitted assignment for each (case, member).

    Each holds a place, unless its member is `uncounted`. Panels that have too few places grow.
    """
    connection, case_ids = db.session().connection(), sorted({case for case, _ in reads})
    query = select(Task.case_id, Task.id, Task.wanted, Task.taken, Task.done)
    query = query.where(Task.case_id.in_(case_ids)).filter_by(kind=Kind.PANEL)
    panels = connection.execute(query).all()
    task_of = {panel.case_id: panel.id for panel in panels}
    cases.note_changes(project.id, set(task_of))

    held: dict[int, set[int | None]] = defaultdict(set)
    taken = select(Assignment.case_id, Assignment.place)
    for case, place in connection.execute(taken.where(Assignment.task_id.in_(task_of.values()))):
        held[case].add(place)
    free = {case: _free_places(held[case]) if case in held else count(1) for case in case_ids}
    places = [None if member in uncounted else next(free[case]) for case, member in reads]
    added = Counter(case for (case, _), place in zip(reads, places, strict=True) if place)

    if changes := [
        {
            "task": panel.id,
            "wanted": max(panel.wanted, panel.taken + added[panel.case_id]),
            "taken": panel.taken + added[panel.case_id],
            "done": panel.done + added[panel.case_id],
        }
        for panel in panels
    ]:
        connection.execute(_GROW, changes)
    # The other cases were made by the table. They have no images, and need nothing else yet.
    new = ((case, added[case]) for case in case_ids if case not in task_of)
    task_of.update(
        bulk.insert_rows(
            Task,
            ("case_id", "wanted", "taken", "done"),
            [(case, max(panel_size, number), number, number) for case, number in new],
            returning=("case_id", "id"),
            project_id=project.id,
            kind=Kind.PANEL,
            is_open=False,
        )
    )
    made = bulk.insert_rows(
        Assignment,
        ("task_id", "case_id", "member_id", "place"),
        [(task_of[read[0]], *read, place) for read, place in zip(reads, places, strict=True)],
        returning=("case_id", "member_id", "id"),
        purpose=Purpose.LIVE,
        state=State.SUBMITTED,
        ontology_version=project.ontology_version,
        closed_at=now(),
    )
    assignment = {(case, member): id_ for case, member, id_ in made}
    return [assignment[read] for read in reads]


def _free_places(held: Collection[int | None]) -> Iterator[int]:
    return (place for place in count(1) if place not in held)
