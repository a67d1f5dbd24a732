import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from consensus.masks import Grid
from radquorum.evaluation.lesions.matching import Scan, match_scan
from radquorum.evaluation.options import Lesions

SHAPE = (48, 40, 30)


def balls(*lesions):
    """Each is (centre, diameter in mm, value), on 0.5 mm voxels."""
    result, places = np.zeros(SHAPE, np.float32), np.indices(SHAPE).T
    for centre, diameter, value in lesions:
        result[(np.linalg.norm(places - centre, axis=-1) <= diameter - 0.5).T] = value
    return result


def save(path, values, flipped=False):
    affine = np.diag([0.5, 0.5, 0.5, 1])
    if flipped:
        values, affine[0, 0], affine[0, 3] = values[::-1], -0.5, 0.5 * (SHAPE[0] - 1)
    path.parent.mkdir(exist_ok=True)
    nibabel.Nifti1Image(values, affine).to_filename(path)


def test_detection_figures(evaluate, tmp_path):
    small, middle, large, stray = (4, 4, 4), (10, 25, 10), (32, 20, 15), (44, 4, 4)
    cases = {
        "both": ([(small, 2, 1), (large, 10, 2)], [(large, 10, 0.9), (stray, 2, 0.8)]),
        "one": ([(middle, 5, 1)], [(middle, 5, 0.7), (stray, 2, 0.4)]),
        "clear": ([], []),
        "false": ([], [(small, 2, 0.6), (stray, 2, 0.6)]),
    }
    for name, (true, predicted) in cases.items():
        save(tmp_path / "true" / f"{name}.nii.gz", balls(*true))
        save(tmp_path / "model" / f"{name}.nii", balls(*predicted), flipped=True)
    save(tmp_path / "true" / "alone.nii", balls((small, 2, 1)))
    result = evaluate("lesions", tmp_path / "true", tmp_path / "model", "--out", tmp_path / "out")
    assert result["lesion_sensitivity"]["estimate"] == pytest.approx(2 / 3)
    assert [(s["count"], s["total"]) for s in result["by_diameter"].values()] == [
        (0, 1),
        (1, 1),
        (1, 1),
    ]
    assert (
        result["patient_sensitivity"]["estimate"]
        == result["patient_specificity"]["estimate"]
        == 0.5
    )
    assert result["false_positives_per_scan"] == {
        "all": 0.75,
        "with_lesions": 0.5,
        "without_lesions": 1,
    }
    assert result["dice"]["found_lesions"] == pytest.approx(1)
    points = [(p["false_positives_per_scan"], p["sensitivity"] * 3) for p in result["froc"]]
    assert points == [(0, 1), (0.25, 1), (0.25, 2), (0.75, 2)]
    assert result["unmatched"] == ["alone"]
    assert "FROC curve" in (tmp_path / "out" / "report.html").read_text()


def test_masks_on_other_grids_are_refused(evaluate, tmp_path):
    save(tmp_path / "a.nii", balls())
    save(tmp_path / "b.nii", balls()[1:])
    assert "grid" in evaluate("lesions", tmp_path / "a.nii", tmp_path / "b.nii", fails=True)


def test_one_prediction_over_two_lesions_depends_on_the_rule():
    truth, predicted = np.zeros((2, 1, 3, 9), bool)
    truth[0, 1, [0, 1, 2, 6, 7]], predicted[0, 1, :8] = True, True
    scan = Scan("a", truth, predicted, Grid.regular(truth.shape))

    def found(rule):
        result = match_scan(scan, rule)
        return [bool(one.found_by) for one in result.lesions], len(result.false_positives)

    assert found(Lesions()) == ([True, True], 0)
    assert found(Lesions(match="iou")) == ([True, False], 0)
    assert found(Lesions(match="iou", iou=0.5)) == ([False, False], 1)


@given(st.integers(0, 10**6), st.sampled_from([(1, 150, 3), (12, 12, 4)]))
def test_a_diameter_is_the_longest_distance(seed, shape):
    mask = np.random.default_rng(seed).random(shape) < 0.7
    mask[..., 1] = True
    spacing = (2.0, 0.5, 0.7)
    result = match_scan(Scan("a", mask, mask, Grid.regular(shape, spacing)), Lesions())
    longest = pdist(np.argwhere(mask) * spacing).max() + 0.5
    assert max(one.diameter_mm for one in result.lesions) == pytest.approx(longest, abs=1e-3)
    assert result.dice == pytest.approx(1)
