"""The first pass of an import: a quick look at every file, to learn which study it belongs to."""

import hashlib
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from pydicom import Dataset

from app.imaging import dicom
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.headers import identifier, text, whole_number
from app.imaging.notices import Notice
from app.imaging.sources import Opener, Source
from radquorum.voxels.reader import stem_of

BATCH_FILES = 500
DATA_FILE = re.compile(rb"^(?:ElementDataFile\s*=|data ?file:)[ \t]*(?!LOCAL\b)(\S.*?)\s*$", re.M)

Key = tuple[str, ...]


class Visit(NamedTuple):
    """What the first file of a DICOM study says of it, beside its UID."""

    folder: str
    mark: int
    """Of the patient, the date and the request."""
    telling: bool
    """Whether those fields hold enough to tell studies apart."""
    one_slice: bool
    instance: int | None
    link: str
    """Its accession number, or else its frame of reference, if it has a patient id and a date."""


class Session(NamedTuple):
    """A BIDS session."""

    data_set: str
    subject: str
    label: str


@dataclass
class StudyFiles:
    """The files of one study."""

    key: Key
    """The study UID and the patient id; for a voxel file, its bare name and a digest of it."""
    voxel_files: bool = False
    """Whether they are NIfTI, NRRD or MetaImage files, and not DICOM."""
    has_uid: bool = True
    """Whether one study UID names them. If none does, the study is known by its pixels."""
    count: int = 0
    fingerprint: int = 0
    """The same for the same DICOM instances or voxel files, in any order."""
    recognisable: bool = True
    """Whether other images cannot have the same key and fingerprint."""
    damaged: dict[str, str] = field(default_factory=dict)
    """By file name: an unreadable file beside it that seems to be of the same series."""
    among_others: bool = False
    """Whether it shares a folder with several files of another study."""
    visit: Visit | None = None
    series: set[int | None] = field(default_factory=set)
    """The series numbers of its files."""
    other_uids: list[str] = field(default_factory=list)
    """Beside the one in `key`, where an anonymiser gave each series a study UID of its own."""
    session: Session | None = None
    wanted: list[str] = field(default_factory=list)
    """The names that its voxel files' sidecars and data files would have."""
    companions: dict[str, Source] = field(default_factory=dict)
    """Those of `wanted` that the import has."""
    _packed: list[bytes] = field(default_factory=list)

    def add(self, sources: list[Source]) -> None:
        # An archive can have tens of millions of files, whose names pack to a few bytes each.
        self._packed.append(zlib.compress(json.dumps(sources).encode(), 1))
        self.count += len(sources)

    def merge(self, other: "StudyFiles") -> None:
        self._packed += other._packed
        self.count += other.count
        self.fingerprint += other.fingerprint
        self.recognisable &= other.recognisable
        self.damaged |= other.damaged
        self.among_others |= other.among_others
        self.series |= other.series
        self.wanted += other.wanted

    def names(self) -> list[str]:
        """Each voxel file, or the first DICOM file of each folder."""
        firsts: dict[str, str] = {}
        for source in self.sources():
            firsts.setdefault(source.name if self.voxel_files else source.folder, source.name)
        return list(firsts.values())

    def sources(self) -> Iterator[Source]:
        for packed in self._packed:
            for name, path, members in json.loads(zlib.decompress(packed)):
                yield Source(name, path, tuple(members))


def sidecar_name(name: str) -> str:
    return f"{stem_of(name)}.json"


@dataclass
class Batch:
    sources: list[Source]
    before: Source | None = None
    """The last file of the batch before, which is looked at again only as a neighbour."""


def in_batches(sources: Iterable[Source]) -> Iterator[Batch]:
    batch = Batch([])
    for source in sources:
        if len(batch.sources) == BATCH_FILES:
            yield batch
            batch = Batch([], batch.sources[-1])
        batch.sources.append(source)
    if batch.sources:
        yield batch


def survey_batch(batch: Batch, opener: Opener) -> tuple[list[StudyFiles], list[Notice]]:
    studies: dict[Key, StudyFiles] = {}
    members: dict[Key, list[Source]] = defaultdict(list)
    keys: dict[Source, Key] = {}
    errors: dict[Source, ImageError] = {}
    looked_at = [batch.before, *batch.sources] if batch.before else batch.sources
    for source in looked_at:
        look = _look_at_dicom if stem_of(source.name) is None else _look_at_voxels
        try:
            study, mark = look(source, opener, studies)
        except ImageError as error:
            errors[source] = error
            continue
        keys[source] = study.key
        if source is not batch.before:
            members[study.key].append(source)
            study.fingerprint += mark
    lost = set()
    for pair in pairwise(looked_at):
        for bad, good in (pair, pair[::-1]):
            if (
                bad in errors
                and good in keys
                and not studies[keys[good]].voxel_files
                and _named_alike(bad, good)
            ):
                studies[keys[good]].damaged[good.name] = bad.name
                lost.add(bad)
    for key, sources in members.items():
        studies[key].add(sources)
    _mark_shared_folders(keys, studies)
    notices = [
        _notice(source, error, source in lost)
        for source, error in errors.items()
        if source is not batch.before
    ]
    return list(studies.values()), notices


