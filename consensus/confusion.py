"""Readers' confusion matrices, from expected (reader, true label, vote) counts.

Each function gives the (reader + 1, true label, vote) rates, whose last reader is any stranger,
and the (reader, true label) number of trials that stand behind them.
"""

import numpy as np

from consensus.odds import expit, logit, share

# A reader's expected rates weigh as much as this many votes on each true label.
_STRENGTH = 5.0
_SKILL_VARIANCE = 1.0


def raw_confusion(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    trials = counts.sum(2, keepdims=True)
    everyone = share(counts.sum(0), trials.sum(0), 1 / counts.shape[1])
    return np.concatenate([share(counts, trials, everyone), everyone[None]]), trials[..., 0]


def pool_confusion(counts: np.ndarray, population: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shrink each reader toward the `population`'s (true label, vote) counts, moved by their skill.

    Skill is one shift in the log odds of being right, shared by all labels, so a reader's record
    on common labels informs the rare ones.
    """
    labels = counts.shape[1]
    if labels == 1:
        return raw_confusion(counts)
    right = np.eye(labels)
    usual = _normalise(population + right + 1 / labels)
    counts = np.concatenate([counts, np.zeros((1, labels, labels))])
    trials, hits = counts.sum(2), np.einsum("rkk->rk", counts)
    odds = logit(usual.diagonal())
    skill = np.zeros(len(counts))
    for _ in range(6):
        accuracy = expit(odds + skill[:, None])
        slope = (hits - trials * accuracy).sum(1) - skill / _SKILL_VARIANCE
        curvature = (trials * accuracy * (1 - accuracy)).sum(1) + 1 / _SKILL_VARIANCE
        skill += np.clip(slope / curvature, -1.5, 1.5)
    accuracy = expit(odds + skill[:, None])[..., None]
    expected = accuracy * right + (1 - accuracy) * _normalise(usual * (1 - right))
    return _normalise(counts + _STRENGTH * expected), trials[:-1] + _STRENGTH


def _normalise(values: np.ndarray) -> np.ndarray:
    return values / values.sum(-1, keepdims=True)
