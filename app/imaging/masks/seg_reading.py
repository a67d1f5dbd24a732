"""The segments of a DICOM SEG, with each frame placed by its own position."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels import iter_pixels

from app.imaging import codecs, dicom
from app.imaging.geometry import Floats, Geometry, check_plane, normal_of
from app.imaging.limits import MAX_SIDE, MAX_VOXELS
from app.imaging.masks.mask import Mask, union
from app.imaging.masks.placing import Planes, as_itk_stacks, place_planes
from consensus.masks import MaskError

LABEL_MAP_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"
DEFLATED_FRAMES = "1.2.840.10008.1.2.8.1"
_DAMAGE = (AttributeError, LookupError, RuntimeError, TypeError, ValueError, zlib.error)


@dataclass(frozen=True)
class FoundSegment:
    number: int
    names: tuple[str, str]
    """Its label and its description."""
    mask: Mask


@dataclass(frozen=True)
class Segmentation:
    segments: list[FoundSegment]
    series_uids: set[str]
    """The series on which it says that it was drawn."""


def read_seg(data: bytes, geometry: Geometry) -> Segmentation:
    """A fractional segment is cut at a half."""
    dataset = dicom.read_dataset(data)
    if dataset.get("SOPClassUID") not in (uid.SegmentationStorage, LABEL_MAP_STORAGE):
        raise MaskError("This DICOM file is not a segmentation. Export the mask as DICOM SEG.")
    try:
        count = len(dataset.PerFrameFunctionalGroupsSequence)
        sides = dataset.Rows, dataset.Columns
        if count * sides[0] * sides[1] > 4 * MAX_VOXELS or max(sides) > MAX_SIDE:
            raise MaskError("The segmentation has too many voxels. Save each segment as a file.")
        masks = _masks(dataset, geometry)
        segments = [
            FoundSegment(
                int(item.SegmentNumber),
                (str(item.get("SegmentLabel", "")), str(item.get("SegmentDescription", ""))),
                masks.get(int(item.SegmentNumber), Mask.empty(geometry.shape)),
            )
            for item in dataset.SegmentSequence
            if item.SegmentNumber
        ]
        series = dataset.get("ReferencedSeriesSequence") or ()
        return Segmentation(segments, {str(item.SeriesInstanceUID) for item in series})
    except MaskError:
        raise
    except _DAMAGE as error:
        raise MaskError("The segmentation is damaged or incomplete. Export it again.") from error


def _masks(dataset: Dataset, geometry: Geometry) -> dict[int, Mask]:
    try:
        return _masks_on(dataset, geometry, geometry)
    except MaskError:
        # dcmqi, which Slicer exports with, gives frames the positions at which ITK loaded them.
        if not geometry.regular:
            with suppress(MaskError):
                return _masks_on(dataset, as_itk_stacks(geometry), geometry)
        raise


def _masks_on(dataset: Dataset, stack: Geometry, geometry: Geometry) -> dict[int, Mask]:
    parts: dict[int, list[Mask]] = defaultdict(list)
    shared = (dataset.get("SharedFunctionalGroupsSequence") or [Dataset()])[0]
    half = int(dataset.get("MaximumFractionalValue") or 0) / 2
    frames = dataset.PerFrameFunctionalGroupsSequence
    for frame, plane in zip(frames, _pixels(dataset, len(frames)), strict=True):
        if not plane.any():
            continue
        corner, steps = _position(frame, shared)
        if dataset.SegmentationType == "LABELMAP":
            marked = {int(value): plane == value for value in np.unique(plane) if value}
        else:
            identity = _group("SegmentIdentificationSequence", frame, shared)
            marked = {int(identity.ReferencedSegmentNumber): plane > half}
        for number, pixels in marked.items():
            planes = Planes.turned(pixels[None], corner, steps, geometry)
            parts[number].append(place_planes(planes, stack, geometry))
    return {number: union(masks) for number, masks in parts.items()}


def _pixels(dataset: Dataset, count: int) -> Iterator[NDArray[Any]]:
    """Each frame. pydicom has no deflated frames, and misreads one-bit ones that split a byte."""
    syntax, bits = dataset.file_meta.TransferSyntaxUID, int(dataset.BitsAllocated)
    shape = int(dataset.Rows), int(dataset.Columns)
    size = shape[0] * shape[1]
    length = (size * bits + 7) // 8
    if syntax == DEFLATED_FRAMES:
        for frame in generate_frames(dataset.PixelData, number_of_frames=count):
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(frame, length)
            words = _bits(data, 0, size) if bits == 1 else np.frombuffer(data, f"<u{bits // 8}")
            yield words.reshape(shape)
    elif bits == 1 and syntax in uid.UncompressedTransferSyntaxes:
        data = dataset.PixelData
        # Some writers start each frame on a new byte, which shows in the length.
        stride = 8 * length if len(data) > (count * size + 15) // 16 * 2 else size
        for number in range(count):
            yield _bits(data, number * stride, size).reshape(shape)
    elif bits == 1 and syntax in uid.JPEG2000TransferSyntaxes:
        for frame in generate_frames(dataset.PixelData, number_of_frames=count):
            yield imagecodecs.jpeg2k_decode(frame, out=np.empty(shape, np.uint8))
    elif bits > 1 and (syntax in uid.UncompressedTransferSyntaxes or codecs.is_available(syntax)):
        yield from iter_pixels(dataset)
    else:
        raise MaskError(
            f"Segments of {bits} bit{'s' * (bits > 1)} in the transfer syntax {syntax.name[:80]} "
            "are not supported. Export the segmentation uncompressed."
        )


def _bits(data: bytes, start: int, count: int) -> NDArray[np.uint8]:
    packed = np.frombuffer(data, np.uint8)[start // 8 : (start + count + 7) // 8]
    return np.unpackbits(packed, bitorder="little")[start % 8 :][:count]


def _group(keyword: str, frame: Dataset, shared: Dataset) -> Dataset:
    item: Dataset = (frame.get(keyword) or shared[keyword].value)[0]
    return item


def _position(frame: Dataset, shared: Dataset) -> tuple[Floats, Floats]:
    """The frame's first pixel, and the moves across the frame, down its rows and along a row."""
    corner = np.array(_group("PlanePositionSequence", frame, shared).ImagePositionPatient, float)
    cosines = np.array(
        _group("PlaneOrientationSequence", frame, shared).ImageOrientationPatient, float
    )
    spacing = np.array(_group("PixelMeasuresSequence", frame, shared).PixelSpacing, float)
    check_plane(cosines.tolist(), spacing.tolist())
    in_plane = cosines.reshape(2, 3)[::-1] * spacing[:, None]
    return corner, np.vstack([normal_of(cosines.tolist()), in_plane])
