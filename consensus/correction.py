"""What known answers have taught, as a change to the log odds that Dawid–Skene gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from consensus.panels import Panels


@dataclass(frozen=True)
class Correction:
    """The change to a finding's log odds z in a case is the sum of

    - `slope` × z + `shift`, which are (finding,) and move the finding's threshold;
    - each reader's `weight`, (reader + 1, finding): half is added if they ticked, and half taken
      off if not;
    - `together`, (source, finding), times the share of the case's readers who ticked each of the
      findings whose indices are in `sources`.

    Where the readers all agree, the change is made only `if_unanimous`.
    """

    slope: np.ndarray
    shift: np.ndarray
    weight: np.ndarray
    sources: np.ndarray
    together: np.ndarray
    if_unanimous: np.ndarray

    def aligned(self, rows: np.ndarray, columns: np.ndarray) -> Self:
        """For these readers and findings. -1 is a stranger, or a finding that is left as it is."""
        seen = columns >= 0
        place = np.full(len(self.slope), -1)
        place[columns[seen]] = np.flatnonzero(seen)
        kept = place[self.sources] >= 0
        return type(self)(
            self.slope[columns] * seen,
            self.shift[columns] * seen,
            self.weight[rows][:, columns] * seen,
            place[self.sources[kept]],
            self.together[kept][:, columns] * seen,
            self.if_unanimous,
        )

    def on(self, panels: Panels) -> Callable[[slice, np.ndarray], np.ndarray]:
        """Gives a block's (case, finding) log odds, corrected."""
        weight = (self.weight[panels.reader] * panels.weight).astype(np.float32)
        silence, tick = -weight / 2, weight

        def correct(block: slice, odds: np.ndarray) -> np.ndarray:
            shares = np.nan_to_num(panels.shares(block)).astype(np.float32)
            change = self.slope * odds + self.shift + panels.total(block, silence, tick)
            change += shares[:, self.sources] @ self.together
            return odds + np.where(is_disputed(shares), change, change * self.if_unanimous)

        return correct


def is_disputed(shares: np.ndarray) -> np.ndarray:
    return (shares > 0) & (shares < 1)
