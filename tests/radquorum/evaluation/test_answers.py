import numpy as np
import pytest

from consensus.closeness import cohen_kappa

HEADER = "case,finding,question,answer"
TREE = """
name: Small
findings:
  - id: bleed
    name: Bleed
    side: true
    questions:
      - {id: size, kind: grade, name: Size, options: [small, medium, large]}
      - {id: shift, kind: number, name: Shift, unit: mm, min: 0, max: 40, tolerance: 1}
      - {id: spaces, kind: choices, name: Spaces, options: [sulci, cisterns]}
"""


def rows(finding="bleed", **answers):
    return [(n, finding, name, v) for name, each in answers.items() for n, v in enumerate(each)]


def test_each_scale_has_its_figures(evaluate, table, tmp_path):
    (tree := tmp_path / "tree.yaml").write_text(TREE)
    true = rows(
        side=["left", "left", "right", "right", "left"],
        size=["small", "small", "medium", "large"],
        shift=[2, 4, 6, 8],
        spaces=["sulci;cisterns", "sulci"],
    )
    said = rows(
        "Bleed",
        side=["L", "R", "R", "Right"],
        Size=["large", "small", "medium", "Medium"],
        shift=[3, 5, 6, 12],
        depth=[1],
        spaces=["cisterns; sulci", "cisterns"],
    )
    files = table(HEADER, true, "truth.csv"), table(HEADER, said, "model.csv")
    result = evaluate("answers", *files, "--ontology", tree, "--out", tmp_path / "out")
    side, size, shift, spaces = result["questions"]
    assert (side["cases"], side["unanswered"], side["confusion"]) == (4, 1, [[1, 1], [0, 2]])
    assert (side["accuracy"]["estimate"], side["kappa"]["estimate"]) == (0.75, 0.5)
    assert (size["accuracy"]["estimate"], size["within_one_grade"]["estimate"]) == (0.5, 0.75)
    assert size["kappa"]["estimate"] == pytest.approx(cohen_kappa([0, 0, 1, 2], [2, 0, 1, 1], 3))
    assert (shift["mean_absolute_error"], shift["accuracy"]["estimate"]) == (1.5, 0.75)
    assert shift["limits"]["high"] == pytest.approx(1.5 + 1.96 * 3**0.5)
    # Mean squares: 121/6 between cases, 4.5 between the two, and 1.5 of error.
    assert shift["icc"]["estimate"] == pytest.approx((121 / 6 - 1.5) / (121 / 6 + 3))
    assert result["notes"][-1].endswith("left out: bleed: depth.")
    assert spaces["accuracy"]["estimate"] == 0.5
    assert "Bleed: Shift" in (tmp_path / "out" / "report.html").read_text()
    assert "what kind of question 'size'" in evaluate("answers", *files, fails=True)
    wrong = table(HEADER, rows(size=["small", "huge"]), "wrong.csv")
    message = evaluate("answers", files[0], wrong, "--ontology", tree, fails=True)
    assert "row 3, column 'answer': 'huge' is not known" in message


def test_kappa_s_interval_is_the_jackknife_s(evaluate, table):
    rng = np.random.default_rng(1)
    true = rng.integers(0, 4, 400)
    said = np.clip(true + rng.integers(-2, 2, 400), 0, 3)
    truth = table(
        "case,question,kind,answer", [(n, "q", "grade", v + 1) for n, v in enumerate(true)]
    )
    model = table("case,question,value", [(n, "q", v + 1.0) for n, v in enumerate(said)], "m.csv")
    low, high = evaluate("answers", truth, model)["questions"][0]["kappa"]["ci"]
    without = [cohen_kappa(np.delete(true, n), np.delete(said, n), 4) for n in range(400)]
    assert (high - low) / 2 == pytest.approx(1.96 * np.std(without) * 399**0.5, rel=0.02)


def test_sides_stand_beside_scores(evaluate, table):
    truth = table(
        "case,finding,side", [("a", "sdh", "left"), ("b", "sdh", "right"), ("c", "sdh", "")]
    )
    said = [("a", "sdh", 0.9, "left"), ("b", "sdh", 0.2, "left"), ("c", "sdh", 0.1, "left")]
    model = table("case,finding,score,side", said, "model.csv")
    assert evaluate("answers", truth, model)["questions"][0]["accuracy"]["estimate"] == 0.5
    only = "--cases", table("case", [("a",)], "cases.csv")
    assert evaluate("answers", truth, model, *only)["questions"][0]["accuracy"]["estimate"] == 1
