"""Masks of one image, from NIfTI, NRRD and MetaImage files, on the grid that holds them all."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel import orientations
from numpy.typing import NDArray

from consensus.masks.grid import Floats, Grid, MaskError, bounding_box
from consensus.masks.segments import Label, MaskValues
from radquorum.errors import InputError
from radquorum.voxels.contents import MAX_VOXELS, SWAP_LPS_RAS
from radquorum.voxels.reader import read_path

Convert = Callable[[MaskValues], NDArray[Any]]

TOLERANCE_MM = 0.1
CONTRADICTORY = (
    "The file's qform and sform disagree on left and right, so programs show it either way round. "
    "Save it again with the right one alone."
)


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    array: NDArray[Any]
    """(i, j, k)"""
    affine: Floats
    oriented: bool
    contradictory: bool
    nifti_header: Any
    has_segments: bool


@dataclass(frozen=True, eq=False)
class MaskFiles:
    masks: list[NDArray[Any]]
    """Each with the first file's axes reversed, which is the order in which it holds them."""
    affine: Floats
    """From (i, j, k, 1) to LPS, in mm."""
    nifti_header: Any
    """The first file's, if it is NIfTI and covers the whole grid."""
    contradictory: bool
    """Whether the qform and sform disagree on left and right, as they then do in every file."""

    @property
    def grid(self) -> Grid:
        return Grid.from_affine(self.masks[0].shape, self.affine[:, [2, 1, 0, 3]])

    def write(self, array: NDArray[Any], path: Path) -> None:
        """Write an array like `masks` as NIfTI."""
        array = (array.view(np.uint8) if array.dtype == bool else array).T
        if (header := self.nifti_header) is None:
            image = nibabel.Nifti1Image(array, affine := SWAP_LPS_RAS @ self.affine)
            image.set_sform(affine, "scanner")
            image.set_qform(affine, "scanner")
            image.header.set_xyzt_units("mm")
        else:
            image = nibabel.Nifti1Image(
                array.reshape(header.get_data_shape()), header.get_best_affine()
            )
            image.set_sform(*header.get_sform(coded=True))
            image.set_qform(*header.get_qform(coded=True))
            image.header["xyzt_units"] = header["xyzt_units"] % 8
        path.parent.mkdir(parents=True, exist_ok=True)
        image.to_filename(path)


def check_ending(path: Path) -> None:
    if not path.name.lower().endswith((".nii", ".nii.gz")):
        raise MaskError(f"{path} is not named as a NIfTI file. Use .nii or .nii.gz.")


def read_masks(paths: Sequence[Path], *, label: Label | None = None) -> MaskFiles:
    """Read masks that lie on parts of one grid. Their axes may be stored in different orders."""
    return read_values(paths, lambda values: values.mask(label))


def read_values(paths: Sequence[Path], convert: Convert) -> MaskFiles:
    """Like `read_masks`, with each file's array (i, j, k) as `convert` makes it."""
    files = [_read(path, convert) for path in paths]
    first = files[0]
    # Files that all carry one contradiction line up with each other, whichever form is right.
    if not all(each.contradictory and np.allclose(each.affine, first.affine) for each in files):
        for each in files:
            if each.contradictory:
                raise MaskError(f"{each.path}: {CONTRADICTORY}")
    files = [_turned(each, first) for each in files]
    # An empty mask has no place to be wrong about, and Slicer saves one as a single voxel.
    placed = [each for each in files if each.array.size > 1 or each.array.any()] or files[:1]
    first = placed[0]
    starts = np.rint([np.linalg.solve(first.affine, each.affine[:, 3])[:3] for each in placed])
    starts = starts.astype(int)
    are_parts = _are_parts(placed, starts)
    for each, start in zip(placed, starts, strict=True):
        if difference := _difference(each, first, start if are_parts else None):
            raise MaskError(
                f"{each.path} is not on the grid of {first.path}: {difference}. Resample it to "
                "that grid."
            )
    low = starts.min(axis=0)
    shape = (starts + [each.array.shape for each in placed]).max(axis=0) - low
    if shape.prod(dtype=float) > MAX_VOXELS:
        raise MaskError("The masks lie too far apart to be of one image. Check the files.")
    corners = dict(zip(placed, starts - low, strict=True))
    affine = first.affine @ nibabel.affines.from_matvec(np.eye(3), low)
    covers = first is files[0] and first.array.shape == tuple(shape)
    masks = [_padded(each.array, corners.get(each, (0, 0, 0)), shape) for each in files]
    return MaskFiles(masks, affine, first.nifti_header if covers else None, first.contradictory)


