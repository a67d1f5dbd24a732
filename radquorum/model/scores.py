"""A table of scores that goes to disk a few cases at a time, so that memory stays flat."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from radquorum.model.ensemble import Prediction
from radquorum.model.folder import SIDES, Finding

_CASES_AT_ONCE = 256
SCHEMA = {
    "case": pl.String,
    "finding": pl.String,
    "score": pl.Float64,
    "side": pl.String,
    "dice": pl.Float64,
}


class Parts:
    """Parquet files whose names start with `prefix`, with one row for each case."""

    def __init__(self, prefix: Path, findings: list[Finding]) -> None:
        self.prefix, self.findings, self.cases = prefix, findings, 0
        self.waiting: list[tuple[object, ...]] = []

    def add(
        self, case: str, given: Prediction, *, sides: bool = True, dice: Mapping[str, float] = {}
    ) -> None:
        likeliest = zip(self.findings, given.sides.argmax(1).tolist(), strict=True)
        self.waiting.append(
            (
                case,
                [each.id for each in self.findings],
                np.round(given.scores.double().numpy(), 6).tolist(),
                [SIDES[side] if sides and each.side else None for each, side in likeliest],
                [dice.get(each.id) for each in self.findings],
                given.features.tolist(),
            )
        )
        self.cases += 1
        if len(self.waiting) == _CASES_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        if self.waiting:
            schema = {name: pl.List(kind) for name, kind in SCHEMA.items()} | {"case": pl.String}
            schema["features"] = pl.List(pl.Float32)
            part = pl.DataFrame(
                dict(zip(schema, zip(*self.waiting, strict=True), strict=True)), schema
            )
            part.write_parquet(f"{self.prefix}-{self.cases:09}.parquet")
            self.waiting = []


def by_case(folder: Path) -> pl.LazyFrame:
    return pl.scan_parquet(sorted(folder.glob("*.parquet")), glob=False)


def by_finding(folder: Path) -> pl.LazyFrame:
    """All the parts in a folder, with a row of `SCHEMA` for each case and finding."""
    if not any(folder.glob("*.parquet")):
        return pl.LazyFrame(schema=SCHEMA)
    return by_case(folder).select(*SCHEMA).explode(list(SCHEMA)[1:])
