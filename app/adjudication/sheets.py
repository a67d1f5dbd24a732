"""What an adjudicator is shown of an assignment: the material, and a grid of findings by reader."""

from typing import Any

from flask import g

from app.adjudication import auditing, concluding, opinions, reviews
from app.adjudication.models import BlindAnswer, Opinion, Reason, Review
from app.core import db
from app.decisions import decisions
from app.projects.ontologies import versions
from app.reading import reads
from app.scoring import scores
from app.work import disclosures
from app.work import routes as work
from app.work.models import Assignment

#: A row's group, in the order shown. The screen lists the last only when one is added.
GROUPS = ("asked", "contested", "positive", "decided", "other")


def describe(assignment: Assignment) -> dict[str, Any]:
    """It never says whether a second adjudicator has the same case, nor what they think of it,
    until both have answered and they differ."""
    review = reviews.of(assignment)
    sheet = work.describe(assignment) | {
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
    return (
        sheet
        | _grid(review)
        | {
            "decisions": [decisions.as_record(each) for each in decisions.history(review.case)],
            "opinions": [_opinion(each) for each in earlier if each.assignment is not assignment],
            "own": own and _opinion(own) | {"revision": own.revision},
            "blind_answer": blind
            and {"findings": blind.present, "indeterminate": blind.indeterminate},
        }
    )


def _differed(review: Review) -> bool:
    return any(each.reason == Reason.CONFLICT for each in concluding.following(review))


def _opinion(opinion: Opinion) -> dict[str, Any]:
    return {
        "adjudicator": opinion.assignment.member.pseudonym,
        "verdicts": opinion.verdicts,
        "second_opinion": opinion.referred,
        "basis": opinion.basis,
        "note": opinion.note,
    }


def _ballots(review: Review) -> tuple[list[dict[str, str]], list[dict[str, bool]]]:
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
    readers = [{"reader": name, "comment": " ".join(comments[name]).strip()} for name in names]
    return readers, [votes[name] for name in names]


def _grid(review: Review) -> dict[str, Any]:
    case = review.case
    tree, decided = versions.tree(case.project), decisions.of_case(case)
    readers, ballots = _ballots(review)
    asked = [] if review.is_in_full else reviews.asked(review, tree, decided)
    rows: list[dict[str, Any]] = []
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
