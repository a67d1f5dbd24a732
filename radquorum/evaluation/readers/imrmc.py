"""The FDA's iMRMC format: free lines, `BEGIN DATA:`, then rows of `reader,case,arm,score`.

A case's truth is the row `truth,CASE,truth,0` or `1`. A file holds one finding.
"""

import re
from pathlib import Path

import numpy as np
import polars as pl

from radquorum.errors import InputError
from radquorum.evaluation.readers.ratings import Ratings, gather
from radquorum.evaluation.scores import few
from radquorum.tables.reader import read_table
from radquorum.tables.table import Table

_COLUMNS = ["reader", "case", "arm", "score"]
_BEGIN = re.compile(rb"BEGIN DATA:?[^\r\n]*", re.IGNORECASE)
_SEPARATOR = re.compile(rb"(?<=\S)[,;\t]")


def is_imrmc(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".imrmc" or b"BEGIN DATA:" in file.read(4096)


def read_imrmc(path: Path) -> Ratings:
    content = path.read_bytes()
    if not (begin := _BEGIN.search(content)):
        raise InputError(f"{path.name} has no line 'BEGIN DATA:'. Put one above the ratings.")
    # Empty rows stand in for the front matter, so that an error gives the file's own line.
    separator = _SEPARATOR.search(content, begin.end())
    header = (separator[0] if separator else b",").join(map(str.encode, _COLUMNS))
    header += b"\n" * content.count(b"\n", 0, begin.start())
    table = read_table(header + content[begin.end() :], required=_COLUMNS, name=path.name)
    is_truth = table.text("reader").str.to_lowercase().is_in(["truth", "-1"])
    truths, reads = table.filter(is_truth), table.filter(~is_truth)
    if not len(reads):
        raise InputError(f"{path.name} has no ratings. Add rows of reader,case,arm,score.")
    truths.unique("case")
    known = dict(zip(truths.text("case"), truths.booleans("score").cast(pl.String), strict=True))
    cases = reads.text("case")
    reads.refuse(~cases.is_in(list(known)), "case", "has no truth. Add truth,CASE,truth,0 or 1.")
    frame = reads.frame.with_columns(truth=cases.replace_strict(known))
    return gather([Table(reads.name, frame, reads.rows)])


def imrmc_bytes(ratings: Ratings, finding: int) -> bytes:
    unfit = [name for name in (*ratings.readers, *ratings.arms) if name.lower() in ("truth", "-1")]
    names = (*ratings.readers, *ratings.arms, *ratings.cases)
    if unfit := unfit + [name for name in names if re.search(r'[,"\r\n]', name)]:
        raise InputError(
            f"iMRMC's format cannot hold the names {few(unfit)}. It has no way to write a comma, "
            "a quote or a line break, and reserves 'truth' and '-1'. Rename them."
        )
    panel, used = ratings.panel(finding)
    cases = pl.Series(ratings.cases).filter(used)
    arm, reader, case = np.nonzero(panel.rated)
    counts = {
        "N0": (~panel.truth).sum(),
        "N1": panel.truth.sum(),
        "NR": len(set(reader)),
        "NM": len(set(arm)),
    }
    lines = [f"{name}: {count}" for name, count in counts.items()] + ["BEGIN DATA:"]
    lines += [f"truth,{c},truth,{int(t)}" for c, t in zip(cases, panel.truth, strict=True)]
    reads = {
        "reader": pl.Series(ratings.readers)[reader],
        "case": cases[case],
        "arm": pl.Series(ratings.arms)[arm],
        "score": panel.scores[panel.rated].astype(float),
    }
    return "\n".join([*lines, pl.DataFrame(reads).write_csv(include_header=False)]).encode()


def file_names(findings: list[str]) -> list[str]:
    """A different, plain name for each finding's file."""
    stems = [re.sub(r"[^\w-]+", "_", finding)[:80] for finding in findings]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [f"{at}_{stem}" for at, stem in enumerate(stems, 1)]
    return [f"{stem}.imrmc" for stem in stems]
