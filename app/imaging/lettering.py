"""Find text that is burned into a slice's pixels.

A scanner blurs every edge and adds noise to it, but a printed stroke has a hard edge that runs
straight down the pixels. A quick pass looks for a row that crosses several such edges. Only there
is the image cut into shapes, to see whether they stand in a line as letters do.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Sizes are in pixels. The smallest legible font is five high.
LOWEST_LETTER, HIGHEST_LETTER, WIDEST_SPACE = 5, 64, 48
# Every so many rows are tried. Text that runs down the image is rare, and columns are slow to read.
ROW_STRIDE, COLUMN_STRIDE = 4, 8
# A hard edge rises by this share of the slice's range, and by so many times what it wavers from
# row to row: on both its sides or, for a slanted stroke, on one.
LEAST_CONTRAST, STRAIGHTNESS, CALM = 1 / 20, 16, 128
FEWEST_EDGES = 5
# Of the way from the ground to the ink. The thin strokes of a smoothed font stop short of half.
INK = 0.35
# Light shapes that peak at exactly one value are hardly chance. Others need a longer line.
FEWEST_LETTERS_OF_ONE_INK, FEWEST_LETTERS = 3, 5


class _Shape(NamedTuple):
    rows: slice
    columns: slice
    inside: NDArray[np.bool_]
    peak: float

    @property
    def letters(self) -> int:
        """How many it may be, since small letters run together."""
        return min(max(1, self.inside.shape[1] // len(self.inside)), 2)

    @property
    def is_drawn(self) -> bool:
        """Beads, staples and the bars of a test object are solid. Letters have bays and holes."""
        edges = (np.diff(self.inside, axis=axis, prepend=False).sum(axis) for axis in (0, 1))
        return bool(self.inside.mean() < 0.8 and max(each.max() for each in edges) > 2)


def shows_text(pixels: NDArray[Any]) -> bool:
    """Whether a slice (rows, columns), in any unit, has a line of several characters.

    The line may run across or down, be mirrored, and be light or dark. One letter, such as a mark
    for the left side, does not count.
    """
    if min(pixels.shape) <= LOWEST_LETTER:
        return False
    return any(
        _is_lettered(view, row, columns)
        for view, stride in ((pixels, ROW_STRIDE), (pixels.T, COLUMN_STRIDE))
        for row, columns in _ruled_rows(view, stride)
    )


def _ruled_rows(pixels: NDArray[Any], stride: int) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Each stretch of a row in which hard edges rise and fall by turns, with their columns."""
    width = pixels.shape[1]
    tried, below = np.ravel(pixels[:-1:stride]), np.ravel(pixels[1::stride])
    low, high = float(tried.min()), float(tried.max())
    scale = 1.0
    # Differences are taken in int16, which is quickest, so other values are fitted into it.
    if pixels.itemsize != 2 or high - low >= 2**15:
        scale = 2**14 / ((high - low) or 1)
        tried, below = (np.clip((each - low) * scale, 0, 2**14) for each in (tried, below))
    tried, below = tried.astype(np.int16, copy=False), below.astype(np.int16, copy=False)
    steps, wavers = tried[1:] - tried[:-1], np.abs(below - tried)
    sizes = np.abs(steps)
    hard = np.maximum(wavers[1:], wavers[:-1]) < sizes // STRAIGHTNESS
    hard |= np.minimum(wavers[1:], wavers[:-1]) <= sizes // CALM
    hard &= sizes > int((high - low) * scale * LEAST_CONTRAST)
    at = np.flatnonzero(hard)
    rising = steps[at] > 0
    turns = at[1:][rising[1:] != rising[:-1]]
    span = FEWEST_EDGES - 2
    if not (turns[span:] - turns[:-span] <= span * WIDEST_SPACE).any():
        return
    rows, columns = np.divmod(at, width)
    begins = np.r_[True, (rows[1:] != rows[:-1]) | (at[1:] - at[:-1] > WIDEST_SPACE)]
    stretch = np.cumsum(begins)
    edges = np.bincount(stretch[begins | np.r_[True, rising[1:] != rising[:-1]]])
    for number in np.flatnonzero(edges >= FEWEST_EDGES):
        yield int(rows[stretch == number][0]) * stride, columns[stretch == number]


