"""The first two steps to the gate: the definitions, then practice with feedback on each case."""

from typing import NamedTuple, NotRequired, Self

from sqlalchemy import select

from app.cases import splits
from app.core import audit, db
from app.core.columns import now
from app.core.errors import ForbiddenError
from app.gate import marks, tally
from app.gate.answers.feedback import AnswerFeedback, on_case
from app.gate.models import AnswerMark, Mark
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

    @classmethod
    def of(cls, member: Member, done: int, left: int) -> Self:
        wanted = GateSettings.of(member.project).practice_cases
        return cls(done, left, left if wanted is None else min(left, max(wanted - done, 0)))


class Feedback(tally.Marking):
    """What a practice read is answered with."""

    note: str
    #: Only where the key has answers to its questions.
    answers: NotRequired[list[AnswerFeedback]]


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
    return Progress.of(member, done, left)


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    with db.writing():
        require_definitions(member)
        return leases.hand_out(member, [Kind.PRACTICE], number)


def feedback(read: Read) -> Feedback | None:
    return feedback_on(read.assignment) if read.purpose == Purpose.PRACTICE else None


def has_feedback(assignment: Assignment) -> bool:
    """A case that now has another use keeps its answer."""
    key = db.session().get(AnswerKey, assignment.case_id)
    marked = (
        select(each).filter_by(assignment_id=assignment.id, purpose=Purpose.PRACTICE)
        for each in (Mark, AnswerMark)
    )
    return key is not None and is_shown(key) and any(map(db.count, marked))


def feedback_on(assignment: Assignment) -> Feedback | None:
    """On a practice read, or on the questions of a practice case."""
    if assignment.member.user_id is None or not has_feedback(assignment):
        return None
    disclosures.record(assignment.member.user_id, [assignment.case_id])
    ticks = tally.named(marks.of_assignment(assignment) or tally.compare((), (), (), ()))
    found: Feedback = {**ticks, "note": db.session().get_one(AnswerKey, assignment.case_id).note}
    return {**found, "answers": answers} if (answers := on_case(assignment)) else found


def is_shown(key: AnswerKey) -> bool:
    in_use = key.purpose == Purpose.PRACTICE and not key.is_retired
    return in_use and not splits.is_in_test_set(key.case)
