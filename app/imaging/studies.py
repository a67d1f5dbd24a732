"""The second pass of an import: read one study's files into whole series, ready to be stored."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from pydicom import Dataset

from app.imaging import dicom, limits
from app.imaging.dicom import Frame
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.geometry import Geometry
from app.imaging.headers import SeriesHeader, modality_named, text
from app.imaging.notices import Kind, Notice
from app.imaging.sources import Opener, Source
from app.imaging.stacks import Stack, find_gap, sort_into_stacks
from app.imaging.stored import SeriesIndex, decode_slice, encode_series, offsets_of
from app.imaging.study_header import StudyHeader
from app.imaging.survey import StudyFiles
from app.imaging.volume import Volume

# Any CT holds air or fat, so values that never go below this are not HU.
HIGHEST_MINIMUM_HU = -50


@dataclass
class SeriesImages:
    header: SeriesHeader
    index: SeriesIndex
    data: bytes
    name: str
    """Its first file."""
    part: int = 0
    """Which stack it is, of a DICOM series that holds several."""
    instances: tuple[tuple[str, int], ...] = ()
    """Each slice's SOP instance UID, and its frame in that file, from 0."""
    hounsfield: bool = True
    doubts: list[str] = field(default_factory=list)
    """Why a manager must look at it before anyone else does, in sentences with no identity."""

    def __post_init__(self) -> None:
        self.hounsfield = self.hounsfield and self.header.modality == "CT"

    @property
    def window(self) -> tuple[float, float]:
        """A centre and width to show it at: the scanner's, or the middle slice's usual span."""
        if self.header.window:
            return self.header.window
        middle = len(self.index.slopes) // 2
        pixels = decode_slice(self.data[slice(*self.index.byte_range(middle))], self.index)
        values = pixels[::2, ::2] * self.index.slopes[middle] + self.index.intercepts[middle]
        low, high = np.percentile(values, [0.5, 99.5]).tolist()
        return (low + high) / 2, max(high - low, 1e-6)


@dataclass
class StudyImages:
    header: StudyHeader = field(default_factory=StudyHeader)
    series: list[SeriesImages] = field(default_factory=list)
    refused: list[tuple[SeriesHeader, Geometry]] = field(default_factory=list)
    """The series that were not whole."""
    notices: list[Notice] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        return all(notice.kind != "failed" for notice in self.notices)


def read_study(files: StudyFiles, opener: Opener) -> StudyImages:
    if files.nifti:
        first, *copies = files.sources()
        study = _read_nifti(first, files.sidecar, opener)
        message = "A repeat of a file that is already there."
        study.notices += [Notice("left_out", copy.name, message) for copy in copies]
        return study
    reader = DicomStudy(files)
    for source in files.sources():
        reader.read(source, opener)
    return reader.finish()


def read_studies(files: StudyFiles, opener: Opener) -> list[StudyImages]:
    """`read_study`, in the shape that a PACS's answer has too."""
    return [read_study(files, opener)]


def from_volume(volume: Volume, header: SeriesHeader, name: str) -> SeriesImages:
    data, index = encode_series(volume)
    lowest = float(volume.pixels.min()) * volume.slopes[0] + volume.intercepts[0]
    hounsfield = lowest < HIGHEST_MINIMUM_HU
    return SeriesImages(header, index, data, name, hounsfield=hounsfield)


def _stated_modality(sidecar: Source, opener: Opener, notices: list[Notice]) -> str:
    try:
        with opener.open(sidecar) as stream:
            fields = json.loads(stream.read(limits.MAX_SIDECAR_BYTES))
        # BIDS has no field for it, but only an MRI has an echo time.
        stated = str(fields.get("Modality") or ("MR" if "EchoTime" in fields else "CT"))
    except (ImageError, ValueError, AttributeError, RecursionError):
        message = "It cannot be read as a sidecar, so its image is taken for CT."
        notices.append(Notice("note", sidecar.name, message))
        return "CT"
    if not (modality := modality_named(stated)):
        raise NotAnImageError("Its sidecar names another modality: only CT and MR are imported.")
    return modality


def _read_nifti(source: Source, sidecar: Source | None, opener: Opener) -> StudyImages:
    from app.imaging.nifti import parse_nifti  # nibabel is slow to load, and DICOM can do without.

    study = StudyImages()
    try:
        modality = _stated_modality(sidecar, opener, study.notices) if sidecar else "CT"
        with opener.open(source) as stream:
            volume = parse_nifti(stream, compressed=source.name.lower().endswith(".gz"))
    except ImageError as error:
        kind: Kind = "left_out" if isinstance(error, NotAnImageError) else "failed"
        study.notices.append(Notice(kind, source.name, str(error)))
        return study
    study.series.append(series := from_volume(volume, SeriesHeader(modality=modality), source.name))
    if modality == "CT" and not series.hounsfield:
        message = "Its values are not HU (none is as low as fat), so CT windows do not apply."
        study.notices.append(Notice("note", source.name, message))
    return study


