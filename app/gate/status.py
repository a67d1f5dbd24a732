"""Where a labeller stands, as pages, the API and commands report it."""

from typing import Any

from app.core import db
from app.core.access import Role
from app.gate import assessment, coverage, keys, marks, practice, results
from app.gate.settings import GateSettings
from app.projects import members
from app.projects.models import Gate, Member, Project
from app.reading.models import AnswerKey

ATTEMPT_COLUMNS = ("reader", "attempt", "outcome", "f1", "findings_covered", "findings_in_tree")


def at_gate(member: Member) -> dict[str, Any]:
    attempt, rules = results.in_progress(member), GateSettings.of(member.project)
    return {
        "gate": member.gate.value,
        "gate_note": member.gate_note if member.gate == Gate.PASSED else None,
        "is_qualified": member.is_qualified,
        "threshold": rules.threshold,
        "critical_floor": rules.critical_sensitivity,
        "definitions_read": marks.record_of(member).definitions_read_at is not None,
        "practice": practice.progress(member)._asdict(),
        "attempts": [results.as_record(each) for each in results.attempts(member)],
        "attempts_left": results.attempts_left(member),
        "in_progress": attempt and {"done": assessment.position(attempt), "cases": attempt.cases},
        "obstacle": None if attempt else assessment.obstacle(member),
    }


def all_attempts(project: Project) -> list[dict[str, Any]]:
    return [
        {"reader": member.name} | results.as_record(attempt, weakest=False)
        for member in members.everyone(project)
        if Role.LABELLER in member.roles_held
        for attempt in results.attempts(member)
    ]


def supply(project: Project) -> dict[str, Any]:
    """How many keys of each use can be served, what they cover, and what wants a curator."""
    return {use.value: db.count(keys.servable(project, use)) for use in keys.USES} | {
        "flagged": db.count(keys.listed(project).where(AnswerKey.disputed != ())),
        "shortfall": assessment.shortfall(project),
        "coverage": coverage.totals(project),
    }
