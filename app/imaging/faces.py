"""Mask the face in a scan of a head.

The head is seen from the front as a relief, on a coarse grid. A face is a ridge between two
hollows, as the nose is, on something of a head's size. Its skin is then replaced by large blocks.
In CT they reach down to a surface that follows the bone and the eyes and not the skin, so taking
them away again brings back little more than the eyelids.

Arrays here run (up, back, across). A relief (up, across) holds depths, in cells from the front.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from app.imaging.geometry import Floats, Geometry
from app.imaging.resampling import PADDING_BELOW_HU
from app.imaging.volume import Volume

Relief = NDArray[np.float32]
Marks = NDArray[np.bool_]

CELL_MM = 2
SKIN_HU, FAT_HU, BONE_HU, BLOCK_HU = -250, -35, 150, 0
FAR = 10_000
#: The least share of a head that is tissue.
SOLID = 0.5

# These are in cells.
HEAD_WIDTHS, HEAD_LENGTH = (30, 115), 130
#: A hollow lies this far behind the line between the points a span to either side of it.
HOLLOW, SPAN = 0.5, 6
NOSE_WIDTH, NOSE_HEIGHT, NOSE_DEPTH = 36, 3, 25
#: How far the face reaches above the nose, below it, and behind its tip.
FOREHEAD, CHIN, CHEEK = 28, 50, 45
#: A cube of this side fits in a baby's eye. What is kept around its middle holds an adult's.
EYE_CORE, EYE_REACH, SKIRT = 5, 5.5, 10
ORBIT, BLOCK = 25, 15


class _Cover(NamedTuple):
    """From `outer` to `rear`, the outside air is filled, and so is all that lies before `inner`."""

    outer: Relief
    head: Relief
    """What lies before this is no part of the head, but a blanket or a strap."""
    inner: Relief
    rear: float


class _View(NamedTuple):
    """A series' array turned to run (up, back, across), with each voxel's place in mm."""

    axes: tuple[int, ...]
    signs: tuple[int, ...]
    places: tuple[Floats, ...]

    @classmethod
    def of(cls, geometry: Geometry, back: tuple[int, int, int]) -> "_View":
        steps = np.array([geometry.slice_step, geometry.row_step, geometry.column_step])
        directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
        up = int(np.abs(directions[:, 2]).argmax())
        behind, across = sorted({0, 1, 2} - {up}, key=lambda axis: -abs(directions[axis] @ back))
        signs = tuple(1 if each > 0 else -1 for each in (steps[up, 2], steps[behind] @ back, 1))
        along = (
            geometry.heights,
            np.arange(geometry.rows) * geometry.pixel_spacing[0],
            np.arange(geometry.columns) * geometry.pixel_spacing[1],
        )
        axes = up, behind, across
        places = [along[axis][::sign] for axis, sign in zip(axes, signs, strict=True)]
        return cls(axes, signs, tuple(np.abs(each - each[0]) for each in places))

    def turn(self, array: NDArray[Any]) -> NDArray[Any]:
        return array.transpose(self.axes)[tuple(slice(None, None, sign) for sign in self.signs)]

    def by_slice(self, numbers: tuple[float, ...]) -> NDArray[np.float32]:
        """A number for each slice, such as its slope, to broadcast against the turned array."""
        return self.turn(np.array(numbers, np.float32)[:, None, None])

    def cells(self, volume: Volume) -> NDArray[np.float32]:
        """The rescaled value of the voxel nearest to each cell's middle."""
        nearest = [
            np.interp(np.arange(0, each[-1] + CELL_MM, CELL_MM), each, np.arange(len(each)))
            for each in self.places
        ]
        at = np.ix_(*(np.rint(each).astype(int) for each in nearest))
        slices = at[self.axes.index(0)]
        sign = self.signs[self.axes.index(0)]
        slopes, intercepts = np.array([volume.slopes, volume.intercepts], np.float32)[:, ::sign]
        return self.turn(volume.pixels)[at] * slopes[slices] + intercepts[slices]


def mask_face(
    volume: Volume, *, hounsfield: bool, kept: Callable[[], Marks | None] = lambda: None
) -> Volume | None:
    """A copy with the face masked, or None if the scan shows no face.

    `kept` gives the voxels (slices, rows, columns) that must not change. Without HU, nothing tells
    bone and eyes from skin, so no tissue is replaced: the blocks only stand on it.
    """
    masked, spared = None, None
    for view, cells, skin in _views(volume, hounsfield):
        coarseness = np.diff(view.places[1]).max() / CELL_MM
        if (cover := _cover(cells, skin, hounsfield, coarseness)) is None:
            continue
        if masked is None:
            masked, spared = replace(volume, pixels=volume.pixels.copy()), kept()
        _lay(cover, masked, view, spared, None if hounsfield else cells[cells > skin], skin)
    return masked


