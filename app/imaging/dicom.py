"""Read one DICOM file into frames: placed, compressed for the store, and free of the original."""

import io
import logging
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Literal

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_partial
from pydicom.tag import Tag

from app.imaging import limits
from app.imaging.codecs import Words, decode_frames
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.geometry import check_plane
from app.imaging.headers import (
    has_bolus,
    identifier,
    items,
    number,
    numbers,
    text,
    whole_number,
    words,
)
from app.imaging.lettering import shows_text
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
MULTI_FRAME = MODALITIES.keys() - {uid.CTImageStorage, uid.MRImageStorage}
UNWANTED_TYPES = {
    "A localizer": re.compile(r"LOCALIZER|SCOUT|TOPOGRAM"),
    "A dose report or screen capture": re.compile(r"DOSE|SCREEN|CAPTURE|\bPROT\b|REPORT"),
    "A mosaic, projection or rendering": re.compile(r"MOSAIC|PROJECTION IMAGE|\bVRT?\b|RENDER"),
}
TEXT_PAGES = re.compile(r"dose[ _]?(report|record|info|summ)|patient protocol|screen ?save", re.I)
NOT_HU_TYPES = re.compile(r"EFF_ATOMIC|ELECTRON_DENS|MAT_(SPEC|FRAC|VALUE)|Z_?EFF|\bRHO\b|RCB[FV]")
HU_NAMES = re.compile(r"h\.?u\.?|hounsfield.*|\[hnsf'U\]", re.I)
#: What tells studies apart where their UIDs do not.
VISIT = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("StudyDate", "StudyTime", "AccessionNumber", "StudyID", "StudyDescription"),
)
_NUMBERED = (
    *("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID"),
    *("SeriesNumber", "InstanceNumber"),
)
_SURVEYED: list[Any] = [Tag(keyword) for keyword in (*VISIT, *_NUMBERED)]
_STUDY_UID, _LAST_SURVEYED = int(Tag("StudyInstanceUID")), int(max(_SURVEYED))
NOT_AN_IMAGE = "Not a DICOM, NIfTI, NRRD or MetaImage file."
EMPTY = "An empty file."
BURNED_IN = "It declares burned-in text."
DAMAGED = "The DICOM header is damaged or cut short. Copy the file again."

#: What a header says that its values measure. `unspecified` is DICOM's `US`.
Unit = Literal["HU", "unspecified", "no rescale", "other"]


@dataclass(slots=True)
class Frame:
    """One slice. `data` is its stored form, and is empty if it has a `fault`."""

    name: str
    instance: tuple[str, int]
    """Its SOP instance UID, if it has one, and its frame in that file, from 0."""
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
    unit: Unit
    contrast: bool = False
    bits: int = 16
    signed: bool = True
    inverted: bool = False
    """MONOCHROME1: its lowest value is meant to be shown white."""
    lettered: bool = False
    """Whether text seems to be burned into it."""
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


def survey(stream: IO[bytes]) -> Dataset:
    """The fields that say which study a file is of, from as little of it as will do."""
    has_preamble = _check_start(stream)
    reached = 0

    def has_passed(tag: int, _vr: str | None, _length: int) -> bool:
        nonlocal reached
        reached = int(tag)
        return reached > _LAST_SURVEYED

    try:
        with reading_header():
            dataset = read_partial(
                stream,  # type: ignore[arg-type]
                stop_when=has_passed,
                force=True,
                specific_tags=_SURVEYED,
            )
        kind = text(dataset.file_meta, "MediaStorageSOPClassUID")
        if kind == uid.MediaStorageDirectoryStorage:
            raise NotAnImageError("A DICOMDIR index, which is not needed.")
        if reached <= _STUDY_UID or not dataset:
            if uid.UID(kind).keyword:
                _modality(dataset)
            raise ImageError(DAMAGED)
    except ImageError:
        if has_preamble:
            raise
        raise NotAnImageError(NOT_AN_IMAGE) from None
    return dataset


