"""Where each voxel of a series lies in the patient.

Patient coordinates are DICOM's LPS, in mm: x grows to the patient's left, y to the back and z to
the head. Arrays are indexed (slice, row, column). Every slice has a position of its own, because
head CT is often tilted and unequally spaced, and then no single affine describes it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypedDict

from app.imaging.errors import ImageError

Floats = NDArray[np.float64]

AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
# Scanners round positions, commonly to 0.01 mm. Slices this close to a grid lie on it.
GRID_TOLERANCE_MM = 0.06
# Direction cosines are rounded too, by some scanners to three places.
COSINE_TOLERANCE = 5e-3
# The cosine of 40°, which is as far as two gantry tilts of one scan lie apart.
ALIKE_TILTS = 0.766


def normal_of(orientation: Sequence[float]) -> Floats:
    """The unit vector along which slices with these six direction cosines are ordered."""
    normal = np.cross(orientation[:3], orientation[3:])
    return normal / np.linalg.norm(normal)


def check_plane(orientation: Sequence[float], pixel_spacing: Sequence[float]) -> None:
    """Refuse direction cosines or a spacing that describe no plane."""
    if len(pixel_spacing) != 2 or not all(0 < step < np.inf for step in pixel_spacing):
        raise ImageError("The pixel spacing is not two positive lengths. Export the series again.")
    if len(orientation) == 6:
        ax, ay, az, bx, by, bz = orientation
        errors = (
            ax * ax + ay * ay + az * az - 1,
            bx * bx + by * by + bz * bz - 1,
            ax * bx + ay * by + az * bz,
        )
        if all(abs(error) < COSINE_TOLERANCE for error in errors):
            return
    raise ImageError(
        "The orientation is not two perpendicular unit vectors. Export the series again."
    )


class GeometryRecord(TypedDict):
    rows: int
    columns: int
    pixel_spacing: list[float]
    orientation: list[float]
    positions: list[list[float]]
    slice_thickness: float | None
    regular: bool


@dataclass(frozen=True)
class Geometry:
    """The acquired grid of a series. Slices are in ascending order along `normal`."""

    rows: int
    columns: int
    pixel_spacing: tuple[float, ...]
    """As in DICOM: mm between rows, then mm between columns."""
    orientation: tuple[float, ...]
    """As in DICOM: the direction in which the column index grows, then the row index."""
    positions: tuple[tuple[float, ...], ...]
    """The centre of each slice's first pixel."""
    slice_thickness: float | None = None

    def __post_init__(self) -> None:
        # Plain tuples of plain floats, whatever came in, so that geometries compare and hash.
        positions = np.asarray(self.positions, dtype=float).reshape(-1, 3)
        object.__setattr__(self, "positions", tuple(map(tuple, positions.tolist())))
        object.__setattr__(self, "pixel_spacing", tuple(map(float, self.pixel_spacing)))
        object.__setattr__(self, "orientation", tuple(map(float, self.orientation)))
        check_plane(self.orientation, self.pixel_spacing)
        if min(self.shape) < 1 or not np.isfinite(positions).all():
            raise ImageError("The series has no pixels or no positions. Export it again.")
        if (self.gaps <= 0).any():
            raise ImageError("The slices are not in ascending order along their normal.")

    @classmethod
    def stack(
        cls,
        shape: Sequence[int],
        *,
        pixel_spacing: Sequence[float] = (1.0, 1.0),
        gaps: ArrayLike = 1.0,
        orientation: Sequence[float] = AXIAL,
        tilt_degrees: float = 0.0,
        centre: Sequence[float] = (0.0, 0.0, 0.0),
    ) -> Self:
        """A scan of `shape` (slices, rows, columns) around `centre`.

        `gaps` is the table's travel between slices in mm: one number, or one for each gap. A tilt
        turns the slices about their rows and leaves the table's direction alone, as a gantry does.
        """
        slices, rows, columns = shape
        across, down = np.array(orientation[:3]), np.array(orientation[3:])
        table = normal_of(orientation)
        tilt = np.radians(tilt_degrees)
        down = np.cos(tilt) * down - np.sin(tilt) * table
        steps = np.broadcast_to(np.asarray(gaps, dtype=float), slices - 1)
        travel = np.concatenate([[0.0], np.cumsum(steps)])
        corner = (
            np.array(centre)
            - across * pixel_spacing[1] * (columns - 1) / 2
            - down * pixel_spacing[0] * (rows - 1) / 2
        )
        positions = corner + np.outer(travel - travel[-1] / 2, table)
        return cls(
            rows,
            columns,
            tuple(pixel_spacing),
            (*across, *down),
            tuple(positions),
            round(float(np.min(gaps)), 3) if np.size(gaps) else None,
        )

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.positions), self.rows, self.columns

    @cached_property
    def origins(self) -> Floats:
        """`positions` as an array of (slices, 3)."""
        return np.array(self.positions)

    @cached_property
    def normal(self) -> Floats:
        return normal_of(self.orientation)

    @property
    def column_step(self) -> Floats:
        """The move, in mm, from one column to the next."""
        return np.array(self.orientation[:3]) * self.pixel_spacing[1]

    @property
    def row_step(self) -> Floats:
        """The move, in mm, from one row to the next."""
        return np.array(self.orientation[3:]) * self.pixel_spacing[0]

    @cached_property
    def heights(self) -> Floats:
        """Each slice's distance from the origin along the normal, in mm."""
        return self.origins @ self.normal

    @property
    def gaps(self) -> Floats:
        """The distances between neighbouring slices along the normal, in mm."""
        return np.diff(self.heights)

    @property
    def slice_widths(self) -> Floats:
        """The depth in mm that each slice stands for: half-way to each of its neighbours."""
        if len(self.positions) == 1:
            return np.array([self.slice_thickness or 1.0])
        return np.gradient(self.heights)

    @property
    def voxel_volumes(self) -> Floats:
        """The volume of one voxel of each slice, in mm³."""
        return self.slice_widths * self.pixel_spacing[0] * self.pixel_spacing[1]

    @property
    def slice_step(self) -> Floats:
        """The mean move, in mm, from one slice to the next, along the normal."""
        return self.normal * (self.gaps.mean() if len(self.gaps) else self.slice_widths[0])

    @cached_property
    def regular(self) -> bool:
        """Whether the slices are equally spaced and stacked square, so that `affine` is exact."""
        grid = self.origins[0] + np.outer(np.arange(len(self.positions)), self.slice_step)
        return bool(np.abs(self.origins - grid).max() <= GRID_TOLERANCE_MM)

    @property
    def plane(self) -> str:
        """The nearest of `sagittal`, `coronal` and `axial`."""
        return ("sagittal", "coronal", "axial")[int(np.abs(self.normal).argmax())]

    @property
    def affine(self) -> Floats:
        """The 4 × 4 matrix from (column, row, slice, 1) to LPS, for a regular series only."""
        if not self.regular:
            raise ValueError("A tilted or unequally spaced series has no affine: resample it.")
        affine = np.eye(4)
        affine[:3] = np.column_stack(
            [self.column_step, self.row_step, self.slice_step, self.origins[0]]
        )
        return affine

    def to_patient(self, indices: ArrayLike) -> Floats:
        """LPS points (..., 3) of indices (..., 3) as (slice, row, column), whole or not."""
        indices = np.asarray(indices, dtype=float)
        return (
            self._origins_at(indices[..., 0])
            + indices[..., 1:2] * self.row_step
            + indices[..., 2:3] * self.column_step
        )

    def to_index(self, points: ArrayLike) -> Floats:
        """The inverse of `to_patient`. Points outside the series get indices outside it."""
        points = np.asarray(points, dtype=float)
        numbers, origins = self._knots
        slices = _extend(points @ self.normal, origins @ self.normal, numbers[:, None])
        to_plane = np.linalg.pinv(np.array([self.row_step, self.column_step]))
        in_plane = (points - self._origins_at(slices[..., 0])) @ to_plane
        return np.concatenate([slices, in_plane], axis=-1)

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        origins = self.origins
        if len(origins) == 1:
            origins = np.array([origins[0], origins[0] + self.slice_step])
        return np.arange(len(origins), dtype=float), origins

    def _origins_at(self, slices: Floats) -> Floats:
        return _extend(slices, *self._knots)

    def to_dict(self) -> GeometryRecord:
        return {
            "rows": self.rows,
            "columns": self.columns,
            "pixel_spacing": list(self.pixel_spacing),
            "orientation": list(self.orientation),
            "positions": [list(position) for position in self.positions],
            "slice_thickness": self.slice_thickness,
            "regular": self.regular,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{name: value for name, value in fields.items() if name != "regular"})


def _extend(at: Floats, knots: Floats, values: Floats) -> Floats:
    """Interpolate rows of `values` linearly, carrying the first and last pieces on outwards."""
    piece = np.clip(np.searchsorted(knots, at) - 1, 0, len(knots) - 2)
    share = (at - knots[piece]) / (knots[piece + 1] - knots[piece])
    return values[piece] + np.asarray(share)[..., None] * (values[piece + 1] - values[piece])
