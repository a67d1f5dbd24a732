"""The normal head of a phantom: scalp, skull, cortex, white matter, deep nuclei and ventricles.

Each part is a field in mm that is positive inside it, so its edge can be softened over one pixel.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging.geometry import Geometry

Field = NDArray[Any]

AIR, FAT, CSF, WHITE, GREY, SKIN, FALX, DIPLOE, BONE = -1000, -80, 6, 27, 38, 45, 54, 750, 1450


class Head:
    """Fields (slices, rows, columns) of one head, and its `values` in HU.

    `x`, `y` and `z` are LPS in mm from the middle of the head; `depth` is mm below the inner table
    of the skull; `azimuth` is 0 at the forehead, π/2 at the left ear and -π/2 at the right.
    """

    def __init__(self, geometry: Geometry, rng: np.random.Generator) -> None:
        self.geometry, self.rng = geometry, rng
        self.edge = float(max(geometry.pixel_spacing)) * 1.3
        self.x, self.y, self.z = self._coordinates()
        width, length = rng.uniform(64, 69), rng.uniform(80, 86)
        self.grain = self.smooth_noise(9.0)
        # An egg, narrower at the forehead, whose floor is flatter than its vault.
        across = self.x / (width + 0.075 * np.clip(self.y, -90, 90))
        along = self.y / length
        up = np.where(self.z > -8, (self.z + 8) / 74, (self.z + 8) / 86)
        radius = np.sqrt(across**2 + along**2 + up**2)
        self.depth = (1 - radius) * 72
        self.azimuth = np.arctan2(across, -along)
        self.values = np.full(geometry.shape, WHITE, dtype=np.float32)
        self._draw_cortex(up / np.maximum(radius, 0.01))
        self._draw_middle()
        self._draw_coverings()

    def _coordinates(self) -> list[Field]:
        slices, rows, columns = self.geometry.shape
        corners = self.geometry.to_patient([(0, 0, 0), (slices - 1, rows - 1, columns - 1)])
        starts = self.geometry.origins - corners.mean(axis=0)
        axes = []
        for axis in range(3):
            terms = (
                starts[:, axis, None, None],
                np.arange(rows)[:, None] * self.geometry.row_step[axis],
                np.arange(columns) * self.geometry.column_step[axis],
            )
            # A term that does not vary stays a scalar, which keeps most fields small.
            total = sum(term if np.ptp(term) else term.flat[0] for term in terms)
            axes.append(np.array(total, dtype=np.float32, ndmin=3))
        return axes

    def smooth_noise(self, scale_mm: float) -> Field:
        """Noise of unit variance whose blobs are about `scale_mm` across."""
        _, rows, columns = self.geometry.shape
        down, across = self.geometry.pixel_spacing
        heights = self.geometry.heights
        places = heights - heights[0], np.arange(rows) * down, np.arange(columns) * across
        by_slice, by_row, by_column = (_blobs(place / scale_mm) for place in places)
        knots = self.rng.standard_normal(
            (by_slice.shape[1], by_row.shape[1], by_column.shape[1]), dtype=np.float32
        )
        return by_row @ np.einsum("sk,krc->src", by_slice, knots) @ by_column.T

    def ellipsoid(self, centre: tuple[Any, Any, Any], radii: tuple[Any, Any, Any]) -> Field:
        """A field that is positive inside, and in mm along the x radius."""
        axes = zip((self.x, self.y, self.z), centre, radii, strict=True)
        squares = sorted((((axis - at) / radius) ** 2 for axis, at, radius in axes), key=np.size)
        return (1 - np.sqrt(squares[0] + squares[1] + squares[2])) * radii[0]

    def paint(self, inside: Field, density: Field | float) -> None:
        share = np.clip(inside / self.edge + 0.5, 0, 1)
        self.values += share * (density - self.values)

    def plant(self, inside: Field, density: Field | float, sign: int) -> NDArray[np.bool_]:
        """Paint a finding on the side where x has `sign`, and return its voxels."""
        inside = np.broadcast_to(np.minimum(inside, sign * self.x), self.values.shape)
        # On a coarse grid a thin finding can fall between the voxels; then take the nearest.
        inside = inside + np.float32(max(0.0, self.edge / 2 - float(inside.max())))
        self.paint(inside, density)
        return inside > 0

    def _draw_cortex(self, elevation: Field) -> None:
        # Sulci run inwards from the zero lines of a pattern laid on the surface of the brain.
        by_height, by_turn = _blobs(np.linspace(0, 9, 128)), _blobs(np.linspace(0, 44, 1024))
        knots = self.rng.standard_normal((by_height.shape[1], by_turn.shape[1]), dtype=np.float32)
        pattern = by_height @ knots @ by_turn.T
        distance = np.abs(pattern) / (np.hypot(*np.gradient(pattern, 1.3, 0.43)) + 0.03)
        turn = (self.azimuth * 162.8 + 512 + 4 * self.grain).astype(np.int32) & 1023
        from_sulcus = distance.take((elevation * 63 + 64).astype(np.int32) * 1024 + turn)
        beyond = np.maximum(self.depth - 12 - 4 * self.grain, 0)
        from_sulcus += 0.8 * beyond
        fissure = np.abs(self.x + 0.35 * self.grain)
        gap = np.maximum(40 - np.abs(self.y) - np.maximum(2.2 * (self.z - 16), 0), 0)
        fissure = fissure + 0.8 * gap
        cortex = np.minimum(np.minimum(from_sulcus, self.depth - 1.8), fissure - 1.2)
        self.paint((3.6 - cortex) * 0.4, GREY)
        atrophy = self.rng.uniform(0.2, 0.6)
        self.sulci = atrophy + 0.3 * self.grain - from_sulcus
        self.paint(np.maximum(np.maximum(self.sulci, 1.3 - self.depth), 1.3 - fissure), CSF + 6)
        self.paint(0.45 - np.abs(self.x) - gap, FALX)

    def _draw_middle(self) -> None:
        side = np.sign(self.x)
        thalami = self.ellipsoid((side * 11, 12, -9), (10, 15, 11))
        lentiform = self.ellipsoid((side * (26 + 0.15 * self.y), -8, -9), (7, 18, 12))
        caudate = self.ellipsoid((side * 14, -23, -1), (6, 9, 12))
        self.paint(np.maximum(np.maximum(thalami, lentiform), caudate) * 0.3, GREY - 1)
        # Each lateral ventricle is an arch whose horns dip and spread apart.
        size = self.rng.uniform(0.9, 1.3)
        bend = (self.y + 8) ** 2
        arch = (side * (3.5 + 3 * size + bend / 125), 4, 13 - bend / 95)
        self.ventricles = self.ellipsoid(arch, (5.5 * size, 42, 11)) + 0.25 * self.grain
        third = self.ellipsoid((0, 2, -12), (1.8 * size, 14, 11))
        fourth = self.ellipsoid((0, 28, -45), (7, 4, 11))
        cistern = self.ellipsoid((0, 26, -20), (11, 4, 9))
        self.paint(np.maximum(np.maximum(self.ventricles, third), np.maximum(fourth, cistern)), CSF)

    def _draw_coverings(self) -> None:
        outside = -self.depth
        self.skull_mm = 6.2 + 0.25 * self.grain + np.abs(self.y) / 70
        self.paint(outside, BONE)
        self.paint(outside - 2, DIPLOE + 120 * self.grain)
        outside -= self.skull_mm
        for start, density in ((-2, BONE), (0, SKIN), (1.8, FAT), (4, SKIN), (5.6, AIR)):
            self.paint(outside - start, density)


def _blobs(places: Field) -> Field:
    """Weights (places, knots) that turn white noise at whole numbers into smooth unit noise."""
    knots = np.arange(-1, places.max() + 2)
    weights = np.exp(-((places[:, None] - knots) ** 2) / 0.8)
    weights[weights < 1e-6] = 0  # Denormal numbers would slow the products tenfold.
    return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)
