"""The first pass of an import: a quick look at every file, to learn which study it belongs to."""

import hashlib
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from app.imaging import dicom
from app.imaging.errors import ImageError, NotAnImageError
from app.imaging.notices import Notice
from app.imaging.sources import Opener, Source

BATCH_FILES = 500
NIFTI_NAME = re.compile(r"\.nii(\.gz)?$", re.I)

Key = tuple[str, ...]


@dataclass
class StudyFiles:
    """The files of one study, or one NIfTI file."""

    key: Key
    """The study UID and the patient id; for NIfTI, its bare name and a digest of its bytes."""
    nifti: bool = False
    count: int = 0
    fingerprint: int = 0
    """The same for the same DICOM instances, in any order and under any names."""
    damaged: dict[str, str] = field(default_factory=dict)
    """By file name: an unreadable file beside it that seems to be of the same series."""
    among_others: bool = False
    """Whether it shares a folder with several files of another study."""
    sidecar: Source | None = None
    """The JSON file that a converter wrote beside a NIfTI file."""
    _packed: list[bytes] = field(default_factory=list)

    def add(self, sources: list[Source]) -> None:
        # An archive can have tens of millions of files, whose names pack to a few bytes each.
        self._packed.append(zlib.compress(json.dumps(sources).encode(), 1))
        self.count += len(sources)

    def merge(self, other: "StudyFiles") -> None:
        self._packed += other._packed
        self.count += other.count
        self.fingerprint += other.fingerprint
        self.damaged |= other.damaged
        self.among_others |= other.among_others

    def names(self) -> list[str]:
        """The first file of each folder."""
        firsts: dict[str, str] = {}
        for source in self.sources():
            firsts.setdefault(source.folder, source.name)
        return list(firsts.values())

    def sources(self) -> Iterator[Source]:
        for packed in self._packed:
            for name, path, members in json.loads(zlib.decompress(packed)):
                yield Source(name, path, tuple(members))


def attach_sidecars(studies: Iterable[StudyFiles], sidecars: dict[str, Source]) -> list[Notice]:
    """Give each NIfTI file the JSON file of its own name. The others are left out."""
    unused = dict(sidecars)
    for files in studies:
        for source in files.sources() if files.nifti else ():
            name = NIFTI_NAME.sub(".json", source.name)
            files.sidecar = sidecars.get(name, files.sidecar)
            unused.pop(name, None)
    return [Notice("left_out", name, dicom.NOT_AN_IMAGE) for name in unused]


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
        try:
            key, mark = _identify(source, opener)
        except ImageError as error:
            errors[source] = error
            continue
        keys[source] = key
        study = studies.setdefault(key, StudyFiles(key, nifti=not mark))
        if source is not batch.before:
            members[key].append(source)
            study.fingerprint += mark
    lost = set()
    for pair in pairwise(looked_at):
        for bad, good in (pair, pair[::-1]):
            if (
                bad in errors
                and good in keys
                and not studies[keys[good]].nifti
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


def _identify(source: Source, opener: Opener) -> tuple[Key, int]:
    if NIFTI_NAME.search(source.name):
        with opener.open(source) as stream:
            digest = hashlib.file_digest(stream, "sha256")  # type: ignore[call-overload]
        return (NIFTI_NAME.sub("", source.name.rpartition("/")[2]), digest.hexdigest()), 0
    with opener.open(source) as stream:
        key, instance = dicom.survey(stream)
    return key, mark_of(instance or source.name)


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
    if among_slices or source.name.lower().endswith((".dcm", ".ima")):
        return Notice("failed", source.name, "The file is not DICOM, or is damaged. Copy it again.")
    return Notice("left_out", source.name, str(error))
