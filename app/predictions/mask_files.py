"""A model's masks, on each case's primary series.

A file of one mask or probability map is `CASE/FINDING` or `CASE__FINDING`, with the ending of its
format. A DICOM SEG or a Slicer segmentation may be just `CASE`, with each segment named after its
finding.
"""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from app.cases import cases
from app.cases.models import Case, Series
from app.core import db
from app.core.installation import current
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.imaging.sources import Opener, Source
from app.predictions.matcher import Matcher
from app.predictions.models import Model, ModelMask
from radquorum.errors import InputError
from radquorum.evaluation.analyses import Progress
from radquorum.voxels.reader import DATA_ENDINGS, ENDINGS

_NAMING_SEGMENTS = (".seg.dcm", ".dcm", ".seg.nrrd", ".nrrd", ".seg.nhdr", ".nhdr")
_ENDINGS = (*_NAMING_SEGMENTS, *ENDINGS)


@dataclass(frozen=True)
class MaskFile:
    """`finding` is None for a file that names its own."""

    source: Source
    case_id: int
    finding: str | None
    data_files: Mapping[str, Source]
    """By name, the files in its folder in which a header's voxels may be."""


def may_hold_masks(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith((*_ENDINGS, *DATA_ENDINGS, ".zip"))


def locate(sources: Sequence[Source], matcher: Matcher) -> list[MaskFile]:
    named = []
    data_files: dict[PurePosixPath, dict[str, Source]] = defaultdict(dict)
    for source in sources:
        path = PurePosixPath(source.name)
        if path.name.lower().endswith(DATA_ENDINGS):
            data_files[path.parent][path.name] = source
        elif names := _names(path, matcher):
            named.append((source, *names))
        else:
            matcher.receipt.refused_files.append(
                f"{source.name}: Name a mask CASE__FINDING.nii.gz, CASE/FINDING.nii.gz, "
                "CASE.seg.nrrd or CASE.dcm, and call a table scores.csv or give it by itself."
            )
    case_ids = matcher.cases(list(dict.fromkeys(case for _, case, _ in named)))
    findings = matcher.findings(list(dict.fromkeys(name for *_, name in named if name)))
    files: dict[tuple[int, str], MaskFile] = {}
    for source, case, name in named:
        if case in case_ids and (name is None or name in findings):
            beside = data_files[PurePosixPath(source.name).parent]
            file = MaskFile(source, case_ids[case], name and findings[name], beside)
            if (
                first := files.setdefault((file.case_id, file.finding or source.name), file)
            ) != file:
                raise InputError(f"{first.source.name} and {source.name} are one mask. Keep one.")
    return list(files.values())


def _names(path: PurePosixPath, matcher: Matcher) -> tuple[str, str | None] | None:
    ending = next((each for each in _ENDINGS if path.name.lower().endswith(each)), None)
    if ending is None:
        return None
    stem = path.name[: -len(ending)]
    case, _, finding = stem.rpartition("__")
    if ending in _NAMING_SEGMENTS and not matcher.finding(finding):
        return stem, None
    return (case or path.parent.name, finding) if case or path.parent.name else None


def store(model: Model, files: Sequence[MaskFile], matcher: Matcher, progress: Progress) -> None:
    """A file that does not fit its case is listed, and the rest go on."""
    stored: dict[tuple[int, str], str] = {}
    with Opener() as opener:
        for done, file in enumerate(files):
            progress(done, len(files), "Storing masks")
            name = file.source.name
            try:
                series = primary_series(file.case_id)
                masks = _read(opener, file, geometry_of(series), matcher)
            except InputError as error:
                matcher.receipt.refused_files.append(f"{name}: {error}")
                continue
            for finding, mask in masks.items():
                if (first := stored.setdefault((file.case_id, finding), name)) != name:
                    refusal = f"{name}: Its {finding} is left out, as {first} has that mask too."
                    matcher.receipt.refused_files.append(refusal)
                    continue
                keep(model, series, finding, mask)
                matcher.receipt.masks += 1


def geometry_of(series: Series) -> Geometry:
    return Geometry.from_dict(series.index["geometry"])


def load(key: str) -> Mask:
    return Mask.decode(current().store.get(key))


def primary_series(case_id: int) -> Series:
    series_id = db.session().get_one(Case, case_id).primary_series_id
    if series_id is None:
        raise InputError("Its case has no images. Import those first.")
    return db.session().get_one(Series, series_id)


def _read(opener: Opener, file: MaskFile, geometry: Geometry, matcher: Matcher) -> dict[str, Mask]:
    from app.imaging.masks.reading import read_mask, read_segments  # Slow to load.

    def beside(name: str) -> AbstractContextManager[IO[bytes]]:
        if name not in file.data_files:
            raise InputError("The file that holds this header's voxels was not given with it.")
        return opener.open(file.data_files[name])

    def is_wanted(name: str) -> bool:
        return matcher.finding(name) == file.finding

    with opener.open(file.source) as stream:
        if file.finding:
            mask = read_mask(
                stream, geometry, is_wanted=is_wanted, beside=beside, probabilities=True
            )
            return {file.finding: mask}
        segments = read_segments(stream, geometry, beside)
    findings = matcher.findings([name for name, _ in segments])
    masks: dict[str, Mask] = {}
    for name, mask in segments:
        if finding := findings.get(name):
            masks[finding] = masks.get(finding, mask) | mask
    return masks


def keep(model: Model, series: Series, finding: str, mask: Mask) -> None:
    token = secrets.token_hex(16)
    key = f"model-masks/{token[:2]}/{token}"
    case_id, unnamed = series.case_id, key
    current().store.put(key, mask.encode())
    with db.writing() as session:
        if cases.still_there([case_id]):
            place = {"model_id": model.id, "case_id": case_id, "finding": finding}
            earlier = session.get(ModelMask, place)
            unnamed = earlier.key if earlier else ""
            session.merge(ModelMask(**place, series_id=series.id, key=key))
    if unnamed:
        current().store.delete(unnamed)
