"""Readers' answers and what they came to, as an adjudicator or a manager is shown them."""

from collections.abc import Collection, Sequence

from pydantic import JsonValue
from sqlalchemy import select
from typing_extensions import TypedDict

from app.cases.models import Case
from app.core import db
from app.projects.ontologies import versions
from app.questions import answers, asking, finals
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.kinds.records import REASONS, AskedQuestion, Figures
from app.questions.models import Answer, Outcome, Target
from ontology import Finding, Question

#: By question id. Null is "cannot tell". docs/questions.md has each kind's form.
Answers = dict[str, JsonValue]


class DisputeReason(TypedDict):
    id: str
    text: str


class ReaderAnswers(TypedDict):
    reader: str
    not_seen: bool
    comment: str
    answers: Answers


class FindingAnswers(TypedDict):
    finding: str
    name: str
    questions: list[AskedQuestion]
    readers: list[ReaderAnswers]


class Combination(FindingAnswers):
    definition: str
    reasons: list[DisputeReason]
    #: The likeliest answers. A question with a tie is left out.
    consensus: Answers
    figures: dict[str, Figures]


class FinalAnswers(FindingAnswers):
    #: Of the questions that are finished.
    final: Answers
    #: Empty unless the finding is positive.
    states: dict[str, finals.State]


def reasons_of(outcome: Outcome) -> list[DisputeReason]:
    return [{"id": id_, "text": REASONS[id_]} for id_ in outcome.reasons]


def _of_finding(
    finding: Finding, questions: Sequence[Question], given: Sequence[Answer], context: Context
) -> FindingAnswers:
    """A reader's answers in different rounds are shown as one."""
    readers: dict[str, ReaderAnswers] = {}
    for answer in given:
        name = answer.member.pseudonym
        own = readers.setdefault(
            name, ReaderAnswers(reader=name, not_seen=False, comment="", answers={})
        )
        own["not_seen"] |= answer.not_seen
        own["comment"] = f"{own['comment']} {answer.comment}".strip()
        own["answers"] |= together.shown(questions, answer.contents, context)
    return {
        "finding": finding.id,
        "name": finding.name,
        "questions": asking.described(questions, context),
        "readers": list(readers.values()),
    }


def of_findings(case: Case, findings: Collection[str] | None = None) -> list[FindingAnswers]:
    """Of these findings, by default of all, each that any reader has answered about."""
    query = select(Answer).filter_by(case_id=case.id, counted=True).order_by(Answer.id)
    if findings is not None:
        query = query.where(Answer.finding.in_(findings))
    given = db.session().scalars(query).all() if findings is None or findings else ()
    tree, context = versions.tree(case.project), Context(case)
    return [
        _of_finding(tree[id_], asked, [each for each in given if each.finding == id_], context)
        for id_ in dict.fromkeys(each.finding for each in given)
        if (asked := asking.asked(tree, id_))
    ]


def of_case(case: Case) -> list[FinalAnswers]:
    tree, context, found = versions.tree(case.project), Context(case), finals.of_case(case)
    answered = {each["finding"]: each for each in of_findings(case)}
    shown: list[FinalAnswers] = []
    for id_ in dict.fromkeys([*(each.finding for each in found), *answered]):
        own, asked = [each for each in found if each.finding == id_], tree[id_].asked
        values = {each.question.id: each.value for each in own if each.source}
        shown.append(
            {
                **(answered.get(id_) or _of_finding(tree[id_], asked, (), context)),
                "final": together.shown(asked, values, context),
                "states": {each.question.id: each.state for each in own},
            }
        )
    return shown


def combination(target: Target, outcome: Outcome) -> Combination:
    """With the answers that the outcome came from, even if some have been amended since."""
    finding = versions.tree(target.case.project)[target.finding]
    questions, context = asking.of_target(target), Context(target.case)
    return {
        **_of_finding(finding, questions, answers.behind(outcome), context),
        "definition": finding.definition,
        "reasons": reasons_of(outcome) or [{"id": "test", "text": REASONS["test"]}],
        "consensus": together.shown(questions, outcome.contents, context),
        "figures": together.shown_figures(questions, outcome.figures, context),
    }