def _is_lettered(pixels: NDArray[Any], row: int, columns: NDArray[np.intp]) -> bool:
    reach = min(8 * int(np.median(np.diff(columns)) + 2), HIGHEST_LETTER)
    above, left = min(row, reach), max(columns[0] - 2 * reach, 0)
    patch = pixels[row - above : row + reach + 1, left : columns[-1] + 2 * reach]
    low, high = np.sort(pixels[row].take([columns, columns + 1], mode="clip"), axis=0).astype(float)
    values, counts = np.unique(high, return_counts=True)

    def inked(ground: float, ink: float) -> NDArray[np.float32]:
        return (patch - np.float32(ground)) / np.float32(ink - ground or 1)

    # Light text on its usual ground, and on the lightest that it crosses; dark text, whose common
    # peak shows nothing, since air is cut off at one value; and text of one value among bone.
    trials = (
        (inked(np.median(low), high.max()), FEWEST_LETTERS_OF_ONE_INK),
        (inked(np.sort(low)[len(low) * 3 // 4], high.max()), FEWEST_LETTERS_OF_ONE_INK),
        (inked(np.median(high), low.min()), FEWEST_LETTERS),
        (patch == values[counts.argmax()], FEWEST_LETTERS),
    )
    return any(
        _reads_as_text(trial, line, fewest)
        for trial, fewest in trials
        for line in _lines(trial, above, reach)
    )


def _lines(inked: NDArray[Any], row: int, reach: int) -> Iterator[list[_Shape]]:
    """The sets of shapes that cross `row` and end level, within `reach` of it.

    `inked` is 0 for the ground and 1 for the ink.
    """
    from scipy import ndimage  # It is slow to load, and few imports get this far.

    labels, _ = ndimage.label(inked > INK, np.ones((3, 3)))
    boxes, shapes = ndimage.find_objects(labels), []
    for label in set(labels[row].tolist()) - {0}:
        box = boxes[label - 1]
        inside = labels[box] == label
        whole = row - reach < box[0].start and box[0].stop <= row + reach
        if whole and LOWEST_LETTER <= len(inside) <= reach:
            shapes.append(_Shape(box[0], box[1], inside, float(inked[box][inside].max())))
    for ends in ([each.rows.start for each in shapes], [each.rows.stop for each in shapes]):
        for level in set(ends):
            yield [shape for shape, end in zip(shapes, ends, strict=True) if 0 <= end - level <= 1]


def _reads_as_text(inked: NDArray[Any], line: list[_Shape], fewest_of_one_ink: int) -> bool:
    if sum(shape.is_drawn for shape in line) < max(2, len(line) / 2.5):
        return False
    letters = np.array([shape.letters for shape in line])
    heights = np.array([len(shape.inside) for shape in line])
    peaks = np.array([shape.peak for shape in line])
    # Letters come in two heights, the small ones and the tall.
    even = (np.abs(heights[:, None] - heights) <= 1).sum(axis=1) > 1
    one_ink = letters[(peaks == peaks.max()) & even].sum() >= fewest_of_one_ink
    alike = letters[np.abs(peaks - np.median(peaks)) <= 0.2].sum() >= FEWEST_LETTERS
    top, bottom = min(each.rows.start for each in line), max(each.rows.stop for each in line)
    lefts, rights = np.sort([(each.columns.start, each.columns.stop) for each in line], axis=0).T
    box = inked[max(top - 2, 0) : bottom + 2, lefts[0] : rights[-1]]
    close = np.median(lefts[1:] - rights[:-1]) < heights.max()
    alone = sum(shape.inside.sum() for shape in line) > 0.6 * (box > INK).sum()
    return bool((one_ink or alike) and alone and close and np.ptp(heights) <= heights.max() / 2)
