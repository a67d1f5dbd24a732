import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from radquorum.errors import InputError
from radquorum.evaluation.intervals import benjamini_hochberg, verdicts
from radquorum.evaluation.options import Comparison, Coverage
from radquorum.evaluation.readers import bootstrap, moments
from radquorum.evaluation.readers.analysis import analyse_readers
from radquorum.evaluation.readers.ratings import Ratings, gather
from radquorum.evaluation.readers.simulation import check_coverage
from radquorum.tables.reader import read_table

HEADER = "finding,reader,case,arm,score,truth"


def study(finding="bleed", positives=12, seed=0, gain=1.5):
    generator = np.random.default_rng(seed)
    return [
        [finding, f"R{reader}", f"c{case}", arm, int(np.clip(score, 1, 7)), int(case < positives)]
        for reader, case, arm in itertools.product(range(4), range(40), ("unaided", "aided"))
        for score in [generator.normal(2.5 + (case < positives) * (1 + gain * (arm == "aided")), 1)]
    ]


@given(st.integers(0, 10**6), st.sampled_from([3, 40]), st.booleans())
def test_moments_equal_their_definition(seed, levels, by_pairs):
    generator = np.random.default_rng(seed)
    scores = generator.integers(levels, size=(2, 3, 9)).astype(float)
    scores[generator.random(scores.shape) < 0.2] = np.nan
    truth = np.arange(9) < 4
    low, high = scores[..., ~truth, None], scores[..., None, truth]
    kernel = (high > low) + (high == low) / 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(moments, "_MOST_COLUMNS", 0 if by_pairs else 10**6)
        sums = moments.moments(moments.Panel(scores, truth)).sums
    for shared in itertools.product((0, 1), repeat=3):
        second = "".join(a if flag else b for a, b, flag in zip("rij", "skl", shared, strict=True))
        assert sums[shared] == pytest.approx(np.einsum(f"arij,b{second}->ab", kernel, kernel))


@given(st.integers(0, 10**6), st.sampled_from([7, 500]))
def test_a_bootstrap_sample_is_the_figure_of_its_drawn_cases(seed, levels):
    generator = np.random.default_rng(seed)
    scores, truth = generator.integers(levels, size=(2, 60)).astype(float), np.arange(60) % 3 == 0
    patients = np.arange(60) // 2
    samples = bootstrap.draw_samples(2, patients, 1, seed)
    weights = samples.cases[:, 1]
    assert (weights[::2] == weights[1::2]).all()
    auc = bootstrap.sampled_aucs(scores, truth, samples)[1, 1]
    assert auc == pytest.approx(roc_auc_score(truth, scores[1], sample_weight=weights))
    counts = bootstrap.sampled_counts(scores, truth, levels / 2, samples)
    mcc = bootstrap.call_figures(counts)["mcc"][1, 1]
    assert mcc == pytest.approx(
        matthews_corrcoef(truth, scores[1] >= levels / 2, sample_weight=weights), abs=1e-6
    )


@given(st.lists(st.floats(0, 1), min_size=1))
def test_benjamini_hochberg_agrees_with_scipy(values):
    assert benjamini_hochberg([None, *values]) == pytest.approx(
        [None, *false_discovery_control(values)]
    )


@pytest.mark.parametrize(
    ("interval", "wanted"),
    [
        ((0.06, 0.1), ["clinically superior", "statistically superior", "non-inferior"]),
        ((0.05, 0.1), ["statistically superior", "non-inferior"]),
        ((0, 0.1), ["non-inferior"]),
        ((-0.04, -0.01), ["statistically inferior", "non-inferior"]),
        ((-0.05, 0.1), ["inconclusive"]),
        ((-0.2, -0.06), ["clinically inferior", "statistically inferior"]),
    ],
)
def test_verdicts(interval, wanted):
    assert verdicts(interval, 0.05) == wanted


def test_findings_that_cannot_be_analysed_say_why_and_the_rest_go_on(evaluate, table, tmp_path):
    tied = [[*row[:4], 1, row[5]] for row in study("<b>tied")]
    rows = study() + study("none", 0) + study("one", 1) + tied
    result = evaluate("readers", table(HEADER, rows), "--bootstrap", 200, "--out", tmp_path / "out")
    good, none, one, flat = result["findings"]
    assert result["arms"] == ["aided", "unaided"]
    assert good["difference"]["estimate"] > 0
    assert "statistically superior" in good["mcc_difference"]["verdicts"]
    assert "no positive" in none["reason"]
    assert "only one positive" in one["reason"]
    assert "tied" in flat["reason"]
    assert [f["difference"]["ci"] for f in (none, one, flat)] == [None] * 3
    report = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;tied" in report
    assert "shift in the readers" in report
    assert (tmp_path / "out" / "findings.csv").read_text().count("\n") == 5


