"""Fill the slices between painted ones, by blending signed distances in millimetres.

The two outlines are first slid to where they overlap most, and the blend travels in a straight line
between them, so a thin or drifting lesion keeps its thickness. Parts of the mask that lie apart
when seen through the slices are filled separately, each between its own painted slices.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from app.imaging.geometry import Floats, Geometry
from app.imaging.masks.mask import Mask, corner_of, grid_of
from consensus.masks import MaskError

# Outlines further apart than this, seen through the slices, belong to different lesions.
SAME_LESION_MM = 10.0
Plane = NDArray[np.bool_]


def interpolate(mask: Mask, geometry: Geometry, axis: int = 0) -> Mask:
    """The mask with its gaps along `axis` filled: 0 for slices, 1 for rows and 2 for columns."""
    if axis and not geometry.regular:
        raise MaskError("A tilted or unequally spaced series is interpolated on its own slices.")
    box = mask.box
    voxels = mask.to_array(box)
    planes = np.moveaxis(voxels, axis, 0)
    spacing = [float(np.linalg.norm(geometry.slice_step)), *geometry.pixel_spacing]
    step = spacing.pop(axis)
    heights = np.arange(len(planes), dtype=np.float64) * step if axis else geometry.heights[box[0]]
    shifts = np.zeros((len(planes), 2), dtype=int) if axis else grid_of(geometry).crop(box).shifts
    # A margin, because a blend can bulge past both of its outlines.
    shifts = shifts + 2
    upright = np.zeros((len(planes), *(shifts.max(axis=0) + planes.shape[1:] + 2)), dtype=bool)
    for plane, target, (top, left) in zip(planes, upright, shifts, strict=True):
        target[top : top + plane.shape[0], left : left + plane.shape[1]] = plane
    shadow = upright.any(axis=0)
    near = ndimage.distance_transform_edt(~shadow, sampling=spacing) <= SAME_LESION_MM / 2
    lesions, _ = ndimage.label(near)
    for number, window in enumerate(ndimage.find_objects(lesions), 1):
        part = upright[:, *window] & (lesions[window] == number)
        _fill(part, heights, spacing)
        upright[:, *window] |= part
    if axis:
        filled = np.moveaxis(upright[:, 2:-2, 2:-2], 0, axis)
        return Mask.from_array(filled, mask.shape, corner_of(box))
    return _lean_back(upright, shifts, corner_of(box), mask)


def _lean_back(upright: Plane, shifts: NDArray[Any], corner: list[int], mask: Mask) -> Mask:
    edges = []
    for number, (plane, shift) in enumerate(zip(upright, shifts, strict=True), corner[0]):
        start = corner[1:] - shift
        low, high = np.clip([start, start + plane.shape], 0, mask.shape[1:])
        inside = plane[None, *map(slice, low - start, high - start)]
        edges.append(Mask.from_array(inside, mask.shape, [number, *low]).edges)
    return Mask.from_edges(np.concatenate(edges), mask.shape)


def _fill(planes: Plane, heights: Floats, spacing: list[float]) -> None:
    outline = lru_cache(maxsize=2)(lambda number: _Outline(planes[number], spacing))
    for below, above in pairwise(np.flatnonzero(planes.any(axis=(1, 2))).tolist()):
        if above - below == 1:
            continue
        first, second = outline(below), outline(above)
        slide = first.slide_to(second)
        low = np.minimum(first.low, second.low - slide)
        high = np.maximum(first.high, second.high - slide)
        start, end = first.depths(low, high), second.depths(low + slide, high + slide)
        for number in range(below + 1, above):
            share = float((heights[number] - heights[below]) / (heights[above] - heights[below]))
            corner = low + np.rint(share * slide).astype(int)
            near, far = np.clip([corner, corner + start.shape], 0, planes.shape[1:])
            blend = (1 - share) * start + share * end > 0
            inside = tuple(map(slice, near - corner, far - corner))
            planes[number][tuple(map(slice, near, far))] = blend[inside]


class _Outline:
    """What is painted on one slice, cut to its box from `low` to `high`."""

    def __init__(self, plane: Plane, spacing: list[float]) -> None:
        rows, columns = np.nonzero(plane)
        self.spacing = spacing
        self.low = np.array([rows.min(), columns.min()])
        self.high = np.array([rows.max(), columns.max()]) + 1
        self.centre = np.array([rows.mean(), columns.mean()])
        self.inside = plane[*map(slice, self.low, self.high)]

    def slide_to(self, other: "_Outline") -> NDArray[np.int_]:
        """The move that lays most of this on `other`; of equal ones, the nearest to centring it."""
        # A millimetre's precision is enough, and saves most of the time on fine pixels.
        stride = np.maximum(1, 1 // np.array(self.spacing)).astype(int)
        if min(*self.inside.shape, *other.inside.shape) < 32:
            stride[:] = 1
        one, two = (
            each.inside[:: stride[0], :: stride[1]].astype(np.float32) for each in (self, other)
        )
        full = np.add(one.shape, two.shape) - 1
        size = [fft.next_fast_len(int(side), real=True) for side in full]
        product = fft.rfft2(two, size) * fft.rfft2(one[::-1, ::-1], size)
        overlap = fft.irfft2(product, size)[: full[0], : full[1]]
        best = np.argwhere(overlap >= 0.98 * overlap.max() - 0.25)
        slides = (best - one.shape + 1) * stride + other.low - self.low
        centring = other.centre - self.centre
        misses = np.linalg.norm((slides - centring) * self.spacing, axis=1)
        if (np.abs(slides[misses.argmin()] - centring) <= stride).all():
            return np.rint(centring).astype(int)
        return slides[misses.argmin()]

    def depths(self, low: NDArray[Any], high: NDArray[Any]) -> NDArray[np.float32]:
        """From `low` to `high`, the mm to the outline: above zero inside it, and below outside."""
        padded = np.pad(self.inside, np.column_stack([self.low - low, high - self.high]) + 1)
        inside = padded[1:-1, 1:-1]
        inner = inside & padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2]
        distance = ndimage.distance_transform_edt(inner | ~inside, sampling=self.spacing)
        return (np.where(inside, distance, -distance) + min(self.spacing) / 2).astype(np.float32)