def _check_start(stream: IO[bytes]) -> bool:
    """Refuse what does not begin as DICOM, and tell whether the rest has DICOM's preamble."""
    start = stream.read(1024)
    has_preamble = start[128:132] == b"DICM"
    # Old archives leave it out, and begin with a tag of group 2 or 8.
    if not has_preamble and start[:2] not in (b"\x02\0", b"\x08\0"):
        raise NotAnImageError(NOT_AN_IMAGE if start else EMPTY)
    if uid.DeflatedExplicitVRLittleEndian.encode() in start:
        stream.seek(144 + int.from_bytes(start[140:144], "little"))
        _check_inflated_size(stream)
    stream.seek(0)
    return has_preamble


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
    _check_start(stream := io.BytesIO(data))
    with reading_header():
        dataset = pydicom.dcmread(stream, force=True)
        if not dataset.file_meta.get("TransferSyntaxUID"):
            implicit = dataset.original_encoding[0]
            dataset.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        return dataset


def _modality(dataset: Dataset) -> str:
    meta = getattr(dataset, "file_meta", dataset)
    kinds = uid.UID(text(dataset, "SOPClassUID")), uid.UID(text(meta, "MediaStorageSOPClassUID"))
    kind = next((kind for kind in kinds if kind.keyword), None)
    # An anonymiser that empties or scrambles every UID does not spare the class's.
    modality = MODALITIES.get(kind) if kind else text(dataset, "Modality").upper()
    if modality not in ("CT", "MR"):
        known = kind.name.removesuffix(" Storage") if kind else "Of an unknown kind"
        raise NotAnImageError(f"{known}: only CT and MR slices are imported.")
    return modality


def screen(dataset: Dataset) -> str:
    """The modality of a CT or MR slice. Anything else is refused, with what it is."""
    modality = _modality(dataset)
    image_type = " ".join(words(dataset, "ImageType"))
    for what, pattern in UNWANTED_TYPES.items():
        if pattern.search(image_type):
            raise NotAnImageError(f"{what}.")
    if (number(dataset, "SamplesPerPixel") or 1) > 1 or TEXT_PAGES.search(
        text(dataset, "SeriesDescription")
    ):
        raise NotAnImageError("A dose report, screen capture or colour image.")
    return modality


def read_frames(dataset: Dataset, name: str) -> list[Frame]:
    """The frames of a screened file. If their pixels cannot be used, they say why."""
    count = max(whole_number(dataset, "NumberOfFrames") or 1, 1)
    shape = whole_number(dataset, "Rows") or 0, whole_number(dataset, "Columns") or 0
    if min(shape) < 1:
        raise ImageError(
            "The header gives no number of rows and columns: it is cut short, or holds no image. "
            "Export the file again."
        )
    voxels = count * math.prod(shape)
    if max(shape) > limits.MAX_SIDE or count > limits.MAX_SLICES or voxels > limits.MAX_VOXELS:
        raise ImageError(
            f"The image of {count} × {shape[0]} × {shape[1]} is past the limit of "
            f"{limits.MAX_SLICES:,} slices, {limits.MAX_SIDE} pixels a side and "
            f"{limits.MAX_VOXELS:,} voxels. Export it smaller."
        )
    per_frame = items(dataset, "PerFrameFunctionalGroupsSequence")
    if count > max(len(per_frame), 1):
        raise ImageError("Its frames have no positions. Export the series slice by slice.")
    shared = items(dataset, "SharedFunctionalGroupsSequence")
    placed = [
        _place(dataset, per_frame[index : index + 1] + shared, name, shape, index)
        for index in range(count)
    ]
    if not (frames := [frame for frame in placed if frame]):
        raise NotAnImageError("A localizer.")
    try:
        if text(dataset, "BurnedInAnnotation").upper() == "YES":
            raise NotAnImageError(BURNED_IN)
        _fill(placed, dataset, shape)
        if not frames[-1].data:
            raise ImageError("The file holds fewer frames than it declares. Copy it again.")
    except ImageError as error:
        for frame in frames:
            frame.data, frame.fault = b"", str(error)
    return frames


