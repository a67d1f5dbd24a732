"""How far the reading has come, day by day, and when it should end."""

from datetime import datetime, timedelta
from math import ceil
from typing import Any

import polars as pl

from app.core.frames import frame
from app.projects.models import Project
from app.quality.dashboard.history import History
from app.reading.panels import PanelSettings
from app.scheduling import extra_reads
from app.scheduling.settings import ExtraReadSettings
from app.work.models import Purpose, Task

_PACE_OVER = timedelta(days=14)
_LONGEST_FORECAST_DAYS = 36_500


def measure(
    project: Project, history: History, at: datetime
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The totals, and a row for each day on which a case was read."""
    query = extra_reads.panels(project, ready=False)
    panels = frame(query.with_only_columns(Task.case_id, Task.wanted, Task.done, Task.is_open))
    is_complete = pl.col("done") >= pl.col("wanted")
    panels = panels.filter(pl.col("is_open") | is_complete)
    live, day = history.reads.filter(purpose=Purpose.LIVE), pl.col("created_at").dt.date()
    finished = live.join(panels.filter(is_complete), on="case_id", how="semi")
    finished = finished.group_by("case_id").agg(pl.max("created_at"))
    days = (
        live.group_by(day=day)
        .agg(reads=pl.len())
        .join(finished.group_by(day=day).agg(cases_finished=pl.len()), on="day", how="left")
        .fill_null(0)
        .sort("day")
        .with_columns(pl.col("day").cast(pl.String), total_finished=pl.cum_sum("cases_finished"))
    )
    budget, spent = ExtraReadSettings.of(project).budget, extra_reads.spent(project)
    short = len(panels.filter(pl.col("done") < PanelSettings.of(project).reads))
    extra_to_come = min(budget * short, max(budget * len(panels) - spent, 0))
    to_go = int((panels["wanted"] - panels["done"]).sum()) + int(extra_to_come)
    pace = _reads_a_day(live, at)
    days_left = ceil(to_go / pace) if pace and to_go else None
    end = None
    if days_left and days_left < _LONGEST_FORECAST_DAYS:
        end = (at + timedelta(days=days_left)).date().isoformat()
    totals = {
        "cases": len(panels),
        "cases_finished": len(panels.filter(is_complete)),
        "reads": int(panels["done"].sum()),
        "reads_to_go": to_go,
        "reads_a_day": pace,
        "projected_end": end,
        "extra_reads": spent,
        "extra_reads_allowed": int(budget * len(panels)),
    }
    return totals, days.to_dicts()


def _reads_a_day(live: pl.DataFrame, at: datetime) -> float:
    """Over the last fortnight, or since reading began, but over no less than a day."""
    times = live.filter(~pl.col("is_imported"))["created_at"]
    if not isinstance(first := times.min(), datetime):
        return 0.0
    span = min(max(at - first, timedelta(days=1)), _PACE_OVER)
    return len(times.filter(times >= at - span)) / (span / timedelta(days=1))
