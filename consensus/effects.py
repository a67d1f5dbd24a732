"""Normal effects on log odds, whose variances are learnt from the data (empirical Bayes)."""

from dataclasses import dataclass

import numpy as np

#: Guesses at a variance: of how much readers or findings differ, and of what is left after that.
LARGE, SMALL = 2.0, 0.25
#: A guess weighs as much as this many effects that were seen.
_GUESS_WEIGHT = 4
#: Newton steps in one estimate.
ROUNDS = 5


@dataclass
class Effects:
    """`values` are the same along the axes `summed`. Each is a part that is shared along the axis
    `nested`, plus a part of its own. `shared` and `own` are the two parts' variances."""

    values: np.ndarray
    summed: tuple[int, ...]
    nested: int
    guess: float = LARGE

    def __post_init__(self) -> None:
        self.shared = self.own = self.guess

    def update(self, slope: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Take and return a Newton step, given each cell's log likelihood's slope and curvature."""
        weight = weight.sum(self.summed, keepdims=True)
        pull = slope.sum(self.summed, keepdims=True) + weight * self.values
        free = 1 / (1 + self.own * weight)
        shared_pull, shared_weight = (
            (each * free).sum(self.nested, keepdims=True) for each in (pull, weight)
        )
        shared = shared_pull / (shared_weight + 1 / self.shared)
        own = (pull - weight * shared) * free * self.own
        self.shared = learn_variance(shared, shared_weight, self.shared, self.guess)
        self.own = learn_variance(own, weight, self.own, self.guess)
        step = np.clip(shared + own - self.values, -1, 1)
        self.values += step
        return step


def learn_variance(effects: np.ndarray, weight: np.ndarray, variance: float, guess: float) -> float:
    """MacKay's rule, for effects of mean zero whose data have the precision `weight`."""
    seen = (weight / (weight + 1 / variance)).sum()
    return float(((effects**2).sum() + _GUESS_WEIGHT * guess) / (seen + _GUESS_WEIGHT))
