"""The methods, and the loop of expectation and maximisation that they run."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np

from radquorum.errors import InputError

Method = Literal["pooled", "classic", "majority"]
METHODS: tuple[Method, ...] = get_args(Method)
# `classic` is run to the precision of published results.
TOLERANCE = {"pooled": 0.01, "classic": 1e-5}


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose one of {', '.join(METHODS)}.")


def converge(
    sweep: Callable[[np.ndarray], np.ndarray],
    counts: np.ndarray,
    *,
    tolerance: float,
    max_sweeps: int,
) -> tuple[np.ndarray, int, bool]:
    """Repeat `sweep`, an M-step and then an E-step, until the expected `counts` stand still.

    Change is measured in the square roots of the counts, in which sampling error is about 0.5
    whatever the count: each may move by `tolerance`, and large ones by a like share of themselves.

    After every two sweeps each column, a nearly separate problem, leaps along
    its path (SQUAREM: Varadhan and Roland, 2008). A column's leaps may lengthen only while they
    help. `sweep` must accept any counts that are not negative.

    Returns the counts, the number of sweeps, and whether they converged.
    """
    longest = np.full(counts.shape[1], 4.0)
    path = [np.sqrt(counts)]
    before_leap = np.full(counts.shape[1], np.inf)
    for sweeps in range(1, max_sweeps + 1):
        counts = sweep(path[-1] ** 2)
        path.append(np.sqrt(counts))
        step = path[-1] - path[-2]
        if (np.abs(step) < tolerance * (1 + path[-1] / 5)).all():
            return counts, sweeps, True
        if len(path) < 3:
            continue
        size = np.linalg.norm(step, axis=0)
        longest = np.where(size > before_leap, np.maximum(longest / 4, 1), longest)
        before_leap = size
        first = path[1] - path[0]
        bend = step - first
        length = np.linalg.norm(first, axis=0) / (np.linalg.norm(bend, axis=0) + 1e-300)
        length = np.clip(length, 1, longest)
        longest = np.where(length == longest, longest * 2, longest)
        # Zero would be a trap: a count that reaches it can never grow again.
        path = [np.maximum(path[0] + 2 * length * first + length**2 * bend, path[2] / 4)]
    return counts, max_sweeps, False
