import numpy as np
import pytest
from scipy.special import expit

HEADER = "study,tp,fp,fn,tn"


def test_fewer_than_four_tables_are_declined(evaluate, table):
    rows = [(name, 20, 5, 4, 50) for name in "abc"]
    assert "four" in evaluate("pool", table(HEADER, rows), fails=True)


def test_identical_tables_pool_to_their_own_rates(evaluate, table, tmp_path):
    result = evaluate(
        "pool", table(HEADER, [(n, 40, 10, 10, 90) for n in "abcd"]), "--out", tmp_path
    )
    rates = [result[rate]["estimate"] for rate in ("sensitivity", "specificity")]
    assert rates == pytest.approx([0.8, 0.9], abs=1e-4)
    assert result["heterogeneity"]["sensitivity"]["i2"] == 0
    assert result["deeks_p"] is None


def test_subgroups_are_pooled_and_compared(evaluate, table, tmp_path):
    generator = np.random.default_rng(1)
    rows = []
    for at, group in enumerate("a" * 8 + "b" * 8 + "c"):
        size = 100 + 20 * at
        tp, tn = generator.binomial(
            size, expit(generator.normal([2.5 if group == "a" else 0.5, 2], 0.3))
        )
        rows.append((at, tp, size - tn, size - tp, tn, group))
    result = evaluate("pool", table(HEADER + ",Vendor", rows), "--by", "vendor", "--out", tmp_path)
    first, second, third = result["subgroups"]
    assert first["sensitivity"]["ci"][0] < expit(2.5) < first["sensitivity"]["ci"][1]
    assert second["sensitivity"]["ci"][1] < 0.75
    assert "four" in third["reason"]
    assert result["subgroups_p"] < 0.001
    inner, outer = (
        np.ptp(result[f"{name}_region"], axis=0) for name in ("confidence", "prediction")
    )
    assert (outer > inner).all()
    assert (tmp_path / "report.html").read_text().count("<img") == 4


def test_a_negative_count_is_refused(evaluate, table):
    rows = [(name, 20, 5, -4 if name == "c" else 4, 50) for name in "abcd"]
    assert "-4" in evaluate("pool", table(HEADER, rows), fails=True)
