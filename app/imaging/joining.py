"""Join the pieces of one scan, such as a skull base and a vertex at two tilts, into one series.

A stored series has one orientation and one pixel spacing. So the pieces are kept as they were
acquired, and a joined series shows them all at the tilt of the longest.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.imaging import limits
from app.imaging.errors import ImageError
from app.imaging.geometry import ALIKE_TILTS, Floats, Geometry
from app.imaging.series import SeriesImages
from app.imaging.stored import decode_series
from app.imaging.volume import Volume, storable

#: Separate series are pieces of a head only if each is shorter than one, and all are no longer.
LONGEST_PIECE_MM = 130
LONGEST_HEAD_MM = 250
WIDEST_GAP_MM = 25
BELOW_THE_HEAD = re.compile(r"spine|cervi|neck|hws|chest|thora|abdom", re.I)
OUTSIDE_HU = -1024

JOINED = (
    "It was scanned in {count} pieces, at different tilts or pixel spacings or as separate series. "
    "They are kept as they are, and joined into one series. What no piece covers is blank there."
)
APART = "It was scanned in pieces, and about {gap:.0f} mm between two of them was not scanned."
NOT_JOINED = "It is only one piece of a scan, whose pieces do not fit one grid within the limits."


@dataclass(frozen=True, eq=False)
class Piece:
    """A stack that may show only part of a scan."""

    series: SeriesImages
    source: Hashable
    """The same for the stacks of one DICOM series."""
    sequence: Hashable
    """Its echo, b-value and time point."""

    @property
    def geometry(self) -> Geometry:
        return self.series.index.geometry

    @cached_property
    def centres(self) -> Floats:
        return self.geometry.origins + _inwards(self.geometry)

    @cached_property
    def width(self) -> float:
        return float(np.median(self.geometry.slice_widths))

    @property
    def length(self) -> float:
        return float(self.geometry.slice_widths.sum())

    def span(self, axis: Floats) -> tuple[float, float]:
        """From where to where along `axis` its middle was scanned."""
        along = self.centres @ axis
        return along.min() - self.width / 2, along.max() + self.width / 2


def _inwards(geometry: Geometry) -> Floats:
    """The move from a slice's first pixel to its centre."""
    rows, columns = geometry.rows - 1, geometry.columns - 1
    return (rows * geometry.row_step + columns * geometry.column_step) / 2


def _gap(scan: Sequence[Piece], piece: Piece) -> float:
    """The distance in mm from a scan to a piece, beyond a slice's slack. Below 0, they meet."""
    axis = piece.geometry.normal
    low, high = piece.span(axis)
    spans = [(*other.span(axis), max(other.width, piece.width)) for other in scan]
    return min(max(low - end, start - high) - 0.75 * width for start, end, width in spans)


def _belongs(piece: Piece, scan: Sequence[Piece]) -> bool:
    first, axis = scan[0], piece.geometry.normal
    if piece.sequence != first.sequence or first.geometry.normal @ axis < ALIKE_TILTS:
        return False
    low, high = piece.span(axis)
    spans = [other.span(axis) for other in scan]
    overlap = max((min(high, b) - max(low, a)) / min(high - low, b - a) for a, b in spans)
    if any(other.source == piece.source for other in scan):
        # The slabs of an MRI may lie apart by design, and a stray slice anywhere.
        whole = (
            piece.series.header.modality == "CT" and min(len(piece.series), len(first.series)) > 1
        )
        return overlap < 0.8 and (whole or _gap(scan, piece) <= 0)
    extent = max(high, *(end for _, end in spans)) - min(low, *(start for start, _ in spans))
    return (
        overlap < 0.5
        and extent <= LONGEST_HEAD_MM
        and _gap(scan, piece) <= WIDEST_GAP_MM
        and all(_may_be_part_of_a_head(each) for each in (piece, *scan))
        and _protocol(piece) == _protocol(first)
    )


def _may_be_part_of_a_head(piece: Piece) -> bool:
    short = len(piece.series) > 1 and piece.length < LONGEST_PIECE_MM
    return short and piece.series.hounsfield and piece.geometry.plane == "axial"


