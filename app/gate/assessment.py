"""The assessment: who may sit it, and drawing and serving an attempt's cases."""

import random
from collections.abc import Collection, Sequence

from sqlalchemy import select

from app.cases import cases
from app.core import audit, db, events
from app.core.columns import now
from app.core.errors import ForbiddenError
from app.gate import keys, marks, practice, results
from app.gate.answers import marks as answer_marks
from app.gate.models import AnswerMark, Attempt, AttemptCase, Mark, Outcome
from app.gate.settings import GateSettings
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.reading import flags, reads
from app.reading.models import AnswerKey, Flag
from app.work import disclosures, leases, offers
from app.work.models import Assignment, Kind, Purpose, Task

_random = random.SystemRandom()


def _answers(project: Project, pool: Sequence[AnswerKey]) -> list[set[str]]:
    leaves = set(versions.tree(project).leaves)
    return [leaves.intersection(key.present) for key in pool]


def _pool(project: Project, member: Member | None) -> list[AnswerKey]:
    query = keys.servable(project, Purpose.ASSESSMENT)
    if member:
        person = offers.Person.of(member)
        query = query.where(offers.may_start(person, Kind.ASSESSMENT, AnswerKey.case_id))
    return list(db.session().scalars(query))


def shortfall(project: Project, member: Member | None = None) -> str | None:
    """Why the assessment can pass nobody, or not this labeller, who may know some answers."""
    return results.too_small(
        project, GateSettings.of(project), _answers(project, _pool(project, member))
    )


def _has_a_flag_waiting(member: Member) -> bool:
    """A flagged case is held, so flagging the hard ones would leave an easy next attempt."""
    waiting = flags.holding(member.project).where(Flag.returned.is_(None)).join(Flag.assignment)
    return db.count(waiting.filter_by(member_id=member.id, purpose=Purpose.ASSESSMENT)) > 0


def obstacle(member: Member) -> str | None:
    """Why they cannot begin an attempt now."""
    if member.excluded_because is not None:
        return "A manager has taken you off live cases. Ask them why."
    if member.is_qualified:
        return "You are past the gate already. Go on to live cases."
    if not results.attempts_left(member):
        return "You have used all your attempts. A manager can allow you another."
    if _has_a_flag_waiting(member):
        return "You flagged an assessment case. Ask a manager to answer that first."
    if short := shortfall(member.project, member):
        return f"The assessment is not ready for you: {short}. Ask a manager to add cases."
    if marks.record_of(member).definitions_read_at is None:
        return "Go through the definitions first, and confirm that you have."
    if owed := practice.progress(member).owed:
        return f"Finish your practice first: {owed} to go."
    return None


def _draw(member: Member, rules: GateSettings) -> list[AnswerKey]:
    """At random, those not met before first, and always with enough to find."""
    pool = _pool(member.project, member)
    sat = select(Mark.case_id).filter_by(member_id=member.id, purpose=Purpose.ASSESSMENT)
    met = set(db.session().scalars(sat))
    pool.sort(key=lambda key: (key.case_id in met, _random.random()))
    present = dict(zip(pool, _answers(member.project, pool), strict=True))
    critical = (
        results.critical_findings(member.project, rules) if rules.critical_sensitivity else set()
    )
    needed = [key for key in pool if present[key] & critical][:3]
    needed += [key for key in pool if present[key] and key not in needed]
    needed = needed[: results.LEAST_POSITIVES]
    drawn = (needed + [key for key in pool if key not in needed])[: rules.assessment_cases]
    _random.shuffle(drawn)
    return drawn


def _add(attempt: Attempt, drawn: Sequence[AnswerKey]) -> None:
    for position, key in enumerate(drawn, attempt.cases):
        db.session().add(AttemptCase(attempt_id=attempt.id, case_id=key.case_id, position=position))
    attempt.cases += len(drawn)
    cases.note_changes(attempt.member.project_id, (key.case_id for key in drawn))


