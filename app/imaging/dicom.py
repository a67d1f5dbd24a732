"""Read one DICOM file into frames: placed, compressed for the store, and free of the original."""

import io
import logging
import math
import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_partial
from pydicom.tag import Tag

from app.imaging import limits
from app.imaging.codecs import decode_frames
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.geometry import check_plane
from app.imaging.headers import number, text, words
from app.imaging.stored import encode_slice

# pydicom quotes the values that it finds odd, and a value can be a patient's name.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module="pydicom")

MODALITIES = {
    uid.CTImageStorage: "CT",
    uid.EnhancedCTImageStorage: "CT",
    uid.LegacyConvertedEnhancedCTImageStorage: "CT",
    uid.MRImageStorage: "MR",
    uid.EnhancedMRImageStorage: "MR",
    uid.LegacyConvertedEnhancedMRImageStorage: "MR",
}
UNWANTED_TYPES = {
    "A localizer": re.compile(r"LOCALIZER|SCOUT|TOPOGRAM"),
    "A dose report or screen capture": re.compile(r"DOSE|SCREEN|CAPTURE|\bPROT\b|REPORT"),
    "A mosaic, projection or rendering": re.compile(r"MOSAIC|PROJECTION IMAGE|\bVRT?\b|RENDER"),
}
TEXT_PAGES = re.compile(r"dose[ _]?(report|record|info|summ)|patient protocol|screen ?save", re.I)
STUDY_KEY = ("StudyInstanceUID", "PatientID")
_SURVEYED: list[Any] = [Tag(keyword) for keyword in (*STUDY_KEY, "SOPInstanceUID")]
_LAST_SURVEYED = int(Tag("StudyInstanceUID"))
NOT_AN_IMAGE = "Not a DICOM or NIfTI file."
BURNED_IN = "It declares burned-in text."
DAMAGED = "The DICOM header is damaged or cut short. Copy the file again."


@dataclass(slots=True)
class Frame:
    """One slice. `data` is its stored form, and is empty if it has a `fault`."""

    name: str
    instance: tuple[str, int]
    number: int | None
    acquisition: float | None
    image_type: str
    contrast_key: tuple[Any, ...]
    """What sets apart images of one place in one series: echo, b-value, time point and stack."""
    shape: tuple[int, int]
    pixel_spacing: tuple[float, ...]
    orientation: tuple[float, ...]
    position: tuple[float, ...]
    thickness: float | None
    slope: float
    intercept: float
    dtype: str = ""
    padding: int | None = None
    data: bytes = b""
    fault: str = ""


@contextmanager
def reading_header() -> Iterator[None]:
    """pydicom parses lazily, raises errors of every kind, and may quote a value in them."""
    try:
        yield
    except ImageError:
        raise
    except Exception:
        raise ImageError(DAMAGED) from None


def survey(stream: IO[bytes]) -> tuple[tuple[str, ...], str]:
    """A file's study key and its instance UID, from as little of it as will do."""
    _check_start(stream)
    passed = False

    def has_passed(tag: int, _vr: str | None, _length: int) -> bool:
        nonlocal passed
        passed = int(tag) > _LAST_SURVEYED
        return passed

    with reading_header():
        dataset = read_partial(
            stream,  # type: ignore[arg-type]
            stop_when=has_passed,
            force=True,
            specific_tags=_SURVEYED,
        )
        key = tuple(text(dataset, keyword) for keyword in STUDY_KEY)
        if dataset.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage:
            raise NotAnImageError("A DICOMDIR index, which is not needed.")
        if not (key[0] and passed):
            raise ImageError(DAMAGED)
        return key, text(dataset, "SOPInstanceUID")


def _check_start(stream: IO[bytes]) -> None:
    start = stream.read(1024)
    # Old archives leave out the preamble, and begin with a tag of group 2 or 8.
    if start[128:132] != b"DICM" and start[:2] not in (b"\x02\0", b"\x08\0"):
        raise NotAnImageError(NOT_AN_IMAGE)
    if uid.DeflatedExplicitVRLittleEndian.encode() in start:
        stream.seek(144 + int.from_bytes(start[140:144], "little"))
        _check_inflated_size(stream)
    stream.seek(0)


def _check_inflated_size(stream: IO[bytes]) -> None:
    """pydicom inflates a deflated file whole, however large that makes it."""
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    with reading_header():
        while not inflater.eof and (piece := stream.read(2**14)):
            size += len(inflater.decompress(piece))
            if size > limits.MAX_DEFLATED_BYTES:
                raise ImageError(
                    f"The file inflates to over {limits.MAX_DEFLATED_BYTES >> 20} MiB. "
                    "Export it uncompressed."
                )


def read_dataset(data: bytes) -> Dataset:
    """Parse a file that `survey` accepted."""
    with reading_header():
        dataset = pydicom.dcmread(io.BytesIO(data), force=True)
        if "TransferSyntaxUID" not in dataset.file_meta:
            implicit = dataset.original_encoding[0]
            dataset.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        return dataset


