"""The nearest of some voxels to each of many, in a time that their shapes cannot make long.

A squared distance is a sum over the axes, so it can be minimised along one axis after another
(Felzenszwalb and Huttenlocher, 2012). A *line* is the voxels at one row and column of every slice.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from consensus.compiling import compiled
from consensus.masks.grid import Grid

_FAR = 1e12


def distances(
    bounds: NDArray[Any],
    rows: NDArray[Any],
    columns: NDArray[Any],
    is_target: NDArray[np.bool_],
    grid: Grid,
) -> NDArray[np.float32]:
    """The mm from each voxel to the nearest target. Slice k's are from `bounds[k]` to the next.

    Tilted slices are slid by whole pixels to choose the nearest, which is then measured in place.
    """
    steps, shifts = np.array([grid.row_step, grid.column_step]), grid.shifts
    pixel, normal = np.linalg.norm(steps, axis=1), np.cross(*steps)
    offsets = grid.origins - grid.origins[0]
    slid = offsets @ np.linalg.pinv(steps) - shifts
    heights = np.abs(offsets @ normal) / np.linalg.norm(normal)
    # Two more, for lines that have no target above or none below.
    levels = np.append(heights, [_FAR, -_FAR]).astype(np.float32)
    plane = _Plane(tuple(shifts.max(axis=0) + np.array([rows.max(), columns.max()]) + 1), pixel)
    spans = [slice(*span) for span in pairwise(bounds)]
    lines = [
        (rows[span] + int(top)) * plane.width + columns[span] + int(left)
        for span, (top, left) in zip(spans, shifts, strict=True)
    ]
    targets = [each[is_target[span]] for each, span in zip(lines, spans, strict=True)]
    # For each line, the slices of the last target passed and of the next one, and their heights.
    below, above = (np.full(plane.costs.size, none) for none in (-1, -2))
    following = []
    for number in reversed(range(len(spans))):
        following.append(above[targets[number]])
        above[targets[number]] = number
    low, high = levels[below], levels[above]
    result = np.empty(len(rows), np.float32)
    for number, (span, own) in enumerate(zip(spans, targets, strict=True)):
        below[own], above[own], level = number, following.pop(), levels[number]
        low[own], high[own] = level, levels[above[own]]
        if len(lines[number]):
            at = np.divmod(lines[number], plane.width)
            chosen = plane.nearest(np.minimum(level - low, high - level), *at)
            line = chosen[0] * plane.width + chosen[1]
            other = np.where(level - low[line] <= high[line] - level, below[line], above[line])
            squares = (heights[number] - heights[other]) ** 2
            for axis in (0, 1):
                apart = at[axis] - chosen[axis] + slid[number, axis] - slid[other, axis]
                squares += (apart * pixel[axis]) ** 2
            result[span] = np.sqrt(squares)
    return result


class _Plane:
    """Chooses lines within one slice after another, in arrays that are made once."""

    def __init__(self, sides: tuple[int, ...], pixel: NDArray[Any]) -> None:
        self.width, self.pixel, self.reach = int(sides[1]), pixel, _FAR
        self.costs, self.columns = np.empty(sides, np.float32), np.empty(sides, np.int32)
        self.scratch = np.empty(sides, np.float32), np.empty((2, self.width))
        self.lowest = np.empty(self.width, np.int32)

    def nearest(
        self, rises: NDArray[np.float32], rows: NDArray[Any], columns: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The row and column of each voxel's best line, given the mm to each line's target."""
        np.square(rises, out=self.costs.ravel())
        (least, pieces), best = self.scratch, np.empty_like(rows)
        # Lines further than the last slice needed are passed over, unless that proves too near.
        for reach in (self.reach, _FAR):
            _along_rows(self.costs, self.pixel[1], reach, self.columns, least, pieces, self.lowest)
            if (greatest := _across_rows(least, self.pixel[0], reach, rows, columns, best)) < reach:
                break
        self.reach = 1.5 * greatest + 4
        return best, self.columns[best, columns]


@compiled
def _along_rows(
    costs: np.ndarray,
    step: float,
    reach: float,
    chosen: np.ndarray,
    least: np.ndarray,
    pieces: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """For each row r and column x, choose the i with the least costs[r, i] + (step · (x − i))².

    That sum goes in least[r, x]. The parabola of `lowest[p]` is the lowest from `pieces[0, p]` on.
    """
    square, scale = step * step, 1 / (step * step)
    for row in range(costs.shape[0]):
        piece, lowest[0] = -1, 0
        for at in range(costs.shape[1]):
            if costs[row, at] < reach:
                value, edge = costs[row, at] * scale + at * at, -_FAR
                while piece >= 0:
                    edge = (value - pieces[1, piece]) / (2 * (at - lowest[piece]))
                    if edge > pieces[0, piece]:
                        break
                    piece -= 1
                piece += 1
                lowest[piece], pieces[0, piece], pieces[1, piece] = at, edge, value
        if piece < 0:
            piece = 0
        for at in range(costs.shape[1] - 1, -1, -1):
            while piece > 0 and pieces[0, piece] > at:
                piece -= 1
            chosen[row, at] = best = lowest[piece]
            least[row, at] = costs[row, best] + (at - best) * (at - best) * square


@compiled
def _across_rows(
    costs: np.ndarray,
    step: float,
    reach: float,
    rows: np.ndarray,
    columns: np.ndarray,
    chosen: np.ndarray,
) -> float:
    """Choose the best row for each voxel, going outward from its own. Gives the greatest cost."""
    greatest = 0.0
    for at in range(rows.shape[0]):
        best = reach
        for away in range(costs.shape[0]):
            flat = away * away * step * step
            if flat >= best:
                break
            for row in (rows[at] - away, rows[at] + away):
                if 0 <= row < costs.shape[0] and flat + costs[row, columns[at]] < best:
                    best, chosen[at] = flat + costs[row, columns[at]], row
        if best > greatest:
            greatest = best
    return greatest