def _begin(member: Member) -> Attempt:
    if reason := obstacle(member):
        raise ForbiddenError(reason)
    rules = GateSettings.of(member.project)
    drawn = _draw(member, rules)
    attempt = Attempt(
        member=member, number=len(results.attempts(member)) + 1, round=results.round_of(member)
    )
    attempt.rules, attempt.threshold, attempt.cases = rules.model_dump(), rules.threshold, 0
    db.session().add(attempt)
    db.session().flush()
    _add(attempt, drawn)
    audit.record("assessment.begun", member.name, member.project_id, attempt=attempt.number)
    return attempt


def begin(member: Member) -> Attempt:
    """The open attempt, or a new one."""
    with db.writing():
        return results.in_progress(member) or _begin(member)


def position(attempt: Attempt) -> int:
    """How many of its cases are behind them."""
    waiting = offers.waiting_for(attempt.member, Kind.ASSESSMENT)
    return attempt.cases - db.count(waiting.where(Task.attempt_id == attempt.id))


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    """The open attempt's next cases, and none once it has ended: another never begins unasked."""
    answer_marks.catch_up(AnswerMark.member_id == member.id)
    with db.writing():
        attempt = results.in_progress(member) or (
            None if results.attempts(member) else _begin(member)
        )
        events.follow_now()
        if attempt is None or _finish_if_answered(attempt):
            return []
        given = leases.hand_out(
            member, [Kind.ASSESSMENT], number, where=[Task.attempt_id == attempt.id]
        )
    if not given:
        raise ForbiddenError(
            "A case of your attempt is held until a manager has looked at it. "
            "Your answers are kept: come back later to finish."
        )
    return given


def follow_mark(mark: Mark, assignment: Assignment) -> None:
    attempt = results.in_progress(mark.member)
    if attempt is None or assignment.task.attempt_id != attempt.id:
        return
    if not disclosures.has_seen(mark.member.user_id, mark.case_id):
        mark.attempt_id = attempt.id
    _finish_if_answered(attempt)


def follow_answers(mark: AnswerMark) -> None:
    """The answers that came with one of an attempt's reads have been marked."""
    sat = select(Attempt).join(Mark).where(Mark.assignment_id == mark.assignment_id)
    attempt = db.session().scalar(sat)
    if attempt and attempt.outcome == Outcome.OPEN:
        _finish_if_answered(attempt)
    elif attempt and not results.waits_for_marks(attempt):
        results.judge(attempt)


def follow_skip(assignment: Assignment) -> None:
    """A flagged case is marked as if nothing were ticked, or flags would drop the hard ones."""
    asked_id = reads.asked_set_id(reads.asked_of(assignment))
    if mark := marks.record(assignment, (), asked_id):
        follow_mark(mark, assignment)


def _goes_on(attempt: Attempt, drawn: Collection[int]) -> bool:
    """One that has lost too many cases is given another, or waits for one that is flagged."""
    project = attempt.member.project
    if spare := [key for key in _pool(project, attempt.member) if key.case_id not in drawn]:
        _add(attempt, [_random.choice(spare)])
        return True
    answered = select(Mark.case_id).filter_by(attempt_id=attempt.id)
    flagged = flags.holding(project).where(Flag.returned.is_(None), Flag.case_id.in_(drawn))
    return db.count(flagged.where(Flag.case_id.not_in(answered))) > 0


def _finish_if_answered(attempt: Attempt) -> bool:
    if position(attempt) < attempt.cases or results.waits_for_marks(attempt):
        return False
    drawn = db.session().scalars(select(AttemptCase.case_id).filter_by(attempt_id=attempt.id)).all()
    attempt.finished_at = now()
    if results.is_too_small(attempt) and _goes_on(attempt, drawn):
        attempt.finished_at = None
        return False
    results.judge(attempt)
    cases.note_changes(attempt.member.project_id, drawn)
    return True
