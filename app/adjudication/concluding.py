"""Turning a review's opinions into decisions, and passing on what they leave open."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from app.adjudication import disputes, reviews
from app.adjudication.models import Opinion, Pairing, Reason, Review
from app.core import db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Decision, Ruling, Verdict
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.scoring import scores
from ontology import Ontology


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


def given_on(review: Review) -> list[Opinion]:
    return _latest(Review.id == review.id)


def in_thread(review: Review) -> list[Opinion]:
    same = (Review.id == review.thread) | (Review.origin == review.thread)
    return _latest((Review.case_id == review.case_id) & same)


def following(review: Review) -> Sequence[Review]:
    """The conflicts and second opinions that came of it, and of those."""
    query = select(Review).filter_by(case_id=review.case_id, origin=review.thread)
    return db.session().scalars(query.where(Review.id > review.id)).all()


def decided_since(review: Review) -> set[str]:
    """The findings on which its opinions no longer have a say, as a later decision has had one: a
    third opinion, a referral or the settling of a dispute."""
    if review.is_pending:
        return set()
    given = db.session().scalars(select(Opinion).filter_by(review_id=review.id)).all()
    return _decided_since(versions.tree(review.case.project), given, decisions.history(review.case))


def _decided_since(
    tree: Ontology, given: Sequence[Opinion], history: Sequence[Decision]
) -> set[str]:
    own = {(each.member_id, *said) for each in given for said in _implied(each).items()}
    return {
        id_
        for decision in history
        if any(decision.created_at > each.created_at for each in given)
        for finding, verdict in decision.verdicts.items()
        if (decision.member_id, finding, verdict) not in own
        for id_ in (finding, *(tree.descendants(finding) if verdict == Verdict.ABSENT else ()))
    }


def overruled(project: Project, opinions: Collection[Opinion]) -> dict[int, list[str]]:
    """By opinion id, its findings that have since been decided otherwise. Load their reviews
    with them, and this takes three queries for any number."""
    session, tree = db.session(), versions.tree(project)
    ended = {each.review_id: each.review.case_id for each in opinions if not each.review.is_pending}
    given, history = defaultdict[int, list[Opinion]](list), defaultdict[int, list[Decision]](list)
    for opinion in session.scalars(select(Opinion).where(Opinion.review_id.in_(ended))):
        given[opinion.review_id].append(opinion)
    for decision in session.scalars(select(Decision).where(Decision.case_id.in_(ended.values()))):
        history[decision.case_id].append(decision)
    stored = session.scalars(select(Ruling).where(Ruling.case_id.in_(ended.values())))
    rulings, found = {each.case_id: decisions.verdicts(tree, each) for each in stored}, {}
    for opinion in opinions:
        case_id = opinion.review.case_id
        closed = _decided_since(tree, given[opinion.review_id], history[case_id])
        found[opinion.id] = [
            id_
            for id_, verdict in opinion.verdicts.items()
            if id_ in closed and rulings[case_id].get(id_) != verdict
        ]
    return found


def has_fresh_adjudicator(review: Review, *others: Member) -> bool:
    """Whether anyone is left who has given no opinion on this question."""
    spoken = {each.member_id for each in in_thread(review)} | {member.id for member in others}
    return bool(reviews.adjudicators(review.case.project) - spoken)


def follow(project: Project, case_ids: Collection[int]) -> None:
    """End the reviews that have their opinions, and those that have nothing left to ask."""
    pending = {each: given_on(each) for each in reviews.pending_on(case_ids)}
    # Once a case is half decided in full, a routine review would ask the same person again.
    in_full = {each.case_id for each, given in pending.items() if given and each.findings is None}
    share = reviews.double_share(project)
    for review, given in pending.items():
        is_routine = review.reason == Reason.ROUTINE
        if len(given) >= reviews.places(review.case.name, review.reason, share):
            reviews.end(review)
            result = _result(review, given, is_first=True)
            _act(review, given, result, is_disputed=disputes.conclude(review, given))
        elif reviews.is_overtaken(review) or (
            is_routine and review.findings and review.case_id in in_full
        ):
            reviews.end(review)


def revise(review: Review, touched: Collection[str]) -> None:
    """One of an ended review's opinions has changed on these findings.

    A pair's verdict changes only once both agree, and whatever they now agree on needs no third.
    """
    given, closed = given_on(review), decided_since(review)
    agreed, left_open = _result(review, given, is_first=False)
    waiting: set[str] = set()
    is_disputed = disputes.conclude(review, given)
    for later in following(review):
        if later.is_pending:
            waiting.update(later.findings or ())
            is_disputed &= later.outcome_id is None
            reviews.narrow(later, set(later.findings or ()) - left_open)
    concerned = {*touched, *waiting} - closed
    news = {finding: verdict for finding, verdict in agreed.items() if finding in concerned}
    _act(review, given, Result(news, (left_open & concerned) - waiting), is_disputed=is_disputed)


def _implied(opinion: Opinion) -> dict[str, Verdict]:
    tree = versions.tree(opinion.review.case.project, opinion.ontology_version)
    return decisions.implied(tree, {id_: Verdict(each) for id_, each in opinion.verdicts.items()})


def _act(review: Review, given: Sequence[Opinion], result: Result, *, is_disputed: bool) -> None:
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
    if left_open or is_disputed:
        reason = Reason.CONFLICT if len(given) > 1 else Reason.SECOND_OPINION
        outcome = review.outcome if is_disputed else None
        reviews.start(
            case, review.queue, sorted(left_open), reason, origin=review.thread, outcome=outcome
        )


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
    if is_first and (review.findings != () or shared or differed):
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
