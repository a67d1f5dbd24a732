"""What a model's scores for one finding say about the truth, learnt from labels that may be wrong.

With x the logit of a score, the finding is there with probability p = σ(slope · x + intercept).
A label misses a share of the true cases and overcalls a share of the rest, so it is positive with
probability p (1 − miss) + (1 − p) overcall. The four numbers are fitted together. Only a model that
separates the cases cleanly can thus blame the labels: where it knows little, the slope is flat.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.special import expit, logit

#: The priors: labels miss about this share of true cases, and this share of positives is false.
_USUAL_ERRORS = 0.05
#: Their spreads, for the slope, the intercept and the logits of the two rates.
_SPREADS = np.array([3.0, 10.0, 1.0, 1.0])
_STEPS_A_LOGIT = 20


def _logits(scores: np.ndarray) -> np.ndarray:
    return np.asarray(logit(np.clip(scores, 1e-6, 1 - 1e-6)))


@dataclass(frozen=True)
class Calibration:
    slope: float = 1
    intercept: float = 0
    miss: float = 0
    overcall: float = 0

    def presence(self, scores: np.ndarray) -> np.ndarray:
        """The chance that the finding is there. NaN stays NaN."""
        return np.asarray(expit(self.slope * _logits(scores) + self.intercept))

    def error(self, scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
        """The chance that each label is wrong."""
        present = self.presence(scores)
        wrong = np.where(positive, (1 - present) * self.overcall, present * self.miss)
        right = np.where(positive, present * (1 - self.miss), (1 - present) * (1 - self.overcall))
        return np.asarray(wrong / np.maximum(wrong + right, 1e-300))


def calibrate(scores: np.ndarray, labels: np.ndarray) -> Calibration:
    """Both have one entry for each case, and NaN for none. Without both kinds of label, the scores
    are taken as they are, and no label is doubted."""
    known = ~np.isnan(scores + labels)
    positive = labels[known] > 0.5
    if positive.all() or not positive.any():
        return Calibration()
    steps, at = np.unique((_logits(scores[known]) * _STEPS_A_LOGIT).round(), return_inverse=True)
    x, yes, no = steps / _STEPS_A_LOGIT, np.bincount(at, positive), np.bincount(at, ~positive)
    overcall = _USUAL_ERRORS * min(yes.sum() / no.sum(), 1)
    usual = np.array([1, 0, logit(_USUAL_ERRORS), logit(overcall)])

    def cost(values: np.ndarray) -> float:
        present, (miss, overcall) = expit(values[0] * x + values[1]), expit(values[2:])
        ticked = present * (1 - miss) + (1 - present) * overcall
        likelihood = yes @ np.log(ticked) + no @ np.log1p(-ticked)
        return float(np.square((values - usual) / _SPREADS).sum() / 2 - likelihood)

    # A second start puts the curve's middle where as many cases lie above as are labelled positive.
    middle = np.quantile(x[at], 1 - positive.mean())
    bounds = [(0, None), (None, None), (-20, 0), (-20, 0)]
    starts = usual, np.array([2, -2 * middle, *usual[2:]])
    fits = (optimize.minimize(cost, start, method="L-BFGS-B", bounds=bounds) for start in starts)
    slope, intercept, *rates = min(fits, key=lambda fit: fit.fun).x
    return Calibration(slope, intercept, *expit(rates))
