"""What pre-filled masks save, and whether aided readers merely accept them."""

import polars as pl
from sqlalchemy import select
from typing_extensions import TypedDict

from app.core.frames import frame
from app.predictions.settings import ProposalSettings
from app.projects.models import Member, Project
from app.questions.models import Answer
from app.questions.proposals import Proposal

#: A reader stands out who, of at least so many proposals, has left this share untouched, although
#: those who drew the same findings unaided came less near to them than this.
_ENOUGH, _MOSTLY, _GOOD_ENOUGH = 10, 0.8, 0.9


class Saving(TypedDict):
    """Every figure for unaided readers is from the same findings of the same cases."""

    masks: int
    #: The share that were submitted just as they were proposed.
    unchanged: float | None
    #: The mean Dice with the proposal, and that of the readers who did not see it.
    dice: float | None
    unaided_dice: float | None
    #: The median seconds for a mask, and the seconds saved in all, where both were timed.
    seconds: float | None
    unaided_seconds: float | None
    seconds_saved: float
    merely_accepts: bool


class ReaderSaving(Saving):
    reader: str


class Savings(TypedDict):
    model: str | None
    overall: Saving
    readers: list[ReaderSaving]


def _aided(project: Project) -> pl.DataFrame:
    """Each aided answer, beside the means of its panel's unaided ones. An amendment's time is not
    that of a mask, so the time is the first revision's."""
    query = select(
        *(Answer.target_id, Member.pseudonym.label("reader"), Proposal.is_shown, Proposal.dice),
        Answer.active_seconds.label("seconds"),
    )
    query = query.join(Answer, Answer.assignment_id == Proposal.assignment_id).join(Answer.member)
    rows = frame(query.where(Proposal.project_id == project.id, Answer.revision == 1))
    rows = rows.cast({"is_shown": pl.Boolean, "dice": pl.Float64, "seconds": pl.Float64})
    unaided = rows.filter(~pl.col("is_shown")).group_by("target_id")
    means = unaided.agg(pl.col("dice", "seconds").mean().name.prefix("unaided_"))
    return rows.filter("is_shown").join(means, "target_id", "left")


def of(project: Project) -> Savings:
    rows, saved = _aided(project), pl.col("unaided_seconds") - pl.col("seconds")
    figures = {
        "masks": pl.len(),
        "unchanged": (pl.col("dice") == 1).mean(),
        **{name: pl.col(name).mean() for name in ("dice", "unaided_dice")},
        **{
            name: pl.col(name).filter(saved.is_not_null()).median()
            for name in ("seconds", "unaided_seconds")
        },
        "seconds_saved": saved.sum(),
    }
    stands_out = (pl.col("masks") >= _ENOUGH) & (pl.col("unchanged") >= _MOSTLY)
    accepts = (stands_out & (pl.col("unaided_dice") < _GOOD_ENOUGH)).fill_null(False)
    overall, readers = (
        table.with_columns(merely_accepts=accepts).to_dicts()
        for table in (rows.select(**figures), rows.group_by("reader").agg(**figures).sort("reader"))
    )
    model = ProposalSettings.of(project).model
    return {"model": model, "overall": overall[0], "readers": readers}  # type: ignore[typeddict-item]
