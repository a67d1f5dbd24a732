"""Agreement on grades and numbers, where a near miss is better than a far one.

Panels may differ from case to case, as a crowd's do. Each figure is NaN where it is undefined.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from consensus.agreement import Coefficient, agreement_of_counts
from consensus.numbers import Measurements
from consensus.votes import Votes

Weights = Literal["quadratic", "linear"]
_Z = 1.96


@dataclass(frozen=True)
class Icc:
    """The intraclass correlation of single measurements, with its 95% interval."""

    value: float
    low: float
    high: float
    #: Shrout and Fleiss's name: ICC(2,1) if everyone measured every case, otherwise ICC(1,1).
    form: str
    cases: int


@dataclass(frozen=True)
class Limits:
    """Bland and Altman's limits of agreement: 95% of differences are expected between them."""

    bias: float
    low: float
    high: float
    cases: int


def _credit(grades: int, weights: Weights) -> np.ndarray:
    steps = np.abs(np.arange(grades)[:, None] - np.arange(grades)) / max(grades - 1, 1)
    return 1 - steps ** (2 if weights == "quadratic" else 1)


def weighted_kappa(votes: Votes, weights: Weights = "quadratic") -> Coefficient:
    """Fleiss' kappa with part credit, for any number of readers. The labels are in order."""
    credit = _credit(len(votes.labels), weights)
    return agreement_of_counts(votes.tally(), credit=credit).fleiss_kappa


def cohen_kappa(
    first: ArrayLike, second: ArrayLike, grades: int, weights: Weights = "quadratic"
) -> float:
    """Weighted kappa of two lists of grades, each from 0, such as a model's and the truth."""
    table = np.zeros((grades, grades))
    np.add.at(table, (np.asarray(first, int), np.asarray(second, int)), 1)
    return kappa_of_table(table, weights)[0] if table.any() else np.nan


def kappa_of_table(table: np.ndarray, weights: Weights | None) -> tuple[float, float]:
    """Cohen's kappa of a square table of counts, and its large-sample standard error (Fleiss,
    Cohen and Everitt 1969). With no weights, only an exact match earns credit."""
    credit = _credit(len(table), weights) if weights else np.eye(len(table))
    shares = table / table.sum()
    rows, columns = shares.sum(1), shares.sum(0)
    by_chance = rows @ credit @ columns
    if by_chance > 1 - 1e-12:
        return np.nan, np.nan
    kappa = float(((credit * shares).sum() - by_chance) / (1 - by_chance))
    influence = credit - np.add.outer(credit @ columns, rows @ credit) * (1 - kappa)
    spread = (shares * influence**2).sum() - (kappa - by_chance * (1 - kappa)) ** 2
    return kappa, float(np.sqrt(max(spread, 0) / table.sum()) / (1 - by_chance))


def _shared(given: Measurements) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the cases with two readers or more: their sizes, means, and each value less its mean."""
    sizes = given.sizes
    means = np.bincount(given.case, given.value) / sizes
    apart = (given.value - means[given.case])[sizes[given.case] > 1]
    return sizes[sizes > 1], means[sizes > 1], apart


def icc(given: Measurements) -> Icc:
    """Absolute agreement, so a reader's bias counts against it (McGraw and Wong 1996)."""
    from scipy.special import fdtri

    sizes, means, apart = _shared(given)
    n, total = len(sizes), sizes.sum()
    is_complete = n > 0 and bool((sizes == len(given.readers)).all())
    form = "ICC(2,1)" if is_complete else "ICC(1,1)"
    if n < 2 or not (apart.any() or np.ptp(means)):
        return Icc(np.nan, np.nan, np.nan, form, n)
    if not apart.any():
        return Icc(1.0, 1.0, 1.0, form, n)
    k = (total - sizes @ sizes / total) / (n - 1)
    between = sizes @ (means - sizes @ means / total) ** 2 / (n - 1)
    error = readers = apart @ apart / (total - n)
    freedom = total - n
    if is_complete:
        habits = apart.reshape(n, -1).mean(0)
        readers = n * habits @ habits / (k - 1)
        error = ((apart.reshape(n, -1) - habits) ** 2).sum() / ((n - 1) * (k - 1))

    def correlation(between: float) -> float:
        return float((between - error) / (between + (k - 1) * error + k * (readers - error) / n))

    if is_complete:
        a = k * correlation(between) / (n * (1 - correlation(between)))
        parts = np.array([a * readers, (1 + a * (n - 1)) * error])
        with np.errstate(invalid="ignore"):
            freedom = parts.sum() ** 2 / (parts**2 @ [1 / (k - 1), 1 / ((n - 1) * (k - 1))])
    low, high = between / fdtri(n - 1, freedom, 0.975), between * fdtri(freedom, n - 1, 0.975)
    return Icc(correlation(between), correlation(low), correlation(high), form, n)


def limits_of_agreement(first: ArrayLike, second: ArrayLike) -> Limits:
    """For two lists of measurements of the same cases. A difference is first less second."""
    differences = np.subtract(first, second, dtype=float)
    if len(differences) < 2:
        return Limits(np.nan, np.nan, np.nan, len(differences))
    bias, reach = float(differences.mean()), _Z * float(differences.std(ddof=1))
    return Limits(bias, bias - reach, bias + reach, len(differences))


def limits_between_readers(given: Measurements) -> Limits:
    """For any two readers of a case, from the variance within cases (Bland and Altman 1999)."""
    sizes, _, apart = _shared(given)
    if not len(sizes):
        return Limits(np.nan, np.nan, np.nan, 0)
    reach = _Z * float(np.sqrt(2 * apart @ apart / (sizes - 1).sum()))
    return Limits(0.0, -reach, reach, len(sizes))
