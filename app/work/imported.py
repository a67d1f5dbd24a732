"""Places for reads that come from a table, in bulk."""

from collections import Counter, defaultdict
from itertools import count
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from app.cases import cases
from app.core import db
from app.core.columns import now
from app.projects.models import Project
from app.work.models import Assignment, Kind, Purpose, State, Task


def _make_panels(project: Project, case_ids: set[int], size: int) -> set[int]:
    """For the cases that the table made, which have no images and need nothing else yet.

    Returns the other cases.
    """
    connection = db.session().connection()
    query = select(Task.case_id).where(Task.case_id.in_(case_ids)).filter_by(kind=Kind.PANEL)
    had = set(connection.scalars(query))
    if rows := [{"case_id": case_id} for case_id in sorted(case_ids - had)]:
        panel = {"project_id": project.id, "kind": Kind.PANEL, "wanted": size, "is_open": False}
        connection.execute(insert(Task).values(panel), rows)
    return had


def assign(project: Project, rows: list[dict[str, Any]], panel_size: int) -> None:
    """Give each row an `assignment_id`, from its `case_id`, `member_id` and `counted`.

    Panels that have too few places grow.
    """
    connection, case_ids = db.session().connection(), {row["case_id"] for row in rows}
    cases.note_changes(project.id, _make_panels(project, case_ids, panel_size))
    query = select(Task.case_id, Task.id, Task.wanted, Task.taken, Task.done)
    query = query.where(Task.case_id.in_(case_ids)).filter_by(kind=Kind.PANEL)
    panels = {panel.case_id: panel for panel in connection.execute(query)}
    in_panels = Assignment.task_id.in_([panel.id for panel in panels.values()])
    held: dict[int, set[int | None]] = defaultdict(set)
    for case_id, place in connection.execute(
        select(Assignment.case_id, Assignment.place).where(in_panels)
    ):
        held[case_id].add(place)
    assignments, added = [], Counter[int]()
    for row in rows:
        case_id, place = row["case_id"], None
        if row["counted"]:
            place = next(free for free in count(1) if free not in held[case_id])
            held[case_id].add(place)
            added[case_id] += 1
        ids = {"task_id": panels[case_id].id, "case_id": case_id, "member_id": row["member_id"]}
        assignments.append(ids | {"place": place})
    submitted = insert(Assignment).values(
        purpose=Purpose.LIVE,
        state=State.SUBMITTED,
        ontology_version=project.ontology_version,
        created_at=now(),
        closed_at=now(),
    )
    connection.execute(submitted, assignments)
    made = select(Assignment.case_id, Assignment.member_id, Assignment.id).where(in_panels)
    assignment = {(case_id, member): id_ for case_id, member, id_ in connection.execute(made)}
    for row in rows:
        row["assignment_id"] = assignment[row["case_id"], row["member_id"]]
    changes = [
        {
            "task": panel.id,
            "wanted": max(panel.wanted, panel.taken + added[case_id]),
            "taken": panel.taken + added[case_id],
            "done": panel.done + added[case_id],
        }
        for case_id, panel in panels.items()
    ]
    connection.execute(update(Task).where(Task.id == bindparam("task")), changes)
