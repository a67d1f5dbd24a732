"""A release's labels as the truth that a model or a reader study is judged against."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import select

from app.cases.models import Case, Patient, Split
from app.core import db
from app.core.chunks import in_chunks
from app.predictions import outputs
from app.predictions.models import Model
from app.projects.ontologies import versions
from app.releases import files
from app.releases.models import Release
from radquorum.evaluation.model.cohort import case_facts, merge_facts
from radquorum.evaluation.model.inputs import ModelInputs, read_standards, standards_for
from radquorum.evaluation.scores import CASE_FACTS, ScoreTable
from radquorum.tables.table import Table

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output


def truth_of(release: Release, findings: Sequence[str] | None = None) -> ScoreTable:
    labels = files.table(release, "hard_labels", findings and ["case", *findings])
    values = labels.drop("case").cast(pl.Float32).to_numpy()
    return ScoreTable(labels["case"].to_list(), labels.drop("case").columns, values)


def headed(output: "Output", subject: str, release: Release) -> "Output":
    """With what was judged and on which truth, for a report that is passed on."""
    synthetic = " Its images and readers are synthetic." if release.project.synthetic else ""
    about = f"{subject}, on the release {release.name} of {release.project.name}.{synthetic}"
    notes = [*filter(None, [warning(release)]), *output.notes]
    return replace(output, subject=about, notes=notes)


def warning(release: Release) -> str | None:
    """Of test cases whose patients have been joined, since the freeze, to patients in training."""
    cases = files.table(release, "cases", ["case", "split"]).filter(pl.col("split") != "train")
    trained = select(Case.name).filter_by(project_id=release.project_id).join(Case.patient)
    trained = trained.where(Patient.split == Split.TRAINING)
    names = sorted(
        name
        for some in in_chunks(cases["case"].to_list(), 5000)
        for name in db.session().scalars(trained.where(Case.name.in_(some)))
    )
    if not names:
        return None
    return (
        f"Since {release.name} was frozen, the patients of {len(names):,} of its test or external "
        f"cases have turned out to be in training too: {', '.join(names[:20])}. A model may have "
        "learnt from them, which flatters its figures. Freeze a new release, which leaves them out."
    )


def scores_of(model: Model) -> ScoreTable:
    cases, scores = outputs.scores_of(model)
    return ScoreTable(cases, list(model.findings), scores)


def tested(release: Release, external: bool) -> pl.DataFrame:
    """The `case`, `case_id` and `series_id` of the test cases that have images."""
    cases = files.table(release, "cases", ["case", "split"])
    cases = cases.filter(pl.col("split").is_in(["test", "external"] if external else ["test"]))
    return cases.join(files.table(release, "links"), on="case").drop_nulls("series_id").sort("case")


def test_cases(release: Release, *, external: bool) -> list[int]:
    return tested(release, external)["case_id"].to_list()


def model_inputs(
    model: Model, release: Release, truth: ScoreTable, findings: Path | None = None
) -> ModelInputs:
    own = json.loads(files.content(release, files.MANIFEST)).get("fields", [])
    cases = files.table(release, "cases", ["case", *CASE_FACTS, *own])
    facts = Table(release.name, cases.cast(pl.String), pl.int_range(len(cases), eager=True))
    known = merge_facts([case_facts(facts)]).join(cases.select("case", *own), "case")
    tree = versions.tree(model.project, release.ontology_version)
    standards = standards_for(truth.findings, tree, read_standards(findings) if findings else {})
    return ModelInputs(scores_of(model), truth, known, standards)


def thresholds(
    model: Model, release: Release, findings: Sequence[str], validation_fold: str | None
) -> dict[str, float]:
    from radquorum.evaluation.model.analysis import choose_thresholds

    return choose_thresholds(
        model_inputs(model, release, truth_of(release, findings)), validation_fold
    )
