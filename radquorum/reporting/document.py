"""A report: one HTML file of sections, which needs no network and runs no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING

from radquorum.reporting.canvas import Plot

if TYPE_CHECKING:
    from jinja2 import Template

MISSING = "–"


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers (set right, with `digits` decimals), booleans or None."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    digits: int = 3

    def texts(self) -> list[list[str]]:
        return [[format_value(cell, self.digits) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Facts:
    """Names and their values, as a list."""

    items: dict[str, object]


Block = str | Table | Facts | Plot
"""A string is a paragraph. Plots that follow one another stand side by side."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    folded: bool = False


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""

    def html(self) -> str:
        return _template().render(report=self)

    def write(self, path: Path) -> None:
        path.write_text(self.html(), encoding="utf-8")


def format_value(value: object, digits: int = 3) -> str:
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return MISSING if math.isnan(value) else f"{float(value):z,.{digits}f}"
    return str(value)


def format_interval(
    estimate: float | None, interval: Sequence[float | None] | None, digits: int = 3
) -> str:
    """`0.912 (0.880 to 0.944)`; the estimate alone where there is no interval."""
    shown = format_value(estimate, digits)
    if interval is None or None in interval:
        return shown
    low, high = (format_value(end, digits) for end in interval)
    return f"{shown} ({low} to {high})"


def _numeric_columns(table: Table) -> list[bool]:
    return [
        any(isinstance(row[at], Real) and not isinstance(row[at], bool) for row in table.rows)
        for at in range(len(table.columns))
    ]


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("radquorum.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        value=format_value, numeric=_numeric_columns, kind=lambda block: type(block).__name__
    )
    return environment.get_template("report.html")
