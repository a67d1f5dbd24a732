"""Masks on a series, from another program's file: DICOM SEG, NIfTI, NRRD or MetaImage."""

from collections.abc import Collection
from typing import IO

import numpy as np
from numpy.typing import NDArray

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.imaging.masks.placing import place_volume
from app.imaging.masks.seg_reading import read_seg
from consensus.masks import MaskError
from consensus.masks.files import CONTRADICTORY
from consensus.masks.segments import IsWanted, Label, MaskValues, choose
from radquorum.voxels.contents import Beside, Voxels
from radquorum.voxels.reader import read_voxels


def read_mask(
    stream: IO[bytes],
    geometry: Geometry,
    *,
    label: Label | None = None,
    is_wanted: IsWanted | None = None,
    beside: Beside | None = None,
    series_uids: Collection[str] = (),
    probabilities: bool = False,
) -> Mask:
    """One mask. With `probabilities`, a map of them is cut at a half.

    A DICOM SEG that names the series that it was drawn on must name one of `series_uids`, if any.
    """
    if _is_dicom(stream):
        found = read_seg(stream.read(), geometry)
        if series_uids and found.series_uids and found.series_uids.isdisjoint(series_uids):
            raise MaskError("The segmentation was drawn on another series. Check the case.")
        return choose(found.segments, label, is_wanted).mask
    voxels = read_voxels(stream, beside)
    values = MaskValues.of(voxels)
    if probabilities and not values.are_labels:
        return _placed(values.chances() > 0.5, voxels, geometry)
    return _placed(values.mask(label, is_wanted), voxels, geometry)


def read_segments(
    stream: IO[bytes], geometry: Geometry, beside: Beside | None = None
) -> list[tuple[str, Mask]]:
    """Every segment, with its name, of a DICOM SEG or of a segmentation from 3D Slicer."""
    if _is_dicom(stream):
        return [(each.names[0], each.mask) for each in read_seg(stream.read(), geometry).segments]
    voxels = read_voxels(stream, beside)
    values = MaskValues.of(voxels)
    if not values.segments:
        raise MaskError("The file does not name its segments. Put its finding in the file's name.")
    return [
        (each.names[0], _placed(values.segment(each), voxels, geometry)) for each in values.segments
    ]


def _is_dicom(stream: IO[bytes]) -> bool:
    start = stream.read(132)
    stream.seek(0)
    return start[128:] == b"DICM" or start[:2] in (b"\x02\0", b"\x08\0")


def _placed(marked: NDArray[np.bool_], voxels: Voxels, geometry: Geometry) -> Mask:
    if marked.size == 1 and not marked.any():  # How Slicer saves an empty segmentation.
        return Mask.empty(geometry.shape)
    if voxels.contradictory:
        raise MaskError(CONTRADICTORY)
    if not voxels.oriented:
        raise MaskError(
            f"The {voxels.format} file has no orientation, so left cannot be told from right. "
            "Save it with the position and directions of its image."
        )
    return place_volume(marked, voxels.affine, geometry)
