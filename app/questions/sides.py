"""Checking a finding's side against its mask."""

from collections.abc import Mapping
from typing import Any

from app.cases.models import Series
from app.core import db
from app.core.errors import ConflictError
from app.imaging.masks.laterality import Shares, find_midline, find_shares
from app.imaging.masks.mask import Mask
from app.questions import objects
from app.questions.context import Context
from ontology.question import MASK, SIDE


class SideQueryError(ConflictError):
    """The side contradicts the mask, and has not been confirmed."""


def shares_of(series: Series, mask: Mask) -> Shares:
    geometry = objects.geometry_of(series)
    return find_shares(mask, geometry, find_midline(objects.values_of(series), geometry))


def query(
    values: Mapping[str, Any],
    context: Context,
    remedy: str = "Change one of them, or confirm both.",
) -> None:
    """Only the questions `side` and `mask` are known to be about the same thing."""
    if (side := values.get(SIDE.id)) and (drawn := values.get(MASK.id)):
        series = db.session().get_one(Series, drawn["series"])
        if (shares := shares_of(series, context.mask(drawn["key"]))).contradict(side):
            raise SideQueryError(
                f"The side is {side}, but {shares.left:.0%} of the mask lies on the patient's left "
                f"and {shares.right:.0%} on their right. {remedy}"
            )
