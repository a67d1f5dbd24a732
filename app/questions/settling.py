"""Putting an adjudicator's answers in place of the readers', and taking them back."""

from collections.abc import Mapping
from typing import Any

from app.cases import cases
from app.core import audit, db
from app.core.errors import ConflictError
from app.projects.ontologies import versions
from app.questions import answers, asking, following, kinds
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.models import Outcome, Stage, Target


def check(
    target: Target, disputed: Outcome, given: Mapping[str, object], context: Context
) -> dict[str, Any]:
    """An adjudicator's values. A question that is not in dispute needs no answer, and an answer
    that is the consensus's or a reader's shares their stored masks."""
    questions = asking.of_target(target)
    doubts = {id_ for id_, figures in disputed.figures.items() if figures["reasons"]}
    agreed = {id_: value for id_, value in disputed.contents.items() if id_ not in doubts}
    values = together.check(questions, given, context, defaults=agreed)
    known = [disputed.contents, *(each.contents for each in answers.behind(disputed))]
    for question in (each for each in questions if given.get(each.id) is not None):
        same = (each for each in known if answers.are_same([question], each, values, context))
        if found := next(same, None):
            context.drop(kinds.of(question).masks(values[question.id]).values())
            values[question.id] = found[question.id]
    return values


def _method(disputed: Outcome, contents: Mapping[str, Any]) -> str:
    """The consensus is accepted only if it stays as it was, and is itself no earlier overruling."""
    if contents == disputed.contents:
        return disputed.method if disputed.method in ("picked", "edited") else "accepted"
    is_picked = any(each.contents == contents for each in answers.behind(disputed))
    return "picked" if is_picked else "edited"


def adopt(target: Target, outcome: Outcome) -> None:
    db.session().add(outcome)
    target.outcome = outcome
    db.session().flush()
    cases.note_change(target.case)


def settle(
    target: Target, disputed: Outcome, values: Mapping[str, Any], member_id: int, note: str
) -> Outcome:
    finding = versions.tree(target.case.project)[target.finding]
    live = {each.id for each in finding.asked}
    # What is retired keeps its consensus, if it had one. Otherwise it would have to be asked anew.
    retired = (id_ for id_ in disputed.contents if id_ not in {*live, *disputed.disputed})
    contents = {id_: disputed.contents[id_] for id_ in retired} | dict(values)
    questions = asking.named(finding, target.questions)
    target.questions = tuple(q.id for q in questions if q.id in contents or q.depends_on)
    method = _method(disputed, contents)
    outcome = disputed.successor(contents=contents, method=method, member_id=member_id, note=note)
    adopt(target, outcome)
    audit.record("masks.settled", target.case.name, target.project_id)
    if target.stage == Stage.FINISHED:  # A revision, which changes no stage.
        following.note_finished(target)
    return outcome


def reopen(target: Target) -> None:
    """Send finished answers to an adjudicator. Until they settle them, no release has them."""
    with db.writing():
        if target.stage != Stage.FINISHED or target.outcome is None:
            raise ConflictError("Only finished answers can be sent for a second look.")
        counted = tuple(str(answer.id) for answer in answers.counted(target))
        outcome = target.outcome.successor(answers=counted, reasons=("manager",))
        outcome.disputed = target.questions
        outcome.figures = {
            id_: outcome.figures.get(id_, {"votes": 0}) | {"reasons": []}
            for id_ in target.questions
        }
        adopt(target, outcome)
        audit.record("masks.reopened", target.case.name, target.project_id)