def test_row_order_separator_and_letter_case_change_nothing(evaluate, table, tmp_path):
    rows = study()
    clean = evaluate("readers", table(HEADER, rows), "--bootstrap", 100)
    lines = ["Pilot study", "", "Finding;Reader ID;Case;ARM;Score;Truth"]
    for at, (*row, arm, score, truth) in enumerate(reversed(rows)):
        arm = arm.upper() if at > 99 else arm
        lines.append(";".join([*row, f" {arm}", f"{score},0", "Yes" if truth else "no"]))
    (tmp_path / "typed.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert evaluate("readers", tmp_path / "typed.csv", "--bootstrap", 100) == clean


def test_batches_give_the_same_ratings_as_one_table(table):
    whole = read_table(table(HEADER, study() + study("other", 5, 1)), required=HEADER.split(","))
    parts = [whole.filter(whole.rows % 3 == rest) for rest in range(3)]
    assert np.array_equal(gather(parts).scores, gather([whole]).scores)
    with pytest.raises(InputError, match="more than one score"):
        gather([*parts, parts[0]])


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (
            ["bleed", "R0", "c0", "aided", 2, 1],
            "score for finding bleed, arm aided, reader R0, case c0",
        ),
        (["bleed", "R9", "c0", "aided", 2, 0], "more than one truth"),
        (["bleed", "R9", "c0", "aided", "high", 1], "high"),
        (["bleed", "R0", "c0", "third", 2, 1], "Choose the two"),
    ],
)
def test_bad_ratings_are_refused(evaluate, table, extra, message):
    assert message in evaluate("readers", table(HEADER, [*study(), extra]), fails=True)


def test_scores_that_differ_only_in_double_precision_are_no_tie(evaluate, table):
    rows = [["f", r, c, "a", 1 + (c < 3) * 1e-12, int(c < 3)] for r in (1, 2) for c in range(6)]
    assert evaluate("readers", table(HEADER, rows))["findings"][0]["arms"][0]["auc"] == 1


def test_reading_time_and_the_model_against_unaided_readers(evaluate, table):
    rows = [
        [
            *row,
            30
            + int(row[2][1:]) % 5
            + int(row[1][1]) * (row[3] == "aided")
            - 9 * (row[3] == "aided"),
        ]
        for row in study()
    ]
    model = table("case,Bleed", [(f"c{c}", 0.9 if c < 12 else 0.1) for c in range(39)], "m.csv")
    cuts = table("finding,threshold", [("BLEED", 0.5)], "cuts.csv")
    result = evaluate(
        "readers", table(HEADER + ",seconds", rows), "--model", model, "--thresholds", cuts
    )
    change = result["reading_time"]["difference"]
    assert change["estimate"] == pytest.approx(-7.5)
    assert -9 <= change["ci"][0] < -7.5 < change["ci"][1] <= -6
    compared = result["findings"][0]["model"]
    assert (compared["auc"]["estimate"], compared["mcc"]["estimate"]) == pytest.approx((1, 1))
    assert compared["unscored_cases"] == 1
    assert "clinically superior" in compared["auc_difference"]["verdicts"]


def test_the_mean_roc_curve_has_the_mean_auc():
    from radquorum.evaluation.readers.analysis import ROC_GRID

    truth = np.arange(300) < 100
    scores = np.random.default_rng(0).normal(truth * 1.2, 1, (1, 3, 300)).round()
    (arm,) = analyse_readers(Ratings.of_arrays(scores, truth), Comparison()).findings[0].arms
    assert np.trapezoid(arm.roc, ROC_GRID) == pytest.approx(arm.auc, abs=2e-3)


def test_intervals_cover_the_truth_in_roe_metz_studies():
    for result in check_coverage(Coverage(trials=200), structures=("HH",)).results:
        assert 0.9 <= result.coverage.estimate < 1, result


def test_a_misspelt_reader_is_pointed_out(evaluate, table):
    rows = [(reader, case, "a", case, case % 2) for reader in ("ana", "ben") for case in range(6)]
    result = evaluate(
        "readers", table("reader,case,arm,score,truth", [*rows, ("anna", 6, "a", 1, 0)])
    )
    assert "anna (1)" in result["notes"][0]
