"""Sending a batch of cases to the front of the queue."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, Any

from sqlalchemy import delete, select

from app.cases.cases import note_changes
from app.cases.matching import match_cases
from app.cases.models import Case
from app.core import audit, db
from app.core.chunks import in_chunks
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project
from app.scheduling.models import Batch, BatchCase
from app.work.models import HAS_ROOM, Kind, Task
from radquorum.errors import InputError

_CASES_A_TURN = 200


def everything(project: Project) -> Sequence[Batch]:
    query = select(Batch).filter_by(project_id=project.id).order_by(Batch.id.desc())
    return db.session().scalars(query).all()


def cases_in_table(source: Path | IO[bytes], name: str | None = None) -> list[str]:
    from radquorum.tables.reader import read_table

    table = read_table(source, required=["case"], name=name)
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
        batch = Batch(project_id=project.id, name=name, cases=0)
        session.add(batch)
        audit.record("batch.prioritised", name, project.id, cases=len(case_ids))
    for some in in_chunks(case_ids, _CASES_A_TURN):
        with db.writing() as session:
            panels = select(Task.case_id).where(Task.case_id.in_(some), Task.kind == Kind.PANEL)
            session.execute(delete(BatchCase).where(BatchCase.case_id.in_(some)))
            read = session.scalars(panels).all()
            session.add_all(BatchCase(case_id=case_id, batch_id=batch.id) for case_id in read)
            batch.cases += len(read)
            note_changes(project.id, read)
    return batch


def dissolve(project: Project, name: str) -> None:
    """Its cases go back to their places in the queue."""
    batch = next((each for each in everything(project) if each.name == name), None)
    if batch is None:
        raise NotFoundError(f"{project} has no batch {name[:100]!r}.")
    theirs = select(BatchCase.case_id).filter_by(batch_id=batch.id).limit(_CASES_A_TURN)
    while True:
        with db.writing() as session:
            if not (some := session.scalars(theirs).all()):
                session.delete(batch)
                audit.record("batch.dissolved", name, project.id)
                return
            session.execute(delete(BatchCase).where(BatchCase.case_id.in_(some)))
            note_changes(project.id, some)


def records(project: Project) -> list[dict[str, Any]]:
    """`waiting` counts the cases that still have a place for a reader."""
    queue = select(Task).join(BatchCase, BatchCase.case_id == Task.case_id)
    queue = queue.where(Task.kind == Kind.PANEL, HAS_ROOM)
    return [
        {
            "batch": each.name,
            "cases": each.cases,
            "waiting": db.count(queue.where(BatchCase.batch_id == each.id)),
            "created_at": each.created_at,
        }
        for each in everything(project)
    ]