def _read(path: Path, convert: Convert) -> _File:
    if not path.is_file():
        raise MaskError(f"There is no file {path}. Check its name.")
    try:
        voxels = read_path(path)
        values = MaskValues.of(voxels)
        array = convert(values)
    except InputError as error:
        raise MaskError(f"{path}: {error}") from error
    header = voxels.fields if voxels.format == "NIfTI" else None
    flags = voxels.oriented, voxels.contradictory
    return _File(path, array, voxels.affine, *flags, header, bool(values.segments))


def _turned(file: _File, first: _File) -> _File:
    """With its axes in the first file's order and directions."""
    # Relative to the first, since an axis at 45° to the patient's has no nearest one.
    relative = nibabel.io_orientation(np.linalg.solve(first.affine, file.affine))
    affine = file.affine @ orientations.inv_ornt_aff(relative, file.array.shape)
    return replace(file, array=orientations.apply_orientation(file.array, relative), affine=affine)


def _are_parts(files: Sequence[_File], starts: NDArray[np.int_]) -> bool:
    """Whether the files are cut from one image. Whole images of different scans can line up too,
    but they then differ only in size or only in place, and none is cut close round its mask."""
    sizes_differ = len({each.array.shape for each in files}) > 1
    if not (all(each.oriented for each in files) and (sizes_differ or starts.any())):
        return False
    return (sizes_differ and bool(starts.any())) or any(
        each.has_segments or _is_cut_close(each.array.T) for each in files
    )


def _is_cut_close(array: NDArray[Any]) -> bool:
    whole = tuple(slice(0, size) for size in array.shape)
    return array.dtype == bool and bounding_box([array]) == whole


def _difference(file: _File, first: _File, start: NDArray[np.int_] | None) -> str:
    """How a file differs from the first one's grid, or from the part of that from `start`."""
    shape = file.array.shape
    if start is None and shape != first.array.shape:
        return f"it has {_by(shape)} voxels, not {_by(first.array.shape)}"
    corners = np.array(list(itertools.product(*((0, size - 1) for size in shape), [1])))
    wanted = corners if start is None else corners + np.append(start, 0)
    apart = np.linalg.norm(corners @ file.affine.T - wanted @ first.affine.T, axis=1).max()
    if apart <= TOLERANCE_MM:
        return ""
    sizes = [np.linalg.norm(each.affine[:3, :3], axis=0).round(3) for each in (file, first)]
    if not np.allclose(sizes[0], sizes[1], rtol=0.005):
        return f"its voxels are {_by(sizes[0])} mm, not {_by(sizes[1])}"
    return f"its voxels lie up to {apart:.2f} mm away"


def _by(numbers: Any) -> str:
    return " × ".join(f"{number:g}" for number in numbers)


def _padded(array: NDArray[Any], corner: Any, shape: NDArray[np.int_]) -> NDArray[Any]:
    """(k, j, i) of the whole grid."""
    if array.shape == tuple(shape):
        return np.ascontiguousarray(array.T)
    whole = np.zeros(shape[::-1], array.dtype)
    whole.T[tuple(map(slice, corner, np.add(corner, array.shape)))] = array
    return whole
