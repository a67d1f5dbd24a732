import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from app.gate.tally import Tally, compare
from app.quality import evidence


def share_paused(findings, sensitivity, overcalls, cases):
    """Of 2,000 labellers, on cases with this many findings on average."""
    rng = np.random.default_rng(0)
    present = rng.poisson(findings, (2000, cases))
    hits = rng.binomial(present, sensitivity)
    errors = present - hits + rng.poisson(overcalls, present.shape)
    runs = zip(hits.tolist(), errors.tolist(), strict=True)
    return np.mean([max(evidence.trail(zip(*run, strict=True), 0.5)) >= 1 for run in runs])


@pytest.mark.parametrize("findings", [2, 8])
def test_idlers_and_guessers_are_paused_and_those_just_above_the_gate_are_not(findings):
    assert share_paused(findings, 0, 0, 20) >= 0.99
    assert share_paused(findings, 0.5, 90, 20) >= 0.99
    assert share_paused(findings, 0.52, 0.48 * findings, 100) < 0.01


def test_a_good_past_does_not_hide_a_bad_present():
    bad = [(0, 3)] * 6
    assert list(evidence.trail([(3, 0)] * 90 + bad, 0.5))[90:] == list(evidence.trail(bad, 0.5))


def test_rates_are_micro_averages_over_what_both_sides_answered():
    truth, ticks = np.random.default_rng(0).random((2, 40, 12)) < 0.3
    ids = np.array(list("abcdefghijkl"))
    pairs = zip(ticks, truth, strict=True)
    total = Tally.of([compare(ids[said], ids[1:], ids[true], ids[:-1]) for said, true in pairs])
    expected = precision_recall_fscore_support(truth[:, 1:-1], ticks[:, 1:-1], average="micro")
    assert (total.precision, total.recall, total.f1) == pytest.approx(expected[:3])
