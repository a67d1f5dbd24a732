"""Answers that readers could not agree on, as reviews: opening one, and acting on its opinions."""

from collections.abc import Collection, Sequence

from sqlalchemy import Select, exists, select

from app.adjudication import reviews
from app.adjudication.models import Opinion, Queue, Reason, Review
from app.core import db
from app.decisions import decisions
from app.decisions.models import Verdict
from app.questions import settling
from app.questions.models import Outcome, Stage, Target


def _unqueued(case_ids: Collection[int]) -> Select[Target]:
    in_hand = exists().where(Review.outcome_id == Target.outcome_id, Review.is_pending)
    query = select(Target).filter_by(is_positive=True, stage=Stage.DISPUTED).join(Target.outcome)
    return query.where(Target.case_id.in_(case_ids), Outcome.member_id.is_(None), ~in_hand)


def unqueued(case_ids: Collection[int]) -> set[int]:
    """Of these cases, those with a dispute that no review asks about."""
    return {target.case_id for target in db.session().scalars(_unqueued(case_ids))}


def follow(case_ids: Collection[int]) -> None:
    for target in db.session().scalars(_unqueued(case_ids).order_by(Target.id)).all():
        # A verdict that was recorded a moment ago has yet to withdraw the target.
        verdict = decisions.of_case(target.case).get(target.finding, Verdict.PRESENT)
        if target.outcome and verdict == Verdict.PRESENT:
            reason = Reason.REQUESTED if "manager" in target.outcome.reasons else Reason.ANSWERS
            reviews.start(target.case, Queue.CONTESTED, (), reason, outcome=target.outcome)


def has_say(review: Review) -> bool:
    """Its target is still in this dispute, or has the answers that this review gave it."""
    target = review.target
    return target is not None and (
        reviews.is_disputed(review)
        or (target.outcome_id is not None and target.outcome_id == review.settlement_id)
    )


def _agree(one: Opinion, other: Opinion) -> bool:
    is_linked = one.agrees_with == other.id or other.agrees_with == one.id
    return is_linked or one.answers == other.answers


def conclude(review: Review, given: Sequence[Opinion]) -> bool:
    """Settle it by what its opinions agree on. Says whether it is left for another adjudicator."""
    target, disputed = review.target, review.outcome
    if not (target and disputed and has_say(review)):
        return False
    first, answered = min(given, key=lambda each: each.id), [e.answers is not None for e in given]
    if first.answers is not None and all(answered) and all(_agree(first, each) for each in given):
        stands = target.outcome
        if not (stands and stands.is_settled and stands.contents == first.answers):
            settled = settling.settle(target, disputed, first.answers, first.member_id, first.note)
            review.settlement_id = settled.id
        return False
    if target.outcome is not disputed:
        settling.adopt(target, disputed)
    return any(answered) or any(target.finding in each.referred for each in given)
