import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from consensus import Votes
from consensus.closeness import (
    cohen_kappa,
    icc,
    limits_between_readers,
    limits_of_agreement,
    weighted_kappa,
)
from consensus.numbers import Measurements, fit_numbers
from radquorum.errors import InputError

# Shrout and Fleiss 1979, table 2: six targets by four judges.
JUDGED = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def measured(rows, name=lambda case, reader: reader):
    return Measurements.from_records(
        (case, name(case, reader), value)
        for case, row in enumerate(rows)
        for reader, value in enumerate(row)
    )


def crowd(seed, cases=1500, readers=20, slips=0.02):
    rng = np.random.default_rng(seed)
    truth, bias = rng.uniform(5, 25, cases), rng.normal(0, 1, readers)
    bias, spread = bias - bias.mean(), rng.lognormal(-0.3, 0.5, readers)
    case = np.repeat(np.arange(cases), 3)
    reader = rng.random((cases, readers)).argsort()[:, :3].ravel()
    value = truth[case] + bias[reader] + spread[reader] * rng.normal(size=len(case))
    value[rng.random(len(case)) < slips] *= 10
    return Measurements.from_records(zip(case, reader, value, strict=True)), truth, bias, spread


@pytest.mark.parametrize("seed", range(3))
def test_habits_are_found_and_the_estimate_beats_the_median(seed):
    given, truth, bias, spread = crowd(seed)
    model = fit_numbers(given)
    found = model.estimate(given)
    assert np.abs(model.bias[:-1] - bias).mean() < 0.15
    assert np.corrcoef(model.spread[:-1], spread)[0, 1] > 0.9
    errors = [np.median(np.abs(each - truth)) for each in (found.value, given.medians())]
    assert errors[0] < 0.7 * errors[1]
    assert 0.92 < ((found.low <= truth) & (truth <= found.high)).mean() < 0.985


def test_a_change_of_unit_changes_nothing_else():
    given = crowd(5, cases=60, readers=6)[0]
    scaled = Measurements(*list(vars(given).values())[:4], given.value * 1000 + 7)
    first, second = (fit_numbers(each).estimate(each) for each in (given, scaled))
    assert np.array(second) == pytest.approx(np.array(first) * 1000 + 7, rel=1e-6)


def test_a_first_case_is_estimated_sensibly():
    def alone(*values):
        given = measured([values])
        return [each[0] for each in fit_numbers(given).estimate(given)]

    assert alone(4.0, 5.0, 6.0)[0] == pytest.approx(5)
    assert alone(4.0, 6.0)[0] == pytest.approx(5)
    _, low, high = alone(4.0, 6.0)
    assert low < 4 < 6 < high
    assert alone(5.0, 5.0, 5.0) == pytest.approx([5, np.nan, np.nan], nan_ok=True)
    assert alone(7.0) == pytest.approx([7, np.nan, np.nan], nan_ok=True)


def test_a_slipped_decimal_point_moves_nothing_and_a_tie_has_a_wide_interval():
    model = fit_numbers(crowd(0)[0])
    found = model.estimate(measured([[5.0, 5.2, 51.0], [5.0, 50.0]], lambda _, reader: -1 - reader))
    assert found.value[0] == pytest.approx(5.1, abs=0.15)
    assert found.low[1] < 5 < 50 < found.high[1]


def test_decided_values_show_a_bias_that_all_readers_share():
    given, truth, _, _ = crowd(1, cases=400, readers=6, slips=0)
    model = fit_numbers(given, truth={case: truth[case] - 2 for case in range(100)})
    assert (model.estimate(given).value - truth).mean() == pytest.approx(-2, abs=0.2)


@pytest.mark.parametrize("records", [[], [(1, 1, np.nan)], [(1, 1, 2.0), (1, 1, 3.0)]])
def test_bad_measurements_are_refused(records):
    with pytest.raises(InputError):
        Measurements.from_records(records)


def test_icc_is_that_of_shrout_and_fleiss():
    # Their table 4 gives 0.29 and 0.17; the intervals are those of R's psych::ICC.
    same, changing = icc(measured(JUDGED)), icc(measured(JUDGED, lambda *both: both))
    assert (same.form, changing.form) == ("ICC(2,1)", "ICC(1,1)")
    assert (same.value, same.low, same.high) == pytest.approx((0.29, 0.019, 0.76), abs=0.005)
    assert (changing.value, changing.low, changing.high) == pytest.approx(
        (0.17, -0.13, 0.72), abs=0.005
    )


def test_limits_hold_95_percent_of_differences():
    first, second = np.random.default_rng(0).normal([[1], [0]], 2, (2, 20_000))
    pair = limits_of_agreement(first, second)
    assert pair.bias == pytest.approx(1, abs=0.05)
    for limits in (pair, limits_between_readers(measured(zip(first, second, strict=True)))):
        inside = (limits.low < first - second) & (first - second < limits.high)
        assert inside.mean() == pytest.approx(0.95, abs=0.005)


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_is_that_of_scikit_learn(weights):
    rng = np.random.default_rng(0)
    first = rng.integers(0, 5, 200)
    second = np.clip(first + rng.integers(-1, 3, 200), 0, 4)
    expected = cohen_kappa_score(first, second, weights=weights)
    assert cohen_kappa(first, second, 5, weights) == pytest.approx(expected)
    # With each pair also given the other way round, Cohen's kappa is Fleiss'.
    both = np.array([[*first, *second], [*second, *first]])
    assert weighted_kappa(Votes.from_dense(both.T), weights).value == pytest.approx(
        cohen_kappa_score(*both, weights=weights)
    )
