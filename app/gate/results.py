"""Attempts at the assessment: their limit, their results, and the gate that follows them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import select
from typing_extensions import TypedDict

from app.core import audit, db, jobs
from app.core.errors import ConflictError
from app.gate import coverage, keys, marks, tally
from app.gate.answers import standing
from app.gate.answers.marks import LEAST_ANSWERS, Score
from app.gate.models import AnswerMark, Attempt, Mark, Outcome, Pause
from app.gate.settings import GateSettings
from app.gate.tally import Tally
from app.projects import members
from app.projects.models import Gate, Member, Project
from app.projects.ontologies import versions
from app.reading.models import AnswerKey
from app.work import leases

#: With fewer findings to find, an F1 says too little.
LEAST_POSITIVES = 5
#: The job that follows a change to the tree, or an upgrade.
RESTATE = "restate-passes"


class AttemptRecord(TypedDict):
    """Its figures are null until it has ended. Nothing in them names a case."""

    attempt: int
    outcome: Outcome
    cases: int
    threshold: float
    critical_floor: float | None
    f1: float | None
    precision: float | None
    recall: float | None
    critical_sensitivity: float | None
    #: The share of the answers given with its reads that agreed with the keys, if there were any.
    answers_agreeing: float | None
    answers_threshold: float
    findings_covered: int | None
    findings_in_tree: int
    started_at: datetime
    finished_at: datetime | None


class AttemptResult(AttemptRecord):
    weakest: list[tally.Weakness]


def attempts(member: Member) -> Sequence[Attempt]:
    query = select(Attempt).filter_by(member_id=member.id).order_by(Attempt.number)
    return db.session().scalars(query).all()


def round_of(member: Member) -> int:
    return db.count(select(Pause).where(Pause.member_id == member.id))


def attempts_left(member: Member) -> int:
    round_ = round_of(member)
    used = sum(each.round == round_ and each.outcome != Outcome.VOID for each in attempts(member))
    allowed = GateSettings.of(member.project).attempts + marks.record_of(member).extra_attempts
    return max(allowed - used, 0)


def critical_findings(project: Project, rules: GateSettings) -> set[str]:
    findings = versions.tree(project).findings
    return {each.id for each in findings if each.criticality >= rules.critical_from}


def too_small(project: Project, rules: GateSettings, answers: list[set[str]]) -> str | None:
    """Why cases with these findings cannot give a pass."""
    if len(answers) < rules.least_cases:
        return f"it needs at least {rules.least_cases} cases, and has {len(answers)}"
    if sum(map(len, answers)) < LEAST_POSITIVES:
        return f"its cases must hold at least {LEAST_POSITIVES} findings between them"
    if rules.critical_sensitivity and not critical_findings(project, rules) & set().union(*answers):
        return "it needs a case with a critical finding, for the floor on sensitivity"
    return None


def in_progress(member: Member) -> Attempt | None:
    return db.session().scalar(select(Attempt).filter_by(member_id=member.id, outcome=Outcome.OPEN))


def _critical_sensitivity(attempt: Attempt, marked: Sequence[Mark]) -> float | None:
    critical = critical_findings(attempt.member.project, GateSettings(**attempt.rules))
    found = [each for id_, each in tally.by_finding(marked).items() if id_ in critical]
    return tally.share(
        sum(each.hit for each in found), sum(each.hit + each.missed for each in found)
    )


def answers_with(marked: Iterable[Mark]) -> Sequence[AnswerMark]:
    """The marks of the answers that came with these reads."""
    ids = [mark.assignment_id for mark in marked]
    return db.session().scalars(select(AnswerMark).where(AnswerMark.assignment_id.in_(ids))).all()


def _outcome(attempt: Attempt, marked: Sequence[Mark]) -> Outcome:
    rules = GateSettings(**attempt.rules)
    if too_small(attempt.member.project, rules, [{*each.hit, *each.missed} for each in marked]):
        return Outcome.VOID
    clears_floor = (_critical_sensitivity(attempt, marked) or 0) >= (
        rules.critical_sensitivity or 0
    )
    answered = Score.of(answers_with(marked))
    answers_well = answered.total < LEAST_ANSWERS or answered.beats(rules.answers_threshold)
    passes = Tally.of(marked).beats(rules.threshold) and clears_floor and answers_well
    return Outcome.PASSED if passes else Outcome.FAILED


def _marks(attempt: Attempt) -> list[Mark]:
    """A key that is retired after an attempt is left out only if that gives a pass."""
    query = select(Mark, AnswerKey.is_retired).join(AnswerKey, AnswerKey.case_id == Mark.case_id)
    query = query.where(~AnswerKey.is_retired | (AnswerKey.changed_at > attempt.finished_at))
    found = db.session().execute(query.where(Mark.attempt_id == attempt.id)).all()
    kept = [mark for mark, is_retired in found if not is_retired]
    return kept if _outcome(attempt, kept) == Outcome.PASSED else [mark for mark, _ in found]


def waits_for_marks(attempt: Attempt) -> bool:
    marked = db.session().scalars(select(Mark).filter_by(attempt_id=attempt.id))
    return any(mark.is_due for mark in answers_with(marked))


def is_too_small(attempt: Attempt) -> bool:
    return _outcome(attempt, _marks(attempt)) == Outcome.VOID


def judge(attempt: Attempt) -> None:
    """Work out a finished attempt's result. If that changes, the gate follows it."""
    member, marked, before = attempt.member, _marks(attempt), attempt.outcome
    total = Tally.of(marked)
    attempt.f1, attempt.precision, attempt.recall = total.f1, total.precision, total.recall
    attempt.critical_sensitivity = _critical_sensitivity(attempt, marked)
    attempt.outcome = _outcome(attempt, marked)
    if attempt.outcome != before:
        details = {"attempt": attempt.number, "outcome": attempt.outcome}
        audit.record("assessment.judged", member.name, member.project_id, **details)
        _follow_attempts(member)
    restate(member)


