"""A release's files without some cases, and with its totals and data sheet counted again."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

import polars as pl

from app.core import db, jobs
from app.core.columns import now
from app.releases import answer_sheet, datasheet, files, releases, totals
from app.releases.models import Release
from app.scoring.models import ConsensusRun

#: What the totals and the data sheet are made from.
_COUNTED = ("cases", "left_out", "findings", "readers", *totals.WORK, *answer_sheet.TABLES)


class Rewritten(NamedTuple):
    files: dict[str, files.Entry]
    summary: dict[str, Any]
    erasures: list[Any]
    #: Whether any of the cases was a test or external case.
    tested: bool


def described_in(release: Release, names: Collection[str]) -> list[str]:
    """Those of the cases that it has, or whose reason for being left out may give their age."""
    left_out = files.table(release, "left_out").drop_nulls("detail")
    described = pl.concat([files.table(release, "cases", ["case"])["case"], left_out["case"]])
    found = set(described.filter(described.is_in(list(names))))
    return [name for name in names if name in found]


def is_miscounted(release: Release) -> bool:
    """Whether its totals still count cases that were erased from its tables."""
    if not release.erasures:
        return False
    counted = totals.summary({name: files.table(release, name) for name in _COUNTED[:3]})
    return any(counted[name] != release.summary[name] for name in ("patients", "left_out"))


def _without(table: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    table = table.filter(~pl.col("case").is_in(names))
    if "same_pixels_as" not in table.columns:
        return table
    # Of the copies of an erased case's pixels, the first becomes the original.
    original = pl.col("same_pixels_as")
    first = pl.col("case").first().over(original)
    mended = pl.when(~original.is_in(names)).then(original).when(original.is_not_null())
    return table.with_columns(
        mended.then(pl.when(first != pl.col("case")).then(first)).alias("same_pixels_as")
    )


def rewrite(release: Release, names: list[str], run: jobs.Run) -> Rewritten | None:
    """Store the files that are to replace the release's, unless it needs no change."""
    erased = described_in(release, names)
    if not (erased or is_miscounted(release)):
        return None
    gone = files.table(release, "cases", ["case", "split"]).filter(pl.col("case").is_in(names))
    facts = json.loads(files.content(release, files.MANIFEST))
    entries, tables = dict(release.files), dict[str, pl.DataFrame]()
    for name in (f.removesuffix(".parquet") for f in release.files if f.endswith(".parquet")):
        table = files.table(release, name)
        if "case" in table.columns and table["case"].is_in(names).any():
            table = _without(table, names)
            entries |= files.store_table(run, name, table)
        if name in (*_COUNTED, "hard_labels"):
            tables[name] = table
    tables["findings"] = totals.of_findings(
        tables["findings"], tables["cases"], tables.pop("hard_labels")
    )
    tables["readers"] = totals.of_readers(tables["readers"], tables)
    for name in ("findings", "readers"):
        entries |= files.store_table(run, name, tables[name])
    mark = {"at": now().isoformat("T", "seconds"), "cases": erased}
    facts["erasures"] = [*release.erasures, mark] if erased else release.erasures
    facts["summary"] |= totals.summary(tables)
    consensus = db.session().get_one(ConsensusRun, facts["consensus"]["run"])
    sheet = datasheet.build(release.project, consensus, facts, tables).html()
    entries["datasheet.html"] = files.store_text(run, sheet)
    tested = bool((gone["split"] != "train").any())
    return Rewritten(
        releases.seal(run, entries, facts), facts["summary"], facts["erasures"], tested
    )