def screen(dataset: Dataset) -> str:
    """The modality of a CT or MR slice. Anything else is refused, with what it is."""
    kind = uid.UID(
        text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID")
    )
    if kind not in MODALITIES:
        known = kind.name.removesuffix(" Storage") if kind.keyword else "Of an unknown kind"
        raise NotAnImageError(f"{known}: only CT and MR slices are imported.")
    image_type = " ".join(words(dataset, "ImageType"))
    for what, pattern in UNWANTED_TYPES.items():
        if pattern.search(image_type):
            raise NotAnImageError(f"{what}.")
    if (number(dataset, "SamplesPerPixel") or 1) > 1 or TEXT_PAGES.search(
        text(dataset, "SeriesDescription")
    ):
        raise NotAnImageError("A dose report, screen capture or colour image.")
    return MODALITIES[kind]


def read_frames(dataset: Dataset, name: str) -> list[Frame]:
    """The frames of a screened file. If their pixels cannot be used, they say why."""
    count = int(number(dataset, "NumberOfFrames") or 1)
    shape = int(dataset.Rows), int(dataset.Columns)
    voxels = count * math.prod(shape)
    if max(shape) > limits.MAX_SIDE or count > limits.MAX_SLICES or voxels > limits.MAX_VOXELS:
        raise ImageError(
            f"The image of {count} × {shape[0]} × {shape[1]} is past the limit of "
            f"{limits.MAX_SLICES:,} slices, {limits.MAX_SIDE} pixels a side and "
            f"{limits.MAX_VOXELS:,} voxels. Export it smaller."
        )
    frames = [_place(dataset, name, shape, index, count) for index in range(count)]
    try:
        if text(dataset, "BurnedInAnnotation").upper() == "YES":
            raise NotAnImageError(BURNED_IN)
        if "ModalityLUTSequence" in dataset:
            raise ImageError("Its values need a look-up table. Export it with a rescale slope.")
        for frame, pixels in zip(frames, decode_frames(dataset), strict=False):
            frame.data, frame.dtype = encode_slice(pixels), pixels.dtype.name
            frame.padding = _padding(dataset)
        if not frames[-1].data:
            raise ImageError("The file holds fewer frames than it declares. Copy it again.")
    except ImageError as error:
        for frame in frames:
            frame.data, frame.fault = b"", str(error)
    return frames


def _padding(dataset: Dataset) -> int | None:
    value = dataset.get("PixelPaddingValue")
    if isinstance(value, bytes):
        value = int.from_bytes(value[:2], "little")
    if not isinstance(value, int):
        return None
    # Scanners write it with either sign, whatever the pixels have: 63536 stands for -2000.
    return (value + 2**15) % 2**16 - 2**15 if dataset.PixelRepresentation else value % 2**16


def _place(dataset: Dataset, name: str, shape: tuple[int, int], index: int, count: int) -> Frame:
    groups: list[Dataset] = []
    if "PerFrameFunctionalGroupsSequence" in dataset:
        groups.append(dataset.PerFrameFunctionalGroupsSequence[index])
        groups.extend(dataset.get("SharedFunctionalGroupsSequence") or ())
    elif count > 1:
        raise ImageError("Its frames have no positions. Export the series slice by slice.")

    def part(sequence: str) -> Dataset:
        """Where an enhanced file keeps what a classic one has at the top level."""
        return next((group[sequence][0] for group in groups if group.get(sequence)), dataset)

    measures, rescale = part("PixelMeasuresSequence"), part("PixelValueTransformationSequence")
    content = part("FrameContentSequence")
    position = _decimals(part("PlanePositionSequence").get("ImagePositionPatient"))
    orientation = _decimals(part("PlaneOrientationSequence").get("ImageOrientationPatient"))
    spacing = _decimals(measures.get("PixelSpacing"))
    if len(position) != 3 or not (orientation and spacing and math.isfinite(sum(position))):
        raise ImageError("It has no position, orientation or pixel spacing. Export it with them.")
    check_plane(orientation, spacing)
    frame_type = part("CTImageFrameTypeSequence").get("FrameType") or part(
        "MRImageFrameTypeSequence"
    ).get("FrameType")
    if frame_type and "LOCALIZER" in frame_type:
        raise NotAnImageError("A localizer.")
    order = (
        number(content, "InStackPositionNumber") if count > 1 else number(dataset, "InstanceNumber")
    )
    return Frame(
        name=name,
        instance=(text(dataset, "SOPInstanceUID") or name, index),
        number=None if order is None else int(order),
        acquisition=number(dataset, "AcquisitionNumber"),
        image_type=str(frame_type or words(dataset, "ImageType")[2:]),
        contrast_key=(
            number(dataset, "EchoNumbers") or number(part("MREchoSequence"), "EffectiveEchoTime"),
            number(part("MRDiffusionSequence"), "DiffusionBValue"),
            number(content, "TemporalPositionIndex")
            or number(dataset, "TemporalPositionIdentifier"),
            text(content, "StackID"),
        ),
        shape=shape,
        pixel_spacing=spacing,
        orientation=orientation,
        position=position,
        thickness=number(measures, "SliceThickness"),
        slope=number(rescale, "RescaleSlope") or 1.0,
        intercept=number(rescale, "RescaleIntercept") or 0.0,
    )


def _decimals(values: Sequence[Any] | None) -> tuple[float, ...]:
    return tuple(map(float, values or ()))
