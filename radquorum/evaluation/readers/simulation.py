"""Roe and Metz's (1997) model of a reader study, to check that 95% intervals cover the truth.

A score is the arm's separation (for a positive case) plus normal effects of the reader, the case,
their interactions with the arm and each other, and noise; each class has effects of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from radquorum.evaluation import options
from radquorum.evaluation.intervals import Estimate, proportion
from radquorum.evaluation.output import Output, Row, spread
from radquorum.evaluation.readers.analysis import analyse_readers
from radquorum.evaluation.readers.ratings import Ratings
from radquorum.evaluation.roc import mcc
from radquorum.reporting import plots
from radquorum.reporting.document import Section, Table


@dataclass(frozen=True)
class Variances:
    """The four that involve the case add up to 1. The reader's holds for arm × reader too."""

    reader: float
    case: float
    arm_case: float
    reader_case: float
    noise: float


# Roe and Metz's structures at a separation of 1.5: high or low correlation, then reader variance.
STRUCTURES = {
    "HL": Variances(0.0055, 0.3, 0.3, 0.2, 0.2),
    "LL": Variances(0.0055, 0.1, 0.1, 0.2, 0.6),
    "HH": Variances(0.030, 0.3, 0.3, 0.2, 0.2),
    "LH": Variances(0.030, 0.1, 0.1, 0.2, 0.6),
}
SEPARATIONS = (1.75, 1.5)
CUT = 0.8


@dataclass(frozen=True)
class Coverage:
    structure: str
    interval: str
    coverage: Estimate


@dataclass(frozen=True)
class CoverageCheck:
    readers: int
    negatives: int
    positives: int
    trials: int
    results: list[Coverage]


def simulate(
    generator: np.random.Generator, variances: Variances, readers: int, truth: np.ndarray
) -> np.ndarray:
    """Scores, (arm, reader, case)."""

    def effect(variance: float, *shape: int) -> np.ndarray:
        return generator.normal(0, math.sqrt(variance), shape)

    cases = len(truth)
    by_class = effect(variances.reader, readers, 2) + effect(variances.reader, 2, readers, 2)
    by_class[..., 1] += np.array(SEPARATIONS)[:, None]
    return (
        by_class[..., truth.astype(int)]
        + effect(variances.case, cases)
        + effect(variances.arm_case, 2, 1, cases)
        + effect(variances.reader_case, readers, cases)
        + effect(variances.noise, 2, readers, cases)
    )


def true_auc_difference(variances: Variances) -> float:
    first, second = special.ndtr(np.array(SEPARATIONS) / math.sqrt(2 + 4 * variances.reader))
    return float(first - second)


def true_mcc_difference(variances: Variances, prevalence: float) -> float:
    """The mean over readers of the MCC of `score >= CUT`, by quadrature over their two effects."""
    points, weights = np.polynomial.hermite_e.hermegauss(15)
    lean, weights = points * math.sqrt(2 * variances.reader), weights / weights.sum()
    fp = (1 - prevalence) * special.ndtr(lean - CUT)
    means = []
    for separation in SEPARATIONS:
        tp = prevalence * special.ndtr(separation + lean - CUT)[:, None]
        means.append(weights @ mcc(tp, fp, prevalence - tp, 1 - prevalence - fp) @ weights)
    return float(means[0] - means[1])


def check_coverage(
    design: options.Coverage,
    *,
    structures: tuple[str, ...] = tuple(STRUCTURES),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> CoverageCheck:
    """How often each interval of a difference, as `analyse_readers` gives it, holds the truth."""
    readers, negatives, positives = design.readers, design.negatives, design.positives
    generator, trials = np.random.default_rng(design.seed), design.trials
    truth = np.arange(negatives + positives) >= negatives
    results = []
    for done, name in enumerate(structures):
        variances = STRUCTURES[name]
        auc, mcc = true_auc_difference(variances), true_mcc_difference(variances, truth.mean())
        covered: dict[str, int] = {}
        for trial in range(trials):
            ratings = Ratings.of_arrays(simulate(generator, variances, readers, truth), truth)
            settings = options.Comparison(bootstrap=400, seed=trial, positive_from=CUT)
            (usual,) = analyse_readers(ratings, settings).findings
            (other,) = analyse_readers(ratings, options.Comparison(method="orh")).findings
            intervals = {
                "AUC, U-statistic": (usual.difference.tested.ci, auc),
                "AUC, Obuchowski–Rockette–Hillis": (other.difference.ci, auc),
                "AUC, bootstrap": (usual.difference.bootstrap_ci, auc),
                "MCC, bootstrap": (usual.mcc_difference.ci if usual.mcc_difference else None, mcc),
            }
            for interval, (ci, true) in intervals.items():
                covered[interval] = covered.get(interval, 0) + bool(ci and ci[0] <= true <= ci[1])
            progress(done * trials + trial + 1, len(structures) * trials)
        results += [Coverage(name, key, proportion(hits, trials)) for key, hits in covered.items()]
    return CoverageCheck(readers, negatives, positives, trials, results)


def coverage_output(check: CoverageCheck) -> Output:
    summary = Table(
        ["Structure", "Interval", "Coverage"],
        [[one.structure, one.interval, one.coverage] for one in check.results],
        f"{check.trials:,} studies of {check.readers} readers, {check.negatives} negative and "
        f"{check.positives} positive cases",
    )
    rows: list[Row] = [
        {"structure": one.structure, "interval": one.interval} | spread("coverage", one.coverage)
        for one in check.results
    ]

    def sections() -> list[Section]:
        intervals = [
            plots.Interval(f"{row['interval']}, {row['structure']}", *list(row.values())[2:])
            for row in sorted(rows, key=lambda row: row["interval"])
        ]
        plot = plots.forest(intervals, "The line is the nominal 95%.", references=[0.95])
        return [Section("Coverage", [plot])]

    title = "Coverage of 95% intervals by Roe–Metz simulation"
    return Output(check, summary, [], lambda: {"coverage": rows}, title, sections)
