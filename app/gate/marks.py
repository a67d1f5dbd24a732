"""Marking practice, assessment and gold reads against their keys."""

from collections.abc import Sequence

from sqlalchemy import Select, select

from app.core import db
from app.gate.models import Mark, Record
from app.gate.tally import compare
from app.projects.models import Member
from app.reading.models import AnswerKey, AskedSet
from app.work.models import Assignment, Purpose


def _work_out(mark: Mark, key: AnswerKey) -> None:
    answered = key.asked.findings if key.asked else ()
    found = compare(mark.ticked, mark.asked.findings, key.present, answered)
    mark.hit, mark.missed, mark.overcalled, mark.cleared = found


def of_assignment(assignment: Assignment) -> Mark | None:
    return db.session().scalar(select(Mark).filter_by(assignment_id=assignment.id))


def record(assignment: Assignment, ticked: tuple[str, ...], asked_id: int) -> Mark | None:
    """Mark an answer, or its amendment. None if the case has no key."""
    with db.writing() as session:
        key, asked = session.get(AnswerKey, assignment.case_id), session.get_one(AskedSet, asked_id)
        if key is None:
            return None
        mark = of_assignment(assignment) or Mark(
            assignment_id=assignment.id,
            member_id=assignment.member_id,
            case_id=assignment.case_id,
            purpose=assignment.purpose,
        )
        mark.ticked, mark.asked = ticked, asked
        _work_out(mark, key)
        session.add(mark)
        session.flush()
    return mark


def remark(key: AnswerKey) -> Sequence[Mark]:
    """Mark everyone's reads of a case again."""
    with db.writing() as session:
        found = session.scalars(select(Mark).filter_by(case_id=key.case_id)).all()
        for mark in found:
            _work_out(mark, key)
        session.flush()
    return found


def in_force(*purposes: Purpose) -> Select[Mark]:
    """Marks whose keys have not been retired, the newest first."""
    return (
        select(Mark)
        .join(AnswerKey, AnswerKey.case_id == Mark.case_id)
        .where(Mark.purpose.in_(purposes), ~AnswerKey.is_retired)
        .order_by(Mark.id.desc())
    )


def record_of(member: Member) -> Record:
    """A labeller's record. One that is new is stored only if it is added to the session."""
    found = db.session().get(Record, member.id)
    return found or Record(
        member_id=member.id, extra_attempts=0, suspicion=0.0, question_suspicion=0.0
    )
