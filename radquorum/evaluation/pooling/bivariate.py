"""The bivariate binomial random-effects model (Chu and Cole 2006), by maximum likelihood.

A study's logit sensitivity and specificity are `mean + L z`, with z standard normal and L lower
triangular, and its counts are binomial. z is integrated out by Gauss–Hermite quadrature, 7 points
an axis, centred and scaled on each study's own posterior. Written in L, the model holds at a
variance of zero and a correlation of ±1, where few studies often put it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NODES = np.stack(np.meshgrid(_POINTS, _POINTS), axis=-1).reshape(-1, 2)
_LOG_WEIGHTS = np.log(np.outer(_WEIGHTS, _WEIGHTS).ravel() / (2 * np.pi)) + (_NODES**2).sum(1) / 2


@dataclass(frozen=True)
class Fit:
    """`means` are logits, (group, 2); `error` is the first group's sampling covariance."""

    means: np.ndarray
    error: np.ndarray
    between: np.ndarray
    log_likelihood: float
    converged: bool


def fit_bivariate(right: np.ndarray, total: np.ndarray, groups: np.ndarray | None = None) -> Fit:
    """`right` and `total` are (study, 2): among those with the finding, and those without.

    With `groups`, numbered from 0, each group has means of its own and all share one covariance.
    """
    member = np.zeros(len(right), int) if groups is None else groups
    logits = special.logit((right + 0.5) / (total + 1))
    means = [logits[member == group].mean(0) for group in range(member.max() + 1)]
    spread = np.maximum(logits.std(0), 0.3)

    def cost(parameters: np.ndarray) -> float:
        by_study = parameters[:-3].reshape(-1, 2)[member]
        return -_log_likelihood(right, total, by_study, _factor(parameters))

    start = np.append(means, [spread[0], 0, spread[1]])
    best = optimize.minimize(cost, start, method="BFGS", jac="3-point", options={"gtol": 1e-5})
    # At a variance of zero some directions are flat; they say nothing about the means.
    error = np.linalg.pinv(_hessian(cost, best.x), rcond=1e-7, hermitian=True)[:2, :2]
    factor = _factor(best.x)
    ways = -np.log(total + 1) - special.betaln(right + 1, total - right + 1)
    converged = bool(np.abs(best.jac).max() < 1e-2 and np.linalg.eigvalsh(error).min() > 0)
    likelihood = float(ways.sum() - best.fun)
    return Fit(best.x[:-3].reshape(-1, 2), error, factor @ factor.T, likelihood, converged)


def _factor(parameters: np.ndarray) -> np.ndarray:
    return np.array([[parameters[-3], 0], parameters[-2:]])


def _log_likelihood(
    right: np.ndarray, total: np.ndarray, means: np.ndarray, factor: np.ndarray
) -> float:
    def log_joint(z: np.ndarray) -> np.ndarray:
        """Up to a constant, at (..., study, 2)."""
        logits = means + z @ factor.T
        return (right * logits - total * np.logaddexp(0, logits) - z**2 / 2).sum(-1)

    mode = np.zeros(right.shape)
    for _ in range(100):
        rate = special.expit(means + mode @ factor.T)
        slope = (right - total * rate) @ factor - mode
        curvature = np.eye(2) + factor.T @ ((total * rate * (1 - rate))[..., None] * factor)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        if np.abs(step).max() < 1e-10:
            break
        # Newton's step overshoots where the logistic curve is flat; a logit at a time does not.
        mode += step / np.maximum(np.abs(step @ factor.T).max(1, keepdims=True), 1)
    scale = np.linalg.cholesky(np.linalg.inv(curvature))
    z = mode + np.einsum("sij,nj->nsi", scale, _NODES)
    by_study = np.logaddexp.reduce(log_joint(z) + _LOG_WEIGHTS[:, None], axis=0)
    return float((by_study + np.log(scale[:, 0, 0] * scale[:, 1, 1])).sum())


def _hessian(cost: Callable[[np.ndarray], float], at: np.ndarray, step: float = 1e-3) -> np.ndarray:
    moves = np.eye(len(at)) * step
    result = np.empty((len(at), len(at)))
    for i, j in zip(*np.triu_indices(len(at)), strict=True):
        along, across = moves[i] + moves[j], moves[i] - moves[j]
        change = cost(at + along) + cost(at - along) - cost(at + across) - cost(at - across)
        result[i, j] = result[j, i] = change / (4 * step**2)
    return result
