"""Masks in NIfTI files."""

import itertools
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel import orientations
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from consensus.masks.grid import Floats, Grid, MaskError

Convert = Callable[[NDArray[Any], str], NDArray[Any]]

ENDINGS = (".nii", ".nii.gz")
MAX_VOXELS = 2**30
TOLERANCE_MM = 0.1
MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
UNREADABLE = (ImageFileError, HeaderDataError, OSError, EOFError, zlib.error, ValueError)


@dataclass(frozen=True, eq=False)
class MaskFiles:
    masks: list[NDArray[Any]]
    """Each with the first file's axes reversed, which is the order in which it holds them."""
    grid: Grid
    first: Any
    """The first file's image."""

    def write(self, array: NDArray[Any], path: Path) -> None:
        """Write an array like `masks` on the first file's grid."""
        array = array.view(np.uint8) if array.dtype == bool else array
        image = nibabel.Nifti1Image(array.T.reshape(self.first.shape), self.first.affine)
        image.set_sform(*self.first.get_sform(coded=True))
        image.set_qform(*self.first.get_qform(coded=True))
        image.header.set_xyzt_units(self.first.header.get_xyzt_units()[0])
        path.parent.mkdir(parents=True, exist_ok=True)
        image.to_filename(path)


def check_ending(path: Path) -> None:
    if not path.name.lower().endswith(ENDINGS):
        raise MaskError(f"{path} is not named as a NIfTI file. Use .nii or .nii.gz.")


def binary(values: NDArray[Any], name: str, label: int | None = None) -> NDArray[np.bool_]:
    """The voxels that hold `label`; without one, those that hold the only value above zero."""
    if label is not None:
        return values == label
    mask = values > 0
    inside = values[mask]
    if np.min(values) < 0 or (inside.size and inside.min() != inside.max()):
        raise MaskError(
            f"{name} holds values from {np.nanmin(values):g} to {np.nanmax(values):g}, so it is "
            "not one mask. Give the label to use, or save the mask alone as 0 and 1."
        )
    return mask


def read_masks(paths: Sequence[Path], *, label: int | None = None) -> MaskFiles:
    """Read masks that lie on one grid. Their axes may be stored in different orders."""
    return read_values(paths, lambda values, name: binary(values, name, label))


def read_values(paths: Sequence[Path], convert: Convert = lambda values, _: values) -> MaskFiles:
    """Like `read_masks`, with the values as they are, or as `convert(values, name)` makes them."""
    first, mask, grid_affine = _read(paths[0], convert)
    masks = [mask]
    for path in paths[1:]:
        _, mask, affine = _read(path, convert)
        turn = orientations.ornt_transform(*map(nibabel.io_orientation, (affine, grid_affine)))
        affine = affine @ orientations.inv_ornt_aff(turn, mask.shape)
        mask = orientations.apply_orientation(mask, turn)
        if difference := _difference(mask.shape, affine, masks[0].shape, grid_affine):
            raise MaskError(
                f"{path} is not on the grid of {paths[0]}: {difference}. Resample it to that grid."
            )
        masks.append(mask)
    masks = [np.ascontiguousarray(mask.T) for mask in masks]
    return MaskFiles(masks, Grid.from_affine(masks[0].shape, grid_affine[:, [2, 1, 0, 3]]), first)


def _read(path: Path, convert: Convert) -> tuple[Any, NDArray[Any], Floats]:
    check_ending(path)
    if not path.is_file():
        raise MaskError(f"There is no file {path}. Check its name.")
    try:
        image: Any = nibabel.load(path)
        plain = math.prod(image.shape[3:]) == 1 and image.get_data_dtype().kind in "iuf"
        fits = 0 < math.prod(image.shape) <= MAX_VOXELS
        values = np.asarray(image.dataobj) if plain and fits else None
    except UNREADABLE as error:
        raise MaskError(f"{path} is not NIfTI, or is damaged. Copy it again.") from error
    if values is None:
        raise MaskError(
            f"{path} is not one grey volume of up to {MAX_VOXELS:,} voxels. Save each mask alone."
        )
    affine = image.affine.copy()
    affine[:3] *= MILLIMETRES.get(image.header.get_xyzt_units()[0], 1.0)
    if not abs(np.linalg.det(affine)) > 0:
        raise MaskError(f"The affine of {path} is flat. Save the mask again.")
    values = values.reshape((*values.shape, 1, 1)[:3], order="F")
    return image, convert(values.T, str(path)).T, affine


def _difference(shape: Sequence[int], affine: Floats, wanted: Sequence[int], target: Floats) -> str:
    if shape != wanted:
        sizes = (" × ".join(map(str, size)) for size in (shape, wanted))
        return "it has {} voxels, not {}".format(*sizes)
    corners = np.array(list(itertools.product(*((0, size - 1) for size in shape), [1])))
    apart = np.linalg.norm(corners @ (affine - target).T, axis=1).max()
    return f"its voxels lie up to {apart:.2f} mm away" if apart > TOLERANCE_MM else ""
