"""Which questions the keys answer, and so on which nobody is tested."""

from collections import Counter

from sqlalchemy.orm import contains_eager
from typing_extensions import TypedDict

from app.core import db
from app.gate import keys
from app.gate.answers import keys as answer_keys
from app.gate.models import KeyAnswers
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import asking
from app.reading.models import AnswerKey
from ontology import When


class QuestionCoverage(TypedDict):
    finding: str
    question: str
    name: str
    when: When | None
    practice: int
    assessment: int
    gold: int


def records(project: Project) -> list[QuestionCoverage]:
    """A row for each question, with the number of keys of each use that answer it."""
    tree, counts = versions.tree(project), Counter[tuple[str, str, str]]()
    for use in keys.USES:
        query = keys.servable(project, use).options(contains_eager(AnswerKey.case))
        query = query.join(KeyAnswers, KeyAnswers.case_id == AnswerKey.case_id)
        for key, row in db.session().execute(query.add_columns(KeyAnswers)):
            held = answer_keys.holding(key, row).items()
            counts.update((use, row.finding, id_) for id_, value in held if value is not None)
    return [
        {
            "finding": finding,
            "question": question.id,
            "name": f"{tree[finding].name}: {question.name}",
            "when": question.when,
            "practice": counts["practice", finding, question.id],
            "assessment": counts["assessment", finding, question.id],
            "gold": counts["gold", finding, question.id],
        }
        for finding in asking.findings(tree)
        for question in tree[finding].asked
    ]
