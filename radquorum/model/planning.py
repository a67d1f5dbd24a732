"""Choosing the grid, the windows and the network from a sample of the images and the machine."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from radquorum.model.folder import Plan
from radquorum.model.images import AXIAL, Image

_SAMPLED_VOXELS = 20_000
#: Slices that are this many pixels thick are too unlike their neighbours to convolve across.
_THICK = 2.5
_SOFT_TISSUE = (-200, 300)


@dataclass(frozen=True)
class _Budget:
    """In voxels. A patch's and a step's are by the network's dimensions."""

    case: int
    slice: int
    patch: dict[int, int]
    step: dict[int, int]
    widths: list[int]
    blocks: int
    batch: int
    slab: int
    """A case that is too large gets thicker slices first, until they are this many pixels thick."""


def _budget(gpu_bytes: int) -> _Budget:
    if not gpu_bytes:
        patch, step = {2: 112**2, 3: 2**16}, {2: 200_000, 3: 100_000}
        return _Budget(2**20, 256**2, patch, step, [16, 32, 64, 128], blocks=1, batch=16, slab=4)
    # A voxel takes under 400 bytes in training, and a case may be three times the median.
    case = min(gpu_bytes // 2000, 2**24)
    patch, step = {2: 256**2, 3: min(128**3, case // 4)}, {2: case // 4, 3: case // 2}
    return _Budget(case, 512**2, patch, step, [32, 64, 128, 256, 320], blocks=2, batch=64, slab=2)


def make_plan(images: Iterable[Image], gpu_bytes: int, encoder: dict[str, Any] | None) -> Plan:
    """`images` are axial. `encoder` has the plan's fields that a pretrained one fixes."""
    shapes, spacings, in_hounsfield, in_deviations = [], [], [], []
    for image in images:
        shapes.append(image.values.shape)
        spacings.append(image.spacing)
        in_deviations.append(_sample(image.in_units(False)))
        if image.hounsfield:
            in_hounsfield.append(_sample(image.in_units(True)))
    hounsfield, budget = 2 * len(in_hounsfield) > len(shapes), _budget(gpu_bytes)
    shape, spacing = np.median(np.array([shapes, spacings]), axis=1)
    order = _slices_first(shape, spacing)
    extent = np.median(np.multiply(shapes, spacings), axis=0)[order]
    spacing = _within(budget, extent, spacing[order])
    size = np.where(shape[order] == 1, 1, np.rint(extent / spacing).clip(1)).astype(int)
    flat = encoder or size[0] < 8 or spacing[0] >= _THICK * spacing[1]
    dimensions: Literal[2, 3] = 2 if flat else 3
    plan = Plan(
        axes=np.take(AXIAL, order).tolist(),
        spacing=spacing.round(4).tolist(),
        size=size.tolist(),
        most_voxels=3 * budget.case,
        hounsfield=hounsfield,
        windows=_ct_windows(in_hounsfield) if hounsfield else _other_windows(in_deviations),
        dimensions=dimensions,
        **(encoder or _encoder(budget, size[-dimensions:])),
        patch=(1, 1, 1),
        patches=1,
        wholes=np.clip(4 * budget.step[dimensions] // size.prod(), 1, budget.batch // 2),
    )
    plan.patch = _patch(plan, budget.patch[dimensions])
    plan.patches = int(np.clip(budget.step[dimensions] // math.prod(plan.patch), 2, budget.batch))
    return plan


def _sample(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.random.default_rng(0).choice(values.ravel(), _SAMPLED_VOXELS)


def _slices_first(shape: NDArray[Any], spacing: NDArray[Any]) -> list[int]:
    """Slices are axial, unless the images were plainly acquired another way."""
    thickness = np.where(shape == 1, np.inf, spacing * [1.5, 1, 1])
    first = int(thickness.argmax())
    return [first, *(axis for axis in range(3) if axis != first)]


def _within(budget: _Budget, extent: NDArray[Any], spacing: NDArray[Any]) -> NDArray[Any]:
    """The finest spacing with square pixels at which the median case fits."""
    area = extent[1] * extent[2]
    gap, pixel = spacing[0], max(spacing[1:].min(), math.sqrt(area / budget.slice))
    while max(extent[0] / gap, 1) * area / pixel**2 > budget.case:
        gap, pixel = (gap * 1.02, pixel) if gap < budget.slab * pixel else (gap, pixel * 1.02)
    return np.array([gap, pixel, pixel])


def _ct_windows(samples: list[NDArray[np.float32]]) -> list[tuple[float, float]]:
    """A narrow window on the commonest soft tissue, one four times as wide, and everything."""
    values = np.concatenate(samples)
    soft = values[(values > _SOFT_TISSUE[0]) & (values < _SOFT_TISSUE[1])]
    low, centre, high = np.percentile(soft if soft.size else values, [25, 50, 75]).round()
    reach = max(50, 1.5 * (high - low))
    least, most = np.percentile(values, [0.1, 99.9]).round()
    return [
        (centre - reach, centre + reach),
        (centre - 4 * reach, centre + 4 * reach),
        (min(least, centre - reach), max(most, centre + reach)),
    ]


def _other_windows(samples: list[NDArray[np.float32]]) -> list[tuple[float, float]]:
    """Everything, its darker part and its brighter part."""
    least, most = np.percentile(np.concatenate(samples), [0.1, 99.9]).round(2)
    least, most = min(least, -1), max(most, 1)
    return [(least, most), (least, most / 2), (least / 2, most)]


def _encoder(budget: _Budget, size: NDArray[Any]) -> dict[str, Any]:
    """As deep as leaves three cells along the shortest of the convolved axes."""
    coarse = size[-2:].min() >= 96
    halvings = int(math.log2(max(size.min() / 3 / (1 + coarse), 2)))
    widths = budget.widths[: halvings + 1]
    blocks = [budget.blocks] * (len(widths) - 1)
    return {"stem": "coarse" if coarse else "fine", "widths": widths, "blocks": blocks}


def _patch(plan: Plan, most: int) -> tuple[int, int, int]:
    stride = np.array(plan.stride)
    cells = np.rint(plan.size / stride).clip(1)
    cells[0] = cells[0] if plan.dimensions == 3 else 1
    while (cells * stride).prod() > most:
        cells[np.argmax((cells > 1) * cells * stride * plan.spacing)] -= 1
    slices, rows, columns = map(int, cells * stride)
    return slices, rows, columns