class DicomStudy:
    """Takes a study's files one by one, and keeps only their compressed frames."""

    def __init__(self, files: StudyFiles) -> None:
        self.files = files
        self.study = StudyImages()
        self.headers: dict[str, SeriesHeader] = {}
        self.frames: dict[str, list[Frame]] = defaultdict(list)
        #: By series UID: a file that gave no frames, and whether the UID may be cut short.
        self.unplaced: dict[str, tuple[str, bool]] = {}
        self.file_counts: Counter[str] = Counter()
        #: By series UID: how many files its source says that it has.
        self.declared: dict[str, int] = {}

    def read(self, source: Source, opener: Opener) -> None:
        try:
            with opener.open(source) as stream:
                dataset = dicom.read_dataset(stream.read())
        except ImageError as error:
            self.study.notices.append(Notice("failed", source.name, str(error)))
            self.unplaced[""] = source.name, True
        else:
            self.take(dataset, source.name)

    def take(self, dataset: Dataset, name: str) -> None:
        series_uid, cut = "", True
        try:
            with dicom.reading_header():
                series_uid = text(dataset, "SeriesInstanceUID")
                cut = "Rows" not in dataset
                self.file_counts[series_uid] += 1
                modality = dicom.screen(dataset)
                if series_uid not in self.headers:
                    if not self.headers:
                        self.study.header = StudyHeader.read(dataset)
                    self.study.header.note_identifiers(dataset)
                    self.headers[series_uid] = SeriesHeader.read(dataset, modality)
                frames = dicom.read_frames(dataset, name)
        except NotAnImageError as error:
            self.study.notices.append(Notice("left_out", name, str(error)))
        except ImageError as error:
            self.study.notices.append(Notice("failed", name, str(error)))
            self.unplaced[series_uid] = name, cut
        else:
            self.frames[series_uid] += frames
            if fault := frames[0].fault:
                burned = fault == dicom.BURNED_IN
                self.study.notices.append(Notice("left_out" if burned else "failed", name, fault))

    def finish(self) -> StudyImages:
        study = self.study
        for series_uid, frames in self.frames.items():
            stacks, repeats = sort_into_stacks(frames)
            study.notices += [
                Notice("left_out", name, "A repeat of a slice that is already there.")
                for name in dict.fromkeys(frame.name for frame in repeats if not frame.fault)
            ]
            stacks.sort(key=lambda stack: (-len(stack), stack[0].acquisition or 0))
            for part, stack in enumerate(stacks):
                lone = len(stack) == 1 and (len(stacks[0]) > 1 or self._is_stray())
                if all(not frame.data for frame in stack):
                    self._refuse(self.headers[series_uid], stack)
                elif lone:
                    message = "A stray slice, with no series of its own in this folder."
                    study.notices.append(Notice("left_out", stack[0].name, message))
                else:
                    self._add(self.headers[series_uid], stack, part)
        return study

    def _is_stray(self) -> bool:
        return self.files.among_others and sum(map(len, self.frames.values())) == 1

    def _refuse(self, header: SeriesHeader, stack: Stack) -> None:
        if any(frame.fault != dicom.BURNED_IN for frame in stack):
            self.study.refused.append((header, _geometry(stack)))

    def _add(self, header: SeriesHeader, stack: Stack, part: int) -> None:
        first = stack[0]
        if flaw := self._flaw(header, stack):
            label = "A series" if header.number is None else f"Series {header.number}"
            message = (
                f"{label} is incomplete and was not imported: {flaw[1]} "
                "Export the whole series again, and import it."
            )
            self.study.notices.append(Notice("failed", flaw[0], message))
            self._refuse(header, stack)
            return
        slices = [frame.data for frame in stack]
        index = SeriesIndex(
            _geometry(stack),
            first.dtype,
            tuple(frame.slope for frame in stack),
            tuple(frame.intercept for frame in stack),
            first.padding,
            offsets_of(slices),
        )
        uids = tuple(frame.instance for frame in stack)
        series = SeriesImages(header, index, b"".join(slices), first.name, part, uids)
        self.study.series.append(series)
        for frame in stack:
            frame.data = b""
        if len(stack) == 1:
            self.study.notices.append(Notice("note", first.name, "The series has one slice only."))

    def _flaw(self, header: SeriesHeader, stack: Stack) -> tuple[str, str] | None:
        """The file to look at and what is wrong, if the stack may not be whole."""
        for frame in stack:
            if frame.fault:
                return frame.name, frame.fault if frame.data else "this slice cannot be used."
            if frame.name in self.files.damaged:
                return self.files.damaged[frame.name], "this file among its slices cannot be read."
            if frame.dtype != stack[0].dtype:
                return frame.name, "this slice has another pixel type than the rest."
        for series_uid, (name, cut) in self.unplaced.items():
            if header.uid == series_uid or (cut and header.uid.startswith(series_uid)):
                return name, "this slice cannot be read."
        if (gap := find_gap(stack)) is not None:
            return stack[gap].name, "a slice is missing next to this one."
        declared = self.declared.get(header.uid) or header.declared_files or 0
        if declared > (found := self.file_counts[header.uid]):
            return stack[0].name, f"it declares {declared} files, and has {found}."
        acquired = header.acquired_images or 0
        alike = [uid for uid, other in self.headers.items() if other.acquired_images == acquired]
        if acquired > (found := sum(len(self.frames.get(uid, ())) for uid in alike)):
            return stack[0].name, f"it declares {acquired} images, and has {found}."
        rows, columns = stack[0].shape
        if len(stack) > limits.MAX_SLICES or len(stack) * rows * columns > limits.MAX_VOXELS:
            limit = f"{limits.MAX_SLICES:,} slices or {limits.MAX_VOXELS:,} voxels"
            return stack[0].name, f"it has over {limit}."
        return None


def _geometry(stack: Stack) -> Geometry:
    first = stack[0]
    return Geometry(
        *first.shape,
        first.pixel_spacing,
        first.orientation,
        tuple(frame.position for frame in stack),
        max(frame.thickness or 0 for frame in stack) or None,
    )