def _views(volume: Volume, hounsfield: bool) -> Iterator[tuple[_View, NDArray[np.float32], float]]:
    """The front, with its cells and the value at the skin; and both sides, of a turned head."""
    front = _View.of(volume.geometry, (0, 1, 0))
    lengths = [each[-1] / CELL_MM for each in front.places]
    if min(lengths[1:]) < HEAD_WIDTHS[0] or lengths[0] < NOSE_HEIGHT or np.prod(lengths) > 2**28:
        return
    cells = front.cells(volume)
    skin = SKIN_HU if hounsfield else _skin_value(cells[::2, ::2, ::2])
    yield front, cells, skin
    top = cells[-(FOREHEAD + CHIN) :: 4] > skin
    if np.percentile(top.sum(axis=1), 99) < np.percentile(top.sum(axis=2), 99) < HEAD_LENGTH:
        for side in (1, -1):
            view = _View.of(volume.geometry, (side, 0, 0))
            yield view, view.cells(volume), skin


def _skin_value(values: NDArray[np.float32]) -> float:
    """What parts tissue from air, in a scan of any unit."""
    scanned = values[values > PADDING_BELOW_HU]
    low, high = np.percentile(scanned if scanned.size else values, [10, 98]).tolist()
    return low + (high - low) / 8


def _relief(marks: Marks) -> Relief:
    return np.where(marks.any(axis=1), marks.argmax(axis=1), FAR).astype(np.float32)


def _body(tissue: Marks) -> Marks:
    """The large things in the scan, without thin ones such as a head rest.

    There may be several: in MRI the dark skull can part the brain from the face.
    """
    sheet = (1, 3, 3)
    labels, _ = ndimage.label(ndimage.minimum_filter(tissue, sheet))
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    return ndimage.maximum_filter((sizes > sizes.max() / 10)[labels], (1, 5, 5)) & tissue


