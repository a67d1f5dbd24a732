"""Two-sided 95% intervals, and the conclusions that are drawn from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from radquorum.reporting.document import format_interval

Z_95 = float(special.ndtri(0.975))
Bounds = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    estimate: float | None
    ci: Bounds | None = None

    def __str__(self) -> str:
        return format_interval(self.estimate, self.ci)


@dataclass(frozen=True)
class Inference:
    """An estimate tested against zero. What the data cannot give is None."""

    estimate: float
    variance: float | None = None
    df: float | None = None
    ci: Bounds | None = None
    p: float | None = None

    def within_one(self) -> "Inference":
        """For a difference of two AUCs, whose interval from few cases could otherwise pass ±1."""
        return replace(self, ci=self.ci and (max(self.ci[0], -1.0), min(self.ci[1], 1.0)))


def infer(estimate: float, variance: float, df: float = math.inf) -> Inference:
    """By Student's t, which is the normal at infinite `df`. Needs a variance above zero."""
    if not math.isfinite(variance):
        return Inference(estimate)
    # Sums that cancel exactly in theory leave rounding error of about 1e-16.
    if variance < 1e-14:
        return Inference(estimate, variance if variance < -1e-14 else 0.0)
    error = math.sqrt(variance)
    reach = error * float(special.stdtrit(df, 0.975))
    p = 2 * float(special.stdtr(df, -abs(estimate) / error))
    finite_df = df if math.isfinite(df) else None
    return Inference(estimate, variance, finite_df, (estimate - reach, estimate + reach), p)


def proportion(count: float, total: float) -> Estimate:
    """With Wilson's score interval."""
    if total == 0:
        return Estimate(None)
    z2 = Z_95**2
    centre = (count + z2 / 2) / (total + z2)
    reach = Z_95 * math.sqrt(count * (total - count) / total + z2 / 4) / (total + z2)
    low = centre - reach if count else 0.0
    return Estimate(count / total, (low, centre + reach if count < total else 1.0))


def verdicts(ci: Bounds | None, margin: float) -> list[str]:
    """Every conclusion that the interval of a difference supports, the strongest first."""
    if ci is None:
        return []
    low, high = ci
    holds = {
        "clinically superior": low > margin,
        "statistically superior": low > 0,
        "clinically inferior": high < -margin,
        "statistically inferior": high < 0,
        "non-inferior": low > -margin,
    }
    return [name for name, held in holds.items() if held] or ["inconclusive"]


def benjamini_hochberg(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values. A None is no test: it stays None and does not count."""
    tested = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    scaled = np.array([p * len(tested) / rank for rank, (p, _) in enumerate(tested, 1)])
    lowest_above = np.minimum.accumulate(scaled[::-1])[::-1]
    adjusted = {at: float(q) for (_, at), q in zip(tested, lowest_above, strict=True)}
    return [adjusted.get(at) for at in range(len(p_values))]
