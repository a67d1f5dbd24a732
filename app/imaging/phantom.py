"""Synthetic head CT with planted findings whose truth is known. No patient is involved.

The head is drawn in patient coordinates around the middle of the grid, so it lies the right way
round on any geometry: a finding on the patient's left has x above the head's centre.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.imaging.geometry import Geometry
from app.imaging.phantom_anatomy import Head
from app.imaging.phantom_findings import PLANTERS
from app.imaging.volume import Volume

FINDINGS = tuple(PLANTERS)
FIELD_OF_VIEW_MM = 220.0
SCAN_LENGTH_MM = 120.0
NOISE_HU = 2.6


@dataclass(frozen=True, eq=False)
class Phantom:
    volume: Volume
    """int16 HU."""
    findings: tuple[str, ...]
    sides: dict[str, str]
    """`left` or `right` for each finding."""
    masks: dict[str, NDArray[np.bool_]]
    """For each finding, its voxels on the volume's grid. Never empty."""


def head_geometry(shape: tuple[int, int, int], *, tilt_degrees: float = 0.0) -> Geometry:
    """An axial scan of `shape` (slices, rows, columns) that covers the head."""
    slices, rows, columns = shape
    return Geometry.stack(
        shape,
        pixel_spacing=(FIELD_OF_VIEW_MM / rows, FIELD_OF_VIEW_MM / columns),
        gaps=SCAN_LENGTH_MM / slices,
        tilt_degrees=tilt_degrees,
    )


def make_phantom(
    seed: int,
    findings: Iterable[str] = (),
    *,
    shape: tuple[int, int, int] = (24, 256, 256),
    geometry: Geometry | None = None,
    sides: Mapping[str, str] | None = None,
) -> Phantom:
    """A head with `findings` (from `FINDINGS`), on `geometry` or else an axial grid of `shape`.

    A finding that `sides` does not name gets a side from the seed.
    """
    wanted = set(findings)
    if unknown := wanted - set(FINDINGS):
        raise ValueError(f"Cannot plant {sorted(unknown)}; choose from {FINDINGS}.")
    geometry = geometry or head_geometry(shape)
    rng = np.random.default_rng(seed)
    head = Head(geometry, rng)
    chosen: dict[str, str] = {}
    masks = {}
    for finding in (finding for finding in FINDINGS if finding in wanted):
        # Findings take turns on the two sides, so that one seldom covers another.
        turn = ("left", "right")[(seed + len(chosen)) % 2]
        chosen[finding] = (sides or {}).get(finding, turn)
        sign = {"left": 1, "right": -1}[chosen[finding]]
        inside, density = PLANTERS[finding](head, sign, rng)
        masks[finding] = head.plant(inside, density, sign)
    values = head.values + NOISE_HU * rng.standard_normal(geometry.shape, dtype=np.float32)
    return Phantom(Volume(np.rint(values).astype(np.int16), geometry), tuple(chosen), chosen, masks)
