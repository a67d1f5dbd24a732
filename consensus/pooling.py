"""Readers' confusion matrices, shrunk toward the population's by amounts that the counts decide.

Arrays are (true label, vote, reader, question), or a part of that. A finding is a question with two
labels. The log odds that a reader is right, given the true label, are

    the usual + label + label on that question + reader's skill + reader on that label + noise

Every term is normal, with a variance estimated by empirical Bayes, so a reader's record on common
findings and labels informs the rare ones.
"""

from dataclasses import dataclass

import numpy as np

from consensus.effects import ROUNDS, SMALL, Effects, learn_variance
from consensus.odds import expit, logit


@dataclass(frozen=True)
class Confusion:
    """`rates` has one more reader, of whom nothing is known. `trials` is (true label, reader,
    question): how many stand behind each row of rates, with what pooling is worth."""

    rates: np.ndarray
    trials: np.ndarray


def pool_confusion(counts: np.ndarray, usual: np.ndarray, mistakes: np.ndarray) -> Confusion:
    """`usual` and `mistakes` have one reader's matrix for each question: the first to guess how
    often a vote is right, and the second which label a wrong vote has."""
    labels = len(counts)
    trials, hits = counts.sum(1), np.einsum("kk...->k...", counts)
    everyone = population(counts, usual)
    guess, seen = (logit(np.einsum("kk...->k...", each)) for each in (usual, everyone))
    questions = Effects(seen - guess, summed=(1,), nested=2)
    readers = Effects(np.zeros((*trials.shape[:2], 1)), summed=(2,), nested=0)
    noise = SMALL
    for _ in range(ROUNDS):
        mean = expit(guess + questions.values + readers.values)
        information = trials * mean * (1 - mean)
        # However many trials a cell has, its own noise limits what it says about the effects.
        damping = 1 / (1 + noise * information)
        weight, residual = information * damping, (hits - trials * mean) * damping
        residual -= weight * readers.update(residual, weight)
        # Only the sum of the effects is seen, so the readers' mean belongs to the questions.
        shift = readers.values.sum(1, keepdims=True) / max(trials.shape[1], 1)
        readers.values -= shift
        questions.values += shift
        residual -= weight * questions.update(residual, weight)
        noise = learn_variance(noise * residual, information, noise, SMALL)

    mean = expit(guess + questions.values + with_stranger(readers.values))
    strength = 1 / (noise * mean * (1 - mean))
    accuracy = (with_stranger(hits) + strength * mean) / (with_stranger(trials) + strength)
    right = np.eye(labels)[..., None, None]
    wrong = 1 - right
    if labels > 2:
        # Everyone's mistakes weigh as much as one of a reader's own on each wrong label.
        expected = mistakes * wrong / (mistakes * wrong).sum(1, keepdims=True)
        wrong = shrink(with_stranger(counts * wrong), expected, labels - 1)
    # The reader's own effect is uncertain too, on counts of which about half are inferred.
    doubt = 1 / (weight.sum(2, keepdims=True) / 2 + 1 / (readers.own + readers.shared))
    worth = strength[:, :-1] * noise / (noise + doubt)
    return Confusion(wrong + accuracy[:, None] * (right - wrong), trials + worth)


def population(counts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The matrix of all readers together. `usual` adds a trial for each label."""
    return shrink(counts.sum(2, keepdims=True), usual, len(counts))


def shrink(counts: np.ndarray, expected: np.ndarray, strength: np.ndarray | float) -> np.ndarray:
    """The rates of `counts`, with `strength` more trials that went as `expected`."""
    rates = counts + strength * expected
    return rates / rates.sum(1, keepdims=True)


def with_stranger(values: np.ndarray) -> np.ndarray:
    """One more reader, with zeros. Readers are the last axis but one."""
    return np.concatenate([values, np.zeros((*values.shape[:-2], 1, values.shape[-1]))], -2)
