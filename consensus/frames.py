"""From a table of votes to a table of scores."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from consensus import tables
from consensus.agreement import Agreement, measure_agreement
from consensus.columns import commonest_spellings, encode, read_labels, resolve_findings
from consensus.em import Method
from consensus.findings import FindingsFit, fit_findings
from consensus.hierarchy import Hierarchy
from consensus.model import FindingsModel
from consensus.question import QuestionFit, QuestionModel, fit_question
from consensus.reads import Reads, Truth
from consensus.votes import Votes
from tabular.errors import InputError
from tabular.reader import read_table
from tabular.spelling import fold
from tabular.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from ontology import Ontology

Frame: TypeAlias = "pl.DataFrame | pd.DataFrame | str | PathLike[str]"


@dataclass(frozen=True)
class Aggregation:
    """The result of `aggregate`, as polars frames. `fit` has the arrays and the model."""

    fit: FindingsFit | QuestionFit
    _types: Mapping[str, pl.DataType] = field(repr=False)

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def votes(self) -> Reads | Votes:
        return self.fit.reads if isinstance(self.fit, FindingsFit) else self.fit.votes

    @property
    def kind(self) -> str:
        """What `columns` are."""
        return "finding" if isinstance(self.fit, FindingsFit) else "label"

    @property
    def columns(self) -> Sequence[str]:
        return self.votes.findings if isinstance(self.votes, Reads) else self.votes.labels

    @cached_property
    def scores(self) -> pl.DataFrame:
        """`case` and a column for each finding; or `case`, `label` and each label's `p_LABEL`."""
        named = [self._named("case", self.votes.cases)]
        headers = self.columns
        if isinstance(self.fit, QuestionFit):
            named.append(self._named("label", self.fit.labels))
            headers = [f"p_{label}" for label in headers]
        elif "case" in headers:
            raise InputError("A finding cannot be called 'case'. Rename it.")
        columns = zip(headers, _transpose(self.fit.scores), strict=True)
        return pl.DataFrame([*named, *(pl.Series(*each, nan_to_null=True) for each in columns)])

    @property
    def prevalence(self) -> pl.DataFrame:
        rates = pl.Series("prevalence", self.fit.prevalence, nan_to_null=True)
        return pl.DataFrame([self._named(self.kind, self.columns), rates])

    @cached_property
    def readers(self) -> pl.DataFrame:
        """A row for each reader and finding (or label): rates, with their 95% intervals."""
        performance = self.fit.performance
        row, column = np.indices(performance.votes.shape).reshape(2, -1)
        names = (
            self._named("reader", self.votes.readers).gather(row),
            self._named(self.kind, self.columns).gather(column),
        )
        figures = performance.columns().items()
        return pl.DataFrame(
            [*names, *(pl.Series(name, each.ravel(), nan_to_null=True) for name, each in figures)]
        )

    @cached_property
    def agreement(self) -> dict[str, Agreement]:
        """By finding, or under `label` for one question."""
        if isinstance(self.fit, FindingsFit):
            return self.fit.agreement
        return {"label": measure_agreement(self.fit.votes)}

    def _named(self, column: str, names: Sequence[str | None]) -> pl.Series:
        """Names in the type that the caller's frame gave them."""
        text, dtype = pl.Series(column, names, pl.String), self._types.get(column, pl.String())
        if dtype == pl.Boolean:
            return text == "true"
        return text.cast(dtype) if dtype.is_numeric() else text


