"""An imported model against a release's truth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from sqlalchemy import select

from app.cases.models import Series
from app.core import db
from app.imaging.masks.mask import Mask, grid_of
from app.projects.ontologies import versions
from app.releases import files
from app.releases.models import Release
from app.studies import mask_files, outputs
from app.studies.models import Model, ModelCase, ModelMask
from radquorum.errors import InputError
from radquorum.evaluation import analyses
from radquorum.evaluation.analyses import Progress
from radquorum.evaluation.lesions.matching import Scan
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
    return replace(output, subject=about)


def scores_of(model: Model) -> ScoreTable:
    cases, scores = outputs.scores_of(model)
    return ScoreTable(cases, list(model.findings), scores)


def _tested(release: Release, external: bool) -> pl.DataFrame:
    """The `case`, `case_id` and `series_id` of the test cases that have images."""
    cases = files.table(release, "cases", ["case", "split"])
    cases = cases.filter(pl.col("split").is_in(["test", "external"] if external else ["test"]))
    return cases.join(files.table(release, "links"), on="case").drop_nulls("series_id").sort("case")


def test_cases(release: Release, *, external: bool) -> list[int]:
    return _tested(release, external)["case_id"].to_list()


def _inputs(
    model: Model, release: Release, truth: ScoreTable, findings: Path | None = None
) -> ModelInputs:
    cases = files.table(release, "cases", ["case", *CASE_FACTS])
    facts = Table(release.name, cases.cast(pl.String), pl.int_range(len(cases), eager=True))
    tree = versions.tree(model.project, release.ontology_version)
    standards = standards_for(truth.findings, tree, read_standards(findings) if findings else {})
    return ModelInputs(scores_of(model), truth, merge_facts([case_facts(facts)]), standards)


def thresholds(
    model: Model, release: Release, findings: Sequence[str], validation_fold: str | None
) -> dict[str, float]:
    from radquorum.evaluation.model.analysis import choose_thresholds

    return choose_thresholds(_inputs(model, release, truth_of(release, findings)), validation_fold)


def judge_scores(
    model: Model,
    release: Release,
    *,
    findings: Path | None = None,
    validation_fold: str | None = None,
    progress: Progress = analyses.quiet,
) -> "Output":
    progress(0, None, "Loading the scores")
    inputs = _inputs(model, release, truth_of(release), findings)
    return headed(analyses.of_model(inputs, validation_fold, progress), model.name, release)


def judge_masks(
    model: Model,
    release: Release,
    *,
    finding: str,
    no_mask_is_empty: bool = False,
    progress: Progress = analyses.quiet,
    **rule: Any,
) -> "Output":
    """On the test and external cases. A positive case with no finished mask is left out."""
    finding = versions.tree(model.project, release.ontology_version).resolve(finding)
    if finding not in model.findings and not _masks(model, finding):
        raise InputError(f"{model.name} has no output for {finding}. Import its masks first.")
    labels = files.table(release, "hard_labels", ["case", finding]).rename({finding: "label"})
    cases = _tested(release, external=True).join(labels, on="case", maintain_order="left")
    drawn, predicted = _true_masks(release, finding), _masks(model, finding)
    scored = select(ModelCase.case_id).filter_by(model_id=model.id)
    blank = set(db.session().scalars(scored)) if no_mask_is_empty else set()
    scans: list[Callable[[], Scan]] = []
    unmatched = []
    for name, case_id, series_id, label in cases["case", "case_id", "series_id", "label"].rows():
        series_id, true_key = drawn.get(name, (series_id, None)) if label else (series_id, None)
        on_series, key = predicted.get(case_id, (series_id if case_id in blank else None, None))
        if on_series == series_id and (true_key or label == 0):
            scans.append(partial(_scan, name, series_id, true_key, key))
        else:
            unmatched.append(name)
    output = analyses.of_scans(scans, unmatched, progress, **rule)
    return headed(output, f"{model.name}'s masks of {finding}", release)


def _masks(model: Model, finding: str) -> dict[int, tuple[int, str]]:
    query = select(ModelMask).filter_by(model_id=model.id, finding=finding)
    return {mask.case_id: (mask.series_id, mask.key) for mask in db.session().scalars(query)}


def _true_masks(release: Release, finding: str) -> dict[str, tuple[int, str]]:
    masks = files.table(release, "mask_index").filter(finding=finding)
    rows = masks["case", "series_id", "mask_key"].rows()
    return {case: (series, key) for case, series, key in rows}


def _scan(name: str, series_id: int, *keys: str | None) -> Scan:
    geometry = mask_files.geometry_of(db.session().get_one(Series, series_id))
    true, predicted = (mask_files.load(key) if key else Mask.empty(geometry.shape) for key in keys)
    box = (true | predicted).box
    return Scan(name, true.to_array(box), predicted.to_array(box), grid_of(geometry).crop(box))
