import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from app.assistance.calibration import calibrate
from app.assistance.label_errors import LIKELY
from app.assistance.ranking import rank


def noisy(seed, gap, cases=20_000):
    """A tenth have the finding. Labels miss 15% of those, and overcall 1% of the rest."""
    generator = np.random.default_rng(seed)
    truth = generator.random(cases) < 0.1
    labels = truth ^ (generator.random(cases) < np.where(truth, 0.15, 0.01))
    return expit(generator.normal(gap * truth - 3)), labels, truth


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_rates_are_found_and_the_chances_are_honest(seed):
    scores, labels, truth = noisy(seed, gap=4)
    fit = calibrate(scores, 1.0 * labels)
    assert (fit.slope, fit.miss, fit.overcall) == pytest.approx((4, 0.15, 0.01), rel=0.25)
    chance, wrong = fit.error(scores, labels), labels != truth
    flagged = chance >= LIKELY
    assert wrong[flagged].mean() == pytest.approx(chance[flagged].mean(), abs=0.06)
    assert flagged[wrong].mean() > 0.75


@pytest.mark.parametrize("cases", [40, 300, 5000])
def test_a_model_that_knows_nothing_doubts_hardly_a_label(cases):
    for seed in range(8):
        scores, labels, _ = noisy(seed, gap=0, cases=cases)
        flagged = calibrate(scores, 1.0 * labels).error(scores, labels) >= LIKELY
        assert flagged.mean() <= 0.025


def test_gaps_and_a_single_class_doubt_nothing():
    scores, labels = np.array([0, 1, np.nan, 0.4]), np.array([0, 0, 1, np.nan])
    assert calibrate(scores, labels).error(scores[:2], labels[:2] > 0.5).tolist() == [0, 0]


def order(presence, positives, sources=None, patients=None, number=100):
    presence, every = np.array(presence, float), np.arange(len(presence))
    sources, patients = (np.array(every if x is None else x) for x in (sources, patients))
    return rank(presence, np.array(positives), np.ones(len(positives)), sources, patients, number)


def test_a_rare_finding_comes_before_a_common_one_until_it_has_caught_up():
    assert order([[0, 0.9], [0.3, 0], [0, 0], [0.9, 0]], [2, 300]) == [3, 1, 0, 2]
    chosen = order([[1, 0]] * 10 + [[0, 1]] * 10, [0, 4], number=8)
    assert (max(chosen[:4]), sum(at >= 10 for at in chosen)) < (10, 3)
    assert any(at >= 10 for at in chosen)


def test_doubt_and_variety_break_near_ties():
    assert order([[1], [0.75]], [50])[0] == 1
    alike = [[0.6], [0.59], [0.5]]
    assert order(alike, [50]) == [0, 1, 2]
    assert order(alike, [50], sources=[0, 0, 1]) == order(alike, [50], patients=[0, 0, 1])
    assert order(alike, [50], patients=[0, 0, 1]) == [0, 2, 1]


@given(st.integers(0, 10**6), st.integers(1, 700))
def test_each_case_is_chosen_at_most_once(seed, number):
    generator = np.random.default_rng(seed)
    presence = generator.choice([0, 0.2, 1, np.nan], (650, 2))
    chosen = order(presence, [0, 5], patients=generator.integers(40, size=650), number=number)
    assert len(set(chosen)) == len(chosen) == min(number, 650)