def _nose(body: Marks, skin: Relief, coarseness: float) -> Marks:
    """The rays that meet a ridge between two hollows, on something that may be a head."""
    # Measured from what is nearest close by, since a raised arm may be nearer than the face.
    behind = np.where(skin < FAR, skin - ndimage.minimum_filter1d(skin, 2 * NOSE_WIDTH + 1), FAR)
    near = np.where(behind < NOSE_DEPTH, skin, np.nan)
    near = np.pad(near, ((0, 0), (SPAN + 1, SPAN + 1)), constant_values=np.nan)
    near = (near[:, :-2] + near[:, 1:-1] + near[:, 2:]) / 3
    sunk = near[:, SPAN:-SPAN] - (near[:, : -2 * SPAN] + near[:, 2 * SPAN :]) / 2
    hollow, half = sunk > HOLLOW * max(1, coarseness), NOSE_WIDTH // 4
    left, right = (
        ndimage.maximum_filter1d(hollow, 2 * half + 1, origin=shift, mode="constant")
        for shift in (half, -half)
    )
    runs, _ = ndimage.label(behind < CHEEK, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    width = np.bincount(runs.ravel())[runs] * (runs > 0)
    head = (HEAD_WIDTHS[0] <= width) & (width <= HEAD_WIDTHS[1])
    # A dry skull, or a picture of vessels, is mostly empty. Further back there may be a table.
    depth = np.arange(body.shape[1])[:, None] - skin[:, None]
    solid = body.sum(where=(within := head[:, None] & (depth >= 0) & (depth < CHEEK)))
    return left & right & (sunk < -HOLLOW) & head & (solid > SOLID * within.sum())


def _inside(cells: NDArray[np.float32], body: Marks) -> Relief:
    """Where bone begins, or thick tissue such as an eye or the brain, with the orbits bridged."""
    # Noise is evened out between limits, so that bone and air do not spread into their neighbours.
    smooth = ndimage.uniform_filter(cells.clip(-BONE_HU, 2 * BONE_HU), (1, 3, 3))
    bone = _relief(body & (cells > BONE_HU) & (smooth > 0))
    watery = (smooth > FAT_HU) & (smooth < BONE_HU)
    thick = ndimage.uniform_filter(watery.astype(np.float32), EYE_CORE) > 0.85
    # Around the middle of an eye is a ball that holds it, and a skirt that holds the orbit's fat.
    away = np.hypot(*np.ogrid[-SKIRT : SKIRT + 1, -SKIRT : SKIRT + 1])
    reach = np.sqrt(np.maximum(EYE_REACH**2 - away**2, 2))
    eyes = ndimage.grey_erosion(_relief(thick & body), footprint=away < SKIRT, structure=reach)
    inside = np.minimum(bone - 1, eyes)
    # Where the scan ends inside an orbit, the rim that was not scanned is taken to stand forward.
    padded = np.pad(inside, ((ORBIT, ORBIT), (0, 0)), constant_values=0)
    upright = ndimage.grey_opening(padded, (min(ORBIT, len(inside)), 1))[ORBIT:-ORBIT]
    return np.minimum(upright, ndimage.grey_opening(inside, (1, ORBIT)))


def _cover(
    cells: NDArray[np.float32], skin_value: float, hounsfield: bool, coarseness: float
) -> _Cover | None:
    body = _body(cells > skin_value)
    skin = _relief(body)
    nose = _nose(body, skin, coarseness)
    levels = np.flatnonzero(nose.any(axis=1))
    if len(levels) < NOSE_HEIGHT:
        return None
    rear = skin[nose].min() + CHEEK
    face = np.zeros(skin.shape, bool)
    face[max(levels[0] - CHIN, 0) : levels[-1] + FOREHEAD] = True
    nearest = ndimage.minimum_filter(np.where(face & (skin < rear), skin, FAR), 5)
    starts = [np.arange(0, size, BLOCK) for size in skin.shape]
    blocks = np.minimum.reduceat(np.minimum.reduceat(nearest, starts[0]), starts[1], axis=1)
    blocks = (blocks - 2) // (BLOCK // 3) * (BLOCK // 3)
    outer = blocks[np.ix_(*(np.arange(size) // BLOCK for size in skin.shape))]
    inner = _inside(cells, body) if hounsfield else outer
    return _Cover(np.where(face, outer, FAR), ndimage.minimum_filter(skin, 9) - 4, inner, rear)


def _lay(
    cover: _Cover,
    volume: Volume,
    view: _View,
    spared: Marks | None,
    tissue: NDArray[np.float32] | None,
    skin: float,
) -> None:
    """Write the blocks: as water or, without HU, as a jumble of the values in `tissue`."""
    pixels = view.turn(volume.pixels)
    slopes, intercepts = view.by_slice(volume.slopes), view.by_slice(volume.intercepts)
    up, back, across = (each / CELL_MM for each in view.places)
    rays, back = np.rint(across).astype(int), back.astype(np.float32)
    # The jumble is seeded by the tissue, so that it is repeatable here and nowhere else.
    rng = np.random.default_rng(0 if tissue is None else tissue.view(np.uint32)[::97])
    for number, level in enumerate(np.rint(up).astype(int)):
        outer, head, inner = (each[level, rays] for each in (cover.outer, cover.head, cover.inner))
        rows = slice(*np.searchsorted(back, [outer.min(), cover.rear]))
        if not len(depth := back[rows, None]):
            continue
        plane = pixels[number, rows]
        slope, intercept = (
            each[number % len(each), rows if each.shape[1] > 1 else 0]
            for each in (slopes, intercepts)
        )
        values, in_head = plane * slope + intercept, depth >= head
        reach = _first(in_head & (values > skin), depth)
        if tissue is None:
            # Bone can be too thin for the coarse grid to meet it.
            bone = _first(in_head & (values >= BONE_HU), depth)
            reach = np.maximum(reach, np.minimum(inner, bone))
            chosen = (values > PADDING_BELOW_HU) & (values < BONE_HU)
        else:
            chosen = values <= skin
        chosen &= (outer <= depth) & (depth < reach)
        if spared is not None:
            chosen &= ~view.turn(spared)[number, rows]
        filling = BLOCK_HU if tissue is None else rng.choice(tissue, plane.shape)
        np.copyto(plane, (filling - intercept) / slope, "unsafe", where=chosen)


def _first(marks: Marks, depth: NDArray[Any]) -> Relief:
    """The depth of the first mark along each ray of a plane (back, across)."""
    return np.where(marks, depth, np.float32(FAR)).min(axis=0)
