"""Tables of marks: `case,x,y,z`, and optionally `diameter`, `score` and `finding`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from consensus.marks.matching import FURTHEST_MM
from radquorum.errors import InputError
from radquorum.evaluation.lesions import files
from radquorum.evaluation.lesions.marks import Mark, MarkedScan
from radquorum.evaluation.model.cohort import tested_cases
from radquorum.evaluation.options import Lesions
from radquorum.evaluation.scores import few
from radquorum.tables.reader import Source, read_table
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

AXES = ("x", "y", "z")
_ALIASES = {axis: [f"{axis} mm", f"coord {axis}"] for axis in AXES} | {
    "diameter": ["diameter mm", "size", "size mm"],
    "case": ["case", "series uid"],
}
_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".json")

#: For each case, how to get its marks; None where they are not known.
Side = Mapping[str, Callable[[], list[Mark]] | None]


def is_table(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(_ENDINGS)


def open_marks(source: Source, name: str | None = None) -> Table:
    optional = ["diameter", "score", "finding", "finished"]
    return read_table(source, ["case", *AXES], optional, aliases=_ALIASES, name=name, empty=True)


def marks_in(table: Table, *, is_truth: bool = False) -> pl.DataFrame:
    """Its rows, checked. One with no coordinates names a scan, and is no mark."""
    axes = [table.numbers(a, low=-FURTHEST_MM, high=FURTHEST_MM, required=False) for a in AXES]
    is_mark = pl.select(pl.any_horizontal(axis.is_not_null() for axis in axes)).to_series()
    score = table.numbers("score", required=False)
    for column in (*axes, *([score] if score.count() and not is_truth else [])):
        table.refuse(is_mark & column.is_null(), column.name, "is empty. Each mark needs one.")
    return pl.DataFrame(
        [
            *(table.text("case"), table.text("finding", required=False), *axes),
            table.numbers("diameter", low=0, high=FURTHEST_MM, required=False).replace(0, None),
            score.fill_null(1),
            table.booleans("finished", required=False).fill_null(True),
        ]
    )


def by_case(rows: pl.DataFrame) -> dict[str, list[Mark] | None]:
    """From `marks_in`. None for a case whose lesions are unfinished."""
    found: dict[str, list[Mark]] = {case: [] for case in rows["case"]}
    for case, *centre, diameter, score in (
        rows.drop_nulls("x").select("case", *AXES, "diameter", "score").iter_rows()
    ):
        found[case].append(Mark(centre, diameter, score))
    return found | dict.fromkeys(rows.filter(~pl.col("finished"))["case"])


@dataclass(frozen=True)
class Scans:
    loaders: list[Callable[[], MarkedScan]]
    unmatched: list[str]


def _of_finding(tables: dict[Path, pl.DataFrame], finding: str | None) -> None:
    """A row of another finding still shows that its case is one of the scans."""
    names = {fold(name): name for rows in tables.values() for name in rows["finding"].drop_nulls()}
    listed = few(sorted(names.values()))
    if finding is None and len(names) > 1:
        raise InputError(
            f"The marks are of several findings: {listed}. Choose one.",
            hint="Name it with --finding.",
            field="finding",
        )
    if finding is None or not names:
        return
    if fold(finding) not in names:
        raise InputError(f"No mark is of the finding {finding[:100]!r}. They are of {listed}.")
    for path, rows in tables.items():
        other = pl.Series(
            [fold(n or finding) != fold(finding) for n in rows["finding"]], dtype=pl.Boolean
        )
        tables[path] = rows.with_columns(
            x=pl.when(~other).then("x"), finished=pl.col("finished") | other
        )


def read_scans(truth: Path, predicted: Path, cases: Path | None, rule: Lesions) -> Scans:
    """Either side is a table of marks, and the other may be masks."""
    tables = {
        path: marks_in(open_marks(path), is_truth=path == truth)
        for path in (truth, predicted)
        if is_table(path)
    }
    _of_finding(tables, rule.finding)

    def side(path: Path, threshold: float) -> Side:
        if path in tables:
            found = by_case(tables[path]).items()
            return {case: None if marks is None else marks.copy for case, marks in found}
        masks = files.masks_in(path).items()
        return {case: partial(files.read_marks, case, file, threshold) for case, file in masks}

    true, said = side(truth, 0.5), side(predicted, rule.threshold)
    names = tested_cases(cases) if cases else list(true)
    if said and said.keys().isdisjoint(names):
        raise InputError(
            f"No predicted case ({few(list(said))}) is among the scans ({few(names) or 'none'}). "
            "Give each case the same name on both sides."
        )
    unknown = [case for case in said if case not in true and not cases]
    if unknown and truth in tables:
        raise InputError(
            f"{truth.name} does not name {few(unknown)}, which may or may not be clear. Give each "
            "clear scan a row with no coordinates, or list all the scans in a table.",
            hint="Give that table with --cases.",
        )
    # A table has no row for a scan with nothing in it, but such a scan still has a mask file.
    blank = [list if path in tables else None for path in (truth, predicted)]
    loaders: list[Callable[[], MarkedScan]] = []
    for case in names:
        first, second = true.get(case, blank[0]), said.get(case, blank[1])
        if first and second:
            loaders.append(partial(_scan, case, first, second))
        else:
            unknown.append(case)
    return Scans(loaders, sorted(unknown))


def _scan(name: str, *sides: Callable[[], list[Mark]]) -> MarkedScan:
    return MarkedScan(name, *(load() for load in sides))
