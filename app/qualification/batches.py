"""Sending a batch of cases to the front of the queue."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, Any

from sqlalchemy import func, select, update

from app.cases.matching import match_cases
from app.cases.models import Case
from app.core import audit, db
from app.core.chunks import in_chunks
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.qualification import keys
from app.qualification.key_tables import CASE_ALIASES
from app.qualification.models import Batch
from app.work.models import HAS_ROOM, Purpose, Task
from radquorum.errors import InputError

_CASES_A_TURN = 1000
#: Batches rank between ordinary cases, at 0, and other steps' urgent work, from 1.
_STEP = 2.0**-20


def everything(project: Project) -> Sequence[Batch]:
    query = select(Batch).filter_by(project_id=project.id).order_by(Batch.priority.desc())
    return db.session().scalars(query).all()


def cases_in_table(source: Path | IO[bytes], name: str | None = None) -> list[str]:
    from radquorum.tables.reader import read_table

    table = read_table(source, required=["case"], aliases={"case": CASE_ALIASES}, name=name)
    return table.text("case").to_list()


def _case_ids(project: Project, names: Collection[str], site: str | None) -> list[int]:
    matched = match_cases(project, names) if names else {}
    if unknown := [name for name in names if name not in matched]:
        more = f", nor are {len(unknown) - 1:,} more" if unknown[1:] else ""
        raise InputError(f"{unknown[0][:100]!r} is not a case of {project}{more}. Check the list.")
    at_site = select(Case.id).filter_by(project_id=project.id, site=site)
    found = {*matched.values(), *(db.session().scalars(at_site) if site else ())}
    if not found:
        raise InputError("The batch has no cases. Name some, or a site that has some.")
    return sorted(found)


def prioritise(
    project: Project, name: str, cases: Collection[str] = (), site: str | None = None
) -> Batch:
    """The newest batch goes first, and takes over any cases that it shares with an earlier one."""
    name = " ".join(name.split())
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise InputError("Give the batch a name of up to 100 characters.")
    case_ids = _case_ids(project, cases, site)
    with db.writing() as session:
        if any(each.name == name for each in everything(project)):
            raise ConflictError(f"There is a batch {name!r} already. Choose another name.")
        highest = session.scalar(select(func.max(Batch.priority)).filter_by(project_id=project.id))
        batch = Batch(project_id=project.id, name=name, priority=(highest or 0) + _STEP, cases=0)
        session.add(batch)
        audit.record("batch.prioritised", name, project.id, cases=len(case_ids))
    for some in in_chunks(case_ids, _CASES_A_TURN):
        chosen = Task.case_id.in_(some)
        query = select(Task.id).where(chosen, Task.topic == "", Task.wanted.is_not(None))
        found = db.session().execute(query.add_columns(Task.purpose)).all()
        task_ids = [id_ for id_, purpose in found if purpose == Purpose.LIVE]
        with db.writing():
            _set_priority(task_ids, batch.priority)
            batch.cases += len(task_ids)
    return batch


def _set_priority(task_ids: Sequence[int], priority: float) -> None:
    change = update(Task).where(Task.id.in_(task_ids)).values(priority=priority)
    db.session().execute(change, execution_options={"synchronize_session": False})


def dissolve(project: Project, name: str) -> None:
    """Its cases go back to their places in the queue."""
    batch = next((each for each in everything(project) if each.name == name), None)
    if batch is None:
        raise NotFoundError(f"{project} has no batch {name[:100]!r}.")
    theirs = select(Task.id).filter_by(
        project_id=project.id, purpose=Purpose.LIVE, topic="", priority=batch.priority
    )
    task_ids = db.session().scalars(theirs).all()
    for some in in_chunks(task_ids, _CASES_A_TURN):
        with db.writing():
            _set_priority(some, 0)
    with db.writing() as session:
        session.delete(batch)
        audit.record("batch.dissolved", name, project.id)


def records(project: Project) -> list[dict[str, Any]]:
    """`waiting` counts the cases that still have a place for a reader."""
    queue = select(Task).filter_by(project_id=project.id, purpose=Purpose.LIVE).where(HAS_ROOM)
    return [
        {
            "batch": each.name,
            "cases": each.cases,
            "waiting": keys.count(queue.where(Task.priority == each.priority)),
            "created_at": each.created_at,
        }
        for each in everything(project)
    ]
