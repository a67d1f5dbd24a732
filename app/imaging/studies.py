"""The second pass of an import: read one study's files into whole series, ready to be stored."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
from pydicom import Dataset

from app.imaging import dicom, joining
from app.imaging.completeness import Tally
from app.imaging.dicom import Frame
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.geometry import Geometry
from app.imaging.headers import SeriesHeader, identifier
from app.imaging.joining import Piece
from app.imaging.notices import Kind, Notice
from app.imaging.series import SeriesImages
from app.imaging.sources import Opener, Source
from app.imaging.stacks import Stack, are_interleaved, sort_into_stacks
from app.imaging.stored import SeriesIndex, decode_slice, encode_slice, offsets_of
from app.imaging.study_header import StudyHeader
from app.imaging.survey import StudyFiles
from app.imaging.values import check_values
from app.imaging.voxel_files import read_series
from radquorum.voxels.reader import stem_of

#: More images than this at one position, and none elsewhere, are no volume.
MOST_AT_ONE_PLACE = 3

NO_UIDS = (
    "Its UIDs are empty, or differ from file to file. Its slices were put together by their "
    "folder, patient, date and series number."
)
MIXED = (
    "No UID tells it from another scan with the same series number, so the two may be mixed, or be "
    "of different people."
)
PIECE_REFUSED = "Another piece of its series could not be imported, so it may show only a part."
INTERLEAVED = (
    "The tilt or pixel spacing of its series changes to and fro, so it has only some of the slices."
)
ONE_PLACE = (
    "All {count} images of this series have one position: they follow a bolus, or an anonymiser "
    "has wiped their positions."
)


@dataclass
class StudyImages:
    header: StudyHeader = field(default_factory=StudyHeader)
    series: list[SeriesImages] = field(default_factory=list)
    refused: list[tuple[SeriesHeader, Geometry]] = field(default_factory=list)
    """The series that were not whole."""
    notices: list[Notice] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        """Whether another export of the same files could give nothing better."""
        failed = any(notice.kind == "failed" for notice in self.notices)
        return not failed and not any(series.doubts for series in self.series)

    def add(self, series: SeriesImages) -> None:
        self.series.append(series)
        self.notices += [Notice("note", series.name, note) for note in series.notes]


def read_study(files: StudyFiles, opener: Opener) -> StudyImages:
    if files.voxel_files:
        return _read_voxel_files(files, opener)
    reader = DicomStudy(files)
    for source in files.sources():
        reader.read(source, opener)
    return reader.finish()


def read_studies(files: StudyFiles, opener: Opener) -> list[StudyImages]:
    """`read_study`, in the shape that a PACS's answer has too."""
    return [read_study(files, opener)]


def _read_voxel_files(files: StudyFiles, opener: Opener) -> StudyImages:
    study, seen = StudyImages(), set()
    if files.session:
        study.header.issuer, study.header.patient_id, _ = files.session
    for source in files.sources():
        try:
            if (stem := stem_of(source.name.rpartition("/")[2])) in seen:
                raise NotAnImageError("A repeat of a file that is already there.")
            study.add(read_series(source, files.companions, opener, study.notices))
            seen.add(stem)
        except ImageError as error:
            kind: Kind = "left_out" if isinstance(error, NotAnImageError) else "failed"
            study.notices.append(Notice(kind, source.name, str(error)))
    return study


