"""Where a labeller stands, as pages, the API and commands report it."""

from typing_extensions import TypedDict

from app.core import db
from app.core.access import Role
from app.gate import assessment, coverage, keys, marks, practice, results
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
    }
