"""Storing a read, and amending it."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, exists, select, update

from app.cases import identity
from app.cases.models import Case
from app.core import audit, db, events
from app.core.columns import later_table
from app.core.errors import ConflictError, NotFoundError
from app.decisions.models import Ruling
from app.projects import members
from app.projects.models import Member
from app.projects.ontologies import versions
from app.reading.models import AskedSet, Read
from app.work import disclosures, leases
from app.work.models import Assignment, Purpose, State
from radquorum.errors import InputError


@dataclass(frozen=True)
class Submitted:
    """For every purpose and revision."""

    read: Read


_ASKED = select(AskedSet.id).filter_by(digest=bindparam("digest"))
_CURRENT = select(Read).filter_by(assignment_id=bindparam("assignment")).where(Read.is_current)


def asked_set_id(findings: Iterable[str]) -> int:
    ordered = tuple(sorted(findings))
    digest = hashlib.sha256(";".join(ordered).encode()).hexdigest()
    with db.writing() as session:
        found: int | None = session.connection().scalar(_ASKED, {"digest": digest})
        if found is None:
            session.add(asked := AskedSet(digest=digest, findings=ordered))
            session.flush()
            return asked.id
    return found


def asked_of(assignment: Assignment) -> tuple[str, ...]:
    tree = versions.tree(assignment.member.project, assignment.ontology_version)
    if assignment.findings is None:
        return tree.leaves
    return tuple(id_ for id_ in tree.leaves if id_ in assignment.findings)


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
    comment: str = "",
    beside: Callable[[Read, Read | None], None] | None = None,
    **details: Any,
) -> Read:
    """Store a read. A repeat changes nothing; another answer names the revision it replaces.

    `beside` stores more in the same transaction. It gets the new read, and the one it replaces.
    """
    ticked = tuple(sorted(set(findings)))
    comment = comment and identity.scrub(assignment.case, comment)

    def store() -> Read:
        session, asked = db.session(), asked_of(assignment)
        if unknown := sorted(set(ticked).difference(asked)):
            raise InputError(
                f"{unknown[0][:100]!r} is not among the findings that this read asks about. "
                "Send the ids of leaves of the assignment's ontology version."
            )
        asked_id = asked_set_id(asked)
        earlier = current(assignment) if assignment.state == State.SUBMITTED else None
        if earlier is None:
            counted = leases.complete(assignment) and assignment.purpose == Purpose.LIVE
        elif replaces != earlier.revision and _repeats(earlier, ticked, comment):
            return earlier
        else:
            _require_amendable(earlier, replaces)
            counted, earlier.is_current, earlier.counted = earlier.counted, False, False
            assignment.draft = None
        case = assignment.case
        read = Read(
            project_id=case.project_id,
            case=case,
            member=assignment.member,
            assignment=assignment,
            purpose=assignment.purpose,
            revision=earlier.revision + 1 if earlier else 1,
            findings=ticked,
            asked_id=asked_id,
            counted=counted,
            comment=comment,
            **details,
        )
        session.add(read)
        audit.record("case.amended" if earlier else "case.labelled", case.name, case.project_id)
        session.flush()
        if beside:
            beside(read, earlier)
        events.announce(Submitted(read))
        return read

    return leases.holding(assignment, store)


def _repeats(earlier: Read, ticked: tuple[str, ...], comment: str) -> bool:
    return earlier.findings == ticked and (not comment or comment == earlier.comment)


def _last_assignment_id(member: Member) -> int | None:
    """Of the live or gold case that the member read last. A labeller cannot tell the two apart."""
    mine = select(Read.id, Read.assignment_id).filter_by(member_id=member.id, is_imported=False)
    latest = [
        db.session().execute(mine.filter_by(purpose=purpose).order_by(Read.id.desc()).limit(1))
        for purpose in (Purpose.LIVE, Purpose.GOLD)
    ]
    found = [tuple(row) for rows in latest for row in rows]
    return max(found)[1] if found else None


def last_amendable(member: Member) -> Read:
    assignment_id = _last_assignment_id(member)
    if assignment_id is None:
        raise NotFoundError("You have submitted no read yet, so there is nothing to amend.")
    read = db.session().scalars(_CURRENT, {"assignment": assignment_id}).one()
    _require_amendable(read, read.revision)
    return read


def refusal_of_another(earlier: Read) -> ConflictError:
    return ConflictError(
        "You have submitted this read already, perhaps in another tab. Reopen it to amend it.",
        hint=f"Or send `replaces`: {earlier.revision}.",
    )


def _require_amendable(earlier: Read, replaces: int | None) -> None:
    if earlier.purpose in (Purpose.PRACTICE, Purpose.ASSESSMENT):
        raise ConflictError("A practice or assessment answer cannot be amended.")
    members.require_qualified(earlier.member)
    if replaces != earlier.revision:
        raise refusal_of_another(earlier)
    if earlier.assignment_id != _last_assignment_id(earlier.member):
        raise ConflictError("Only your last read can be amended, and you have read a case since.")
    if earlier.purpose == Purpose.LIVE and _is_adjudicated(earlier.case_id):
        raise ConflictError("This case has been adjudicated, so its reads can no longer change.")
    if disclosures.has_seen(earlier.member.user_id, earlier.case_id):
        raise ConflictError("You have seen feedback on this case, so your read cannot change.")
    told = select(Assignment).filter_by(member_id=earlier.member_id, case_id=earlier.case_id)
    if db.count(told.filter_by(purpose=Purpose.LOCALISATION)):
        raise ConflictError(
            "You have since been asked about what others found on this case, so your read stands."
        )


def _is_adjudicated(case_id: int) -> bool:
    """Some finding has been decided, or its answers settled."""
    targets, outcomes = later_table("localisation_targets"), later_table("localisation_outcomes")
    settled = exists().where(
        targets.c.case_id == case_id,
        outcomes.c.id == targets.c.outcome_id,
        outcomes.c.member_id.is_not(None),
    )
    return bool(db.session().scalar(select(settled | exists().where(Ruling.case_id == case_id))))


def recount(assignment_ids: Collection[int]) -> None:
    """A live read is a vote while its assignment holds a place."""
    seated = exists().where(Assignment.id == Read.assignment_id, Assignment.place.is_not(None))
    change = update(Read).where(Read.assignment_id.in_(assignment_ids), Read.is_current)
    db.session().execute(change.filter_by(purpose=Purpose.LIVE).values(counted=seated))
