"""A model against a release's truth."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from app.cases.models import Series
from app.core import db
from app.imaging.masks.mask import Mask, grid_of
from app.predictions import mask_files
from app.predictions.models import Model, ModelCase, ModelMask, PredictedCase
from app.projects.ontologies import versions
from app.releases import files, truth
from app.releases.models import Release
from radquorum.errors import InputError
from radquorum.evaluation import analyses
from radquorum.evaluation.analyses import Progress
from radquorum.evaluation.lesions.matching import Scan
from radquorum.evaluation.options import Judging, Lesions

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output


def judge_scores(
    model: Model,
    release: Release,
    options: Judging,
    findings: Path | None,
    progress: Progress,
) -> "Output":
    progress(0, None, "Loading the scores")
    inputs = truth.model_inputs(model, release, truth.truth_of(release), findings)
    return truth.headed(analyses.of_model(inputs, options, progress), model.name, release)


def judge_masks(
    model: Model,
    release: Release,
    finding: str,
    rule: Lesions,
    no_mask_is_empty: bool,
    progress: Progress,
) -> "Output":
    """On the test and external cases. A positive case with no finished mask is left out."""
    tree = versions.tree(model.project, release.ontology_version)
    finding = tree.resolve(finding)
    if finding not in model.findings and not _masks(model, finding):
        raise InputError(
            f"{model.name} has no output for {tree[finding].name}. Import its masks first."
        )
    labels = files.table(release, "hard_labels", ["case", finding]).rename({finding: "label"})
    cases = truth.tested(release, external=True).join(labels, on="case", maintain_order="left")
    drawn, predicted = _true_masks(release, finding), _masks(model, finding)
    scored = select(ModelCase.case_id).filter_by(model_id=model.id)
    run_on = select(PredictedCase.case_id).filter_by(model_id=model.id, was_refused=False)
    blank = set(db.session().scalars(scored if no_mask_is_empty else run_on))
    scans: list[Callable[[], Scan]] = []
    unmatched = []
    for name, case_id, series_id, label in cases["case", "case_id", "series_id", "label"].rows():
        series_id, true_key = drawn.get(name, (series_id, None)) if label else (series_id, None)
        on_series, key = predicted.get(case_id, (series_id if case_id in blank else None, None))
        if on_series == series_id and (true_key or label == 0):
            scans.append(partial(_scan, name, series_id, true_key, key))
        else:
            unmatched.append(name)
    output = analyses.of_scans(scans, unmatched, rule, progress)
    return truth.headed(output, f"{model.name}'s masks of {tree[finding].name}", release)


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
