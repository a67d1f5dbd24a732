"""A reader study's ratings as arrays, gathered from a table a batch of rows at a time."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
import polars as pl

from ontology import Ontology
from radquorum.errors import InputError
from radquorum.evaluation.readers.moments import Panel
from radquorum.evaluation.scores import MOST_CELLS, SOLE_FINDING, few, truth_values
from radquorum.tables.reader import read_batches
from radquorum.tables.table import Table

AXES = ("finding", "arm", "reader", "case")
MOST = {"finding": 5000, "arm": 50, "reader": 1000, "case": 1_000_000, "patient": 1_000_000}


@dataclass(frozen=True)
class Ratings:
    """`scores` is (finding, arm, reader, case), `truth` is (finding, case), and `seconds` is
    (arm, reader, case); each is NaN where unknown. `patients` numbers each case's patient from 0.

    The `tree` gives the findings their names, criticality and parents. `parent_truth` is for
    parents whose truth is known better than from their leaves.
    """

    findings: list[str]
    arms: list[str]
    readers: list[str]
    cases: list[str]
    scores: np.ndarray
    truth: np.ndarray
    patients: np.ndarray
    seconds: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    tree: Ontology | None = None
    parent_truth: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_arrays(cls, scores: np.ndarray, truth: np.ndarray) -> "Ratings":
        """One finding, from scores (arm, reader, case) and truth (case). Names count from 1."""
        arms, readers, cases = ([str(at + 1) for at in range(size)] for size in scores.shape)
        patients = np.arange(len(cases))
        return cls([SOLE_FINDING], arms, readers, cases, scores[None], 1.0 * truth[None], patients)

    def panel(self, finding: int) -> tuple[Panel, np.ndarray]:
        return panel_of(self.scores[finding], self.truth[finding])

    def of_arms(self, arms: Sequence[str]) -> "Ratings":
        """Only these arms, in this order."""
        known = [arm.casefold() for arm in self.arms]
        at = [known.index(arm.casefold()) for arm in arms if arm.casefold() in known]
        if len(set(at)) != len(arms):
            raise InputError(f"The arms are {few(self.arms)}. Choose different ones among those.")
        return replace(
            self,
            arms=[self.arms[one] for one in at],
            scores=self.scores[:, at],
            seconds=None if self.seconds is None else self.seconds[at],
        )


def panel_of(scores: np.ndarray, truth: np.ndarray) -> tuple[Panel, np.ndarray]:
    """A finding's cases that have a truth and a rating, and a flag for each that does."""
    used = ~np.isnan(truth) & ~np.isnan(scores).all((0, 1))
    return Panel(scores.compress(used, axis=-1), truth[used] > 0.5), used


def read_ratings(path: Path) -> Ratings:
    """From `reader,case,arm,score,truth`, with `finding`, `patient` and `seconds` if wanted."""
    required = ["reader", "case", "arm", "score", "truth"]
    optional = ["finding", "patient", "seconds"]
    return gather(_ahead(read_batches(path, required, optional)))


def _ahead(batches: Iterator[Table]) -> Iterator[Table]:
    """Parse each batch on another thread while the one before it is put to use."""
    with ThreadPoolExecutor(1) as parser:
        coming = parser.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = parser.submit(next, batches, None)
            yield batch


def gather(batches: Iterable[Table]) -> Ratings:
    """Arms, readers and cases come out in natural order, so the order of rows changes nothing."""
    names = {axis: _Names(axis) for axis in MOST}
    parts = []
    for table in batches:
        source = table.name
        part = {axis: names[axis].codes(table) for axis in AXES}
        part["score"] = _compact(table.numbers("score", required=False).to_numpy())
        part["truth"] = _compact(truth_values(table, "truth", calls_only=True))
        if "patient" in table:
            known = table.frame.select(pl.col("patient").fill_null("case " + pl.col("case")))
            part["patient"] = names["patient"].encode(known.to_series(), source)
        if "seconds" in table:
            seconds = table.numbers("seconds", required=False, low=0)
            part["seconds"] = seconds.cast(pl.Float32).to_numpy()
        parts.append(part)
        if math.prod(len(names[axis].shown) for axis in AXES) > MOST_CELLS:
            raise InputError(
                f"{source} has over {MOST_CELLS:,} combinations of finding, arm, reader and case. "
                "Check the columns, or split it by finding."
            )
    return _arrange(source, parts, names)


