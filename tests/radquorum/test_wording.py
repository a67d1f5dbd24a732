import pytest

from radquorum.wording import counted, decimal, duration, percent, signed


def test_nothing_is_minus_zero_or_nan():
    assert [decimal(-0.001), signed(-0.001), signed(0.001), percent(-1e-4)] == [*["0.00"] * 3, "0%"]
    assert [signed(0.126), signed(-0.126), decimal(1234.5, 1)] == ["+0.13", "-0.13", "1,234.5"]
    for word in (decimal, signed, percent, duration):
        assert word(None) == word(float("nan")) == "–"


def test_only_one_is_singular():
    said = [counted(number, "study", "studies") for number in (0, 1, 2000)]
    assert said == ["0 studies", "1 study", "2,000 studies"]


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (1, "1 second"),
        (59.7, "1 minute"),
        (3590, "1 hour"),
        (5400, "1.5 hours"),
        (4e6, "1,111 hours"),
    ],
)
def test_a_duration_takes_the_unit_that_fits(seconds, said):
    assert duration(seconds) == said
