"""Confusion matrices for labels that are in order, from each reader's lean and spread.

A reader gives a grade that is d steps above the true one with probability in proportion to

    exp(sharpness[reader] × (lean[reader] × d − |d| ** power))

With a power of 2 that is a normal curve. The power is learnt, since real readers stray far more
often than a normal curve allows. Arrays are those of `consensus.pooling`, for one question.
"""

import numpy as np

from consensus.effects import ROUNDS, SMALL, Effects
from consensus.pooling import Confusion, shrink, with_stranger

#: The curve weighs as much as this many of a reader's votes on each true grade, so that a reader
#: with many more can show a habit that no curve has.
_STRENGTH = 200
#: Halfway from an exponential curve to a normal one.
_GUESSED_POWER = 1.5


def pool_grades(counts: np.ndarray) -> Confusion:
    grades, _, readers, _ = counts.shape
    steps, trials = _steps(grades)[..., None, None], counts.sum(1, keepdims=True)
    effects = [
        Effects(np.zeros((1, 1, readers, 1)), summed=(0, 1), nested=2, guess=SMALL),
        Effects(np.zeros((1, 1, readers, 1)), summed=(0, 1), nested=2, guess=SMALL),
        Effects(np.zeros((1, 1, 1, 1)), summed=(0, 1, 2), nested=2, guess=SMALL),
    ]
    for _ in range(ROUNDS):
        for at, effect in enumerate(effects):
            rates, slopes = _curve(steps, *(each.values for each in effects))
            slope = slopes[at] - (slopes[at] * rates).sum(1, keepdims=True)
            effect.update(counts * slope, trials * rates * slope**2)
    sharpness, lean, power = (each.values for each in effects)
    sharpness, lean = (np.append(each, each.mean())[:, None] for each in (sharpness, lean))
    curves = _curve(steps, sharpness, lean, power)[0]
    # One more vote, spread over all grades, keeps a slip of the hand possible.
    rates = shrink(with_stranger(counts) + 1 / grades**2, curves, _STRENGTH)
    # A reader's curve rests on their votes on every grade.
    return Confusion(
        rates, trials[:, 0] + np.minimum(trials.sum(0) - trials[:, 0], _STRENGTH) / grades
    )


def lean_and_spread(prevalence: np.ndarray, confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each reader's grade less the true one, in steps.

    `confusion` is (reader, true grade, vote).
    """
    steps, chance = _steps(len(prevalence)), prevalence[:, None] * confusion
    lean = (chance * steps).sum((1, 2))
    return lean, np.sqrt(np.maximum((chance * steps**2).sum((1, 2)) - lean**2, 0))


def _steps(grades: int) -> np.ndarray:
    return np.arange(grades, dtype=float) - np.arange(grades)[:, None]


def _curve(
    steps: np.ndarray, log_sharpness: np.ndarray, lean: np.ndarray, log_power: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rates, and the slopes of their unscaled logarithms in each of the three effects."""
    sharpness, power = np.exp(log_sharpness), _GUESSED_POWER * np.exp(log_power)
    distance = np.abs(steps) ** power
    log_rates = sharpness * (lean * steps - distance)
    rates = np.exp(log_rates - log_rates.max(1, keepdims=True))
    by_power = -sharpness * power * distance * np.log(np.maximum(np.abs(steps), 1))
    return rates / rates.sum(1, keepdims=True), [log_rates, sharpness * steps, by_power]
