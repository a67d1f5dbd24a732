"""Chance-corrected agreement: Fleiss' kappa, Krippendorff's alpha and Gwet's AC1.

All three compare how often two votes on a case agree with how often they would by chance. Cases
may have any number of votes. The forms and standard errors are those of Gwet's Handbook of
Inter-Rater Reliability (2014), for a sample of cases.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from consensus.panels import Panels
from consensus.reads import Reads
from consensus.votes import Votes
from radquorum.errors import InputError

Level = Literal["nominal", "ordinal", "interval", "ratio"]


@dataclass(frozen=True)
class Coefficient:
    """`value` is (observed − chance) / (1 − chance), and NaN where that is undefined."""

    value: float
    standard_error: float
    observed: float
    chance: float


@dataclass(frozen=True)
class Agreement:
    """`cases` counts those with two votes or more."""

    cases: int
    fleiss_kappa: Coefficient
    krippendorff_alpha: Coefficient
    gwet_ac1: Coefficient


def measure_agreement(votes: Votes, level: Level = "nominal") -> Agreement:
    """At other levels than nominal, labels are numbers and a near miss earns part credit."""
    counts = votes.tally()
    credit = _credit(votes, counts[counts.sum(1) > 1].sum(0), level)
    return agreement_of_counts(counts, credit=credit)


def measure_findings_agreement(reads: Reads) -> dict[str, Agreement]:
    """Agreement on each finding, among the reads that were asked about it."""
    return agreement_of_panels(Panels(reads))


def agreement_of_panels(panels: Panels) -> dict[str, Agreement]:
    reads = panels.reads
    size = int(np.diff(panels.read_starts).max(initial=0)) + 1
    # A case matters only through how many voted and how many ticked.
    patterns = np.zeros(len(reads.findings) * size**2, np.int64)
    offset = np.arange(len(reads.findings)) * size**2
    for block in panels.blocks():
        votes, ticks = panels.tally(block)
        np.add.at(patterns, (votes * size + ticks + offset).ravel(), 1)
    result = {}
    for finding, cases in zip(reads.findings, patterns.reshape(-1, size, size), strict=True):
        voted, ticked = np.nonzero(cases)
        counts = np.stack([voted - ticked, ticked], 1)
        result[finding] = agreement_of_counts(counts, cases[voted, ticked])
    return result


def agreement_of_counts(
    counts: np.ndarray, repeats: np.ndarray | None = None, *, credit: np.ndarray | None = None
) -> Agreement:
    """From (case, label) counts of votes, each row standing for `repeats` cases."""
    repeats = np.ones(len(counts)) if repeats is None else repeats
    credit = np.eye(counts.shape[1]) if credit is None else credit
    counts, repeats = counts[counts.any(1)].astype(float), repeats[counts.any(1)].astype(float)
    size = counts.sum(1)
    paired = size > 1
    pairs = (counts * (counts @ credit - 1)).sum(1)
    with np.errstate(invalid="ignore", divide="ignore"):
        agree = np.where(paired, pairs / (size * (size - 1)), 0)
        shares = counts / size[:, None]
        common = repeats @ shares / repeats.sum()
        labels = np.float64(len(credit))
        scale = credit.sum() / (labels * (labels - 1))
        return Agreement(
            int(repeats[paired].sum()),
            _correct(agree, shares @ credit @ common, paired, repeats),
            _alpha(counts[paired], agree[paired], repeats[paired], credit),
            _correct(agree, scale * shares @ (1 - common), paired, repeats),
        )


def _correct(
    agree: np.ndarray, luck: np.ndarray, paired: np.ndarray, repeats: np.ndarray
) -> Coefficient:
    """`agree` and `luck` are each case's part in the observed and the chance agreement."""
    cases, with_pairs = repeats.sum(), repeats[paired].sum()
    observed, chance = repeats @ agree / with_pairs, repeats @ luck / cases
    value = (observed - chance) / (1 - chance)
    own = cases / with_pairs * (agree - chance * paired)
    influence = (own - 2 * (1 - value) * (luck - chance)) / (1 - chance) - value
    return _coefficient(observed, chance, influence, repeats)


def _alpha(
    counts: np.ndarray, agree: np.ndarray, repeats: np.ndarray, credit: np.ndarray
) -> Coefficient:
    size = counts.sum(1)
    total = repeats @ size
    relative = size * repeats.sum() / total
    common = repeats @ counts / total
    raw, chance = repeats @ (agree * size) / total, common @ credit @ common
    value = (raw - chance) / (1 - chance)
    observed = raw + (1 - raw) / total
    own = agree * relative - observed * (relative - 1) - chance
    luck = counts @ credit @ common / size * relative - chance * (relative - 1)
    influence = (own - 2 * (1 - value) * (luck - chance)) / (1 - chance) - value
    return _coefficient(observed, chance, influence, repeats)


def _coefficient(
    observed: np.floating, chance: np.floating, influence: np.ndarray, repeats: np.ndarray
) -> Coefficient:
    cases = repeats.sum()
    error = np.sqrt(repeats @ influence**2 / (cases * (cases - 1))) if cases > 1 else np.nan
    value = (observed - chance) / (1 - chance) if chance < 1 - 1e-12 else np.nan
    return Coefficient(float(value), float(error), float(observed), float(chance))


def _credit(votes: Votes, totals: np.ndarray, level: Level) -> np.ndarray:
    """(label, label) agreement from 0 to 1, by Krippendorff's squared distances."""
    if level == "nominal" or len(votes.labels) == 1:
        return np.eye(len(votes.labels))
    if level not in ("ordinal", "interval", "ratio"):
        raise InputError(f"There is no level {level!r}. Use nominal, ordinal, interval or ratio.")
    try:
        value = np.array(votes.labels, float)
    except ValueError as error:
        raise InputError(f"At the {level} level labels must be numbers: {error}.") from error
    if level == "ordinal":
        value = (value[:, None] > value) @ totals + totals / 2
    distance = (value[:, None] - value) ** 2
    if level == "ratio":
        distance /= np.maximum((value[:, None] + value) ** 2, 1e-300)
    return 1 - distance / max(distance.max(), 1e-300)
