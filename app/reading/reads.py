"""Storing a read, and amending it."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from blinker import Signal
from sqlalchemy import bindparam, select

from app.cases.models import Case
from app.core import audit, db
from app.core.errors import ConflictError
from app.decisions.models import Standing
from app.projects.ontologies import versions
from app.reading.models import AskedSet, Read
from app.work import leases
from app.work.models import Assignment, Purpose, State
from tabular.errors import InputError

#: Sent with the read, inside the transaction that stores it, for every purpose and revision.
submitted = Signal()

_ASKED = select(AskedSet.id).filter_by(digest=bindparam("digest"))
_CURRENT = select(Read).filter_by(assignment_id=bindparam("assignment")).where(Read.is_current)


def asked_set_id(findings: Iterable[str]) -> int:
    ordered = tuple(sorted(findings))
    digest = hashlib.sha256(";".join(ordered).encode()).hexdigest()
    with db.writing() as session:
        found: int | None = session.scalar(_ASKED, {"digest": digest})
        if found is None:
            session.add(asked := AskedSet(digest=digest, findings=ordered))
            session.flush()
            return asked.id
    return found


def asked_of(assignment: Assignment) -> tuple[str, ...]:
    tree = versions.tree(assignment.member.project, assignment.ontology_version)
    return assignment.task.findings or tree.leaves


def current(assignment: Assignment) -> Read | None:
    return db.session().scalar(_CURRENT, {"assignment": assignment.id})


def of_case(case: Case) -> Sequence[Read]:
    """Its current live reads, counted or not."""
    query = select(Read).filter_by(case_id=case.id, purpose=Purpose.LIVE, is_current=True)
    return db.session().scalars(query.order_by(Read.id)).all()


def submit(
    assignment: Assignment,
    findings: Collection[str],
    *,
    replaces: int | None = None,
    **details: Any,
) -> Read:
    """Store a read. A repeat changes nothing; another answer names the revision it replaces."""
    ticked = tuple(sorted(set(findings)))
    with db.writing() as session:
        asked = asked_of(assignment)
        if unknown := sorted(set(ticked).difference(asked)):
            raise InputError(
                f"{unknown[0][:100]!r} is not among the findings that this read asks about. "
                "Send the ids of leaves of the assignment's ontology version."
            )
        earlier = current(assignment) if assignment.state == State.SUBMITTED else None
        if earlier is None:
            counted = leases.complete(assignment) and assignment.purpose == Purpose.LIVE
            counted = counted and assignment.member.excluded_because is None
        elif earlier.findings == ticked and replaces != earlier.revision:
            return earlier
        else:
            _require_amendable(earlier, replaces)
            counted, earlier.is_current, earlier.counted = earlier.counted, False, False
        case = assignment.case
        read = Read(
            project_id=case.project_id,
            case=case,
            member=assignment.member,
            assignment=assignment,
            purpose=assignment.purpose,
            revision=earlier.revision + 1 if earlier else 1,
            findings=ticked,
            asked_id=asked_set_id(asked),
            counted=counted,
            **details,
        )
        session.add(read)
        audit.record("case.amended" if earlier else "case.labelled", case.name, case.project_id)
        session.flush()
        submitted.send(read)
    return read


def _require_amendable(earlier: Read, replaces: int | None) -> None:
    if replaces != earlier.revision:
        raise ConflictError(
            f"You have submitted this read. To amend it, send `replaces`: {earlier.revision}."
        )
    if earlier.purpose in (Purpose.PRACTICE, Purpose.ASSESSMENT):
        raise ConflictError("A practice or assessment answer cannot be amended.")
    standing = db.session().get(Standing, earlier.case_id)
    if earlier.purpose == Purpose.LIVE and standing is not None:
        raise ConflictError("This case has been adjudicated, so its reads can no longer change.")
