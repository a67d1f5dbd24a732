"""The usual kinds of plot. For any other, give `radquorum.reporting.canvas.draw` a function."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from numbers import Integral
from typing import TYPE_CHECKING, Any

from radquorum.reporting.canvas import LIGHT, Plot, Theme, draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Series = Mapping[str, tuple[Any, Any]]
"""A name for each set of points, with its x and y values (numbers or dates)."""
Limits = tuple[float | None, float | None]

# Sets differ in shape as well as in colour.
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv"
_ROW_INCHES = 0.22


@dataclass(frozen=True)
class Interval:
    """A row of a forest plot. A `summary` row is drawn as a diamond."""

    label: str
    estimate: float
    low: float | None = None
    high: float | None = None
    summary: bool = False


def bars(
    labels: Sequence[str],
    values: Sequence[float],
    caption: str,
    *,
    x_label: str = "",
    theme: Theme = LIGHT,
) -> Plot:
    """Horizontal bars, the first at the top."""

    def paint(axes: "Axes") -> None:
        axes.barh(range(len(labels)), values, height=0.7)
        _name_rows(axes, labels)

    return draw(paint, caption, x_label=x_label, size=_rows_size(len(labels)), theme=theme)


def histogram(
    values: Any,
    caption: str,
    *,
    bins: int | Sequence[float] = 20,
    x_label: str = "",
    y_label: str = "Count",
    theme: Theme = LIGHT,
) -> Plot:
    def paint(axes: "Axes") -> None:
        axes.hist(values, bins=bins, rwidth=0.92)

    return draw(paint, caption, x_label=x_label, y_label=y_label, theme=theme)


def lines(
    series: Series,
    caption: str,
    *,
    x_label: str = "",
    y_label: str = "",
    x_limits: Limits = (None, None),
    y_limits: Limits = (None, None),
    diagonal: bool = False,
    theme: Theme = LIGHT,
) -> Plot:
    def paint(axes: "Axes") -> None:
        drawn = [
            axes.plot(x, y, linestyle=dashes, marker="o" if len(x) == 1 else "", clip_on=True)[0]
            for (x, y), dashes in zip(series.values(), cycle(_DASHES))
        ]
        if all(isinstance(value, Integral) for _, y in series.values() for value in y):
            axes.locator_params(axis="y", integer=True)
        _finish(axes, drawn, list(series), x_limits, y_limits, diagonal, theme)

    return draw(paint, caption, x_label=x_label, y_label=y_label, theme=theme)


def scatter(
    series: Series,
    caption: str,
    *,
    x_label: str = "",
    y_label: str = "",
    x_limits: Limits = (None, None),
    y_limits: Limits = (None, None),
    diagonal: bool = False,
    theme: Theme = LIGHT,
) -> Plot:
    def paint(axes: "Axes") -> None:
        drawn = [
            axes.scatter(x, y, s=18, marker=marker, alpha=0.75, linewidths=0)
            for (x, y), marker in zip(series.values(), cycle(_MARKERS))
        ]
        _finish(axes, drawn, list(series), x_limits, y_limits, diagonal, theme)

    return draw(paint, caption, x_label=x_label, y_label=y_label, theme=theme)


def forest(
    rows: Sequence[Interval],
    caption: str,
    *,
    x_label: str = "",
    references: Sequence[float] = (),
    theme: Theme = LIGHT,
) -> Plot:
    """Estimates and their intervals, the first at the top, with a line at each reference."""

    def paint(axes: "Axes") -> None:
        for reference in references:
            axes.axvline(reference, color=theme.muted, linewidth=0.8, linestyle="--")
        for summary, marker, colour in zip((False, True), "sD", theme.colours, strict=False):
            chosen = {at: row for at, row in enumerate(rows) if row.summary == summary}
            lows = [math.nan if row.low is None else row.low for row in chosen.values()]
            highs = [math.nan if row.high is None else row.high for row in chosen.values()]
            estimates = [row.estimate for row in chosen.values()]
            axes.hlines(list(chosen), lows, highs, color=colour, linewidth=1.2)
            axes.plot(estimates, list(chosen), marker, color=colour, markersize=4 + 2 * summary)
        _name_rows(axes, [row.label for row in rows])

    return draw(paint, caption, x_label=x_label, size=_rows_size(len(rows)), theme=theme)


def _rows_size(rows: int) -> tuple[float, float]:
    return 4.4, 0.5 + _ROW_INCHES * max(rows, 2)


def _name_rows(axes: "Axes", labels: Sequence[str]) -> None:
    # Plain text is several times cheaper to lay out than a tick for each of hundreds of rows.
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for at, label in enumerate(labels):
        name = label if len(label) <= 48 else label[:47] + "…"
        axes.text(-0.015, at, name, transform=beside, ha="right", va="center")
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)


def _finish(
    axes: "Axes",
    drawn: Sequence[Any],
    names: list[str],
    x_limits: Limits,
    y_limits: Limits,
    diagonal: bool,
    theme: Theme,
) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DayLocator

    if diagonal:
        axes.axline((0, 0), slope=1, color=theme.muted, linewidth=0.7, linestyle=":")
    axes.set_xlim(*x_limits)
    axes.set_ylim(*y_limits)
    locator = axes.xaxis.get_major_locator()
    if isinstance(locator, AutoDateLocator):
        first, last = axes.get_xlim()
        if last - first < 7:  # Days, which would otherwise be split into hours.
            axes.xaxis.set_major_locator(locator := DayLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if len(names) > 1:
        axes.legend(drawn, [textwrap.fill(name, 44) for name in names])
