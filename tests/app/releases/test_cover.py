import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

from app.releases.cover import smallest_cover
from app.releases.folds import FOLDS, assign_folds


def instance(seed, cases, findings):
    rng = np.random.default_rng(seed)
    prevalence = np.exp(rng.uniform(np.log(0.01), np.log(0.3), findings))
    return rng.random((cases, findings)) < prevalence * rng.gamma(2, 0.5, (cases, 1)), rng


@pytest.mark.parametrize(("seed", "wanted"), [(0, 1), (1, 3), (2, 5), (3, 10), (4, 20)])
def test_within_2_percent_of_the_proven_optimum(seed, wanted):
    positive, rng = instance(seed, 400, 25)
    need = np.minimum(positive.sum(axis=0), wanted)
    ones = np.ones(len(positive))
    best = milp(
        ones,
        integrality=ones,
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(positive.T.astype(float), lb=need),
        options={"mip_rel_gap": 0},
    )
    assert best.status == 0
    assert len(smallest_cover(positive, need, rng)) <= 1.02 * best.fun


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 12), st.integers(0, 6))
def test_a_cover_has_what_is_wanted_and_no_case_to_spare(seed, cases, findings, wanted):
    positive, rng = instance(seed, cases, findings)
    need = np.minimum(positive.sum(axis=0), wanted)
    rows = smallest_cover(positive, need, rng)
    have = positive[rows].sum(axis=0)
    assert len(set(rows)) == len(rows)
    assert (have >= need).all()
    assert all((have - positive[row] < need).any() for row in rows)


def test_folds_share_out_rare_findings_and_cases_evenly():
    positive, rng = instance(0, 3000, 30)
    patient = np.unique(rng.integers(0, 6000, 3000), return_inverse=True)[1]
    fold = assign_folds(positive, patient, np.full(patient.max() + 1, -1), rng)[patient]
    counts = np.array([positive[fold == each].sum(axis=0) for each in range(FOLDS)])
    spread, mean = np.ptp(counts, axis=0), counts.mean(axis=0)
    assert spread[mean < 50].max() <= 1
    assert (spread < np.maximum(2, np.sqrt(mean))).all()  # Chance gives over twice this.
    assert np.ptp(np.bincount(fold)) <= 3


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_earlier_folds_stay_and_everyone_gets_one(seed, patients):
    positive, rng = instance(seed, patients, 4)
    earlier = rng.integers(-1, FOLDS, patients)
    fold = assign_folds(positive, np.arange(patients), earlier, rng)
    assert (fold[earlier >= 0] == earlier[earlier >= 0]).all()
    assert set(fold) <= set(range(FOLDS))
