import nibabel
import numpy as np
import pytest

from radquorum.evaluation.lesions.marks import Mark, MarkedScan, match_marked
from radquorum.evaluation.options import Lesions

TRUE = [("a", 0, 0, 0, 10), ("a", 30, 0, 0, 2), ("b", -5, 8, 20, 6), ("c", "", "", "", "")]
PREDICTED = [
    ("a", 4.9, 0, 0, 0.9),  # Within the radius of the large lesion.
    ("c", 0, 0, 0, 0.8),
    ("a", 0, 1, 0, 0.7),  # The large lesion again: neither a new hit nor false.
    ("a", 30, 2.9, 0, 0.6),  # Outside the small one, but within 3 mm.
    ("b", 5, -8, 20, 0.5),  # Mirrored.
    ("a", 0, 0, 5.1, 0.4),
]


def curve(result):
    return [tuple(point.values()) for point in result["froc"]]


def test_the_froc_of_marks_is_as_by_hand(evaluate, table, tmp_path):
    truth = table("case,x,y,z,diameter", TRUE, "truth.csv")
    predicted = table("case,x,y,z,score", PREDICTED, "model.csv")
    result = evaluate("lesions", truth, predicted, "--out", tmp_path / "out")
    assert curve(result) == [
        (0.9, 0, 1 / 3),
        (0.8, 1 / 3, 1 / 3),
        (0.6, 1 / 3, 2 / 3),
        (0.5, 2 / 3, 2 / 3),
        (0.4, 1, 2 / 3),
    ]
    assert result["froc_score"] == pytest.approx((2 * 1 / 3 + 5 * 2 / 3) / 7)
    assert [(s["count"], s["total"]) for s in result["by_diameter"].values()] == [
        (1, 1),
        (0, 1),
        (1, 1),
    ]
    assert result["dice"] == {"scans_with_lesions": None, "found_lesions": None}
    assert "ranked by score" in (tmp_path / "out" / "report.html").read_text()
    strict = evaluate("lesions", truth, predicted, "--within", 1, "--least-score", 0.6)
    assert curve(strict) == [(0.9, 0, 1 / 3), (0.8, 1 / 3, 1 / 3), (0.6, 2 / 3, 1 / 3)]


def test_a_scan_is_clear_only_if_a_table_says_so(evaluate, table):
    rows = [
        ("a", "aneurysm", 0, 0, 0, 1),
        ("b", "aneurysm", "", "", "", 0),
        ("c", "clip", 0, 0, 0, 1),
    ]
    truth = table("case,finding,x,y,z,finished", rows, "truth.csv")
    predicted = table("seriesuid,coordX,coordY,coordZ", [(c, 0, 0, 0) for c in "abcde"], "m.csv")
    assert "several findings: aneurysm, clip" in evaluate("lesions", truth, predicted, fails=True)
    chosen = "lesions", truth, predicted, "--finding", "Aneurysm"
    assert "does not name d, e" in evaluate(*chosen, fails=True)
    cases = table("case,split", [(c, "train" if c == "e" else "test") for c in "abcdef"])
    result = evaluate(*chosen, "--cases", cases)
    assert (curve(result), result["unmatched"]) == ([(1, 2 / 4, 1)], ["b"])
    partial = table("case,x,y,z", [("a", 1, "", 3)], "partial.csv")
    assert "row 2, column 'y'" in evaluate("lesions", partial, predicted, fails=True)


def test_marks_meet_masks_in_patient_coordinates(evaluate, table, tmp_path):
    voxels = np.zeros((40, 40, 8), np.uint8)
    voxels[5:35, 5, 4] = voxels[5, 5:35, 4] = 1  # A corner, whose middle is outside it.
    (masks := tmp_path / "masks").mkdir()
    nibabel.Nifti1Image(voxels, np.eye(4)).to_filename(masks / "a.nii.gz")
    marks = [("a", -30, -6, 4, 0.9), ("a", -12, -12, 4, 0.8), ("a", 30, 6, 4, 0.7)]
    result = evaluate("lesions", masks, table("case,x,y,z,score", marks))
    assert curve(result) == [(0.9, 0, 1), (0.8, 1, 1), (0.7, 2, 1)]
    result = evaluate("lesions", table("case,x,y,z", [("a", -12, -12, 4), ("b", 0, 0, 0)]), masks)
    assert (curve(result), result["unmatched"]) == ([(1, 0, 1)], ["b"])


def test_the_order_of_marks_changes_nothing():
    rng = np.random.default_rng(0)
    for _ in range(50):
        truth = [Mark(rng.uniform(0, 9, 3).tolist(), rng.uniform(2, 9)) for _ in range(4)]
        said = [Mark(rng.uniform(0, 9, 3).tolist(), None, rng.integers(3)) for _ in range(8)]
        one, other = (
            match_marked(MarkedScan("a", truth, m), Lesions()) for m in (said, said[::-1])
        )
        assert one == other
        assert sum(len(each.found_by) for each in one.lesions) + len(one.false_positives) == 8
