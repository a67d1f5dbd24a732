"""What an adjudicator is shown of an assignment: the material, and a grid of findings by reader."""

from collections.abc import Sequence
from typing import Literal, get_args

from flask import g
from typing_extensions import TypedDict

from app.adjudication import auditing, concluding, opinions, reviews
from app.adjudication.models import BlindAnswer, Opinion, Queue, Reason, Review
from app.core import db
from app.decisions import decisions
from app.decisions.models import Basis, Verdict
from app.projects.ontologies import versions
from app.questions import asking, drafts, showing
from app.questions.context import Context
from app.questions.kinds import together
from app.reading import reads
from app.scoring import scores
from app.work import disclosures
from app.work import routes as work
from app.work.models import Assignment

#: A row's group, in the order shown. The screen lists the last only when one is added.
Group = Literal["asked", "contested", "positive", "decided", "other"]
GROUPS: tuple[Group, ...] = get_args(Group)


class SheetReader(TypedDict):
    reader: str
    comment: str


class SheetRow(TypedDict):
    finding: str
    name: str
    group: Group
    #: One for each reader; null if they were not asked.
    votes: list[bool | None]
    score: float | None
    positive: bool
    expected_error: float
    decided: Verdict | None


class OpinionRecord(TypedDict):
    adjudicator: str
    verdicts: dict[str, Verdict]
    second_opinion: Sequence[str]
    basis: Basis
    note: str


class OwnOpinion(OpinionRecord):
    revision: int


class BlindAnswerRecord(TypedDict):
    findings: Sequence[str]
    indeterminate: Sequence[str]


class OpinionAnswers(TypedDict):
    adjudicator: str
    answers: showing.Answers


class Dispute(showing.Combination):
    masks: list[drafts.DraftMask]
    own: showing.Answers | None
    opinions: list[OpinionAnswers]


class _Unblinded(TypedDict, total=False):
    readers: list[SheetReader]
    rows: list[SheetRow]
    decisions: list[decisions.DecisionRecord]
    opinions: list[OpinionRecord]
    own: OwnOpinion | None
    blind_answer: BlindAnswerRecord | None
    #: What readers answered about the findings that are asked.
    answers: list[showing.FindingAnswers]
    dispute: Dispute | None


class Sheet(work.OwnWork, _Unblinded):
    """A case to adjudicate. While it is `blind`, it has none of the optional fields."""

    queue: Queue
    reason: Reason
    note: str
    in_full: bool
    blind: bool


def describe(assignment: Assignment) -> Sheet:
    """It never says whether a second adjudicator has the same case, nor what they think of it,
    until both have answered and they differ."""
    review = reviews.of(assignment)
    sheet: Sheet = {
        **work.describe(assignment),
        "ontology_version": review.case.project.ontology_version,
        "state": assignment.state,
        "queue": review.queue,
        "reason": review.reason,
        "note": review.note,
        "in_full": review.is_in_full,
        "blind": auditing.is_blind(assignment),
    }
    if sheet["blind"]:
        return sheet
    disclosures.record(g.user.id, [assignment.case_id])
    own, blind = opinions.current(assignment), db.session().get(BlindAnswer, assignment.id)
    earlier = concluding.in_thread(review) if review.origin or _differed(review) else []
    others, grid = [each for each in earlier if each.assignment is not assignment], _grid(review)
    asked = [row["finding"] for row in grid["rows"] if row["group"] == "asked"]
    return {
        **sheet,
        **grid,
        "answers": showing.of_findings(review.case, asked),
        "dispute": _dispute(assignment, review, own, others),
        "decisions": [decisions.as_record(each) for each in decisions.history(review.case)],
        "opinions": list(map(_opinion, others)),
        "own": {**_opinion(own), "revision": own.revision} if own else None,
        "blind_answer": _blind_answer(blind) if blind else None,
    }


def _dispute(
    assignment: Assignment, review: Review, own: Opinion | None, others: Sequence[Opinion]
) -> Dispute | None:
    if not (review.target and review.outcome and (own or reviews.is_disputed(review))):
        return None
    questions, context = asking.of_target(review.target), Context(review.case)

    def shown(opinion: Opinion) -> showing.Answers:
        return together.shown(questions, opinion.answers or {}, context)

    return {
        **showing.combination(review.target, review.outcome),
        "masks": drafts.listed(assignment),
        "own": shown(own) if own and own.answers is not None else None,
        "opinions": [
            {"adjudicator": each.assignment.member.pseudonym, "answers": shown(each)}
            for each in others
            if each.answers is not None
        ],
    }


def _blind_answer(answer: BlindAnswer) -> BlindAnswerRecord:
    return {"findings": answer.present, "indeterminate": answer.indeterminate}


def _differed(review: Review) -> bool:
    return any(each.reason == Reason.CONFLICT for each in concluding.following(review))


def _opinion(opinion: Opinion) -> OpinionRecord:
    return {
        "adjudicator": opinion.assignment.member.pseudonym,
        "verdicts": opinion.verdicts,
        "second_opinion": opinion.referred,
        "basis": opinion.basis,
        "note": opinion.note,
    }


def _ballots(review: Review) -> tuple[list[SheetReader], list[dict[str, bool]]]:
    """Each reader, and their votes. A re-read of a few findings joins its reader's column."""
    tree = versions.tree(review.case.project)
    votes: dict[str, dict[str, bool]] = {}
    comments: dict[str, list[str]] = {}
    for read in reads.of_case(review.case):
        if read.counted and read.member.excluded_because is None:
            ballot = votes.setdefault(read.member.pseudonym, {})
            ballot |= dict.fromkeys(tree.answered(read.asked.findings), False)
            ballot |= dict.fromkeys(tree.present(read.findings), True)
            comments.setdefault(read.member.pseudonym, []).append(read.comment)
    names = sorted(votes)
    readers = [SheetReader(reader=name, comment=" ".join(comments[name]).strip()) for name in names]
    return readers, [votes[name] for name in names]


def _grid(review: Review) -> _Unblinded:
    case = review.case
    tree, decided = versions.tree(case.project), decisions.of_case(case)
    readers, ballots = _ballots(review)
    asked = [] if review.is_in_full else reviews.asked(review, tree, decided)
    rows: list[SheetRow] = []
    for finding, scored in scores.of_case(case).row().items():
        votes, is_leaf = [ballot.get(finding) for ballot in ballots], not tree.children(finding)
        belongs = {
            "asked": finding in asked or (review.is_in_full and scored.contested),
            "contested": scored.contested,
            "positive": is_leaf and not scored.decided and (scored.positive or any(votes)),
            "decided": finding in decided
            and (decided[finding] != "absent" or (is_leaf and any(votes))),
            "other": True,
        }
        rows.append(
            {
                "finding": finding,
                "name": tree[finding].name,
                "group": next(group for group in GROUPS if belongs[group]),
                "votes": votes,
                "score": None if scored.score is None else round(scored.score, 4),
                "positive": scored.positive,
                "expected_error": round(scored.error, 4),
                "decided": decided.get(finding),
            }
        )
    rows.sort(key=lambda row: (GROUPS.index(row["group"]), -row["expected_error"]))
    return {"readers": readers, "rows": rows}
