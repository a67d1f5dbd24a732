"""Between counts, probabilities and log odds."""

import numpy as np

# No rate is quite 0 or 1, so that every logarithm is finite.
TINY = 1e-10


def share(part: np.ndarray, whole: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    """`part / whole`, or `otherwise` where the whole is nothing."""
    return np.clip((part + TINY * otherwise) / (whole + TINY), TINY, 1 - TINY)


def softmax(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def logit(probability: np.ndarray | float) -> np.ndarray:
    return np.log(probability) - np.log1p(-probability)


def expit(log_odds: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))
