"""An analysis's results in the three forms that every one gives: JSON, CSV and HTML."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from radquorum.evaluation.intervals import Estimate
from radquorum.evaluation.scores import few
from radquorum.reporting.document import Report, Section, Table
from radquorum.tables.atomic import replacing
from radquorum.tables.writer import table_bytes

Row = dict[str, Any]


@dataclass(frozen=True)
class Output:
    """`summary` and `more` are the tables for a terminal or a page. The rest is made on demand."""

    result: object
    summary: Table
    notes: Sequence[str]
    tables: Callable[[], Mapping[str, list[Row]]]
    title: str
    sections: Callable[[], Sequence[Section]]
    more: Sequence[Table] = ()
    subject: str = ""

    def json(self) -> str:
        return json.dumps(plain(self.result), allow_nan=False)

    def files(self) -> dict[str, bytes]:
        tables = {
            f"{name}.csv": table_bytes(pl.DataFrame(rows, infer_schema_length=None), "csv")
            for name, rows in self.tables().items()
            if rows
        }
        first = Section("Summary", [self.summary, *self.notes])
        report = Report(self.title, [first, *self.sections()], self.subject)
        return {"report.html": report.html().encode(), "result.json": self.json().encode()} | tables

    def write(self, folder: Path) -> list[Path]:
        files = self.files()
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with replacing(folder / name) as path:
                path.write_bytes(content)
        return [folder / name for name in files]


def explain(reasons: Mapping[str, str | None]) -> list[str]:
    """A note for each reason, with the findings that have it."""
    findings: dict[str, list[str]] = {}
    for finding, reason in reasons.items():
        if reason:
            findings.setdefault(reason, []).append(finding)
    return [f"{few(names, 8)}: {reason}" for reason, names in findings.items()]


def plain(value: Any) -> Any:
    """As JSON's own types. A number that is not finite becomes None."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, BaseModel):
        return value.model_dump()
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def spread(name: str, value: Estimate | None) -> Row:
    """An estimate and the ends of its interval, as three columns."""
    low, high = (value.ci if value else None) or (None, None)
    return {
        name: plain(value.estimate) if value else None,
        f"{name}_low": low,
        f"{name}_high": high,
    }
