"""Rates shrunk toward the population's, by amounts that the counts themselves decide.

    logit rate[reader, column] = column effect + reader effect + noise

A column is a finding. All three terms are normal, with variances
estimated by empirical Bayes, so a reader's record on common findings informs the rare ones.
"""

from dataclasses import dataclass

import numpy as np

from consensus.odds import expit, logit

_ROUNDS = 5
# Each variance starts from this guess, which weighs as much as a few observed effects.
_GUESS_WEIGHT = 4.0
_COLUMN_VARIANCE, _READER_VARIANCE, _NOISE_VARIANCE = 0.5, 0.5, 0.25
_CENTRE_VARIANCE = 1.0
_LEAST_NOISE = 0.06


@dataclass(frozen=True)
class Pooled:
    """`rates` is (reader + 1, column): its last row is a reader of whom nothing is known.

    `worth` is how many trials the pooling is worth to each reader's rate.
    """

    rates: np.ndarray
    worth: np.ndarray


def pool_rates(hits: np.ndarray, trials: np.ndarray, expected: np.ndarray) -> Pooled:
    """Estimate rates from (reader, column) counts; `expected` is a guess at each column's."""
    guess = logit(expected)
    column = logit((hits.sum(0) + 2 * expected) / (trials.sum(0) + 2))
    reader = np.zeros(len(hits))
    column_variance, reader_variance, noise = _COLUMN_VARIANCE, _READER_VARIANCE, _NOISE_VARIANCE
    for _ in range(_ROUNDS):
        mean = expit(column + reader[:, None])
        information = trials * mean * (1 - mean)
        # However many trials a cell has, its own noise limits what it says about the effects.
        damping = 1 / (1 + noise * information)
        weight = information * damping
        residual = (hits - trials * mean) * damping

        step, reader_variance = _update_effects(
            reader, residual.sum(1), weight.sum(1), reader_variance, _READER_VARIANCE
        )
        reader += step
        residual -= weight * step[:, None]

        column_weight, column_residual = weight.sum(0), residual.sum(0)
        trust = 1 / (1 + column_variance * column_weight)
        centre = (trust * (column_weight * (column - guess) + column_residual)).sum() / (
            (trust * column_weight).sum() + 1 / _CENTRE_VARIANCE
        )
        step, column_variance = _update_effects(
            column - guess - centre,
            column_residual,
            column_weight,
            column_variance,
            _COLUMN_VARIANCE,
        )
        column += step
        residual -= weight * step

        # Only the sum of the effects is seen, so the readers' mean belongs to the columns.
        shift = reader.mean() if len(reader) else 0.0
        reader -= shift
        column += shift

        guess_weight = _GUESS_WEIGHT / _NOISE_VARIANCE**2
        excess = (residual**2 - weight * damping).sum() + guess_weight * _NOISE_VARIANCE
        noise = float(np.clip(excess / ((weight**2).sum() + guess_weight), _LEAST_NOISE, 2))

    mean = expit(column + reader[:, None])
    strength = 1 / (noise * mean * (1 - mean))
    rates = (hits + strength * mean) / (trials + strength)
    # The reader's own effect is uncertain too, on counts of which about half are inferred.
    doubt = 1 / (weight.sum(1, keepdims=True) / 2 + 1 / reader_variance)
    return Pooled(np.vstack([rates, expit(column)]), strength * noise / (noise + doubt))


def _update_effects(
    effects: np.ndarray, residual: np.ndarray, weight: np.ndarray, variance: float, guess: float
) -> tuple[np.ndarray, float]:
    """A Newton step for effects of mean zero, and their variance by MacKay's rule."""
    precision = weight + 1 / variance
    step = np.clip((residual - effects / variance) / precision, -1.5, 1.5)
    squares = ((effects + step) ** 2).sum() + _GUESS_WEIGHT * guess
    return step, float(squares / ((weight / precision).sum() + _GUESS_WEIGHT))
