"""Where a labeller stands, as pages, the API and commands report it."""

from datetime import datetime

from typing_extensions import TypedDict

from app.core import db
from app.core.access import Role
from app.gate import assessment, coverage, keys, marks, practice, results
from app.gate.answers import standing, work
from app.gate.settings import GateSettings
from app.projects import members
from app.projects.models import Gate, Member, Project
from app.reading.models import AnswerKey
from app.work.models import Purpose

ATTEMPT_COLUMNS = ("reader", "attempt", "outcome", "f1", "findings_covered", "findings_in_tree")


class PracticeProgress(TypedDict):
    done: int
    left: int
    owed: int


class OpenAttempt(TypedDict):
    done: int
    cases: int


class Step(TypedDict):
    gate: Gate
    note: str
    at: datetime


class QuestionStanding(TypedDict):
    """On the questions that are asked afterwards. `gate` is null for someone who is untested."""

    gate: Gate | None
    may_answer: bool
    threshold: float
    practice: PracticeProgress
    #: In findings, of the attempt that is open or would begin.
    test: OpenAttempt
    attempts_left: int
    obstacle: str | None
    steps: list[Step]


class Standing(TypedDict):
    gate: Gate
    gate_note: str | None
    is_qualified: bool
    threshold: float
    critical_floor: float | None
    definitions_read: bool
    practice: PracticeProgress
    attempts: list[results.AttemptResult]
    attempts_left: int
    in_progress: OpenAttempt | None
    obstacle: str | None
    questions: QuestionStanding


class ReaderAttempt(results.AttemptRecord):
    reader: str


class Supply(TypedDict):
    """How many keys of each use can be served, what they cover, and what wants a curator."""

    practice: int
    assessment: int
    gold: int
    flagged: int
    shortfall: str | None
    coverage: dict[str, int]
    #: Keyed findings for the test on the questions that are asked afterwards.
    test_findings: int


def on_questions(member: Member) -> QuestionStanding:
    (done, left, owed), (answered, total) = work.practised(member), work.tested(member)
    return {
        "gate": standing.of(member),
        "may_answer": member.is_qualified and not standing.is_barred(member),
        "threshold": GateSettings.of(member.project).answers_threshold,
        "practice": {"done": done, "left": left, "owed": owed},
        "test": {"done": answered, "cases": total},
        "attempts_left": standing.attempts_left(member),
        "obstacle": work.obstacle(member),
        "steps": [Step(gate=s.gate, note=s.note, at=s.at) for s in standing.steps(member)],
    }


def at_gate(member: Member) -> Standing:
    attempt, rules = results.in_progress(member), GateSettings.of(member.project)
    done, left, owed = practice.progress(member)
    sitting = (
        OpenAttempt(done=assessment.position(attempt), cases=attempt.cases) if attempt else None
    )
    return {
        "gate": member.gate,
        "gate_note": member.gate_note if member.gate == Gate.PASSED else None,
        "is_qualified": member.is_qualified,
        "threshold": rules.threshold,
        "critical_floor": rules.critical_sensitivity,
        "definitions_read": marks.record_of(member).definitions_read_at is not None,
        "practice": {"done": done, "left": left, "owed": owed},
        "attempts": [results.as_record(each) for each in results.attempts(member)],
        "attempts_left": results.attempts_left(member),
        "in_progress": sitting,
        "obstacle": None if attempt else assessment.obstacle(member),
        "questions": on_questions(member),
    }


def all_attempts(project: Project) -> list[ReaderAttempt]:
    return [
        {"reader": member.name, **results.figures(attempt)}
        for member in members.everyone(project)
        if Role.LABELLER in member.roles_held
        for attempt in results.attempts(member)
    ]


def supply(project: Project) -> Supply:
    return {
        "practice": db.count(keys.servable(project, Purpose.PRACTICE)),
        "assessment": db.count(keys.servable(project, Purpose.ASSESSMENT)),
        "gold": db.count(keys.servable(project, Purpose.GOLD)),
        "flagged": db.count(keys.listed(project).where(AnswerKey.disputed != ())),
        "shortfall": assessment.shortfall(project),
        "coverage": coverage.totals(project),
        "test_findings": db.count(standing.served(project, Purpose.ASSESSMENT)),
    }
