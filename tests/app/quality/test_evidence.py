import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from app.gate.tally import Tally, compare
from app.quality import evidence
from app.quality.evidence import Outcome


def trail(outcomes):
    return [evidence.suspicion(outcomes[: at + 1], 0.5) for at in range(len(outcomes))]


def share_paused(findings, sensitivity, overcalls, cases):
    """Of 200 labellers, on cases with this many findings on average."""
    rng = np.random.default_rng(0)
    present = rng.poisson(findings, (200, cases))
    hits = rng.binomial(present, sensitivity)
    errors = present - hits + rng.poisson(overcalls, present.shape)
    runs = zip(hits.tolist(), errors.tolist(), strict=True)
    gold = ([Outcome(*case) for case in zip(*run, strict=True)] for run in runs)
    return np.mean([max(trail(each)) >= 1 for each in gold])


@pytest.mark.parametrize("findings", [2, 8])
def test_idlers_and_guessers_are_paused_and_those_just_above_the_gate_are_not(findings):
    assert share_paused(findings, 0, 0, 20) >= 0.99
    assert share_paused(findings, 0.5, 90, 20) >= 0.99
    assert share_paused(findings, 0.52, 0.48 * findings, 40) < 0.01


def test_a_good_past_does_not_hide_a_bad_present():
    bad = [Outcome(0, 3)] * 6
    assert trail([Outcome(3, 0)] * 90 + bad)[90:] == trail(bad)


def test_panels_give_half_of_the_evidence_at_most_and_good_gold_takes_it_away():
    apart = [Outcome(0, 3, is_gold=False)] * 50
    assert max(trail(apart)) == pytest.approx(0.5)
    assert trail(apart + [Outcome(0, 3)] * 4)[-1] >= 1 > trail([Outcome(0, 3)] * 4)[-1]
    assert trail(apart + [Outcome(3, 0)] * 3 + apart)[-1] == 0


def test_agreeing_with_panels_does_not_excuse_bad_gold():
    bad = [Outcome(0, 3)] * 3
    assert trail(bad + [Outcome(3, 0, is_gold=False)] * 50)[-1] == trail(bad)[-1]


def test_a_read_is_judged_only_where_the_rest_of_its_panel_agree_on_something():
    assert evidence.against_panel("ab", ["", ""]) is None
    assert evidence.against_panel("", ["a"]) is None
    assert evidence.against_panel("", ["a", "a", "", ""]) is None
    assert evidence.against_panel("bcd", ["abe", "abc"]) == (2, 2, False)


def test_doubt_raises_the_share_of_gold_unless_the_project_wants_none():
    shares = [evidence.share_of_gold(0.05, suspicion) for suspicion in (0, 0.2, 0.4, 0.9)]
    assert shares == pytest.approx([0.05, 0.1625, 0.5, 0.5])
    assert [evidence.share_of_gold(rate, 0.9) for rate in (0, 0.8)] == [0, 0.8]


def test_rates_are_micro_averages_over_what_both_sides_answered():
    truth, ticks = np.random.default_rng(0).random((2, 40, 12)) < 0.3
    ids = np.array(list("abcdefghijkl"))
    pairs = zip(ticks, truth, strict=True)
    total = Tally.of([compare(ids[said], ids[1:], ids[true], ids[:-1]) for said, true in pairs])
    expected = precision_recall_fscore_support(truth[:, 1:-1], ticks[:, 1:-1], average="micro")
    assert (total.precision, total.recall, total.f1) == pytest.approx(expected[:3])
