"""Masks as NIfTI, on the grid on which `app.imaging.nifti.write_nifti` puts their series."""

from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.imaging.masks.placing import misfit, place_plane
from app.imaging.nifti import parse_nifti, write_array
from app.imaging.resampling import orthogonal_grid, resample_mask
from consensus.masks.files import binary


def write_nifti_mask(mask: Mask | ProbabilityMap, geometry: Geometry, path: Path | str) -> None:
    write_label_map(mask.to_array(), geometry, path)


def write_label_map(voxels: NDArray[Any], geometry: Geometry, path: Path | str) -> None:
    """Values (slices, rows, columns) on the series' own grid, which must never be blended."""
    write_array(resample_mask(voxels, geometry), orthogonal_grid(geometry), path)


def read_nifti_mask(
    stream: IO[bytes], geometry: Geometry, *, compressed: bool, label: int | None = None
) -> Mask:
    """A mask on the series' own grid or on its exported one, with its axes in any order."""
    volume = parse_nifti(stream, compressed=compressed)
    plain = volume.slopes[0] == 1 and volume.intercepts[0] == 0
    voxels = binary(volume.pixels if plain else volume.values(), "The file", label)
    if geometry.regular or sorted(voxels.shape) == sorted(geometry.shape):
        return _place(voxels, volume.geometry, geometry)
    grid = orthogonal_grid(geometry)
    upright = _place(voxels, volume.geometry, grid).to_array()
    corners = np.rint(grid.to_index(geometry.origins)).astype(int)
    _, rows, columns = geometry.shape
    planes = [upright[at, top : top + rows, left : left + columns] for at, top, left in corners]
    return Mask.from_array(np.stack(planes))


def _place(voxels: NDArray[Any], source: Geometry, geometry: Geometry) -> Mask:
    if sorted(voxels.shape) != sorted(geometry.shape):
        sizes = (" × ".join(map(str, shape[::-1])) for shape in (voxels.shape, geometry.shape))
        raise misfit("it has {} voxels, not {}".format(*sizes))
    corner = source.origins[0]
    steps = source.to_patient(np.eye(3)) - corner
    through = int(np.abs(steps @ geometry.normal).argmax())
    if voxels.shape[through] != geometry.shape[0]:
        raise misfit(f"it has {voxels.shape[through]} slices, not {geometry.shape[0]}")
    rise = steps[through] @ geometry.normal
    if len(geometry.gaps) and np.abs(geometry.gaps - abs(rise)).min() > 0.02 * abs(rise):
        raise misfit(f"its slices are {abs(rise):.2f} mm apart, not {np.median(geometry.gaps):.2f}")
    edges = [
        place_plane(
            plane, corner + number * steps[through], np.delete(steps, through, 0), geometry
        ).edges
        for number, plane in enumerate(np.moveaxis(voxels, through, 0))
    ]
    return Mask.from_edges(np.sort(np.concatenate(edges)), geometry.shape)
