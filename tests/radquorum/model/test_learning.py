"""One small model is trained, and its folder and predictions are held to the planted truth."""

import hashlib
import json
import shutil

import nibabel
import numpy as np
import polars as pl
import pytest
import SimpleITK
from click.testing import CliRunner
from nibabel import orientations
from sklearn.metrics import fbeta_score, roc_auc_score

from radquorum.errors import InputError
from radquorum.model import commands
from radquorum.model.options import Training
from radquorum.model.predicting import predict
from radquorum.model.training import train
from tests.radquorum.model.exports import AFFINE, head, save, write_export


def with_gaps(case, labels, masks):
    """Most bright balls have no label or no mask. Taken as absent, they would unteach the rest."""
    number = int(case[4:])
    if number % 2 and number % 3 == 0:
        labels |= {"bright": None, "ball": None}
    if number % 3 < 2:
        masks.clear()


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return write_export(tmp_path_factory.mktemp("export"), 60, change=with_gaps)


@pytest.fixture(scope="module")
def model(export, tmp_path_factory):
    train(export, out := tmp_path_factory.mktemp("model"), Training(folds=2, steps=60))
    return out


def scores_of(path):
    return {(row["case"], row["finding"]): row for row in pl.read_csv(path).iter_rows(named=True)}


def voxels(path):
    return np.asarray(nibabel.load(path).dataobj) > 0


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


def test_the_folder_holds_out_of_fold_scores_thresholds_and_the_checksum(model, export):
    described = json.loads((model / "model.json").read_text())
    assert {path.name for path in model.iterdir()} == {
        *("model.json", "fold-0.safetensors", "fold-1.safetensors", "out_of_fold.csv"),
        *("thresholds.csv", "card.html", "curves.csv", "curves.svg", "progress.json"),
    }
    checksum = hashlib.sha256((export / "release.json").read_bytes()).hexdigest()
    assert described["release"]["checksum"] == checksum
    assert checksum in (model / "card.html").read_text()
    assert [path.name for path in model.iterdir() if b"case05" in path.read_bytes()] == [
        "out_of_fold.csv"
    ]
    assert json.loads((model / "progress.json").read_text())["stage"] == "Finished"
    curves = pl.read_csv(model / "curves.csv").filter(fold=0)
    assert curves["held_out_masks"][-1] < curves["masks"][0] / 2

    scores = pl.read_csv(model / "out_of_fold.csv")
    assert set(scores["finding"]) == {"ball", "bright", "dark"}
    held_out = {(f"case{n:02}", n % 5) for n in range(60) if n % 5 < 2}
    assert set(scores["case", "fold"].iter_rows()) == held_out
    labels = pl.read_parquet(export / "labels.parquet")
    for finding, threshold, beta in pl.read_csv(model / "thresholds.csv").iter_rows():
        known = scores.filter(finding=finding).join(labels, "case").drop_nulls(finding)
        truth, score = known[finding].to_numpy() > 0.5, known["score"].to_numpy()
        assert described["figures"][finding]["auc"] == pytest.approx(roc_auc_score(truth, score))
        assert roc_auc_score(truth, score) > 0.95
        best = max(fbeta_score(truth, score >= cut, beta=4) for cut in score)
        assert (beta, fbeta_score(truth, score >= threshold, beta=4)) == (4, pytest.approx(best))


def test_a_case_with_a_gap_is_scored_by_what_it_shows(model):
    scores = scores_of(model / "out_of_fold.csv")
    assert min(scores[case, "bright"]["score"] for case in ("case15", "case21", "case45")) > 0.5


def test_a_mirrored_image_swaps_its_side_though_training_had_only_the_left(model, tmp_path):
    values, masks = head(100, {"bright": "left"})
    save(values, tmp_path / "in" / "left.nii.gz")
    save(values[::-1], tmp_path / "in" / "right.nii")
    predict(model, [tmp_path / "in"], out := tmp_path / "out")
    scores = scores_of(out / "scores.csv")
    assert [scores[case, "bright"]["side"] for case in ("left", "right")] == ["left", "right"]
    assert scores["left", "bright"]["score"] == pytest.approx(
        scores["right", "bright"]["score"], abs=2e-6
    )
    assert scores["left", "dark"]["side"] is None
    assert dice(voxels(out / "left" / "bright.nii.gz"), masks["bright"]) > 0.8
    assert dice(voxels(out / "right" / "bright.nii.gz"), masks["bright"][::-1]) > 0.8
    for case in ("left", "right"):
        children = (scores[case, child]["score"] for child in ("bright", "dark"))
        assert scores[case, "ball"]["score"] >= max(children)


