"""Pooled accuracy, heterogeneity and small-study effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from radquorum.errors import InputError
from radquorum.evaluation.intervals import Z_95, Estimate, infer, proportion
from radquorum.evaluation.pooling.bivariate import Fit, fit_bivariate
from radquorum.evaluation.pooling.studies import Study

FEWEST_STUDIES, MOST_STUDIES, MOST_GROUPS = 4, 2000, 20
Points = list[tuple[float, float]]
"""(1 − specificity, sensitivity)"""


@dataclass(frozen=True)
class StudyResult:
    study: Study
    sensitivity: Estimate
    specificity: Estimate
    log_odds_ratio: float
    effective_size: float


@dataclass(frozen=True)
class Heterogeneity:
    """Cochran's Q and I² (in per cent) on logits, and the model's variance between studies."""

    q: float
    i2: float
    tau2: float


@dataclass(frozen=True)
class Subgroup:
    group: str
    studies: int
    sensitivity: Estimate
    specificity: Estimate
    reason: str | None = None


@dataclass(frozen=True)
class Pooled:
    """`subgroups_p` is a likelihood-ratio test that the pooled subgroups share their means."""

    sensitivity: Estimate
    specificity: Estimate
    positive_likelihood_ratio: Estimate
    negative_likelihood_ratio: Estimate
    diagnostic_odds_ratio: Estimate
    heterogeneity: dict[str, Heterogeneity]
    correlation: float | None
    log_likelihood: float
    deeks_p: float | None
    deeks_slope: float | None
    deeks_intercept: float | None
    sroc_auc: float | None
    sroc: Points
    confidence_region: Points
    prediction_region: Points
    studies: list[StudyResult]
    subgroups: Sequence[Subgroup] = ()
    subgroups_p: float | None = None


def pool_studies(studies: Sequence[Study]) -> Pooled:
    pooled = _pool(studies)
    names = sorted({study.group for study in studies if study.group is not None})
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"There are {len(names)} subgroups. Merge them into {MOST_GROUPS} at most."
        )
    subgroups = []
    for name in names:
        members = [study for study in studies if study.group == name]
        try:
            part = _pool(members)
            subgroups.append(Subgroup(name, len(members), part.sensitivity, part.specificity))
        except InputError as error:
            subgroups.append(
                Subgroup(name, len(members), Estimate(None), Estimate(None), str(error))
            )
    compared = [one.group for one in subgroups if one.reason is None]
    return replace(pooled, subgroups=subgroups, subgroups_p=_compare_groups(studies, compared))


def _counts(studies: Sequence[Study]) -> tuple[np.ndarray, np.ndarray]:
    """Right and wrong answers, (study, 2): with the finding, then without."""
    right = np.array([(study.tp, study.tn) for study in studies], float)
    return right, np.array([(study.fn, study.fp) for study in studies], float)


def _fit(studies: Sequence[Study]) -> Fit:
    if not FEWEST_STUDIES <= len(studies) <= MOST_STUDIES:
        raise InputError(
            f"Pooling needs from four to {MOST_STUDIES:,} tables, as its model has five "
            f"parameters, and there are {len(studies):,}. Report them one by one, or add more."
        )
    right, wrong = _counts(studies)
    for study, sizes in zip(studies, right + wrong, strict=True):
        if sizes.min() == 0:
            lacking = "with" if sizes[0] == 0 else "without"
            raise InputError(f"Study {study.name} has no case {lacking} the finding. Leave it out.")
    for at, name in enumerate(("sensitivity", "specificity")):
        if not (right[:, at] * wrong[:, at]).any():
            raise InputError(
                f"Every table's {name} is 0 or 1, so its logit cannot be pooled. "
                "Report the summed counts instead."
            )
    fit = fit_bivariate(right, right + wrong)
    if not fit.converged:
        raise InputError("The model did not converge on these tables. Report them one by one.")
    return fit


def _pool(studies: Sequence[Study]) -> Pooled:
    fit = _fit(studies)
    right, wrong = _counts(studies)
    sizes = right + wrong
    # Logits need half a case added to every cell of a table that has a zero. The model does not.
    half = 0.5 * ((right == 0) | (wrong == 0)).any(1, keepdims=True)
    logits = np.log((right + half) / (wrong + half))
    weights = 1 / (1 / (right + half) + 1 / (wrong + half))
    effective = 4 * (sizes + 2 * half).prod(1) / (sizes + 2 * half).sum(1)
    mean, taus = fit.means[0], np.sqrt(fit.between.diagonal())
    sensitivity, specificity = special.expit(mean)

    def delta(value: float, slopes: Sequence[float], back: np.ufunc) -> Estimate:
        reach = Z_95 * math.sqrt(np.array(slopes) @ fit.error @ np.array(slopes))
        return Estimate(
            float(back(value)), (float(back(value - reach)), float(back(value + reach)))
        )

    log_positive = math.log(sensitivity / (1 - specificity))
    log_negative = math.log((1 - sensitivity) / specificity)
    varied = taus.min() > 1e-3
    area, curve = _summary_curve(mean, taus[0] / taus[1]) if varied else (None, [])
    return Pooled(
        delta(mean[0], (1, 0), special.expit),
        delta(mean[1], (0, 1), special.expit),
        delta(log_positive, (1 - sensitivity, specificity), np.exp),
        delta(log_negative, (-sensitivity, specificity - 1), np.exp),
        delta(mean.sum(), (1, 1), np.exp),
        {
            name: _heterogeneity(logits[:, at], weights[:, at], float(taus[at] ** 2))
            for at, name in enumerate(("sensitivity", "specificity"))
        },
        float(fit.between[0, 1] / taus.prod()) if varied else None,
        fit.log_likelihood,
        *_deeks(logits.sum(1), effective),
        area,
        curve,
        _region(mean, fit.error, len(studies)),
        _region(mean, fit.error + fit.between, len(studies)),
        [
            StudyResult(s, proportion(s.tp, s.tp + s.fn), proportion(s.tn, s.tn + s.fp), *rest)
            for s, *rest in zip(studies, logits.sum(1).tolist(), effective.tolist(), strict=True)
        ],
    )


def _heterogeneity(logits: np.ndarray, weights: np.ndarray, tau2: float) -> Heterogeneity:
    q = float(weights @ (logits - np.average(logits, weights=weights)) ** 2)
    df = len(logits) - 1
    return Heterogeneity(q, 100 * (q - df) / q if q > df else 0.0, tau2)


def _deeks(
    log_odds: np.ndarray, effective: np.ndarray
) -> tuple[float | None, float | None, float | None]:
    """P, slope and intercept of the log odds ratio on 1/√ESS, weighted by ESS (Deeks 2005)."""
    if np.ptp(effective) < 1e-9 * effective.max():
        return None, None, None
    line, covariance = np.polyfit(effective**-0.5, log_odds, 1, w=np.sqrt(effective), cov=True)
    slope, intercept = line.tolist()
    return infer(slope, covariance[0, 0], len(log_odds) - 2).p, slope, intercept


def _summary_curve(mean: np.ndarray, slope: float) -> tuple[float, Points]:
    """Rutter and Gatsonis's curve, and the area under it."""
    logit_rates = np.linspace(-16, 16, 3201)
    rates = special.expit(logit_rates)
    sensitivities = special.expit(mean[0] + slope * (logit_rates + mean[1]))
    points = np.column_stack([rates, sensitivities])[::20].round(5)
    return float(np.trapezoid(sensitivities, rates)), [(x, y) for x, y in points.tolist()]


def _region(mean: np.ndarray, covariance: np.ndarray, studies: int) -> Points:
    """The 95% ellipse on logits, with the radius of Harbord et al. (2007)."""
    radius = math.sqrt(2 * special.fdtri(2, studies - 2, 0.95))
    turn = np.linspace(0, 2 * math.pi, 121)
    circle = radius * np.stack([np.cos(turn), np.sin(turn)])
    rates = special.expit(mean[:, None] + np.linalg.cholesky(covariance) @ circle).round(5)
    return list(zip((1 - rates[1]).tolist(), rates[0].tolist(), strict=True))


def _compare_groups(studies: Sequence[Study], groups: list[str]) -> float | None:
    if len(groups) < 2:
        return None
    members = [study for study in studies if study.group in groups]
    right, wrong = _counts(members)
    numbers = np.array([groups.index(str(study.group)) for study in members])
    together, apart = (fit_bivariate(right, right + wrong, by) for by in (None, numbers))
    if not (together.converged and apart.converged):
        return None
    gain = max(2 * (apart.log_likelihood - together.log_likelihood), 0)
    return float(special.chdtrc(2 * (len(groups) - 1), gain))