def _look_at_voxels(
    source: Source, opener: Opener, studies: dict[Key, StudyFiles]
) -> tuple[StudyFiles, int]:
    """The study in `studies` that a file is of, and what it adds to the fingerprint."""
    with opener.open(source) as stream:
        apart = source.name.lower().endswith((".mhd", ".nhdr"))
        data_file = DATA_FILE.search(stream.read(2**20)) if apart else None
        stream.seek(0)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    # A header alone says nothing of its voxels, so its twin in another folder is no copy of it.
    key = stem_of(source.name if apart else source.name.rpartition("/")[2]) or "", digest
    study = StudyFiles(key, voxel_files=True, has_uid=False, recognisable=not apart)
    study = studies.setdefault(key, study)
    study.wanted.append(sidecar_name(source.name))
    if data_file:
        study.wanted.append(source.beside(data_file[1].decode(errors="replace")))
    return study, mark_of(digest)


def _look_at_dicom(
    source: Source, opener: Opener, studies: dict[Key, StudyFiles]
) -> tuple[StudyFiles, int]:
    with opener.open(source) as stream:
        dataset = dicom.survey(stream)
    uid = identifier(dataset, "StudyInstanceUID")
    key: Key = uid, text(dataset, "PatientID")
    if not uid:
        key = (*key, source.folder, str(_visit(source, dataset).mark))
    if key not in studies:
        visit = _visit(source, dataset)
        studies[key] = StudyFiles(key, has_uid=bool(uid), recognisable=bool(uid), visit=visit)
    studies[key].series.add(whole_number(dataset, "SeriesNumber"))
    return studies[key], mark_of(text(dataset, "SOPInstanceUID") or source.name)


def _visit(source: Source, dataset: Dataset) -> Visit:
    patient, day, accession, frame = (
        identifier(dataset, name)
        for name in ("PatientID", "StudyDate", "AccessionNumber", "FrameOfReferenceUID")
    )
    # Anonymisers put the patient's pseudonym in every id, and 1 January 1900 in every date.
    link = accession if accession and accession != patient else frame
    return Visit(
        source.folder,
        mark_of("\0".join(text(dataset, keyword) for keyword in dicom.VISIT)),
        bool(patient and (day or accession)),
        text(dataset, "SOPClassUID") not in dicom.MULTI_FRAME,
        whole_number(dataset, "InstanceNumber"),
        link if patient and day[:4] > "1900" else "",
    )


def mark_of(text: str) -> int:
    """A number to add to a fingerprint."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest())


def _named_alike(one: Source, other: Source) -> bool:
    """Whether two files share a folder, and their names differ only in their numbers."""
    return one.folder == other.folder and re.sub(r"\d+", "0", one.name) == re.sub(
        r"\d+", "0", other.name
    )


def _mark_shared_folders(keys: dict[Source, Key], studies: dict[Key, StudyFiles]) -> None:
    folders = defaultdict(set)
    for source, key in keys.items():
        folders[source.folder].add(key)
    for shared in folders.values():
        large = {key for key in shared if studies[key].count > 1}
        for key in shared:
            studies[key].among_others |= len(large) > (key in large)


def _notice(source: Source, error: ImageError, among_slices: bool) -> Notice:
    if not isinstance(error, NotAnImageError):
        return Notice("failed", source.name, str(error))
    named_as_dicom = among_slices or source.name.lower().endswith((".dcm", ".ima"))
    if named_as_dicom and str(error) in (dicom.NOT_AN_IMAGE, dicom.EMPTY):
        cause = "is empty" if str(error) == dicom.EMPTY else "does not begin as DICOM does"
        message = f"The file is named as a slice, but {cause}. Export it again, or remove it."
        return Notice("failed", source.name, message)
    if source.name.lower().endswith((".hdr", ".img", ".hdr.gz", ".img.gz")):
        message = "An Analyze or two-file NIfTI image. Save it as .nii.gz, and import that."
        return Notice("failed", source.name, message)
    return Notice("left_out", source.name, str(error))
