"""Where a labeller stands, as pages, the API and commands report it."""

from typing import Any

from app.core.access import Role
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.qualification import assessment, feedback, keys, marks, practice, results, tally
from app.qualification.models import Key
from app.qualification.settings import GateSettings
from app.qualification.tally import Tally

ATTEMPT_COLUMNS = ("reader", "attempt", "outcome", "f1")


def at_gate(member: Member) -> dict[str, Any]:
    attempt, rules = results.in_progress(member), GateSettings.of(member.project)
    return {
        "gate": member.gate.value,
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


def own_figures(member: Member) -> dict[str, Any]:
    """From closed cases alone, live and gold alike, so that no figure moves only with gold."""
    closed = feedback.recent(member)
    compared = [each.comparison for each in closed]
    total = Tally.of(compared)
    return {
        "cases": len(closed),
        "f1": total.f1,
        "precision": total.precision,
        "sensitivity": total.recall,
        "specificity": total.specificity,
        "weakest": tally.weakest(versions.tree(member.project), compared),
        "feedback": [
            {
                "case": each.case,
                "assignment": each.assignment,
                "read_at": each.read_at,
                **tally.named(each.comparison),
            }
            for each in closed
        ],
    }


def all_attempts(project: Project) -> list[dict[str, Any]]:
    return [
        {"reader": member.name} | results.as_record(attempt, weakest=False)
        for member in members.everyone(project)
        if Role.LABELLER in member.roles_held
        for attempt in results.attempts(member)
    ]


def supply(project: Project) -> dict[str, Any]:
    """How many keys of each use can be served, and what wants a curator."""
    return {use.value: keys.count(keys.servable(project, use)) for use in keys.USES} | {
        "flagged": keys.count(keys.listed(project).where(Key.disputed != ())),
        "shortfall": assessment.shortfall(project),
    }
