"""The dashboard's plots, drawn from its stored tables."""

import json
from collections.abc import Callable
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from app.core import db, jobs
from app.core.columns import now
from app.core.errors import NotFoundError
from app.projects.models import Project
from app.quality.dashboard import store
from app.quality.models import Dashboard
from radquorum.reporting import plots
from radquorum.reporting.canvas import DARK, Plot

Rows = list[dict[str, Any]]
_UNIT = (-0.02, 1.02)


def _points(rows: Rows, x: str, y: str) -> tuple[list[Any], list[Any]]:
    kept = [row for row in rows if row[x] is not None and row[y] is not None]
    is_day = x in ("day", "week")
    return [date.fromisoformat(row[x]) if is_day else row[x] for row in kept], [
        row[y] for row in kept
    ]


def _both(rows: Rows, x: str, y: str) -> plots.Series:
    """A figure against the labels and against gold."""
    series = {
        "Against the labels": _points(rows, x, y),
        "Against gold": _points(
            rows, f"gold_{x}" if rows and f"gold_{x}" in rows[0] else x, f"gold_{y}"
        ),
    }
    return {name: points for name, points in series.items() if points[0]}


def _progress(days: Rows, summary: Rows) -> Plot:
    (totals,), (x, y) = summary, _points(days, "day", "total_finished")
    series = {"Fully read": ([x[0] - timedelta(days=1), *x], [0, *y])} if x else {}
    if x and totals["projected_end"]:
        end = date.fromisoformat(totals["projected_end"])
        series["Projected"] = ([x[-1], end], [y[-1], totals["cases"]])
    return plots.lines(series, "", y_label="Cases", y_limits=(0, None), theme=DARK)


def _reads_each(period: str, days: int) -> Callable[[Rows], Plot]:
    """A period without a row had no reads."""

    def draw(rows: Rows) -> Plot:
        reads = dict(zip(*_points(rows, period, "reads"), strict=True))
        span = (max(reads) - min(reads)).days + 1 if reads else -days
        x = [min(reads) + timedelta(days=since) for since in range(-days, span, days)]
        series = {"Reads": (x, [reads.get(each, 0) for each in x])}
        return plots.lines(series, "", y_label="Reads", y_limits=(0, None), theme=DARK)

    return draw


def _weekly_f1(rows: Rows) -> Plot:
    weeks, margin = _points(rows, "week", "reads")[0], timedelta(days=7)
    span: Any = (min(weeks) - margin, max(weeks) + margin) if weeks else (None, None)
    series = _both(rows, "week", "f1")
    return plots.lines(series, "", y_label="F1", x_limits=span, y_limits=_UNIT, theme=DARK)


def _viewing(rows: Rows) -> Plot:
    skips, viewed = _points(rows, "skips", "share_viewed")
    most = max([5, *skips])
    return plots.scatter(
        {"Readers": (skips, viewed)},
        "",
        x_label="Skips",
        y_label="Share of slices viewed",
        x_limits=(-0.03 * most, 1.03 * most),
        y_limits=_UNIT,
        theme=DARK,
    )


def _scatter(
    series: Callable[[Rows], plots.Series], x_label: str, y_label: str, **limits: Any
) -> Callable[[Rows], Plot]:
    return lambda rows: plots.scatter(
        series(rows), "", x_label=x_label, y_label=y_label, theme=DARK, **limits
    )


def _commonest(rows: Rows) -> Plot:
    found = [row for row in rows if row["is_leaf"] and row["positives"]]
    top = sorted(found, key=lambda row: -row["prevalence"])[:14]
    values = [100 * row["prevalence"] for row in top]
    return plots.bars([row["name"] for row in top], values, "", x_label="% of cases", theme=DARK)


#: name: (caption, the tables that it is drawn from, how)
CHARTS: dict[str, tuple[str, tuple[str, ...], Callable[..., Plot]]] = {
    "progress": ("Cases fully read, and the projected end", ("progress", "summary"), _progress),
    "pace": ("Reads each day", ("progress",), _reads_each("day", 1)),
    "accuracy": (
        "Each reader's sensitivity and specificity",
        ("readers",),
        _scatter(
            lambda rows: _both(rows, "specificity", "sensitivity"),
            "Specificity",
            "Sensitivity",
            y_limits=_UNIT,
        ),
    ),
    "time": (
        "F1 by time on a case",
        ("readers",),
        _scatter(
            lambda rows: _both(rows, "median_seconds", "f1"), "Median seconds", "F1", y_limits=_UNIT
        ),
    ),
    "drift": (
        "Drift in F1, by reads done",
        ("readers",),
        _scatter(lambda rows: _both(rows, "reads", "drift"), "Reads", "Recent F1 less earlier F1"),
    ),
    "viewing": ("Skips and the share of slices viewed", ("readers",), _viewing),
    "prevalence": ("The commonest findings", ("findings",), _commonest),
    "agreement": (
        "Agreement by prevalence",
        ("findings",),
        _scatter(
            lambda rows: {"Findings": _points(rows, "prevalence", "fleiss_kappa")},
            "Prevalence",
            "Fleiss' kappa",
        ),
    ),
    "weekly-f1": ("F1 each week", ("weeks",), _weekly_f1),
    "weekly-reads": ("Reads each week", ("weeks",), _reads_each("week", 7)),
}


@lru_cache(maxsize=64)
def _drawn(name: str, tables: str) -> str:
    return CHARTS[name][2](*json.loads(tables)).svg


def svg(project: Project, name: str, member_id: int | None = None) -> str:
    """The weekly plots are of one member."""
    if name not in CHARTS:
        raise NotFoundError(f"There is no plot {name[:40]!r}. There are: {', '.join(CHARTS)}.")
    if stored := db.session().get(Dashboard, (project.id, f"{name}.svg")):
        return str(stored.rows[0])
    tables = [store.rows(project, part) for part in CHARTS[name][1]]
    if CHARTS[name][1] == ("weeks",):
        tables = [[row for row in tables[0] if row["member_id"] == member_id]]
    return _drawn(name, json.dumps(tables))


@jobs.handler(store.KIND)
def _compute_job(job: jobs.Run) -> None:
    """A large project's plots are drawn here too, and kept until its tables are next replaced."""
    job.progress(0, None, "Working out the figures")
    store.compute(project := db.session().get_one(Project, job.project_id))
    drawn = {name: svg(project, name) for name in CHARTS if CHARTS[name][1] != ("weeks",)}
    with db.writing() as session:
        for name, plot in drawn.items():
            row = Dashboard(project_id=project.id, part=f"{name}.svg", rows=[plot])
            row.computed_at, row.change = now(), 0
            session.merge(row)
