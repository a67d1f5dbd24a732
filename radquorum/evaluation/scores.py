"""A number for each case and finding: a model's scores, or the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from radquorum.errors import InputError
from radquorum.tables.names import called
from radquorum.tables.reader import read_table
from radquorum.tables.spelling import FALSE, TRUE, fold
from radquorum.tables.table import Table

SOLE_FINDING = "finding"
"""The finding's name where a table has one finding and does not name it."""
MOST_CELLS = 100_000_000
# Columns of a wide table that describe the case and are no finding.
CASE_FACTS = ("patient", "split", "fold", "site", "scanner", "age", "sex")
SIDE_SPELLINGS = {
    **dict.fromkeys(("left", "l"), "left"),
    **dict.fromkeys(("right", "r"), "right"),
    **dict.fromkeys(("bilateral", "both", "b"), "bilateral"),
    **dict.fromkeys(("midline", "central", "m"), "midline"),
}
_WORDS = [word for word in TRUE | FALSE if word.isalpha()]


@dataclass(frozen=True)
class ScoreTable:
    """`values` is (case, finding), NaN where there is none."""

    cases: list[str]
    findings: list[str]
    values: np.ndarray

    def aligned(self, cases: Sequence[str], findings: Sequence[str]) -> np.ndarray:
        """The values in this order, NaN for any case or finding that the table lacks."""
        rows, columns = positions(cases, self.cases), self.columns_of(findings)
        result = np.full((len(rows), len(columns)), np.nan)
        known = np.ix_(rows >= 0, columns >= 0)
        result[known] = self.values[np.ix_(rows[rows >= 0], columns[columns >= 0])]
        return result

    def columns_of(self, findings: Sequence[str]) -> np.ndarray:
        """Each finding's column or -1, whatever the letter case and spacing of its name."""
        if len(findings) == len(self.findings) == 1 and SOLE_FINDING in (*findings, *self.findings):
            return np.zeros(1, int)
        exact = positions(findings, self.findings)
        loose = positions([*map(fold, findings)], [*map(fold, self.findings)])
        return np.where(exact >= 0, exact, loose)


def positions(wanted: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Where each of `wanted` stands in `among`, or -1."""
    where = {name: at for at, name in enumerate(among)}
    return np.array([where.get(name, -1) for name in wanted], int)


def few(names: Sequence[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def open_scores(source: Path | bytes, name: str | None = None) -> Table:
    return read_table(
        source,
        required=["case"],
        optional=["finding", "score", "truth", "side", *CASE_FACTS],
        others=lambda found: "finding" not in found and "score" not in found,
        name=name,
    )


def read_scores(path: Path) -> ScoreTable:
    return scores_of(open_scores(path))


def scores_of(table: Table, *, low: float | None = None, high: float | None = None) -> ScoreTable:
    """From a long table (`case,finding,score`) or a wide one (`case`, then a column a finding)."""

    def numbers(column: str) -> np.ndarray:
        return table.numbers(column, required=False, low=low, high=high).to_numpy()

    if "finding" in table or "score" in table:
        table.require("score")
        return _long(table, numbers("score"))
    return _wide(table, {name: numbers(name) for name in _finding_columns(table)})


def truth_of(table: Table) -> ScoreTable:
    """As `scores_of`, from a `truth` column. Beside wide scores, it holds for each of them."""
    if "finding" in table or "score" in table:
        # Consensus scores may stand for the truth.
        column = "score" if "score" in table and "truth" not in table else "truth"
        table.require(column)
        return _long(table, truth_values(table, column))
    if "truth" in table:
        shared = truth_values(table, "truth")
        return _wide(table, dict.fromkeys(other_columns(table) or [SOLE_FINDING], shared))
    return _wide(table, {name: truth_values(table, name) for name in _finding_columns(table)})


def truth_values(table: Table, column: str, *, calls_only: bool = False) -> np.ndarray:
    """1 or 0 from yes or no in any spelling; unless `calls_only`, also scores between them."""
    words = table.frame[column]
    if ((ones := words == "1") | (words == "0")).all():  # The usual spelling, and the quickest.
        return ones.cast(pl.Float32).to_numpy()
    if calls_only or words.unique().str.to_lowercase().is_in(_WORDS).any():
        return table.booleans(column, required=False).cast(pl.Float32).to_numpy()
    return table.numbers(column, required=False, low=0, high=1).to_numpy()


def other_columns(table: Table) -> list[str]:
    """A wide table's findings. Ids, dates and columns of text, such as notes, are none."""
    # pandas and R write their row numbers in a first column with no name.
    known = {"column 1", "Unnamed: 0", "truth", "side", *CASE_FACTS}
    known.update(*(called(fact, table.columns) for fact in ("case", "patient", "date", "note")))
    return [each.name for each in table.frame if each.name not in known and not _is_text(each)]


def _is_text(column: pl.Series) -> bool:
    cells = column.drop_nulls().head(1000).str.to_lowercase()
    values = cells.str.contains(r"^[-+−]?[\d.,]+(e[-+]?\d+)? ?%?$|^#|^(na|n/a|nan|null|inf)$")
    return len(cells) > 0 and not (values | cells.is_in(_WORDS)).any()


def _finding_columns(table: Table) -> list[str]:
    if not (columns := other_columns(table)):
        raise InputError(f"{table.name} has no score column. Add one, or one for each finding.")
    return columns


def _wide(table: Table, columns: dict[str, np.ndarray]) -> ScoreTable:
    cases = table.text("case").to_list()
    table.unique("case")
    return ScoreTable(cases, list(columns), np.stack(list(columns.values())).T)


def _long(table: Table, values: np.ndarray) -> ScoreTable:
    cases = table.text("case")
    findings = pl.repeat(SOLE_FINDING, len(cases), eager=True)
    if "finding" in table:
        findings, first = table.text("finding"), dict[str, str]()
        spellings = findings.unique(maintain_order=True)
        findings = findings.replace({one: first.setdefault(fold(one), one) for one in spellings})
        table = replace(table, frame=table.frame.with_columns(finding=findings))
    table.unique(*(key for key in ("case", "finding") if key in table))
    names = [side.unique(maintain_order=True).to_list() for side in (cases, findings)]
    if len(names[0]) * len(names[1]) > MOST_CELLS:
        raise InputError(
            f"{table.name} has {len(names[0]):,} cases and {len(names[1]):,} findings, which is "
            f"over the limit of {MOST_CELLS:,} pairs. Check the columns, or split it by finding."
        )
    rows, columns = (
        side.cast(pl.Enum(known)).to_physical().to_numpy()
        for side, known in zip((cases, findings), names, strict=True)
    )
    grid = np.full((len(names[0]), len(names[1])), np.nan)
    grid[rows, columns] = values
    return ScoreTable(names[0], names[1], grid)