def test_a_mask_lies_on_its_images_own_grid_however_that_is_stored(model, tmp_path):
    values, masks = head(101, {"bright": "right", "dark": "left"})
    fine = {"image": values, "truth": masks["bright"].astype(np.uint8)}
    fine = {name: each.repeat(2, 0).repeat(3, 2) for name, each in fine.items()}
    affine = nibabel.affines.from_matvec(AFFINE[:3, :3] / [2, 1, 3], [-31, 7, 120])
    turn = orientations.axcodes2ornt("ILP")
    image, truth = (nibabel.Nifti1Image(each, affine).as_reoriented(turn) for each in fine.values())
    image.to_filename(turned := tmp_path / "turned.nii.gz")
    SimpleITK.WriteImage(SimpleITK.ReadImage(turned), other := tmp_path / "other.nrrd")
    predict(model, [turned, other], out := tmp_path / "out")
    for case in ("turned", "other"):
        drawn = nibabel.load(out / case / "bright.nii.gz")
        assert np.allclose(drawn.affine, image.affine)
        assert dice(drawn.get_fdata() > 0, truth.get_fdata() > 0) > 0.8
        assert scores_of(out / "scores.csv")[case, "bright"]["side"] == "right"


def test_bad_images_are_listed_and_the_rest_are_written(model, tmp_path):
    values, _ = head(102, {"bright": "left"})
    save(values, tmp_path / "in" / "good.nii.gz")
    save(head(103, {"bright": "left"})[0], tmp_path / "in" / "alike.nii.gz")
    save(head(104, {})[0], tmp_path / "in" / "normal.nii.gz")
    save(values, tmp_path / "in" / "unplaced.nii.gz", None)
    save(values.clip(0), tmp_path / "in" / "windowed.nii.gz")
    save(np.stack([values, values], -1), tmp_path / "in" / "twice.nii.gz")
    (tmp_path / "in" / "text.nii").write_text("Not an image.")
    out, features, progress = (tmp_path / name for name in ("out", "f.parquet", "progress.json"))
    options = ["--out", out, "--features", features, "--progress", progress, "--json"]
    done = CliRunner().invoke(commands.predict, map(str, [model, tmp_path / "in", *options]))
    assert isinstance(done.exception, InputError)
    reasons = {each["case"]: each["reason"] for each in json.loads(done.stdout)["refused"]}
    assert reasons.keys() == {"text", "twice", "windowed"}
    assert "Hounsfield" in reasons["windowed"]
    assert "2 volumes" in reasons["twice"]
    assert scores_of(out / "scores.csv")["unplaced", "bright"]["side"] is None
    assert not (out / "normal").exists()
    assert json.loads(progress.read_text()) == {"stage": "Finished", "done": 7, "total": 7}
    vector = {case: np.array(each) for case, each in pl.read_parquet(features).iter_rows()}
    assert vector["good"] @ vector["good"] == pytest.approx(1, abs=1e-5)
    assert vector["good"] @ vector["alike"] > vector["good"] @ vector["normal"]


def test_predicting_refuses_what_would_mix_up_results(model, tmp_path):
    one, other = (save(head(0, {})[0], tmp_path / each / "same.nii.gz") for each in "ab")
    with pytest.raises(InputError, match="would be one case"):
        predict(model, [one, other], tmp_path / "out")
    with pytest.raises(InputError, match="is not empty"):
        predict(model, [one], other.parent)
    with pytest.raises(InputError, match="radquorum images"):
        predict(model, [model], tmp_path / "out")
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / "fold-1.safetensors").write_bytes((model / "fold-1.safetensors").read_bytes()[:999])
    with pytest.raises(InputError, match=r"fold-1\.safetensors is missing or damaged"):
        predict(copy, [one], tmp_path / "out")
    (copy / "model.json").write_text("{}")
    with pytest.raises(InputError, match=r"model\.json is damaged"):
        predict(copy, [one], tmp_path / "out")