def _protocol(piece: Piece) -> tuple[Any, ...]:
    header = piece.series.header
    lower = bool(BELOW_THE_HEAD.search(f"{header.description} {header.body_part}"))
    return header.frame_of_reference, header.sharp, header.contrast, header.original, lower


def _unlikeness(piece: Piece, other: Piece) -> tuple[Any, ...]:
    one, two = piece.series.header, other.series.header
    return (
        piece.source != other.source,
        one.kernel != two.kernel,
        round(abs(np.log(piece.width / other.width))),
        -SequenceMatcher(None, one.description[:80], two.description[:80]).ratio(),
    )


def find_scans(pieces: list[Piece]) -> list[list[Piece]]:
    """The groups of two or more pieces that continue each other, each from the bottom up."""
    scans: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda each: each.span(each.geometry.normal)[0]):
        if fitting := [scan for scan in scans if _belongs(piece, scan)]:
            min(fitting, key=lambda scan: _unlikeness(piece, scan[-1])).append(piece)
        else:
            scans.append([piece])
    return [scan for scan in scans if len(scan) > 1]


def join(scan: list[Piece]) -> SeriesImages | None:
    """The series that shows all of a scan. If there can be none, its pieces are held."""
    pieces = sorted(scan, key=lambda piece: -piece.length)
    main = pieces[0].series
    try:
        grid, owners = _grid(pieces)
    except ImageError:
        for piece in scan:
            piece.series.doubts.append(NOT_JOINED)
        return None
    volumes = [decode_series(piece.series.data, piece.series.index) for piece in pieces]
    outside = OUTSIDE_HU if main.hounsfield else min(float(v.values().min()) for v in volumes)
    whole = all(volume.whole_valued for volume in volumes)
    pixels = np.empty(grid.shape, dtype=np.int16 if whole else np.float32)
    for number, owner in enumerate(owners):
        plane = _plane(grid, number, [volumes[owner], *volumes[:owner], *volumes[owner + 1 :]])
        plane = np.nan_to_num(plane, nan=outside)
        pixels[number] = np.rint(plane) if whole else plane
    description = f"{main.header.description or grid.plane.capitalize()} (joined)"
    contrast = any(piece.series.header.contrast for piece in scan)
    header = replace(main.header, uid="", description=description, contrast=contrast)
    joined = SeriesImages.of(Volume(storable(pixels), grid), header, main.name)
    joined.hounsfield = all(piece.series.hounsfield for piece in scan)
    joined.notes.append(JOINED.format(count=len(scan)))
    joined.pieces = [piece.series for piece in scan]
    for at, piece in enumerate(scan):
        piece.series.fragment = True
        if at and (gap := _gap(scan[:at], piece)) > 0:
            joined.doubts.append(APART.format(gap=gap + 0.75 * piece.width))
    return joined


def _grid(pieces: list[Piece]) -> tuple[Geometry, list[int]]:
    """Planes at the first piece's tilt and the finest spacing, and the piece that each is from.

    Every slice gives a plane through its centre, unless a longer piece has been there.
    """
    main = pieces[0].geometry
    normal = main.normal
    centres: list[tuple[Floats, int]] = []
    for at, piece in enumerate(pieces):
        spans = [other.span(normal) for other in pieces[:at]]
        centres += [
            (centre, at)
            for centre in piece.centres
            if not any(low < centre @ normal < high for low, high in spans)
        ]
    centres.sort(key=lambda each: each[0] @ normal)
    # The far edge of a piece at another tilt reaches past the plane through its last centre.
    for end, sign in ((0, -1), (-1, 1)):
        centre, at = centres[end]
        piece, geometry = pieces[at], pieces[at].geometry
        sides = geometry.rows * geometry.row_step, geometry.columns * geometry.column_step
        reach = float(np.abs(np.array(sides) @ normal).sum()) / 2
        count = min(round(reach / piece.width), limits.MAX_SLICES)
        steps = np.arange(1, count + 1) * sign * piece.width
        centres += [(centre + step * normal, at) for step in steps]
        centres.sort(key=lambda each: each[0] @ normal)
    spacings = np.array([piece.geometry.pixel_spacing for piece in pieces])
    fields = spacings * [piece.geometry.shape[1:] for piece in pieces]
    spacing = spacings.min(axis=0)
    spacing = np.where(spacing > 0.99 * spacings[0], spacings[0], spacing)
    rows, columns = np.rint(fields.max(axis=0) / spacing).astype(int).tolist()
    if len(centres) * rows * columns > limits.MAX_VOXELS or max(rows, columns) > limits.MAX_SIDE:
        raise ImageError(NOT_JOINED)
    plane = Geometry(rows, columns, tuple(spacing), main.orientation, ((0, 0, 0),))
    thickness = max(piece.geometry.slice_thickness or 0 for piece in pieces) or None
    positions = tuple(tuple(centre - _inwards(plane)) for centre, _ in centres)
    return replace(plane, positions=positions, slice_thickness=thickness), [at for _, at in centres]


