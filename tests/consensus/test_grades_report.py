import polars as pl
import pytest

from consensus import aggregate
from consensus.report import build_report


@pytest.mark.parametrize("ordered", [True, False])
def test_a_report_says_when_near_misses_count_toward_agreement(ordered):
    votes = pl.DataFrame({"case": [1, 2, 3], "R1": [1, 2, 3], "R2": [2, 3, 2]})
    result = aggregate(votes, ordered=ordered)
    words = build_report(result, "grades.csv").sections[2].blocks[0]
    assert (result.agreement["label"].fleiss_kappa.observed > 0) == ordered
    assert ("near miss" in words) == ordered