class _Names:
    """Numbers names as they are met. Letter case tells only cases and patients apart."""

    def __init__(self, column: str) -> None:
        self.column = column
        self.shown: list[str] = []
        self._numbers: dict[str, int] = {}
        self._spellings: dict[str, int] = {}
        self._known, self._codes = pl.Enum([]), np.empty(0, np.uint8)

    def codes(self, table: Table) -> np.ndarray:
        if self.column == "finding" and "finding" not in table:
            self.shown = [SOLE_FINDING]
            return np.zeros(len(table), np.uint8)
        return self.encode(table.text(self.column), table.name)

    def encode(self, values: pl.Series, source: str) -> np.ndarray:
        found = values.cast(self._known, strict=False)
        if found.has_nulls():
            for name in values.filter(found.is_null()).unique(maintain_order=True):
                key = (
                    name
                    if self.column in ("case", "patient")
                    else normalize("NFKC", name).casefold()
                )
                self._spellings[name] = self._numbers.setdefault(key, len(self.shown))
                if self._spellings[name] == len(self.shown):
                    self.shown.append(name)
            if len(self.shown) > MOST[self.column]:
                raise InputError(
                    f"{source} has over {MOST[self.column]:,} different values of {self.column}. "
                    "Check that the column holds what its header says."
                )
            self._known = pl.Enum(list(self._spellings))
            self._codes = np.fromiter(self._spellings.values(), np.min_scalar_type(len(self.shown)))
            found = values.cast(self._known)
        return self._codes.take(found.to_physical().to_numpy())

    def sort(self) -> np.ndarray:
        """Put `shown` in natural order, and give each old number's new one."""
        order = list(range(len(self.shown)))
        if self.column != "finding":
            order.sort(key=lambda at: _natural(self.shown[at]))
        self.shown = [self.shown[at] for at in order]
        return np.argsort(order)


def _natural(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _compact(values: np.ndarray) -> np.ndarray:
    """In single precision if that loses nothing."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return values if (np.abs(narrow - values) > 0).any() else narrow


def _arrange(source: str, parts: list[dict[str, np.ndarray]], names: dict[str, _Names]) -> Ratings:
    renumber = {axis: names[axis].sort() for axis in names}
    shape = {axis: len(names[axis].shown) for axis in AXES}
    axes = {
        "score": AXES,
        "truth": ("finding", "case"),
        "seconds": ("arm", "reader", "case"),
        "patient": ("case",),
    }
    precision = np.result_type(*{part["score"].dtype for part in parts})
    grids = {
        column: np.full([shape[axis] for axis in over], np.nan, precision)
        for column, over in axes.items()
        if column in parts[0]
    }
    blank = 0
    while parts:
        part = parts.pop()
        part |= {axis: renumber[axis].take(part[axis]) for axis in names if axis in part}
        blank += int(np.isnan(part["score"]).sum())
        for column, grid in grids.items():
            cells = np.ravel_multi_index([part[axis] for axis in axes[column]], grid.shape)
            clash = _put(grid.reshape(-1), cells, part[column], once=column == "score")
            if clash is not None:
                at = zip(axes[column], np.unravel_index(clash, grid.shape), strict=True)
                where = ", ".join(f"{axis} {names[axis].shown[number]}" for axis, number in at)
                where = where.removeprefix(f"finding {SOLE_FINDING}, ")
                raise InputError(f"{source} gives more than one {column} for {where}. Keep one.")
    notes = [f"Rows with no score, left out as not read: {blank:,}."] if blank else []
    rated = ~np.isnan(np.fmax.reduce(grids["score"], axis=(1, 2)))
    if unknown := int((rated & np.isnan(grids["truth"])).sum()):
        notes.append(f"Cases left out of a finding for lack of a truth: {unknown:,}.")
    findings, arms, readers, cases = (names[axis].shown for axis in AXES)
    patients = np.unique(grids.get("patient", np.arange(len(cases))), return_inverse=True)[1]
    scores, truth, seconds = grids["score"], grids["truth"], grids.get("seconds")
    return Ratings(findings, arms, readers, cases, scores, truth, patients, seconds, notes)


def _put(grid: np.ndarray, cells: np.ndarray, values: np.ndarray, *, once: bool) -> int | None:
    """Store the known values. Gives a cell that got two: any two, if it takes one only `once`."""
    if (missing := np.isnan(values)).any():
        cells, values = cells[~missing], values[~missing]
    before = grid[cells]
    if once:
        # Of two rows for one cell, only one finds its own number there.
        grid[cells] = numbers = np.arange(len(cells), dtype=grid.dtype)
        clashes = ~np.isnan(before) | (grid[cells] != numbers)
        grid[cells] = values
    else:
        grid[cells] = values
        clashes = (np.abs(before - values) > 0) | (grid[cells] != values)
    return int(cells[clashes.argmax()]) if clashes.any() else None
