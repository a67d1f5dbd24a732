"""Checking a side against its mask, and agreeing readers' sides by Dawid–Skene."""

from collections.abc import Collection

from sqlalchemy import select

from app.cases.models import Series
from app.core import db
from app.core.errors import ConflictError
from app.imaging.masks.laterality import Shares, find_midline, find_shares
from app.imaging.masks.mask import Mask
from app.localisation import objects
from app.localisation.models import Answer, Laterality, Outcome, Target
from app.projects.models import Project
from consensus import Votes, fit_question


class SideQueryError(ConflictError):
    """The side contradicts the mask, and has not been confirmed."""


def shares_of(series: Series, mask: Mask) -> Shares:
    geometry = objects.geometry_of(series)
    return find_shares(mask, geometry, find_midline(objects.values_of(series), geometry))


def query(series: Series, side: Laterality | None, mask: Mask | None) -> None:
    if side and mask and (shares := shares_of(series, mask)).contradict(side):
        raise SideQueryError(
            f"The side is {side}, but {shares.left:.0%} of the mask lies on the patient's left and "
            f"{shares.right:.0%} on their right. Change one of them, or confirm both."
        )


def agree(
    project: Project, target_ids: Collection[int]
) -> dict[int, tuple[Laterality | None, float]]:
    """Each target's likeliest side (None for a tie) and its score.

    Readers' habits are learnt from all the project's sides, and from those that were decided.
    """
    session = db.session()
    given = (
        select(Answer.target_id, Answer.member_id, Answer.side)
        .join(Answer.target)
        .where(Target.project_id == project.id, Answer.counted, Answer.side.is_not(None))
    )
    records = [(target, member, side) for target, member, side in session.execute(given)]
    voted = {target for target, _, _ in records}
    if voted.isdisjoint(target_ids):
        return {}
    decided = (
        select(Target.id, Outcome.side)
        .join(Target.outcome)
        .where(Target.project_id == project.id, Outcome.member_id.is_not(None))
    )
    others = voted.difference(target_ids)
    truth = {id_: side for id_, side in session.execute(decided) if side and id_ in others}
    votes = Votes.from_records(records, list(Laterality))
    fit = fit_question(votes, truth=truth)
    return {
        id_: (side, float(scores.max()))
        for id_, side, scores in zip(votes.cases, fit.labels, fit.scores, strict=True)
        if id_ not in others
    }
