"""Taking an image to the plan's grid, and a mask back to the image's own."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from nibabel import orientations
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from radquorum.errors import InputError
from radquorum.model.folder import Plan, Shape
from radquorum.voxels.contents import Voxels
from radquorum.voxels.reader import read_path

AXIAL = (2, 1, 0)
AIR, DENSEST = -1024, 3071
#: Only Hounsfield units reach below the first, and a body is above the second.
_BELOW_FAT, _BODY = -200, -500


class UnitsError(InputError):
    """The image is not in the units that the model works in."""


@dataclass(frozen=True)
class Image:
    """Arrays are (slices, rows, columns), along the patient's `axes` and in their directions."""

    voxels: Voxels
    turn: NDArray[Any]
    """nibabel's orientation, from the file's axes to ours."""
    box: tuple[slice, ...]
    """What is not empty space."""
    values: NDArray[np.float32]
    """Within the box."""
    hounsfield: bool

    @property
    def spacing(self) -> NDArray[np.float64]:
        return np.linalg.norm(self.voxels.affine[:3, :3], axis=0)[np.argsort(self.turn[:, 0])]

    @property
    def has_sides(self) -> bool:
        """Whether the file says plainly where the patient's left is."""
        return self.voxels.oriented and not self.voxels.contradictory

    def in_units(self, hounsfield: bool) -> NDArray[np.float32]:
        """HU, or else standard deviations from the mean of what is not empty space."""
        if hounsfield and not self.hounsfield:
            raise UnitsError("The model works on CT in Hounsfield units, and this image is not.")
        if hounsfield:
            return self.values.clip(AIR, DENSEST)
        filled = self.values[self.values > _emptiness(self.values)]
        mean, spread = (filled.mean(), filled.std()) if filled.size else (self.values.mean(), 0)
        return ((self.values - mean) / (spread or 1)).clip(-100, 100)

    def on_grid(self, plan: Plan) -> Tensor:
        shape = self.values.shape * self.spacing / plan.spacing
        shape = np.where(np.equal(self.values.shape, 1), 1, shape.clip(1))
        thick = max(int((shape > 1).sum()), 1)
        shape = shape * min(1, plan.most_voxels / shape.prod()) ** (1 / thick)
        wanted = tuple(max(round(n), 1) for n in shape)
        return resized(torch.from_numpy(self.in_units(plan.hounsfield)), wanted).half()

    def mask_on_grid(self, path: Path, shape: tuple[int, ...]) -> Tensor:
        """Each voxel's share of the mask, in 255ths."""
        mask = read_path(path).layers[0]
        if mask.shape != self.voxels.layers.shape[1:]:
            raise InputError("The mask is not on its image's grid.")
        inside = orientations.apply_orientation(mask, self.turn)[self.box] > 0
        shares = resized(torch.from_numpy(np.ascontiguousarray(inside)).float(), shape)
        return (255 * shares).round().byte()

    def mask_of(self, chances: Tensor) -> NDArray[np.bool_]:
        """From probabilities on the plan's grid, the mask (i, j, k) in the file's own axes."""
        mask = np.zeros(self.voxels.layers.shape[1:], bool, order="F")
        if chances.max() > 0.5:
            inside = resized(chances, self.values.shape) > 0.5
            orientations.apply_orientation(mask, self.turn)[self.box] = inside.numpy()
        return mask


def read_image(path: Path, axes: Shape = AXIAL) -> Image:
    voxels = read_path(path)
    if len(voxels.layers) != 1:
        raise InputError(f"The file holds {len(voxels.layers)} volumes. Save each by itself.")
    turn = orientations.io_orientation(voxels.affine)
    turn[:, 0] = [axes.index(int(axis)) for axis in turn[:, 0]]
    values = orientations.apply_orientation(voxels.layers[0], turn).astype(np.float32, order="C")
    values *= voxels.slope
    values += voxels.intercept
    if not math.isfinite(values.sum()):
        finite = np.isfinite(values)
        values[~finite] = values[finite].min() if finite.any() else 0
    hounsfield = bool(values.min() < _BELOW_FAT)
    box = _box(values > (_BODY if hounsfield else _emptiness(values)))
    return Image(voxels, turn, box, np.ascontiguousarray(values[box]), hounsfield)


def _emptiness(values: NDArray[np.float32]) -> float:
    least = values.min()
    return float(least + (values.mean() - least) / 8)


def _box(filled: NDArray[np.bool_]) -> tuple[slice, ...]:
    plane = np.asarray(filled.any(axis=0))
    found = map(np.flatnonzero, (filled.any(axis=(1, 2)), plane.any(axis=1), plane.any(axis=0)))
    return tuple(slice(at[0], at[-1] + 1) if len(at) else slice(None) for at in found)


def resized(values: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Linear, and averaging where it shrinks. The volume keeps its outer faces."""

    def planes(stack: Tensor, size: tuple[int, ...]) -> Tensor:
        if stack.shape[1:] == size:
            return stack
        return functional.interpolate(stack[None], size, mode="bilinear", antialias=True)[0]

    flat = planes(values, shape[1:]).flatten(1)
    return planes(flat[None], (shape[0], flat.shape[1])).reshape(shape)
