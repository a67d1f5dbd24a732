"""The 2×2 tables of sites or studies."""

from dataclasses import dataclass
from pathlib import Path

from radquorum.tables.reader import read_table
from radquorum.tables.spelling import fold

CELLS = {
    "tp": ["true_positives", "true_positive"],
    "fp": ["false_positives", "false_positive"],
    "fn": ["false_negatives", "false_negative"],
    "tn": ["true_negatives", "true_negative"],
}


@dataclass(frozen=True)
class Study:
    name: str
    tp: int
    fp: int
    fn: int
    tn: int
    group: str | None = None


def read_studies(path: Path, by: str | None = None) -> list[Study]:
    """From `study,tp,fp,fn,tn`. `by` names a column of subgroups."""
    grouping = [] if by is None else [by]
    names = [name for name in ("site", "name", "author") if name != fold(by or "")]
    required = list(dict.fromkeys(["study", *CELLS, *grouping]))
    table = read_table(path, required=required, aliases={"study": names} | CELLS)
    table.unique("study")
    counts = [table.integers(cell, low=0, high=10**9) for cell in CELLS]
    groups = table.text(grouping[0]).to_list() if grouping else [None] * len(table)
    return [Study(*row) for row in zip(table.text("study"), *counts, groups, strict=True)]