def judge_again(marked: Iterable[Mark]) -> None:
    for attempt_id in {mark.attempt_id for mark in marked if mark.attempt_id}:
        if (attempt := db.session().get_one(Attempt, attempt_id)).outcome != Outcome.OPEN:
            judge(attempt)


def _pass_of(member: Member) -> Attempt | None:
    """Their latest since they were last paused."""
    round_ = round_of(member)
    sat = (each for each in reversed(attempts(member)) if each.round == round_)
    return next((each for each in sat if each.outcome == Outcome.PASSED), None)


def _in_words(passed: Attempt) -> str:
    findings = len(versions.tree(passed.member.project).leaves)
    return (
        f"F1 {passed.f1:.2f} in attempt {passed.number} of the assessment, whose cases covered "
        f"{coverage.of_attempt(passed)} of {findings} findings."
    )


def restate(member: Member) -> None:
    """Bring the note that reports their pass up to today's keys and tree."""
    if member.gate == Gate.PASSED and (passed := _pass_of(member)):
        member.gate_note = _in_words(passed)


@jobs.handler(RESTATE)
def _restate_job(job: jobs.Run) -> None:
    keys.follow_tree(project := db.session().get_one(Project, job.project_id))
    for member in members.everyone(project):
        with db.writing():
            members.reload(member)
            restate(member)


def pauses(member: Member) -> Sequence[datetime]:
    """When they were paused, the earliest first."""
    query = select(Pause.at).filter_by(member_id=member.id).order_by(Pause.id)
    return db.session().scalars(query).all()


def _follow_attempts(member: Member) -> None:
    passed = _pass_of(member)
    if passed and member.gate not in (Gate.PASSED, Gate.WAIVED):
        members.set_gate(member, Gate.PASSED, _in_words(passed))
        standing.follow(member)
    elif not passed and member.gate != Gate.WAIVED:
        waiting = Gate.PAUSED if round_of(member) else Gate.PENDING
        gate = waiting if attempts_left(member) or in_progress(member) else Gate.FAILED
        if gate != member.gate:
            note = "No attempt at the assessment has passed."
            for at in pauses(member)[-1:]:
                note = f"Paused on {at:%Y-%m-%d} for reads below the standard, with no pass since."
            members.set_gate(member, gate, note)
            leases.lapse_unfit(member)


def allow_another(member: Member) -> None:
    with db.writing() as session:
        if member.is_qualified:
            raise ConflictError(f"{member.name} is past the gate, and needs no attempt.")
        record = marks.record_of(member)
        record.extra_attempts += 1
        session.add(record)
        audit.record("assessment.allowed", member.name, member.project_id)
        _follow_attempts(member)


def _has_result(attempt: Attempt) -> bool:
    return attempt.outcome in (Outcome.PASSED, Outcome.FAILED)


def figures(attempt: Attempt) -> AttemptRecord:
    finished = _has_result(attempt)
    answered = Score.of(answers_with(_marks(attempt)) if finished else ())
    return {
        "attempt": attempt.number,
        "outcome": attempt.outcome,
        "cases": attempt.cases,
        "threshold": attempt.threshold,
        "critical_floor": attempt.rules["critical_sensitivity"],
        "f1": attempt.f1 if finished else None,
        "precision": attempt.precision if finished else None,
        "recall": attempt.recall if finished else None,
        "critical_sensitivity": attempt.critical_sensitivity if finished else None,
        "answers_agreeing": answered.share if answered.total >= LEAST_ANSWERS else None,
        "answers_threshold": GateSettings(**attempt.rules).answers_threshold,
        "findings_covered": coverage.of_attempt(attempt) if finished else None,
        "findings_in_tree": len(versions.tree(attempt.member.project).leaves),
        "started_at": attempt.started_at,
        "finished_at": attempt.finished_at,
    }


def as_record(attempt: Attempt) -> AttemptResult:
    tree, marked = versions.tree(attempt.member.project), _has_result(attempt) and _marks(attempt)
    return {**figures(attempt), "weakest": tally.weakest(tree, marked or [])}
