import json
from math import isnan

import numpy as np
import pytest

from consensus import Reads, Votes, aggregate, measure_agreement, measure_findings_agreement

NAMES = {
    "fleiss_kappa": "fleiss_kappa",
    "gwet_ac1": "gwet_ac1",
    "krippendorff_alpha": "krippendorff_alpha_nominal",
}


def load(reference_data, name):
    folder = reference_data / "statistics" / f"agree_{name}"
    return aggregate(folder / "ratings.csv"), json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("name", ["fleiss1971", "gwet_6raters", "krippendorff2011"])
def test_coefficients_match_irrcac(reference_data, name):
    result, expected = load(reference_data, name)
    for ours, theirs in NAMES.items():
        found, wanted = (
            getattr(result.agreement["label"], ours),
            expected["computed_irrCAC"][theirs],
        )
        figures = [wanted[key] for key in ("value", "pa", "pe")]
        assert [found.value, found.observed, found.chance] == pytest.approx(figures, abs=1e-10)
        assert found.standard_error == pytest.approx(wanted["se_5dp"], abs=1e-5)


def test_other_levels_match_irr(reference_data):
    result, expected = load(reference_data, "krippendorff2011")
    for level, alpha in expected["computed_irr"]["krippendorff_alpha"].items():
        assert measure_agreement(result.votes, level).krippendorff_alpha.value == pytest.approx(
            alpha
        )
    weighted = expected["computed_irrCAC"]["gwet_ac2_quadratic"]["value"]
    assert measure_agreement(result.votes, "interval").gwet_ac1.value == pytest.approx(weighted)


def test_each_finding_agrees_with_its_own_question():
    votes = np.random.default_rng(0).choice([0, 0, 1, np.nan], (60, 4, 3))
    votes[..., 2] = 0
    found = measure_findings_agreement(Reads.from_dense(votes))
    for finding in range(2):
        alone = measure_agreement(Votes.from_dense(votes[..., finding]))
        for name in NAMES:
            assert vars(getattr(found[str(finding)], name)) == pytest.approx(
                vars(getattr(alone, name))
            )
    assert isnan(found["2"].fleiss_kappa.value)
    assert found["2"].gwet_ac1.value == 1
