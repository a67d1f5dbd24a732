"""A release's tables of sides and masks. An unfinished positive has a row with no answer."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl
from sqlalchemy import select

from app.core.frames import frame
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions.models import Answer, Outcome, Stage, Target
from app.releases import model_help

_PAIR = ["case_id", "finding"]


def _finished(project: Project, *columns: Any) -> pl.DataFrame:
    """The finished targets that have the first of these. A side and a mask may be in two."""
    found = select(Target.case_id, Target.finding, *columns, Outcome.member_id)
    finished = found.join(Target.outcome).where(
        Target.project_id == project.id, Target.stage == Stage.FINISHED, columns[0].is_not(None)
    )
    source = pl.when(pl.col("member_id").is_null()).then(pl.lit("consensus"))
    return frame(finished).with_columns(source=source.otherwise(pl.lit("decision")))


def _answers(project: Project) -> pl.DataFrame:
    """Those that finished targets came from."""
    found = select(
        *(Answer.case_id, Answer.finding, Member.pseudonym.label("reader")),
        *(Answer.side.label("side"), Answer.mask_key.label("mask_key")),
        Answer.started_from,
    )
    found = found.join(Answer.member).where(Answer.project_id == project.id, Answer.counted)
    finished = select(Target.case_id, Target.finding, Target.questions).where(
        Target.project_id == project.id, Target.stage == Stage.FINISHED
    )
    answers = frame(found.order_by(Answer.id)).join(frame(finished), _PAIR, maintain_order="left")
    asked = pl.col("questions").str.split(";").list
    return answers.with_columns(
        side=pl.when(asked.contains("side")).then("side"),
        mask_key=pl.when(asked.contains("mask")).then("mask_key"),
    )


def freeze_masks(
    project: Project, links: pl.DataFrame, positives: Mapping[str, Collection[int]]
) -> dict[str, pl.DataFrame]:
    """`links` has each released case's `case` and `case_id`; `positives`, case ids by finding."""
    tree = versions.tree(project)
    schema = pl.Schema({"finding": pl.String(), "case_id": pl.List(pl.Int64)})
    listed = {"finding": list(positives), "case_id": [list(ids) for ids in positives.values()]}
    rows = pl.DataFrame(listed, schema).explode("case_id").join(links, "case_id")

    def of(question: str, *columns: Any) -> pl.DataFrame:
        asking = [id_ for id_ in positives if question in (each.id for each in tree[id_].asked)]
        own = rows.filter(pl.col("finding").is_in(asking))
        return own.join(_finished(project, *columns), _PAIR, "left").sort("case", "finding")

    sides = of("side", Outcome.side.label("side"))
    drawn = ("mask_key", "probability_key", "volume_ml")
    masks = of("mask", *(getattr(Outcome, name).label(name) for name in drawn))
    answers = rows.join(_answers(project), _PAIR, maintain_order="right")
    has_mask, has_side = pl.col("mask_key").is_not_null(), pl.col("side").is_not_null()

    def latest(has: pl.Expr) -> pl.DataFrame:
        reader = "case", "finding", "reader"
        return answers.filter(has).unique(reader, keep="last").sort(reader)

    by_reader = "case", "finding", "reader"
    aided = latest(has_mask).drop_nulls("started_from").select(*by_reader, model="started_from")
    return ({model_help.TABLE: aided} if len(aided) else {}) | {
        "sides": sides.select("case", "finding", "side", pl.when(has_side).then("source")),
        "reader_sides": latest(has_side).select("case", "finding", "reader", "side"),
        "masks": masks.select(
            *("case", "finding", has_mask.cast(pl.Int8).alias("finished")),
            pl.when(has_mask).then("source"),
            "volume_ml",
        ),
        "private_mask_index": masks.filter(has_mask).select(
            "case", "finding", "series_id", "mask_key", "probability_key"
        ),
        "private_reader_masks": latest(has_mask).select(*by_reader, "mask_key", "started_from"),
    }