def _fill(frames: list[Frame | None], dataset: Dataset, shape: tuple[int, int]) -> None:
    packing, contrast = Words.read(dataset), has_bolus(dataset)
    inverted = text(dataset, "PhotometricInterpretation").upper() == "MONOCHROME1"
    padding = _pixel_value(dataset, "PixelPaddingValue", packing)
    limit = _pixel_value(dataset, "PixelPaddingRangeLimit", packing)
    decoded = decode_frames(dataset, packing, (len(frames), *shape))
    for frame, pixels in zip(frames, decoded, strict=False):
        if frame is None:
            continue
        if padding is not None and limit is not None:
            # The store knows one padding value, so a range of them becomes its first.
            low, high = sorted((padding, limit))
            np.putmask(pixels, (pixels >= low) & (pixels <= high), padding)
        frame.data, frame.dtype, frame.padding = encode_slice(pixels), pixels.dtype.name, padding
        frame.lettered = shows_text(pixels)
        frame.bits, frame.signed = packing.stored, packing.signed
        frame.contrast, frame.inverted = contrast, inverted


def _pixel_value(dataset: Dataset, keyword: str, packing: Words) -> int | None:
    word = None if "ModalityLUTSequence" in dataset else whole_number(dataset, keyword)
    return None if word is None else packing.value(word)


def _place(
    dataset: Dataset, groups: list[Dataset], name: str, shape: tuple[int, int], index: int
) -> Frame | None:
    """A frame with no pixels yet, or None for a localizer."""

    def part(sequence: str) -> Dataset:
        """Where an enhanced file keeps what a classic one has at the top level."""
        return next((item for group in groups for item in items(group, sequence)), dataset)

    image_type = (
        text(part("CTImageFrameTypeSequence"), "FrameType")
        or text(part("MRImageFrameTypeSequence"), "FrameType")
        or " ".join(words(dataset, "ImageType")[2:])
    )
    if "LOCALIZER" in image_type:
        return None
    measures, rescale = part("PixelMeasuresSequence"), part("PixelValueTransformationSequence")
    content = part("FrameContentSequence")
    position = _needed(part("PlanePositionSequence"), "ImagePositionPatient", 3)
    orientation = _needed(part("PlaneOrientationSequence"), "ImageOrientationPatient", 6)
    spacing = _needed(measures, "PixelSpacing", 2)
    check_plane(orientation, spacing)
    (slope,), (intercept,) = (
        _needed(rescale, keyword, 1)
        if words(rescale, keyword) and "ModalityLUTSequence" not in dataset
        else (0.0,)
        for keyword in ("RescaleSlope", "RescaleIntercept")
    )
    order = whole_number(content, "InStackPositionNumber")
    return Frame(
        name=name,
        instance=(identifier(dataset, "SOPInstanceUID"), index),
        number=order if groups and order is not None else whole_number(dataset, "InstanceNumber"),
        acquisition=number(dataset, "AcquisitionNumber"),
        image_type=image_type,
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
        thickness=abs(number(measures, "SliceThickness") or 0) or None,
        slope=slope or 1.0,
        intercept=intercept,
        unit=_unit(rescale, part("RealWorldValueMappingSequence"), image_type),
    )


def _needed(dataset: Dataset, keyword: str, count: int) -> tuple[float, ...]:
    """The numbers of a field on which a pixel's value or place depends."""
    if len(found := numbers(dataset, keyword)) != count:
        wanted = f"{count} numbers" if count > 1 else "a number"
        fault = f"is not {wanted}" if words(dataset, keyword) else "is missing"
        name = pydicom.datadict.dictionary_description(keyword)
        raise ImageError(f"{name} {fault} in its header. Export the series with it.")
    return found


def _unit(rescale: Dataset, mapping: Dataset, image_type: str) -> Unit:
    mapping = (items(mapping, "RealWorldValueMappingSequence") or [mapping])[0]
    codes = items(mapping, "MeasurementUnitsCodeSequence")
    named = text(rescale, "RescaleType")
    stated = [text(code, "CodeValue") for code in codes] + [named] * (named.upper() != "US")
    if NOT_HU_TYPES.search(image_type) or any(s and not HU_NAMES.fullmatch(s) for s in stated):
        return "other"
    if not words(rescale, "RescaleIntercept"):
        return "no rescale"
    return "HU" if stated else "unspecified"