def _plane(grid: Geometry, number: int, volumes: list[Volume]) -> NDArray[np.float32]:
    """One plane of the grid, from the first volume that covers each pixel; NaN where none does."""
    own = volumes[0].geometry
    corners = np.array([[0, 0], [0, grid.columns - 1], [grid.rows - 1, 0]])
    found = own.to_index(grid.to_patient(np.insert(corners, 0, number, axis=1)))
    at = round(found[0, 0])
    same = np.allclose(found, np.insert(corners, 0, at, axis=1), atol=1e-3)
    if same and own.shape[1:] == grid.shape[1:] and 0 <= at < own.shape[0]:
        padded = volumes[0].pixels[at] == volumes[0].padding
        return np.where(padded, np.nan, volumes[0].values(at))
    plane = np.full(grid.rows * grid.columns, np.nan, dtype=np.float32)
    starts = grid.origins[number] + np.outer(np.arange(grid.rows), grid.row_step)
    points = (starts[:, None] + np.outer(np.arange(grid.columns), grid.column_step)).reshape(-1, 3)
    # The second round closes the thin wedge between two tilts, from the nearest slice.
    for slack in (0.5, 1.5) if _is_between(grid, number, volumes) else (0.5,):
        for volume in volumes:
            if not (wanted := np.flatnonzero(np.isnan(plane))).size:
                break
            geometry = volume.geometry
            heights, margins = (points @ geometry.normal)[wanted], slack * geometry.slice_widths
            low, high = geometry.heights[0] - margins[0], geometry.heights[-1] + margins[-1]
            wanted = wanted[(heights >= low) & (heights <= high)]
            if wanted.size:
                plane[wanted] = _interpolate(volume, geometry.to_index(points[wanted]))
    return plane.reshape(grid.shape[1:])


def _is_between(grid: Geometry, number: int, volumes: list[Volume]) -> bool:
    """Whether a plane is in the scanned stretch, and not one that was added past an end of it."""
    centres = np.concatenate([v.geometry.origins + _inwards(v.geometry) for v in volumes])
    along = centres @ grid.normal
    return bool(along.min() < grid.heights[number] < along.max())


def _interpolate(volume: Volume, indices: Floats) -> NDArray[np.float32]:
    """Linearly, at (points, 3), and never from padding. NaN outside the slices' field."""
    from scipy.ndimage import map_coordinates  # Slow to load, and few imports need it.

    result = np.full(len(indices), np.nan, dtype=np.float32)
    slices, rows, columns = indices.T.round(3)
    count, height, width = volume.pixels.shape
    inside = (rows >= -0.5) & (rows <= height - 0.5) & (columns >= -0.5) & (columns <= width - 0.5)
    if not inside.any():
        return result
    slices = slices[inside].clip(0, count - 1)
    near = range(int(slices.min()), int(np.ceil(slices.max())) + 1)
    places = [slices - near.start, rows[inside], columns[inside]]

    def sample(layer: NDArray[Any]) -> NDArray[np.float32]:
        flat = len(near) == 1
        layer = layer[0] if flat else layer
        return map_coordinates(layer, places[flat:], np.float32, order=1, mode="nearest")

    real = volume.pixels[near.start : near.stop] != volume.padding
    total = sample(np.stack([volume.values(number) for number in near]) * real)
    weight = np.float32(1) if real.all() else sample(real.view(np.uint8))
    result[inside] = np.divide(total, weight, out=np.full_like(total, np.nan), where=weight >= 0.5)
    return result
