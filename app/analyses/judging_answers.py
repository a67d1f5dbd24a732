"""An imported model's answers and marks against a release's."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from sqlalchemy import select

from app.cases.models import Series
from app.core import db
from app.imaging.masks.mask import grid_of
from app.predictions import answers, mask_files
from app.predictions.models import Model, ModelCase, ModelMask, PredictedCase
from app.releases import answer_tables, files, truth
from app.releases.models import Release
from ontology import QuestionKind
from radquorum.errors import InputError
from radquorum.evaluation import analyses
from radquorum.evaluation.analyses import Progress
from radquorum.evaluation.answers.analysis import SCALES, Answered, Scale
from radquorum.evaluation.answers.report import answers_output
from radquorum.evaluation.lesions.marks import Mark, MarkedScan, marks_of
from radquorum.evaluation.options import Lesions

if TYPE_CHECKING:
    from radquorum.evaluation.output import Output

Load = Callable[[], list[Mark]]


def judge_answers(model: Model, release: Release) -> "Output":
    """On the test and external cases."""
    tested = files.table(release, "cases", ["case", "split"]).filter(pl.col("split") != "train")
    tree, cases = files.ontology(release), tested.join(files.table(release, "links"), "case")
    names = dict(cases["case_id", "case"].iter_rows())
    sides = select(ModelCase.case_id, ModelCase.sides).filter_by(model_id=model.id)
    sided = {id_: each for id_, each in db.session().execute(sides) if id_ in names}
    true = answer_tables.answers_of(release).join(cases, "case", "semi", maintain_order="left")
    true = true.filter(pl.col("lesion").is_null()).drop_nulls("answer")
    answered = []
    for (finding, id_), rows in true.group_by("finding", "question", maintain_order=True):
        question = tree[finding].question(id_)
        if question is None or question.kind not in SCALES:
            continue
        said = answers.of(model, finding, id_)
        if question.kind == QuestionKind.SIDE:
            said = {case: each[finding] for case, each in sided.items() if finding in each} | said
        if said:
            column = "number" if SCALES[question.kind] == Scale.CONTINUOUS else "answer"
            theirs = {names[case]: value for case, value in said.items() if case in names}
            own = dict(rows["case", column].iter_rows())
            answered.append(Answered(finding, tree[finding].name, question, own, theirs))
    if not answered:
        raise InputError(
            f"{model.name} answers no question that has a finished answer in the test set of "
            f"{release.name}. Import its sides or answers, or finish the test cases' questions."
        )
    return truth.headed(answers_output(answered), f"{model.name}'s answers", release)


def has_marks(model: Model, release: Release, finding: str) -> bool:
    """Otherwise both sides are masks of the whole finding."""
    if (asked := files.ontology(release)[finding]).retired:
        raise InputError(f"{asked.name} is retired, so {release.name} has no labels of it.")
    has_lesions = any(question.kind == QuestionKind.LESIONS for question in asked.asked)
    return finding in answers.marked_findings(model) or (has_lesions and not asked.mask)


def judge_marks(
    model: Model,
    release: Release,
    finding: str,
    rule: Lesions,
    no_mask_is_empty: bool,
    progress: Progress,
) -> "Output":
    """On the test and external cases. A positive one whose lesions are unfinished is left out."""
    labels = files.table(release, "hard_labels", ["case", finding]).rename({finding: "label"})
    cases = truth.tested(release, external=True).join(labels, on="case", maintain_order="left")
    true = _true(release, finding)
    said = _predicted(model, finding, cases["case_id"].to_list(), no_mask_is_empty)
    scans: list[Callable[[], MarkedScan]] = []
    unmatched = []
    for name, case_id, label in cases["case", "case_id", "label"].iter_rows():
        parts = [] if label == 0 else true.get(name)
        if parts is not None and case_id in said:
            scans.append(partial(_scan, name, parts, said[case_id]))
        else:
            unmatched.append(name)
    output = analyses.of_scans(scans, unmatched, rule, progress)
    subject = f"{model.name}'s lesions of {files.ontology(release)[finding].name}"
    return truth.headed(output, subject, release)


def _scan(name: str, true: Sequence[Load], predicted: Load) -> MarkedScan:
    return MarkedScan(name, [mark for load in true for mark in load()], predicted())


def _pieces(series_id: int, key: str) -> list[Mark]:
    series, mask = db.session().get_one(Series, series_id), mask_files.load(key)
    grid = grid_of(mask_files.geometry_of(series)).crop(mask.box)
    return marks_of(series.case.name, mask.to_array(mask.box), grid) if mask else []


def _lesion(row: dict[str, Any]) -> list[Mark]:
    if row["x"] is None:
        return []
    pieces = _pieces(row["series_id"], row["mask_key"]) if row["mask_key"] else []
    voxels = [piece.voxels for piece in pieces if piece.voxels is not None]
    centre = row["x"], row["y"], row["z"]
    return [Mark(centre, row["diameter_mm"] or None, 1, np.concatenate(voxels) if voxels else None)]


def _true(release: Release, finding: str) -> dict[str, list[Load]]:
    """Each finished case's lesions, or if it is asked for none, the pieces of its mask."""
    found = defaultdict[str, list[Load]](list)
    lesions = answer_tables.lesions_of(release).filter(finding=finding)
    if lesions.is_empty():
        masks = files.table(release, "mask_index").filter(finding=finding)
        rows = masks["case", "series_id", "mask_key"].iter_rows()
        return {case: [partial(_pieces, series_id, key)] for case, series_id, key in rows}
    finished = lesions.filter((pl.col("finished") == 1).all().over("case"))
    for row in finished.iter_rows(named=True):
        found[row["case"]].append(partial(_lesion, row))
    return dict(found)


def _predicted(
    model: Model, finding: str, case_ids: list[int], no_mask_is_empty: bool
) -> dict[int, Load]:
    """A table of marks has no row for a scan in which the model found nothing."""
    if marked := answers.of(model, finding, answers.MARKS):
        marks = {id_: [Mark(m[:3], *m[3:]) for m in marked.get(id_, ())] for id_ in case_ids}
        return {id_: each.copy for id_, each in marks.items()}
    masks = db.session().scalars(select(ModelMask).filter_by(model_id=model.id, finding=finding))
    found: dict[int, Load] = {m.case_id: partial(_pieces, m.series_id, m.key) for m in masks}
    if not found:
        raise InputError(f"{model.name} has no marks or masks of {finding}. Import them first.")
    scored = select(ModelCase.case_id).filter_by(model_id=model.id)
    run_on = select(PredictedCase.case_id).filter_by(model_id=model.id, was_refused=False)
    blank = db.session().scalars(scored if no_mask_is_empty else run_on)
    return dict[int, Load].fromkeys(blank, list) | found
