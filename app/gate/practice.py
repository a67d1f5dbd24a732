"""The first two steps to the gate: the definitions, then practice with feedback on each case."""

from typing import NamedTuple

from app.cases import splits
from app.core import audit, db
from app.core.columns import now
from app.core.errors import ForbiddenError
from app.gate import marks, tally
from app.gate.models import Mark
from app.gate.settings import GateSettings
from app.projects.models import Member
from app.reading.models import AnswerKey, Read
from app.work import disclosures, leases, offers
from app.work.models import Assignment, Kind, Purpose


class Progress(NamedTuple):
    done: int
    #: Cases that they can still take.
    left: int
    #: How many of those must come before the assessment.
    owed: int


class Feedback(tally.Marking):
    """What a practice read is answered with."""

    note: str


def acknowledge_definitions(member: Member) -> None:
    with db.writing() as session:
        record = marks.record_of(member)
        if record.definitions_read_at is None:
            record.definitions_read_at = now()
            session.add(record)
            audit.record("definitions.read", member.name, member.project_id)


def require_definitions(member: Member) -> None:
    if marks.record_of(member).definitions_read_at is None:
        raise ForbiddenError(
            "Go through the definitions first, on the Qualify page, and confirm that you have."
        )


def progress(member: Member) -> Progress:
    left = db.count(offers.waiting_for(member, Kind.PRACTICE))
    done = db.count(marks.in_force(Purpose.PRACTICE).where(Mark.member_id == member.id))
    wanted = GateSettings.of(member.project).practice_cases
    return Progress(done, left, left if wanted is None else min(left, max(wanted - done, 0)))


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    with db.writing():
        require_definitions(member)
        return leases.hand_out(member, [Kind.PRACTICE], number)


def feedback(read: Read) -> Feedback | None:
    """A case that now has another use keeps its answer."""
    if read.purpose != Purpose.PRACTICE or read.member.user_id is None:
        return None
    key, mark = db.session().get(AnswerKey, read.case_id), marks.of_assignment(read.assignment)
    if key is None or mark is None or not is_shown(key):
        return None
    disclosures.record(read.member.user_id, [read.case_id])
    return {**tally.named(mark), "note": key.note}


def is_shown(key: AnswerKey) -> bool:
    in_use = key.purpose == Purpose.PRACTICE and not key.is_retired
    return in_use and not splits.is_in_test_set(key.case)
