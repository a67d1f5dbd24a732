"""The fewest cases that hold a wanted number of positives of each finding: a set multicover.

The linear relaxation is solved by column generation, since few of 200,000 cases matter to it. Its
value bounds the optimum from below. Rounding gives a first answer, and if that is more than 1%
above the bound, an integer program looks for a better one among the cases that could be in one.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_GAP = 0.01
_COLUMNS_A_ROUND = 1500
_INTEGER_COLUMNS = 2500
_INTEGER_SECONDS = 8


def smallest_cover(positive: NDArray[np.bool_], wanted: Ints, rng: np.random.Generator) -> Ints:
    """Row numbers of `positive` (case, finding) that hold at least `wanted` of each finding.

    No finding may be wanted more often than it occurs. Equally good cases are drawn at random.
    """
    positive, wanted = positive[:, wanted > 0], wanted[wanted > 0]
    if not len(wanted):
        return np.empty(0, np.int64)
    rows = rng.permutation(np.flatnonzero(positive.any(axis=1)))
    packed = np.ascontiguousarray(np.packbits(positive[rows], axis=1))
    _, first, kind, supply = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    counts = _solve(sparse.csr_array(positive[rows[first]], dtype=np.float64), supply, wanted)
    order = np.argsort(kind, kind="stable")
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(supply) - supply, supply)
    return np.sort(rows[order[rank < counts[kind[order]]]])


def _solve(kinds: sparse.csr_array, supply: Ints, wanted: Ints) -> Ints:
    """How many to take of each kind of case. `kinds` is (kind, finding)."""
    relaxed, prices = _relax(kinds, supply, wanted)
    bound = math.ceil(relaxed.sum() - 1e-4)
    best = _complete(kinds, supply, wanted, np.floor(relaxed + 1e-6).astype(np.int64), prices)
    if best.sum() <= bound * (1 + _GAP):
        return best
    # Taking a kind raises the total above the relaxation's by at least its reduced cost.
    reduced = 1 - kinds @ prices
    hopeful = np.flatnonzero(reduced <= best.sum() - 1 - relaxed.sum() + 1e-6)
    hopeful = hopeful[np.argsort(reduced[hopeful], kind="stable")[:_INTEGER_COLUMNS]]
    columns = np.union1d(hopeful, np.flatnonzero(best + (relaxed > 0)))
    found = milp(
        np.ones(len(columns)),
        integrality=np.ones(len(columns)),
        bounds=Bounds(0, supply[columns]),
        constraints=LinearConstraint(kinds[columns].T, lb=wanted),
        options={"mip_rel_gap": _GAP, "time_limit": _INTEGER_SECONDS},
    )
    if found.x is not None and round(found.fun) < best.sum():
        best = np.zeros_like(best)
        best[columns] = np.rint(found.x)
    return best


def _relax(kinds: sparse.csr_array, supply: Ints, wanted: Ints) -> tuple[Floats, Floats]:
    """The relaxation's amounts for each kind, and its price for each finding."""
    by_finding = kinds.tocsc()
    worth = kinds @ (wanted / (supply @ kinds))
    used = np.zeros(len(supply), bool)
    for finding, number in enumerate(wanted):
        having = by_finding.indices[by_finding.indptr[finding] : by_finding.indptr[finding + 1]]
        used[having[np.argsort(-worth[having], kind="stable")[:number]]] = True
    while True:
        columns = np.flatnonzero(used)
        limits = np.column_stack([np.zeros(len(columns)), supply[columns]])
        found = linprog(np.ones(len(columns)), -kinds[columns].T, -wanted, bounds=limits)
        prices = -found.ineqlin.marginals
        gain = np.where(used, 0, kinds @ prices - 1)
        better = np.flatnonzero(gain > 1e-7)
        if not len(better):
            amounts = np.zeros(len(supply))
            amounts[columns] = found.x
            return amounts, prices
        used[better[np.argsort(-gain[better], kind="stable")[:_COLUMNS_A_ROUND]]] = True


def _complete(
    kinds: sparse.csr_array, supply: Ints, wanted: Ints, counts: Ints, prices: Floats
) -> Ints:
    """Add greedily until every finding has enough, then drop what is not needed."""
    spare = counts @ kinds - wanted
    while (spare < 0).any():
        gain = np.where(counts < supply, kinds @ ((spare < 0) * (prices + 0.02)), 0)
        best = int(gain.argmax())
        counts[best] += 1
        spare[_findings(kinds, best)] += 1
    for kind in np.flatnonzero(counts):
        surplus = min(counts[kind], int(spare[_findings(kinds, kind)].min()))
        counts[kind] -= surplus
        spare[_findings(kinds, kind)] -= surplus
    return counts


def _findings(kinds: sparse.csr_array, kind: int | np.integer) -> NDArray[np.int32]:
    found: NDArray[np.int32] = kinds.indices[kinds.indptr[kind] : kinds.indptr[kind + 1]]
    return found
