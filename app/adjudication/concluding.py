"""Turning a review's opinions into decisions, and passing on what they leave open."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from app.adjudication import reviews
from app.adjudication.models import Opinion, Pairing, Reason, Review
from app.core import db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.scoring import scores


class Result(NamedTuple):
    """What one opinion, or a pair, comes to."""

    agreed: dict[str, Verdict]
    #: For another adjudicator.
    left_open: set[str]


def _latest(condition: ColumnElement[bool]) -> list[Opinion]:
    """The latest revision of each opinion that counts, the earliest adjudicator first."""
    query = select(Opinion).join(Opinion.review).where(condition, Opinion.counted)
    found = db.session().scalars(query.order_by(Opinion.id))
    return list({each.assignment_id: each for each in found}.values())


def in_thread(review: Review) -> list[Opinion]:
    same = (Review.id == review.thread) | (Review.origin == review.thread)
    return _latest((Review.case_id == review.case_id) & same)


def following(review: Review) -> Sequence[Review]:
    """The conflicts and second opinions that came of it, and of those."""
    query = select(Review).filter_by(case_id=review.case_id, origin=review.thread)
    return db.session().scalars(query.where(Review.id > review.id)).all()


def decided_since(review: Review) -> set[str]:
    """The findings on which its opinions no longer have a say, as a later decision has had one: a
    third opinion, a referral or the settling of a mask."""
    opinions = select(Opinion).filter_by(review_id=review.id)
    if review.is_pending or not (given := db.session().scalars(opinions).all()):
        return set()
    own = {(each.member_id, *said) for each in given for said in _implied(each).items()}
    tree, since = versions.tree(review.case.project), min(each.created_at for each in given)
    return {
        id_
        for decision in decisions.history(review.case)
        if decision.created_at > since
        for finding, verdict in decision.verdicts.items()
        if (decision.member_id, finding, verdict) not in own
        for id_ in (finding, *(tree.descendants(finding) if verdict == Verdict.ABSENT else ()))
    }


def overruled(opinion: Opinion) -> list[str]:
    """Its findings that have since been decided otherwise."""
    ruling, closed = decisions.of_case(opinion.review.case), decided_since(opinion.review)
    return [
        id_ for id_, each in opinion.verdicts.items() if id_ in closed and ruling.get(id_) != each
    ]


def has_fresh_adjudicator(review: Review, *others: Member) -> bool:
    """Whether anyone is left who has given no opinion on this question."""
    spoken = {each.member_id for each in in_thread(review)} | {member.id for member in others}
    return bool(reviews.adjudicators(review.case.project) - spoken)


def follow(project: Project, case_ids: Collection[int]) -> None:
    """End the reviews that have their opinions, and those that have nothing left to ask."""
    pending = {each: _latest(Review.id == each.id) for each in reviews.pending_on(case_ids)}
    # Once a case is half decided in full, a routine review would ask the same person again.
    in_full = {each.case_id for each, given in pending.items() if given and each.findings is None}
    share = reviews.double_share(project)
    for review, given in pending.items():
        is_routine = review.reason == Reason.ROUTINE
        if len(given) >= reviews.places(review.case.name, review.reason, share):
            reviews.end(review)
            _act(review, given, _result(review, given, is_first=True))
        elif reviews.is_overtaken(review) or (
            is_routine and review.findings and review.case_id in in_full
        ):
            reviews.end(review)


def revise(review: Review, touched: Collection[str]) -> None:
    """One of an ended review's opinions has changed on these findings.

    A pair's verdict changes only once both agree, and whatever they now agree on needs no third.
    """
    given, closed = _latest(Review.id == review.id), decided_since(review)
    agreed, left_open = _result(review, given, is_first=False)
    waiting: set[str] = set()
    for later in following(review):
        if later.is_pending:
            waiting.update(later.findings or ())
            reviews.narrow(later, set(later.findings or ()) - left_open)
    concerned = {*touched, *waiting} - closed
    news = {finding: verdict for finding, verdict in agreed.items() if finding in concerned}
    _act(review, given, Result(news, (left_open & concerned) - waiting))


def _implied(opinion: Opinion) -> dict[str, Verdict]:
    tree = versions.tree(opinion.review.case.project, opinion.ontology_version)
    return decisions.implied(tree, {id_: Verdict(each) for id_, each in opinion.verdicts.items()})


def _act(review: Review, given: Sequence[Opinion], result: Result) -> None:
    case, left_open = review.case, set(result.left_open)
    version = max(each.ontology_version for each in given)
    for opinion in given:
        implied = _implied(opinion)
        own = {
            id_: each for id_, each in result.agreed.items() if id_ in implied or len(given) == 1
        }
        try:
            decisions.preview(case, versions.tree(case.project, version), own)
        except ConflictError:
            left_open.update(own)  # Another decision on the case came while these opinions waited.
            continue
        if own:
            member, basis, note = opinion.assignment.member, opinion.basis, opinion.note
            decisions.record(case, member, own, basis=basis, note=note, ontology_version=version)
    if left_open:
        reason = Reason.CONFLICT if len(given) > 1 else Reason.SECOND_OPINION
        reviews.start(case, review.queue, sorted(left_open), reason, origin=review.thread)


def _result(review: Review, given: Sequence[Opinion], *, is_first: bool) -> Result:
    """A verdict that only one of a pair gives stands, unless it would change the label."""
    referred = {finding for each in given for finding in each.referred}
    if len(given) == 1:
        return Result({id_: Verdict(each) for id_, each in given[0].verdicts.items()}, referred)
    case, both = review.case, [_implied(each) for each in given]
    row, ruling = scores.of_case(case).row(), decisions.of_case(case)
    shared: dict[str, Verdict] = {}
    alone: dict[str, Verdict] = {}
    differed: set[str] = set()
    for finding in sorted({id_ for each in given for id_ in each.verdicts} - referred):
        said = [each[finding] for each in both if finding in each]
        positive = finding in row and row[finding].positive
        if len(said) == 2 and said[0] == said[1]:
            shared[finding] = said[0]
        elif said == [ruling.get(finding, Verdict.PRESENT if positive else Verdict.ABSENT)]:
            alone[finding] = said[0]
        else:
            differed.add(finding)
    if is_first:
        _measure(review, shared, len(differed), row)
    return Result(shared | alone, referred | differed)


def _measure(
    review: Review,
    shared: Mapping[str, Verdict],
    differed: int,
    row: Mapping[str, scores.FindingScore],
) -> None:
    # Agreeing that the many findings which nobody ticked are absent would flatter the figure.
    raised = sum(
        verdict != Verdict.ABSENT or (finding in row and row[finding].ticks > 0)
        for finding, verdict in shared.items()
    )
    pairing = Pairing(review_id=review.id, project_id=review.project_id)
    pairing.agreed, pairing.disputed = raised, differed
    db.session().add(pairing)
