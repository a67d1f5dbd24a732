"""Each reader's figures, overall and week by week."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

import polars as pl
from sqlalchemy import func, select

from app.core import db
from app.gate.answers.marks import Score
from app.gate.tally import Tally
from app.projects import members
from app.projects.models import Member, Project
from app.quality.dashboard import questions
from app.quality.dashboard.history import COUNTS, History
from app.questions import results
from app.work.models import Assignment, Purpose, State

READING = (Purpose.LIVE, Purpose.GOLD)
#: Drift sets this many of the latest reads, or the later half if fewer, against the rest.
_RECENT_READS, _RECENT_GOLD = 100, 20


def _tallies(counts: pl.DataFrame, *by: str | pl.Expr) -> dict[Any, Tally]:
    summed = counts.group_by(*by).agg(pl.col(COUNTS).sum())
    return {row[: len(by)]: Tally(*row[len(by) :]) for row in summed.iter_rows()}


class _Accuracy:
    def __init__(self, counts: pl.DataFrame, recent: int, prefix: str) -> None:
        place, size = pl.int_range(pl.len()).over("member_id"), pl.len().over("member_id")
        is_recent = place >= size - pl.min_horizontal(size // 2, recent)
        self.prefix, self.overall = prefix, _tallies(counts, "member_id")
        self.halves = _tallies(counts.with_columns(recent=is_recent), "member_id", "recent")

    def of(self, member_id: int) -> dict[str, float | None]:
        total = self.overall.get((member_id,), Tally())
        before, after = (self.halves.get((member_id, late), Tally()).f1 for late in (False, True))
        figures = {
            "f1": total.f1,
            "drift": None if before is None or after is None else after - before,
            "sensitivity": total.recall,
            "specificity": total.specificity,
        }
        return {self.prefix + name: value for name, value in figures.items()}


def _skips(member: Member) -> int:
    query = select(func.count()).where(Assignment.purpose.in_(READING))
    query = query.where(Assignment.member_id == member.id, Assignment.state == State.SKIPPED)
    return db.session().scalar(query) or 0


def _unseen(history: History) -> dict[int, dict[str, int]]:
    """The assessment counts too: that is where a script would begin."""
    share = pl.col("share_viewed")
    reads = history.reads.filter(pl.col("purpose").is_in((*READING, Purpose.ASSESSMENT)))
    counts = reads.group_by("member_id").agg(
        reads_mostly_unseen=(share < 0.5).sum(), reads_with_no_image=(share == 0).sum()
    )
    return counts.rows_by_key("member_id", named=True, unique=True)


def overall(project: Project, history: History, at: datetime) -> list[dict[str, Any]]:
    own = pl.col("created_at").filter(~pl.col("is_imported"))
    figures = {
        "reads": pl.len(),
        "reads_last_7_days": (own > at - timedelta(days=7)).sum(),
        "reads_a_working_day": own.len() / own.dt.date().n_unique(),
        "median_seconds": pl.median("active_seconds"),
        "share_viewed": pl.mean("share_viewed"),
        "gold_cases": (pl.col("purpose") == Purpose.GOLD).sum(),
    }
    reads = history.reads.filter(pl.col("purpose").is_in(READING))
    work = reads.group_by("member_id").agg(**figures).fill_nan(None)
    by_member = work.rows_by_key("member_id", named=True, unique=True)
    idle = dict.fromkeys(figures) | {"reads": 0, "reads_last_7_days": 0, "gold_cases": 0}
    unseen = _unseen(history)
    gold = _Accuracy(history.gold, _RECENT_GOLD, "gold_")
    labels = _Accuracy(history.labelled, _RECENT_READS, "")
    answers = defaultdict(Score, questions.against_gold(project))
    measures = results.reader_measures(project)
    return [
        {"member_id": member.id}
        | by_member.get(member.id, idle)
        | {"skips": _skips(member), "reads_mostly_unseen": 0, "reads_with_no_image": 0}
        | unseen.get(member.id, {})
        | gold.of(member.id)
        | labels.of(member.id)
        | {
            "gold_answers": answers[member.id].total,
            "gold_answers_agreeing": answers[member.id].share,
        }
        | {name: values.get(member.id) for name, values in measures.items()}
        for member in members.everyone(project)
        if member.id in by_member or "labeller" in member.roles_held
    ]


def weekly(history: History) -> list[dict[str, Any]]:
    """Weeks begin on Monday, in UTC."""
    week = pl.col("created_at").dt.truncate("1w").dt.date().alias("week")
    gold, labels = (_tallies(each, "member_id", week) for each in (history.gold, history.labelled))
    work = (
        history.reads.filter(pl.col("purpose").is_in(READING))
        .group_by("member_id", week)
        .agg(reads=pl.len(), median_seconds=pl.median("active_seconds"))
        .sort("member_id", "week")
    )
    return [
        row
        | {
            "week": row["week"].isoformat(),
            "f1": labels.get((row["member_id"], row["week"]), Tally()).f1,
            "gold_f1": gold.get((row["member_id"], row["week"]), Tally()).f1,
        }
        for row in work.iter_rows(named=True)
    ]
