"""The first two steps to the gate: the definitions, then practice with feedback on each case."""

from typing import Any, NamedTuple

from sqlalchemy import exists

from app.core import audit, db
from app.core.columns import now
from app.core.errors import ForbiddenError
from app.projects.models import Member
from app.qualification import keys, marks, sightings, tally
from app.qualification.models import Key, Mark
from app.qualification.settings import GateSettings
from app.reading.models import Read
from app.work import leases, tasks
from app.work.models import Assignment, Purpose, State, Task


class Progress(NamedTuple):
    done: int
    #: Cases that they can still take.
    left: int
    #: How many of those must come before the assessment.
    owed: int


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
    finished = exists().where(
        Assignment.member_id == member.id,
        Assignment.case_id == Key.case_id,
        Assignment.purpose == Purpose.PRACTICE,
        Assignment.state.in_((State.SUBMITTED, State.SKIPPED)),
    )
    left = keys.count(
        keys.servable(member.project, Purpose.PRACTICE).where(
            ~finished, ~tasks.met_in_another_role(member, Purpose.PRACTICE, Key.case_id)
        )
    )
    done = keys.count(marks.standing(Purpose.PRACTICE).where(Mark.member_id == member.id))
    wanted = GateSettings.of(member.project).practice_cases
    return Progress(done, left, left if wanted is None else min(left, max(wanted - done, 0)))


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    def pick() -> Task | None:
        servable = keys.servable(member.project, Purpose.PRACTICE).with_only_columns(Key.case_id)
        query = tasks.open_to(member, Purpose.PRACTICE).where(Task.case_id.in_(servable))
        return db.session().scalar(query.limit(1))

    with db.writing():
        require_definitions(member)
        return leases.hand_out(member, [Purpose.PRACTICE], pick, number)


def feedback(read: Read) -> dict[str, Any] | None:
    """What a practice read is answered with. A case that now has another use keeps its answer."""
    if read.purpose != Purpose.PRACTICE or read.member.user_id is None:
        return None
    key, mark = db.session().get(Key, read.case_id), marks.of_assignment(read.assignment)
    if key is None or mark is None or not is_shown(key):
        return None
    sightings.record(read.member.user_id, [read.case_id])
    return tally.named(mark) | {"note": key.note}


def is_shown(key: Key) -> bool:
    in_use = key.purpose == Purpose.PRACTICE and not key.is_retired
    return in_use and not sightings.is_in_test_set(key.case)
