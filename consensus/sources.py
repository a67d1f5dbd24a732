"""Data frames and files as tables of votes, and tables of known answers."""

import io
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from consensus import tables
from consensus.columns import commonest_spellings, encode, read_labels, resolve_findings
from consensus.reads import Reads, Truth
from consensus.votes import Votes
from radquorum.errors import InputError
from radquorum.tables.names import spellings_of
from radquorum.tables.reader import read_table
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from ontology import Ontology

Frame: TypeAlias = "pl.DataFrame | pl.LazyFrame | pd.DataFrame | str | PathLike[str]"


def as_source(frame: Frame) -> tuple[Any, dict[str, pl.DataType]]:
    """A frame goes through the same reader as a file, so that both are held to the same rules."""
    if isinstance(frame, str | PathLike):
        return frame, {}
    frame = _as_polars(frame)
    stored = io.BytesIO()
    frame.write_parquet(stored, compression="uncompressed", statistics=False)
    types = {fold(name): dtype for name, dtype in frame.schema.items()}
    found = {
        column: types[name]
        for column in ("case", "reader", "label", "finding")
        for name in reversed(spellings_of(column))
        if name in types
    }
    return stored.getvalue(), found


def _as_polars(frame: "pl.DataFrame | pl.LazyFrame | pd.DataFrame") -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "iloc"):
        raise InputError(
            f"Votes cannot be of type {type(frame).__name__}. Give a polars or pandas frame or a "
            "file's path; for arrays, use `fit_question` or `fit_findings`."
        )
    from pandas.api.types import infer_dtype

    # A spreadsheet's column of ids or votes often holds both numbers and text.
    mixed = {
        name: "string"
        for name, values in frame.items()
        if infer_dtype(values).startswith("mixed") and not _holds_lists(values)
    }
    return pl.from_pandas(frame.astype(mixed), include_index=any(frame.index.names))


def _holds_lists(values: "pd.Series") -> bool:
    return any(isinstance(value, list | tuple | set | np.ndarray) for value in values)


def read_key(truth: Frame, shape: tables.Shape) -> Table:
    columns = ["case", "label"] + ["finding"] * (shape != "question")
    return read_table(as_source(truth)[0], columns, aliases={"label": spellings_of("truth")})


def _known_cases(key: Table, cases: Sequence[str]) -> np.ndarray:
    """A key may cover cases that nobody has read, but one that covers no others is a mistake."""
    case = encode(key.text("case"), cases, range(len(cases)))
    if (case < 0).all():
        raise key.error(0, "case", "is not a case in the votes, nor is any other. Check the ids.")
    return case


def known_labels(key: Table, votes: Votes) -> dict[str, str]:
    key.unique("case")
    case, (labels, label) = _known_cases(key, votes.cases), read_labels(key, votes.labels)
    pairs = zip(case.tolist(), label.tolist(), strict=True)
    return {votes.cases[row]: labels[at] for row, at in pairs if min(row, at) >= 0}


def known_findings(key: Table, reads: Reads, ontology: "Ontology | None") -> Truth:
    spell = ontology.resolve if ontology else commonest_spellings(pl.Series(reads.findings))
    names, finding = resolve_findings(key, "finding", key.text("finding"), spell)
    finding = encode(pl.Series(names), reads.findings, range(len(reads.findings)))[finding]
    key.refuse(pl.Series(finding < 0), "finding", "is not a finding in the votes.")
    key.unique("case", "finding")
    case, present = _known_cases(key, reads.cases), key.booleans("label", required=False)
    used = (case >= 0) & present.is_not_null().to_numpy()
    return Truth(case[used], finding[used], present.fill_null(False).to_numpy()[used])
