"""From a table of votes to a table of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from consensus import tables
from consensus.agreement import Agreement, measure_agreement
from consensus.columns import commonest_spellings
from consensus.em import Method
from consensus.findings import FindingsFit, fit_findings
from consensus.grades import lean_and_spread
from consensus.hierarchy import Hierarchy
from consensus.leaves import reads_of_every_leaf
from consensus.model import FindingsModel
from consensus.question import QuestionFit, QuestionModel, fit_question
from consensus.reads import Reads
from consensus.sources import Frame, as_source, known_findings, known_labels, read_key
from consensus.threads import in_threads
from consensus.votes import Votes
from radquorum.errors import InputError
from radquorum.tables.header import shown
from radquorum.tables.table import Table

if TYPE_CHECKING:
    from ontology import Ontology


@dataclass(frozen=True)
class Aggregation:
    """The result of `aggregate`, as polars frames. `fit` has the arrays and the model."""

    fit: FindingsFit | QuestionFit
    _types: Mapping[str, pl.DataType] = field(repr=False)
    _ontology: "Ontology | None" = field(default=None, repr=False)
    _asked: tables.Asked | None = field(default=None, repr=False)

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
        return self._tabulate(self.votes.cases, self.fit.scores)

    def score(self, votes: Frame, *, asked: tables.Asked | None = None) -> pl.DataFrame:
        """`scores` for other cases, from this fit's parameters and with no new fit.

        By default a table of positives was asked what the fitted reads were.
        """
        source, types = as_source(votes)
        table = tables.open_votes(source, findings=isinstance(self.fit, FindingsFit))
        named = replace(self, _types=types)
        if (tables.shape_of(table) == "question") != isinstance(self.fit, QuestionFit):
            raise InputError(f"This fit is of {self.kind}s, and {table.name} is not. Fit it anew.")
        if isinstance(self.fit, QuestionFit):
            ballots = tables.question_votes(table, self.columns)
            return named._tabulate(ballots.cases, self.fit.model.score(ballots))
        tree, fitted = self._ontology, self.fit.reads
        asked = self._asked if asked is None else asked
        if asked is None or (asked == "all" and not tree):
            asked = np.compress(fitted.asked_sets.any(0), fitted.findings).tolist()
        if tree:
            reads = _findings_reads(table, tree, asked)
        else:
            reads = tables.findings_reads(
                table, commonest_spellings(pl.Series(self.columns)), asked
            )
        reads = reads.with_findings(self.columns)
        hierarchy = Hierarchy.from_ontology(tree, self.columns) if tree else None
        return named._tabulate(reads.cases, self.fit.model.score(reads, hierarchy=hierarchy))

    def _tabulate(self, cases: Sequence[str], scores: np.ndarray) -> pl.DataFrame:
        named = [self._named("case", cases)]
        headers = self.columns
        if isinstance(self.fit, QuestionFit):
            named.append(self._named("label", self.fit.model.choose(scores)))
            headers = [f"p_{label}" for label in headers]
        elif "case" in headers:
            raise InputError("A finding cannot be called 'case'. Rename it.")
        columns = zip(headers, _transpose(scores), strict=True)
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
        columns = performance.columns()
        columns |= {name: np.repeat(each, len(self.columns)) for name, each in self.habits.items()}
        figures = columns.items()
        return pl.DataFrame(
            [*names, *(pl.Series(name, each.ravel(), nan_to_null=True) for name, each in figures)]
        )

    @property
    def habits(self) -> dict[str, np.ndarray]:
        """For grades, each reader's `lean` and `spread`, in steps. Otherwise nothing."""
        if isinstance(self.fit, FindingsFit) or not self.fit.ordered:
            return {}
        lean, spread = lean_and_spread(self.fit.prevalence, self.fit.model.confusion[:-1])
        return {"lean": lean, "spread": spread}

    @cached_property
    def agreement(self) -> dict[str, Agreement]:
        """By finding, or under `label` for one question."""
        if isinstance(self.fit, FindingsFit):
            return self.fit.agreement
        if self.fit.ordered:
            steps = replace(self.fit.votes, labels=range(len(self.columns)))
            return {"label": measure_agreement(steps, "ordinal")}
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
    ordered: bool = False,
    asked: tables.Asked | None = None,
    start: Aggregation | None = None,
) -> Aggregation:
    """Score a polars or pandas frame, or a file, in any shape of `consensus.tables`.

    `truth` has known answers: `case`, `label` and, for findings, `finding`. An `ontology` checks
    the findings' names and adds their parents. `labels` lists one question's allowed labels. With
    `ordered` they are grades in that order, which numbers need not list. `asked` has the findings
    that a table of positives asked about, or is "all" for every leaf.
    """
    source, types = as_source(votes)
    table = tables.open_votes(source, findings=bool(ontology or asked))
    shape = tables.shape_of(table)
    if asked not in (None, "all") and shape != "reads":
        raise InputError(f"{table.name} shows what was asked. `asked` is for a table of positives.")
    if (labels is not None and shape != "question") or (ontology and shape == "question"):
        raise InputError("`labels` is for one question, and `ontology` for findings. Drop one.")
    if ordered and shape != "question":
        raise InputError(
            f"{table.name} has yes-or-no findings, and `ordered` is for one question's grades. "
            "Give case, reader and label alone."
        )
    key = None if truth is None else read_key(truth, shape)
    model = start.fit.model if start else None
    if shape == "question":
        ballots = tables.question_votes(table, None if labels is None else list(map(str, labels)))
        if ordered and labels is None:
            ballots = _in_order_of_size(ballots)
        earlier = model if isinstance(model, QuestionModel) else None
        known = known_labels(key, ballots) if key else None
        question = fit_question(ballots, method, ordered=ordered, truth=known, start=earlier)
        return Aggregation(question, types)
    reads = _findings_reads(table, ontology, asked)
    del table
    hierarchy = Hierarchy.from_ontology(ontology, reads.findings) if ontology else None
    reads = reads.with_findings(hierarchy.findings) if hierarchy else reads
    fit = fit_findings(
        reads,
        method,
        hierarchy=hierarchy,
        truth=known_findings(key, reads, ontology) if key else None,
        start=model if isinstance(model, FindingsModel) else None,
    )
    types.pop("finding", None)
    return Aggregation(fit, types, ontology, asked)


def _in_order_of_size(votes: Votes) -> Votes:
    sizes = pl.Series(votes.labels).cast(pl.Float64, strict=False)
    if sizes.has_nulls():
        raise InputError(
            f"The label '{shown(votes.labels[sizes.is_null().arg_true()[0]])}' is not a number, so "
            "the order is unknown. List the grades in order, with --labels."
        )
    return votes.with_labels([votes.labels[at] for at in sizes.arg_sort()])


def _findings_reads(table: Table, tree: "Ontology | None", asked: tables.Asked | None) -> Reads:
    if tree and asked == "all":
        return reads_of_every_leaf(table, tree, tree.resolve)
    return tables.findings_reads(
        table, tree.resolve if tree else None, None if asked == "all" else asked
    )


def _transpose(scores: np.ndarray) -> np.ndarray:
    """In blocks that fit the processor's cache, which is several times quicker than at once."""
    columns = np.empty(scores.shape[::-1], scores.dtype)

    def fill(first: int) -> None:
        columns[:, first : first + 512] = scores[first : first + 512].T

    list(in_threads(fill, range(0, len(scores), 512)))
    return columns
