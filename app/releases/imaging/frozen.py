"""A release's tables of sides and masks. An unfinished positive has a row with no answer."""

from collections.abc import Collection, Mapping

import polars as pl
from sqlalchemy import select

from app.core.frames import frame
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions.models import Answer, Outcome, Stage, Target

_PAIR = ["case_id", "finding"]


def _finished(project: Project) -> pl.DataFrame:
    found = select(
        *(Target.id.label("target_id"), Target.case_id, Target.finding, Target.series_id),
        *(Outcome.side, Outcome.mask_key, Outcome.probability_key, Outcome.volume_ml),
        Outcome.member_id,
    )
    finished = found.join(Target.outcome).where(
        Target.project_id == project.id, Target.stage == Stage.FINISHED
    )
    source = pl.when(pl.col("member_id").is_null()).then(pl.lit("consensus"))
    return frame(finished).with_columns(source=source.otherwise(pl.lit("decision")))


def _answers(project: Project) -> pl.DataFrame:
    found = select(Answer.target_id, Member.pseudonym.label("reader"), Answer.side, Answer.mask_key)
    return frame(found.join(Answer.member).where(Member.project_id == project.id, Answer.counted))


def freeze_masks(
    project: Project, links: pl.DataFrame, positives: Mapping[str, Collection[int]]
) -> dict[str, pl.DataFrame]:
    """`links` has each released case's `case` and `case_id`; `positives`, case ids by finding."""
    tree = versions.tree(project)
    schema = pl.Schema({"finding": pl.String(), "case_id": pl.List(pl.Int64)})
    listed = {"finding": list(positives), "case_id": [list(ids) for ids in positives.values()]}
    rows = pl.DataFrame(listed, schema).explode("case_id").join(links.drop("series_id"), "case_id")
    rows = rows.join(_finished(project), _PAIR, "left").sort("case", "finding")
    sides = rows.filter(pl.col("finding").is_in([id_ for id_ in positives if tree[id_].side]))
    masks = rows.filter(pl.col("finding").is_in([id_ for id_ in positives if tree[id_].mask]))
    answers = rows.select("case", "finding", "target_id").join(_answers(project), "target_id")
    answers = answers.sort("case", "finding", "reader")
    has_mask, has_side = pl.col("mask_key").is_not_null(), pl.col("side").is_not_null()
    return {
        "sides": sides.select("case", "finding", "side", pl.when(has_side).then("source")),
        "reader_sides": answers.filter(has_side).select("case", "finding", "reader", "side"),
        "masks": masks.select(
            *("case", "finding", has_mask.cast(pl.Int8).alias("finished")),
            pl.when(has_mask).then("source"),
            "volume_ml",
        ),
        "private_mask_index": masks.filter(has_mask).select(
            "case", "finding", "series_id", "mask_key", "probability_key"
        ),
        "private_reader_masks": answers.filter(has_mask).select(
            "case", "finding", "reader", "mask_key"
        ),
    }
