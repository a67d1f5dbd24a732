"""Each question's progress and agreement, and each reader's habits on it.

The plain side and mask have their own page, and their own columns in the table of readers.
"""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import func

from app.core import db
from app.gate.answers import marks
from app.gate.models import AnswerMark
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions import agreement, finals, naming, reader_figures
from app.questions.kinds.records import Measure
from app.work.models import Purpose
from ontology import Ontology

Rows = list[dict[str, Any]]
STATES = ("agreed", "adjudicated", "no_answer_possible", "unfinished")


def _about(tree: Ontology, finding: str, question: str) -> dict[str, Any]:
    return {"finding": finding, "question": question, "name": naming.title(tree, finding, question)}


def _measured(tree: Ontology, each: Measure) -> dict[str, Any]:
    figures = {"value": each.value, "low": each.low, "high": each.high, "cases": each.cases}
    return _about(tree, each.finding, each.question) | {"measure": each.name, **figures}


def progress(project: Project) -> Rows:
    tree, counts = versions.tree(project), defaultdict[tuple[str, str], Counter[str]](Counter)
    for final in finals.of_project(project, naming.with_own_questions(tree)):
        state = "adjudicated" if final.source == "decision" else "agreed"
        if final.state != "finished":
            state = "unfinished" if final.state == "unfinished" else "no_answer_possible"
        counts[final.finding, final.question.id][state] += 1
    return [
        _about(tree, finding.id, question.id)
        | {"positives": (own := counts[finding.id, question.id]).total()}
        | {state: own[state] for state in STATES}
        for finding in tree.findings
        for question in finding.questions
        if not (finding.retired or question.retired)
    ]


def between_readers(project: Project) -> Rows:
    tree = versions.tree(project)
    return [
        _measured(tree, e) for e in agreement.of_project(project, naming.with_own_questions(tree))
    ]


def of_readers(project: Project) -> Rows:
    ids = {member.pseudonym: member.id for member in members.everyone(project)}
    tree = versions.tree(project)
    return [
        {"member_id": ids[reader]} | _measured(tree, each)
        for reader, each in reader_figures.of_project(project)
    ]


def against_gold(project: Project) -> dict[int, marks.Score]:
    """By member id."""
    query = marks.in_force(Purpose.GOLD).join(AnswerMark.member).order_by(None)
    query = query.where(Member.project_id == project.id).group_by(AnswerMark.member_id)
    sums = AnswerMark.member_id, func.sum(AnswerMark.hits), func.sum(AnswerMark.errors)
    rows = db.session().execute(query.with_only_columns(*sums))
    return {member_id: marks.Score(hits, errors) for member_id, hits, errors in rows}
