"""What practice shows of a key's answers, beside the labeller's own."""

from functools import partial

from sqlalchemy import ColumnElement, select
from typing_extensions import TypedDict

from app.core import db
from app.gate.answers import marks
from app.gate.models import AnswerMark
from app.projects.ontologies import versions
from app.questions import asking
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.kinds.records import AskedQuestion
from app.questions.showing import Answers
from app.work.models import Assignment, Purpose
from app.work.routes import shown_id


class AnswerFeedback(TypedDict):
    finding: str
    name: str
    questions: list[AskedQuestion]
    key: Answers
    own: Answers
    #: For each question that the key answers.
    agrees: dict[str, bool]


def on_case(assignment: Assignment) -> list[AnswerFeedback]:
    """On all that its holder has practised on its case. The caller checks that it may be shown."""
    theirs: ColumnElement[bool] = AnswerMark.member_id == assignment.member_id
    theirs &= (AnswerMark.case_id == assignment.case_id) & (AnswerMark.purpose == Purpose.PRACTICE)
    marks.catch_up(theirs)
    tree, context = versions.tree(assignment.member.project), Context(assignment.case)
    found: list[AnswerFeedback] = []
    for mark in db.session().scalars(select(AnswerMark).where(theirs).order_by(AnswerMark.id)):
        asked, right = marks.against_key(mark)
        if questions := asking.named(
            tree[mark.finding], [q.id for q in asked if q.id in mark.counts]
        ):
            found.append(
                {
                    "finding": mark.finding,
                    "name": tree[mark.finding].name,
                    "questions": asking.described(
                        questions, context, partial(shown_id, assignment)
                    ),
                    "key": together.shown(questions, right, context),
                    "own": together.shown(questions, mark.contents, context),
                    "agrees": {id_: not wrong for id_, (_, wrong) in mark.counts.items()},
                }
            )
    return found