def aggregate(
    votes: Frame,
    method: Method = "pooled",
    *,
    truth: "Frame | None" = None,
    ontology: "Ontology | None" = None,
    labels: Sequence[Any] | None = None,
    asked: tables.Asked | None = None,
    start: Aggregation | None = None,
) -> Aggregation:
    """Score a polars or pandas frame, or a file, in any shape of `consensus.tables`.

    `truth` has known answers: `case`, `label` and, for findings, `finding`. An `ontology` checks
    the findings' names and adds their parents. `labels` lists one question's allowed labels, and
    `asked` the findings that a table of positives asked about.
    """
    source, types = _source(votes)
    table = tables.open_votes(source)
    shape = tables.shape_of(table)
    if asked is not None and shape != "reads":
        raise InputError(f"{table.name} shows what was asked. `asked` is for a table of positives.")
    if (labels is not None and shape != "question") or (ontology and shape == "question"):
        raise InputError("`labels` is for one question, and `ontology` for findings. Drop one.")
    key = None
    if truth is not None:
        columns = ["case", "label"] + ["finding"] * (shape != "question")
        aliases = tables.ALIASES | {"label": ("truth", *tables.ALIASES["label"])}
        key = read_table(_source(truth)[0], columns, aliases=aliases)
    model = start.fit.model if start else None
    if shape == "question":
        ballots = tables.question_votes(table, None if labels is None else list(map(str, labels)))
        earlier = model if isinstance(model, QuestionModel) else None
        known = _known_labels(key, ballots) if key else None
        return Aggregation(fit_question(ballots, method, truth=known, start=earlier), types)
    reads = tables.findings_reads(table, ontology.resolve if ontology else None, asked)
    del table
    hierarchy = Hierarchy.from_ontology(ontology, reads.findings) if ontology else None
    reads = reads.with_findings(hierarchy.findings) if hierarchy else reads
    fit = fit_findings(
        reads,
        method,
        hierarchy=hierarchy,
        truth=_known_findings(key, reads, ontology) if key else None,
        start=model if isinstance(model, FindingsModel) else None,
    )
    return Aggregation(fit, {name: types[name] for name in types.keys() & {"case", "reader"}})


def _source(frame: Frame) -> tuple[Any, dict[str, pl.DataType]]:
    """A frame goes through the same reader as a file, so that both are held to the same rules."""
    if isinstance(frame, str | PathLike):
        return frame, {}
    if not isinstance(frame, pl.DataFrame):
        frame = pl.from_pandas(frame, include_index=any(frame.index.names))
    stored = io.BytesIO()
    frame.write_parquet(stored, compression="uncompressed", statistics=False)
    types = {fold(name): dtype for name, dtype in frame.schema.items()}
    found = {
        column: types[fold(name)]
        for column, aliases in tables.ALIASES.items()
        for name in (*reversed(aliases), column)
        if fold(name) in types
    }
    return stored.getvalue(), found


def _known_cases(key: Table, cases: Sequence[str]) -> np.ndarray:
    """A key may cover cases that nobody has read, but one that covers no others is a mistake."""
    case = encode(key.text("case"), cases, range(len(cases)))
    if (case < 0).all():
        raise key.error(0, "case", "is not a case in the votes, nor is any other. Check the ids.")
    return case


def _known_labels(key: Table, votes: Votes) -> dict[str, str]:
    key.unique("case")
    case, (labels, label) = _known_cases(key, votes.cases), read_labels(key, votes.labels)
    pairs = zip(case.tolist(), label.tolist(), strict=True)
    return {votes.cases[row]: labels[at] for row, at in pairs if min(row, at) >= 0}


def _known_findings(key: Table, reads: Reads, ontology: "Ontology | None") -> Truth:
    spell = ontology.resolve if ontology else commonest_spellings(pl.Series(reads.findings))
    names, finding = resolve_findings(key, "finding", key.text("finding"), spell)
    finding = encode(pl.Series(names), reads.findings, range(len(reads.findings)))[finding]
    key.refuse(pl.Series(finding < 0), "finding", "is not a finding in the votes.")
    key.unique("case", "finding")
    case, present = _known_cases(key, reads.cases), key.booleans("label", required=False)
    used = (case >= 0) & present.is_not_null().to_numpy()
    return Truth(case[used], finding[used], present.fill_null(False).to_numpy()[used])


def _transpose(scores: np.ndarray) -> np.ndarray:
    """In blocks that fit the processor's cache, which is several times quicker than at once."""
    columns = np.empty(scores.shape[::-1], scores.dtype)
    for first in range(0, len(scores), 512):
        columns[:, first : first + 512] = scores[first : first + 512].T
    return columns
