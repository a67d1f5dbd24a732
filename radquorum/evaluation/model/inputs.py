"""What a model's evaluation needs, and reading it from plain files."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from ontology import Ontology, head_ct
from ontology.finding import DEFAULT_CRITICALITY
from radquorum.errors import InputError
from radquorum.evaluation.model.cohort import case_facts, merge_facts
from radquorum.evaluation.scores import ScoreTable, few, open_scores, positions, scores_of, truth_of
from radquorum.tables.errors import TableError
from radquorum.tables.reader import read_table
from radquorum.tables.spelling import fold


@dataclass(frozen=True)
class Standard:
    """What one finding is held to. A given `threshold` or `training_cases` is used as it is."""

    criticality: int | None = None
    published_auc: float | None = None
    training_cases: int | None = None
    threshold: float | None = None
    #: The tree's, for people to read.
    name: str | None = None

    @property
    def beta(self) -> float:
        """F-beta weighs a miss β² times a false call, and that doubles with each criticality."""
        return math.sqrt(2 ** ((self.criticality or DEFAULT_CRITICALITY) - 1))


@dataclass(frozen=True)
class ModelInputs:
    """`cases` has a row for each case, as `cohort.merge_facts` gives it. Each further column, of
    text or numbers, gives subgroups."""

    scores: ScoreTable
    truth: ScoreTable
    cases: pl.DataFrame
    standards: Mapping[str, Standard] = field(default_factory=dict)
    rival: ScoreTable | None = None


def read_inputs(
    scores: Path,
    *,
    truth: Path | None = None,
    cases: Path | None = None,
    validation: Path | None = None,
    findings: Path | None = None,
    ontology: Ontology | None = None,
    rival: Path | None = None,
    by: Sequence[str] = (),
) -> ModelInputs:
    tables = [open_scores(path) for path in (scores, validation) if path]
    facts = [case_facts(table) for table in tables]
    scored = [scores_of(table) for table in tables]
    if validation:
        if both := sorted(set(scored[0].cases) & set(scored[1].cases)):
            raise InputError(
                f"These cases are in both {scores.name} and {validation.name}: {few(both)}. "
                "Validation cases must be other cases, under other ids."
            )
        facts[1] = facts[1].with_columns(split=pl.lit("validation"))
    truths = [truth_of(table) for table in tables if "truth" in table]
    if truth:
        table = open_scores(truth)
        truths.append(truth_of(table))
        facts.append(case_facts(table))
    elif len(truths) < len(tables):
        lacking = next(table.name for table in tables if "truth" not in table)
        raise InputError(f"{lacking} has no truth column. Add one, or give a table of the truth.")
    if cases:
        facts.append(case_facts(open_scores(cases)))
    known, labels = merge_facts(facts), _joined(truths)
    if not known["split"].is_in(["test", "external"]).any():
        known = known.with_columns(pl.col("split").fill_null("test"))
    if own := [name for name in dict.fromkeys(by) if name not in known.columns]:
        known = known.join(_read_fields(cases, own), "case", "left", maintain_order="left")
    given = read_standards(findings) if findings else {}
    standards = standards_for(labels.findings, ontology or head_ct(), given)
    other = scores_of(open_scores(rival)) if rival else None
    return ModelInputs(_joined(scored), labels, known, standards, other)


def _read_fields(cases: Path | None, names: Sequence[str]) -> pl.DataFrame:
    if cases is None:
        raise InputError(f"Subgroups by {names[0]} need a table of cases that has that column.")
    table = read_table(cases, required=["case", *names])
    table.unique("case")
    columns = [table.text("case")]
    for name in names:
        try:
            columns.append(table.numbers(name, required=False))
        except TableError:
            columns.append(table.text(name, required=False))
    return pl.DataFrame(columns)


def read_standards(path: Path, name: str | None = None) -> dict[str, Standard]:
    """From `finding` and any of `criticality,published_auc,training_cases,threshold`."""
    table = read_table(
        path,
        required=["finding"],
        optional=["criticality", "published_auc", "training_cases", "threshold"],
        aliases={"finding": ["id"], "published_auc": ["published"]},
        name=name,
    )
    table.unique("finding")
    columns = (
        table.integers("criticality", required=False, low=1, high=5),
        table.numbers("published_auc", required=False, low=0, high=1),
        table.integers("training_cases", required=False, low=0),
        table.numbers("threshold", required=False),
    )
    return {row[0]: Standard(*row[1:]) for row in zip(table.text("finding"), *columns, strict=True)}


def standards_for(
    findings: Sequence[str], ontology: Ontology, given: Mapping[str, Standard]
) -> dict[str, Standard]:
    """Each finding's standard, with the tree's criticality where none is given.

    A given one that names none of the findings stays under its own name.
    """
    ids = {fold(text): one.id for one in ontology.findings for text in (one.name, one.id)}

    def meant(name: str) -> str:
        return ids.get(fold(name), fold(name))

    stated, known = {meant(name): one for name, one in given.items()}, set(map(meant, findings))
    standards = {name: one for name, one in given.items() if meant(name) not in known}
    if given and len(standards) == len(given):
        raise InputError(
            f"The table of findings names {few(list(given))}, and the results name "
            f"{few(findings)}. Use the same names."
        )
    for name in findings:
        standard = stated.get(meant(name), Standard())
        if standard.criticality is None and fold(name) in ids:
            criticality = round(math.log2(ontology.weight(ids[fold(name)]))) + 1
            standard = replace(standard, criticality=criticality)
        known_as = ontology[ids[fold(name)]].name if fold(name) in ids else None
        standards[name] = replace(standard, name=known_as)
    return standards


def _joined(tables: Sequence[ScoreTable]) -> ScoreTable:
    if len(tables) == 1:
        return tables[0]
    cases = list(dict.fromkeys(case for table in tables for case in table.cases))
    findings = list(tables[0].findings)
    for table in tables[1:]:
        met = set(table.columns_of(findings).tolist())
        findings += [name for at, name in enumerate(table.findings) if at not in met]
    values = np.full((len(cases), len(findings)), np.nan)
    for table in tables:
        rows, more = positions(table.cases, cases), table.aligned(table.cases, findings)
        if (torn := np.abs(values[rows] - more) > 0.5).any():
            case = table.cases[int(torn.any(1).argmax())]
            raise InputError(f"The tables disagree on the truth of case {case}. Give it once.")
        values[rows] = np.where(np.isnan(more), values[rows], more)
    return ScoreTable(cases, findings, values)