class DicomStudy:
    """Takes a study's files one by one, and keeps only their compressed frames."""

    def __init__(self, files: StudyFiles) -> None:
        self.files = files
        self.study = StudyImages()
        #: These two are by series UID, or else by what else sets a series apart.
        self.headers: dict[Hashable, SeriesHeader] = {}
        self.frames: dict[Hashable, list[Frame]] = defaultdict(list)
        self.tally = Tally(files.damaged)

    def _say(self, kind: Kind, name: str, message: str) -> None:
        self.study.notices.append(Notice(kind, name, message))

    def read(self, source: Source, opener: Opener) -> None:
        try:
            with opener.open(source) as stream:
                dataset = dicom.read_dataset(stream.read())
        except ImageError as error:
            self._say("failed", source.name, str(error))
            self.tally.unplaced[""] = source.name, True
        else:
            self.take(dataset, source.name)

    def take(self, dataset: Dataset, name: str) -> None:
        uid = identifier(dataset, "SeriesInstanceUID")
        self.tally.count(dataset)
        try:
            with dicom.reading_header():
                key = self._series_of(dataset, uid, dicom.screen(dataset))
                frames = dicom.read_frames(dataset, name)
        except NotAnImageError as error:
            self._say("left_out", name, str(error))
        except ImageError as error:
            self._say("failed", name, str(error))
            self.tally.unplaced[uid] = name, "Rows" not in dataset
        else:
            self.frames[key] += frames
            if fault := frames[0].fault:
                self._say("left_out" if fault == dicom.BURNED_IN else "failed", name, fault)

    def _series_of(self, dataset: Dataset, uid: str, modality: str) -> Hashable:
        if uid in self.headers:
            return uid
        header = SeriesHeader.read(dataset, modality)
        if not self.headers:
            self.study.header = StudyHeader.read(dataset)
        if (key := uid or _likeness(header)) not in self.headers:
            self.study.header.note_identifiers(dataset)
            self.headers[key] = header
        return key

    def _gather_scrambled(self) -> None:
        """Make a series of single slices that differ only in their series UID."""
        alike = defaultdict(list)
        for key, frames in self.frames.items():
            if len(frames) == 1 and self.headers[key].uid:
                alike[_likeness(self.headers[key])].append(key)
        for likeness, keys in alike.items():
            if len(keys) > 1:
                self.headers[likeness] = replace(self.headers[keys[0]], uid="")
                self.frames[likeness] += [self.frames.pop(key)[0] for key in keys]

    def finish(self) -> StudyImages:
        self._gather_scrambled()
        if not self.files.has_uid:
            self.study.header.uid = ""
        pieces = [piece for key in self.frames for piece in self._pieces(key)]
        joined = [series for scan in joining.find_scans(pieces) if (series := joining.join(scan))]
        stacks = Counter(piece.source for piece in pieces if len(piece.series) > 1)
        alone = self.files.among_others and sum(map(len, self.frames.values())) == 1
        kept, joined_into = [], {piece: scan for scan in joined for piece in scan.pieces}
        for piece in pieces:
            series = piece.series
            self.tally.check_acquisition(series, joined_into.get(series, series))
            if len(series) > 1 or not (series.fragment or stacks[piece.source] or alone):
                kept.append(series)
            elif not series.fragment:
                message = "A stray slice, with no series of its own in this folder."
                self._say("left_out", series.name, message)
        self._doubt_unnamed([series for series in kept + joined if not series.fragment])
        for series in kept + joined:
            if len(series) == 1:
                series.notes.append("The series has one slice only.")
            self.study.add(series)
        return self.study

    def _doubt_unnamed(self, scans: list[SeriesImages]) -> None:
        """Where UIDs fail, only its number tells a CT from one of somebody else."""
        numbers = Counter(series.header.number for series in scans if series.hounsfield)
        for series in scans:
            if not self.files.has_uid and series.hounsfield and numbers[series.header.number] > 1:
                series.doubts.append(MIXED)

    def _pieces(self, key: Hashable) -> list[Piece]:
        """The stacks of one series that can be used."""
        header = self.headers[key]
        stacks, repeats = sort_into_stacks(self.frames[key])
        for name in dict.fromkeys(frame.name for frame in repeats if not frame.fault):
            self._say("left_out", name, "A repeat of a slice that is already there.")
        stacks.sort(key=lambda stack: (-len(stack), stack[0].acquisition or 0))
        if len(stacks) > MOST_AT_ONE_PLACE and len({f.position for s in stacks for f in s}) == 1:
            self._say("left_out", stacks[0][0].name, ONE_PLACE.format(count=len(stacks)))
            return []
        pieces, refused = [], len(self.study.refused)
        for part, stack in enumerate(stacks):
            if all(not frame.data for frame in stack):
                self._refuse(header, stack)
            elif flaw := self.tally.flaw(header, stack):
                label = "A series" if header.number is None else f"Series {header.number}"
                message = (
                    f"{label} is incomplete and was not imported: {flaw.message} "
                    "Export the whole series again, and import it."
                )
                self._say("failed", flaw.name, message)
                self._refuse(header, stack)
            else:
                series = self._series(header, stack, part)
                pieces.append(Piece(series, key, stack[0].contrast_key[:3]))
        lacking = any(geometry.shape[0] > 1 for _, geometry in self.study.refused[refused:])
        doubts = [PIECE_REFUSED] * lacking + [INTERLEAVED] * are_interleaved(stacks)
        for piece in pieces:
            piece.series.doubts += doubts
        return pieces

    def _refuse(self, header: SeriesHeader, stack: Stack) -> None:
        if any(frame.fault != dicom.BURNED_IN for frame in stack):
            self.study.refused.append((header, _geometry(stack)))

    def _series(self, header: SeriesHeader, stack: Stack, part: int) -> SeriesImages:
        thicknesses = tuple(frame.thickness or 0 for frame in stack)
        index = SeriesIndex(
            _geometry(stack),
            stack[0].dtype,
            tuple(frame.slope for frame in stack),
            tuple(frame.intercept for frame in stack),
            stack[0].padding,
            (),
            thicknesses if all(thicknesses) else (),
        )
        if any(frame.dtype != index.dtype for frame in stack):
            index = _widen(stack, index)
        slices = [frame.data for frame in stack]
        for frame in stack:
            frame.data = b""
        header = replace(header, contrast=header.contrast or any(f.contrast for f in stack))
        index = replace(index, offsets=offsets_of(slices))
        series = SeriesImages(header, index, b"".join(slices), stack[0].name, part)
        series.doubts = self.tally.doubts(header, stack)
        instances = tuple(frame.instance for frame in stack)
        if not (header.uid and self.files.has_uid):
            series.notes.append(NO_UIDS)
        elif len({instance for instance in instances if instance[0]}) == len(stack):
            series.instances = instances
        series.doubt_lettering(frame.lettered for frame in stack)
        check_values(series, stack[0])
        return series


def _likeness(header: SeriesHeader) -> Hashable:
    return header.number, header.modality, header.description, header.kernel


def _widen(stack: Stack, index: SeriesIndex) -> SeriesIndex:
    """Give slices of several pixel types one that holds them all."""
    slices = [decode_slice(frame.data, replace(index, dtype=frame.dtype)) for frame in stack]
    narrow = all(pixels.dtype.kind != "f" and pixels.max() < 2**15 for pixels in slices)
    dtype = np.dtype(np.int16 if narrow else np.float32)
    for frame, pixels in zip(stack, slices, strict=True):
        frame.data = encode_slice(pixels.astype(dtype))
    return replace(index, dtype=dtype.name)


def _geometry(stack: Stack) -> Geometry:
    first = stack[0]
    return Geometry(
        *first.shape,
        first.pixel_spacing,
        first.orientation,
        tuple(frame.position for frame in stack),
        max(frame.thickness or 0 for frame in stack) or None,
    )
