"""Masks as NIfTI, on the grid on which `app.imaging.nifti.write_nifti` puts their series."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.imaging.nifti_writer import write_array
from app.imaging.resampling import orthogonal_grid, resample_mask


def write_nifti_mask(mask: Mask | ProbabilityMap, geometry: Geometry, path: Path | str) -> None:
    write_label_map(mask.to_array(), geometry, path)


def write_label_map(voxels: NDArray[Any], geometry: Geometry, path: Path | str) -> None:
    """Values (slices, rows, columns) on the series' own grid, which must never be blended."""
    write_array(resample_mask(voxels, geometry), orthogonal_grid(geometry), path)
