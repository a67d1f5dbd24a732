"""Which marks, by different readers, are of one lesion.

Two marks can be of one lesion if their centres are nearer than three quarters of their mean
diameter, or than 3 mm. Such pairs are joined in turn, the closest for their size first. A pair is
passed over if joining it would give a lesion two marks by one reader.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from radquorum.errors import InputError

LEAST_REACH_MM = 3.0
REACH_IN_DIAMETERS = 0.75
FURTHEST_MM = 100_000
#: Beyond this many pairs of marks within reach of each other, the table cannot be of lesions.
MOST_PAIRS = 10_000_000


def reach(first_diameter: ArrayLike, second_diameter: ArrayLike) -> np.ndarray:
    """How near, in mm, the centres of two marks of one lesion are."""
    mean = np.add(first_diameter, second_diameter) / 2
    return np.maximum(LEAST_REACH_MM, REACH_IN_DIAMETERS * mean)


def match_marks(
    case: ArrayLike, reader: ArrayLike, centre: ArrayLike, diameter: ArrayLike
) -> np.ndarray:
    """(mark,) its lesion's number, from 1 in each case, in the order of their first marks.

    `centre` is (mark, 3) and `diameter` (mark,), in mm; a point's diameter is 0. `case` and
    `reader` are names or numbers. The grouping does not depend on the order of the marks.
    """
    centres, diameters = np.asarray(centre, float).reshape(-1, 3), np.asarray(diameter, float)
    if not len(diameters):
        return np.zeros(0, np.int64)
    if not (np.abs(centres) <= FURTHEST_MM).all() or not (np.abs(diameters) <= FURTHEST_MM).all():
        raise InputError(f"Coordinates and diameters are in mm, and up to {FURTHEST_MM:,}.")
    cases, readers = (np.unique(np.asarray(n), return_inverse=True)[1] for n in (case, reader))
    order = np.lexsort((readers, diameters, *centres.T, cases))
    pairs = _pairs(cases[order], readers[order], centres[order], diameters[order])
    group = np.empty(len(order), np.int64)
    group[order] = _join(pairs, readers[order])
    _, first, group = np.unique(group, return_index=True, return_inverse=True)
    in_turn = np.lexsort((first, cases[first]))
    of_case, number = cases[first][in_turn], np.empty(len(first), np.int64)
    number[in_turn] = 1 + np.arange(len(first)) - np.searchsorted(of_case, of_case)
    return number[group]


def _pairs(
    cases: np.ndarray, readers: np.ndarray, centres: np.ndarray, diameters: np.ndarray
) -> np.ndarray:
    """(pair, 2) marks that could be of one lesion, the likeliest first."""
    radii = reach(diameters, diameters)
    # A fourth axis keeps the cases out of each other's reach.
    points = np.column_stack([centres, cases * 2 * radii.max()])
    tree, found, count = KDTree(points), [], 0
    for start in range(0, len(points), 1024):
        some = slice(start, start + 1024)
        count += tree.query_ball_point(points[some], radii[some], return_length=True).sum()
        if count > MOST_PAIRS + 100 * start:
            raise InputError(
                "Too many marks lie on top of each other. Check that each case has a name of its "
                "own, and that coordinates and diameters are in mm."
            )
        near = tree.query_ball_point(points[some], radii[some])
        first = start + np.repeat(np.arange(len(near)), list(map(len, near)))
        second = np.concatenate(near)
        # The larger mark of a pair always finds the smaller.
        is_larger = np.where(
            radii[first] == radii[second], first < second, radii[first] > radii[second]
        )
        found.append(
            np.column_stack([first, second])[is_larger & (readers[first] != readers[second])]
        )
    pairs = np.concatenate(found)
    first, second = pairs.T
    distance = np.linalg.norm(centres[first] - centres[second], axis=1)
    share = distance / reach(diameters[first], diameters[second])
    return pairs[np.lexsort((second, first, share))[: np.count_nonzero(share < 1)]]


def _join(pairs: np.ndarray, readers: np.ndarray) -> list[int]:
    """For each mark, one mark that stands for its group."""
    leader = list(range(len(readers)))
    members = [{reader: mark} for mark, reader in enumerate(readers.tolist())]
    for first, second in zip(*pairs.T.tolist(), strict=True):
        kept, joining = leader[first], leader[second]
        if members[kept].keys().isdisjoint(members[joining]):
            if len(members[kept]) < len(members[joining]):
                kept, joining = joining, kept
            members[kept] |= members[joining]
            for mark in members[joining].values():
                leader[mark] = kept
    return leader
