"""Which of the tree's findings the keys cover, and so what a pass says about a labeller.

A finding is covered if it is present in a key. One that is absent from them all shows only that a
labeller does not overcall it, and not that they can find it.
"""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import ColumnElement, select
from typing_extensions import TypedDict

from app.core import db
from app.gate import keys
from app.gate.models import Attempt, Mark, Outcome
from app.projects.models import Gate, Member, Project
from app.projects.ontologies import versions
from app.reading.models import AnswerKey
from app.work.models import Purpose

COLUMNS = ("finding", "name", "criticality", *(use.value for use in keys.USES))


class FindingCoverage(TypedDict):
    finding: str
    name: str
    criticality: int
    practice: int
    assessment: int
    gold: int


def of_keys(project: Project, use: Purpose) -> Counter[str]:
    """In how many of the keys in use each covered leaf is present."""
    query = keys.servable(project, use).with_only_columns(AnswerKey.present)
    if use == Purpose.GOLD:
        query = query.where(AnswerKey.disputed == ())
    leaves = set(versions.tree(project).leaves)
    return Counter(id_ for each in db.session().scalars(query) for id_ in each if id_ in leaves)


def totals(project: Project) -> dict[str, int]:
    """How many leaves the tree has, and how many the keys of each use cover."""
    covered = {use.value: len(of_keys(project, use)) for use in keys.USES}
    return {"findings": len(versions.tree(project).leaves)} | covered


def records(project: Project) -> list[FindingCoverage]:
    """A row for each leaf, the most critical first, with its number of keys of each use."""
    tree, counts = versions.tree(project), {use: of_keys(project, use) for use in keys.USES}
    return [
        {
            "finding": id_,
            "name": tree[id_].name,
            "criticality": tree[id_].criticality,
            "practice": counts[Purpose.PRACTICE][id_],
            "assessment": counts[Purpose.ASSESSMENT][id_],
            "gold": counts[Purpose.GOLD][id_],
        }
        for id_ in sorted(tree.leaves, key=lambda id_: -tree[id_].criticality)
    ]


def _of_attempts(project: Project, chosen: ColumnElement[bool]) -> dict[int, int]:
    query = (
        select(Mark.attempt_id, Mark.hit, Mark.missed)
        .join(AnswerKey, AnswerKey.case_id == Mark.case_id)
        .where(chosen, ~AnswerKey.is_retired)
    )
    held, leaves = defaultdict[Any, set[str]](set), set(versions.tree(project).leaves)
    for attempt_id, hit, missed in db.session().execute(query):
        held[attempt_id].update(hit, missed)
    return {attempt_id: len(each & leaves) for attempt_id, each in held.items()}


def of_attempt(attempt: Attempt) -> int:
    """How many of today's leaves were present in its cases."""
    return _of_attempts(attempt.member.project, Mark.attempt_id == attempt.id).get(attempt.id, 0)


def of_passes(project: Project) -> dict[int, int]:
    """The same for the latest pass of each labeller who is past the gate by one, by member id."""
    query = select(Attempt.member_id, Attempt.id).filter_by(outcome=Outcome.PASSED)
    query = query.join(Attempt.member).where(Member.project_id == project.id)
    query = query.where(Member.gate == Gate.PASSED).order_by(Attempt.number)
    latest = dict(db.session().execute(query).all())
    covered = _of_attempts(project, Mark.attempt_id.in_(latest.values()))
    return {member_id: covered.get(attempt_id, 0) for member_id, attempt_id in latest.items()}
