import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from radquorum.evaluation import roc
from radquorum.evaluation.model.analysis import grade
from radquorum.evaluation.model.performance import measure

HEADER = "case,finding,score,truth,split,site,age,sex"


def rows_of(split, count, separation, seed, finding="bleed"):
    generator = np.random.default_rng(seed)
    return [
        [
            f"{split}{at}",
            finding,
            round(generator.normal(separation * (at % 3 == 0)), 3),
            int(at % 3 == 0),
            split,
            f"site {at % 2}",
            20 + at % 70,
            "FM"[at % 4 // 2],
        ]
        for at in range(count)
    ]


def cohort(test_seed=3):
    parts = [("train", 150, 2), ("validation", 90, 2), ("external", 200, 0.6)]
    rows = [row for seed, part in enumerate(parts) for row in rows_of(*part, seed)]
    return rows + rows_of("test", 200, 2, test_seed)


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 4]))
def test_figures_agree_with_scikit_learn(seed, beta):
    truth = np.arange(40) % 4 == 0
    scores = np.random.default_rng(seed).normal(truth, 1).round(1)
    threshold = roc.curve(scores, truth).best_threshold(beta)
    ours, calls = measure(scores, 1.0 * truth, threshold), scores >= threshold
    assert ours.auc.estimate == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert ours.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    assert ours.mcc == pytest.approx(metrics.matthews_corrcoef(truth, calls))
    assert ours.precision.estimate == pytest.approx(metrics.precision_score(truth, calls))
    precision, recall, _ = metrics.precision_recall_curve(truth, scores)
    best = (1 + beta**2) * precision * recall / np.maximum(beta**2 * precision + recall, 1e-12)
    assert metrics.fbeta_score(truth, calls, beta=beta) == pytest.approx(best.max())


def test_a_whole_evaluation(evaluate, table, tmp_path):
    (one,) = evaluate("model", table(HEADER, cohort()), "--out", tmp_path / "out")["findings"]
    assert (one["fit_to_ship"], one["training_cases"]) == (True, 50)
    change = one["external_minus_internal"]["auc"]
    assert change["estimate"] < -0.1
    assert change["grade"] == "substantial"
    groups = {(part["by"], part["group"]): part["performance"] for part in one["subgroups"]}
    assert {("site", "site 1"), ("age", "80 and over"), ("sex", "female")} < set(groups)
    assert sum(part["positives"] for (by, _), part in groups.items() if by == "age") == 134
    assert "Precision and recall of bleed" in (tmp_path / "out" / "report.html").read_text()
    assert (tmp_path / "out" / "subgroups.csv").exists()


def test_the_test_set_has_no_part_in_the_threshold(evaluate, table):
    first, second = (evaluate("model", table(HEADER, cohort(s)))["findings"][0] for s in (3, 4))
    assert first["threshold"] == second["threshold"] is not None
    (alone,) = evaluate("model", table(HEADER, rows_of("test", 60, 2, 0)))["findings"]
    assert (alone["threshold"], alone["test"]["sensitivity"]["estimate"]) == (None, None)
    assert alone["shortfalls"] == ["no threshold", "training cases unknown"]


def test_criticality_lowers_the_threshold_and_standards_are_held(evaluate, table):
    def run(*standard):
        header = "finding,criticality,published_auc,training_cases"
        findings = table(header, [("Bleed", *standard)], "findings.csv")
        return evaluate("model", table(HEADER, cohort()), "--findings", findings)["findings"][0]

    mild, grave = run(1, 0.99, 49), run(5, "", "")
    assert (mild["beta"], grave["beta"]) == (1, 4)
    assert grave["threshold"] < mild["threshold"]
    assert mild["shortfalls"] == ["AUC under the published 0.99", "under 50 training cases"]


def test_a_missing_score_is_not_zero_and_strangers_are_listed(evaluate, table):
    truth = table("case,a,b", [(1, 1, 1), (2, 1, 0), (3, 0, 0), (4, 0, 1), (5, 1, "")], "truth.csv")
    scores = table("case,A,z", [(1, 0.9, 0), (2, "", 0), (3, 0.2, 0), (4, 0.1, 0), ("05", 0, 0)])
    result = evaluate("model", scores, "--truth", truth)
    (one,) = result["findings"]
    assert (one["test"]["auc"]["estimate"], one["test"]["unscored"]) == (1, 2)
    assert (result["unmatched_cases"], result["unmatched_findings"]) == (["05"], ["z"])
    assert result["unscored_findings"] == ["b"]


def test_validation_may_be_a_file_of_other_patients(evaluate, table):
    header = "case,patient,score,truth"
    test = table(header, [(1, "p", 0.9, 1), (2, "q", 0.1, 0)])
    other = table(header, [(3, "r", 0.7, 1), (4, "s", 0.2, 0)], "v.csv")
    assert evaluate("model", test, "--validation", other)["findings"][0]["threshold"] == 0.7
    assert "in both" in evaluate("model", test, "--validation", test, fails=True)
    other = table(header, [(3, "p", 0.7, 1), (4, "s", 0.2, 0)], "v.csv")
    assert "one split" in evaluate("model", test, "--validation", other, fails=True)


@pytest.mark.parametrize(
    ("change", "wanted"),
    [(-0.049, "little"), (0.85 - 0.9, "modest"), (0.099, "modest"), (0.9 - 0.8, "substantial")],
)
def test_grades(change, wanted):
    assert grade(change) == wanted


def test_spellings_of_a_finding_are_one_and_an_unused_standard_is_named(evaluate, table):
    name = "acute_subdural_haematoma"
    rows = [(1, name, 0.9, 1), (2, name.upper(), 0.2, 0), (3, name, 0.4, 1), (4, name, 0.5, 0)]
    standards = [("Acute subdural haematoma", 0.9), ("skul fracture", 0.8)]
    given = table("finding,published_auc", standards, "findings.csv")
    result = evaluate("model", table("case,finding,score,truth", rows), "--findings", given)
    [finding] = result["findings"]
    assert (finding["test"]["auc"]["estimate"], finding["published_auc"]) == (0.75, 0.9)
    assert "skul fracture" in result["notes"][-1]


def test_a_data_frames_row_numbers_are_no_finding(evaluate, tmp_path):
    (path := tmp_path / "scores.csv").write_text(",case,bleed,truth\n0,a,0.1,0\n1,b,0.3,1\n")
    assert [one["finding"] for one in evaluate("model", path)["findings"]] == ["bleed"]
