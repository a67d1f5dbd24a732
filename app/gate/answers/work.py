"""Practice and the test on the questions that are asked afterwards."""

import random
from functools import partial

from sqlalchemy import ColumnElement, Select, select

from app.core import db
from app.core.errors import ForbiddenError
from app.gate import keys
from app.gate.answers import marks, standing
from app.gate.models import AnswerMark
from app.gate.practice import Progress
from app.gate.settings import GateSettings
from app.projects import members
from app.projects.models import Gate, Member, Project
from app.questions.models import Answer
from app.questions.queue import MOST_AT_ONCE
from app.reading.models import AnswerKey
from app.work import leases, offers
from app.work.models import Assignment, Kind, Purpose, State, Task
from ontology import When

_random = random.SystemRandom()


def of_use(project: Project, use: Purpose) -> ColumnElement[bool]:
    """The `Task` is of a key that can be given for this use."""
    found = keys.servable(project, use).with_only_columns(AnswerKey.case_id).order_by(None)
    return Task.case_id.in_(found.where(AnswerKey.disputed == ()) if use == Purpose.GOLD else found)


def is_hidden_from(member: Member) -> ColumnElement[bool]:
    return offers.Person.of(member).is_blind_to(Task.case_id)


def any_of(offered: Select[Task], chance: random.Random = _random) -> Task | None:
    if not (number := db.count(offered)):
        return None
    return db.session().scalar(offered.offset(int(chance.random() * number)).limit(1))


def _in_test(member: Member) -> ColumnElement[bool]:
    """Nobody meets a key twice, so gold stands in once the assessment's keys have run out."""
    uses = of_use(member.project, Purpose.ASSESSMENT) | of_use(member.project, Purpose.GOLD)
    return uses & is_hidden_from(member)


def _waiting(member: Member, condition: ColumnElement[bool]) -> int:
    return db.count(offers.waiting_for(member, Kind.KEYED).where(condition))


def practised(member: Member) -> Progress:
    left = _waiting(member, of_use(member.project, Purpose.PRACTICE))
    done = marks.in_force(Purpose.PRACTICE).filter(AnswerMark.member_id == member.id)
    return Progress.of(member, db.count(done.where(AnswerMark.asked_when == When.AFTER)), left)


def tested(member: Member) -> tuple[int, int]:
    """How many findings of their attempt are behind them, and how many it will have."""
    done, wanted = len(standing.sitting(member)), GateSettings.of(member.project).test_findings
    return done, max(done, min(wanted, done + _waiting(member, _in_test(member))))


def obstacle(member: Member) -> str | None:
    """Why they cannot sit the test now."""
    if not member.is_qualified:
        return "It opens once you are past the assessment."
    if not standing.is_barred(member):
        return "You may answer questions already."
    if standing.of(member) == Gate.FAILED:
        return "You have used all your attempts. A manager can allow you more."
    done, total = tested(member)
    if total < marks.LEAST_ANSWERS:
        return (
            f"The test needs {marks.LEAST_ANSWERS} findings that you have not met, and has "
            f"{total}. Ask a manager to add keys with answers, or to let you through."
        )
    if not done and (owed := practised(member).owed):
        return f"Finish your practice first: {owed} to go."
    return None


def _case_for(
    member: Member, where: ColumnElement[bool], choose: leases.Choice | None
) -> list[Assignment]:
    """One case, with all its findings."""
    first = leases.hand_out(member, [Kind.KEYED], where=[where], choose=choose)
    on_it = [Task.case_id == each.case_id for each in first]
    return first and leases.hand_out(member, [Kind.KEYED], MOST_AT_ONCE, where=on_it)


def next_practice(member: Member) -> list[Assignment]:
    with db.writing():
        members.require_qualified(member)
        return _case_for(member, of_use(member.project, Purpose.PRACTICE), None)


def _draw(member: Member, offered: Select[Task]) -> Task | None:
    done, total = tested(member)
    first_choice = offered.where(of_use(member.project, Purpose.ASSESSMENT))
    return (any_of(first_choice) or any_of(offered)) if done < total else None


def next_test(member: Member, after: int) -> list[Assignment]:
    """None once they have more than `after` steps: another attempt never begins unasked."""
    marks.catch_up(AnswerMark.member_id == member.id)
    with db.writing():
        members.require_qualified(member)
        finish_if_answered(member)
        if not standing.is_barred(member) or len(standing.steps(member)) > after:
            return []
        if reason := obstacle(member):
            raise ForbiddenError(reason)
        return _case_for(member, _in_test(member), partial(_draw, member))


def finish_if_answered(member: Member) -> None:
    marked, (done, total) = standing.sitting(member), tested(member)
    in_hand = select(Assignment).filter_by(member_id=member.id, state=State.OPEN)
    in_hand = in_hand.join(Assignment.task).where(Task.kind == Kind.KEYED, _in_test(member))
    is_over = done == total >= marks.LEAST_ANSWERS and not db.count(in_hand)
    if is_over and standing.is_barred(member) and not any(mark.is_due for mark in marked):
        standing.conclude(member, marked)


def _purpose(assignment: Assignment) -> Purpose | None:
    if (key := db.session().get(AnswerKey, assignment.case_id)) is None:
        return None
    is_tested = key.purpose != Purpose.PRACTICE and standing.is_barred(assignment.member)
    return Purpose.ASSESSMENT if is_tested else key.purpose


def follow_answer(answer: Answer) -> None:
    if purpose := _purpose(answer.assignment):
        marks.record(answer.assignment, purpose, When.AFTER, {answer.finding: answer.contents})


def follow_skip(assignment: Assignment, finding: str) -> None:
    """In the test it is marked as unanswered, or skips would drop the hard ones."""
    if _purpose(assignment) == Purpose.ASSESSMENT:
        marks.record(assignment, Purpose.ASSESSMENT, When.AFTER, {finding: {}})
