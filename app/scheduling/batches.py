"""Sending a batch of cases to the front of the queue, for everyone or for named readers.

A labeller is told nothing of a batch, since a list of its cases would give away the gold ones.
"""

from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path
from types import EllipsisType
from typing import IO

from sqlalchemy import delete, func, select

from app.cases.cases import note_changes
from app.cases.matching import match_cases
from app.cases.models import Case
from app.core import audit, db
from app.core.access import Role
from app.core.chunks import in_chunks
from app.core.errors import ConflictError, NotFoundError
from app.projects import members
from app.projects.models import Project
from app.scheduling.batch_progress import BatchRecord, everything, record_of
from app.scheduling.models import Batch, BatchCase, BatchReader
from app.work.models import Kind, Task
from radquorum.errors import InputError

_CASES_A_TURN = 200


def find(project: Project, name: str) -> Batch:
    if batch := next((each for each in everything(project) if each.name == name), None):
        return batch
    raise NotFoundError(f"{project} has no batch {name[:100]!r}.")


def cases_in_table(source: Path | IO[bytes], name: str | None = None) -> list[str]:
    from radquorum.tables.reader import read_table

    table = read_table(source, required=["case"], name=name)
    return table.text("case").to_list()


def _labellers(project: Project, names: Collection[str]) -> dict[int, str]:
    if len(names) > 1000:
        raise InputError("A batch can name up to 1,000 readers.")
    found = {}
    for name in set(names):
        try:
            member = members.find(project, name[:200])
        except NotFoundError as error:
            raise InputError(str(error)) from error
        if member.user is None or Role.LABELLER not in member.roles:
            raise InputError(f"{member.name} is not a labeller of {project}. Name someone who is.")
        found[member.id] = member.pseudonym
    return found


def _name_readers(batch: Batch, readers: Collection[int]) -> None:
    db.session().execute(delete(BatchReader).filter_by(batch_id=batch.id))
    db.session().add_all(BatchReader(batch_id=batch.id, member_id=each) for each in readers)


def _with_panels(project: Project, case_ids: Collection[int]) -> list[int]:
    """Those that are live cases, each once, in their order."""
    panels = select(Task.case_id).where(Task.project_id + 0 == project.id, Task.kind == Kind.PANEL)
    live = {
        case_id
        for some in in_chunks(case_ids, 5000)
        for case_id in db.session().scalars(panels.where(Task.case_id.in_(some)))
    }
    return [case_id for case_id in dict.fromkeys(case_ids) if case_id in live]


def _take_over(project: Project, batch_id: int, priorities: dict[int, int]) -> None:
    """Meanwhile the batch may have been dissolved, a case erased, or a newer batch made."""
    with db.writing() as session:
        if not db.count(select(Batch).filter_by(id=batch_id)):
            raise ConflictError("This batch was dissolved while it was being made.")
        theirs = BatchCase.case_id.in_(priorities)
        session.execute(delete(BatchCase).where(theirs, BatchCase.batch_id < batch_id))
        newer = set(session.scalars(select(BatchCase.case_id).where(theirs)))
        taken = _with_panels(project, [each for each in priorities if each not in newer])
        session.add_all(
            BatchCase(case_id=each, batch_id=batch_id, priority=priorities[each]) for each in taken
        )
        note_changes(project.id, taken)


def make(
    project: Project,
    name: str,
    case_ids: Sequence[int],
    readers: Collection[str] = (),
    due: date | None = None,
    *,
    then: Collection[int] = (),
) -> BatchRecord:
    """Have the cases read in their order, and `then` others, in any order.

    The newest batch goes first, and takes over any cases that it shares with an earlier one.
    """
    name = " ".join(name.split())
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise InputError("Give the batch a name of up to 100 characters.")
    ordered, named = _with_panels(project, case_ids), _labellers(project, readers)
    steps = {case_id: step for step, case_id in enumerate(ordered)}
    steps = steps | {
        each: len(ordered) for each in _with_panels(project, then) if each not in steps
    }
    if not steps:
        raise InputError("The batch has no live cases. Name some, or a site that has some.")
    with db.writing() as session:
        if any(each.name == name for each in everything(project)):
            raise ConflictError(f"There is a batch {name!r} already. Choose another name.")
        highest = select(func.max(Batch.top_priority)).filter_by(project_id=project.id)
        top = (session.scalar(highest) or 0) + len(ordered) + 1
        batch = Batch(project_id=project.id, name=name, top_priority=top)
        batch.due = due.isoformat() if due else None
        session.add(batch)
        session.flush()
        _name_readers(batch, named)
        details = {"cases": len(steps), "readers": sorted(named.values()), "due": batch.due}
        audit.record("batch.prioritised", name, project.id, **details)
        batch_id = batch.id
    for some in in_chunks(steps, _CASES_A_TURN):
        _take_over(project, batch_id, {each: top - steps[each] for each in some})
    return record_of(find(project, name))


def prioritise(
    project: Project,
    name: str,
    cases: Sequence[str] = (),
    site: str | None = None,
    readers: Collection[str] = (),
    due: date | None = None,
) -> BatchRecord:
    """A batch of the named cases, in their order, and then of a site's."""
    matched = match_cases(project, cases) if cases else {}
    if unknown := [each for each in cases if each not in matched]:
        more = f", nor are {len(unknown) - 1:,} more" if unknown[1:] else ""
        raise InputError(f"{unknown[0][:100]!r} is not a case of {project}{more}. Check the list.")
    at_site = select(Case.id).filter_by(project_id=project.id, site=site).order_by(Case.id)
    then = db.session().scalars(at_site).all() if site else []
    if site and not then:
        raise InputError(f"No case comes from the site {site[:100]!r}. Check its spelling.")
    return make(project, name, [matched[each] for each in cases], readers, due, then=then)


def change(
    project: Project,
    name: str,
    readers: Collection[str] | EllipsisType = ...,
    due: date | EllipsisType | None = ...,
) -> BatchRecord:
    """Replace what is given. With no readers, every labeller is offered its cases."""
    with db.writing():
        batch = find(project, name)
        if readers is not ...:
            _name_readers(batch, named := _labellers(project, readers))
            audit.record("batch.changed", name, project.id, readers=sorted(named.values()))
        if due is not ...:
            batch.due = due.isoformat() if due else None
            audit.record("batch.changed", name, project.id, due=batch.due)
    return record_of(batch)


def dissolve(project: Project, name: str) -> None:
    """Its cases go back to their places in the queue."""
    batch_id = find(project, name).id
    theirs = select(BatchCase.case_id).filter_by(batch_id=batch_id).limit(_CASES_A_TURN)
    while True:
        with db.writing() as session:
            if not (some := session.scalars(theirs).all()):
                session.execute(delete(BatchReader).filter_by(batch_id=batch_id))
                session.execute(delete(Batch).filter_by(id=batch_id))
                audit.record("batch.dissolved", name, project.id)
                return
            session.execute(delete(BatchCase).where(BatchCase.case_id.in_(some)))
            note_changes(project.id, some)
