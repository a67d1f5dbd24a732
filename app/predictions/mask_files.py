"""A model's masks, on each case's primary series.

A NIfTI file is `CASE/FINDING.nii.gz` or `CASE__FINDING.nii.gz`. A DICOM SEG file is `CASE.dcm`,
with each segment labelled with its finding.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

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

_NIFTI, _SEG = (".nii.gz", ".nii"), ".dcm"


@dataclass(frozen=True)
class MaskFile:
    """`finding` is None for DICOM SEG, which names its own."""

    source: Source
    case_id: int
    finding: str | None


def may_hold_masks(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith((*_NIFTI, _SEG, ".zip"))


def locate(sources: Sequence[Source], matcher: Matcher) -> list[MaskFile]:
    named = []
    for source in sources:
        if names := _names(PurePosixPath(source.name)):
            named.append((source, *names))
        else:
            matcher.receipt.refused_files.append(
                f"{source.name}: Name a mask CASE__FINDING.nii.gz, CASE/FINDING.nii.gz or "
                "CASE.dcm, and give a table by itself, not in a folder or zip."
            )
    case_ids = matcher.cases(list(dict.fromkeys(case for _, case, _ in named)))
    findings = matcher.findings(list(dict.fromkeys(name for *_, name in named if name)))
    files: dict[tuple[int, str], MaskFile] = {}
    for source, case, name in named:
        if case in case_ids and (name is None or name in findings):
            file = MaskFile(source, case_ids[case], name and findings[name])
            if (
                first := files.setdefault((file.case_id, file.finding or source.name), file)
            ) != file:
                raise InputError(f"{first.source.name} and {source.name} are one mask. Keep one.")
    return list(files.values())


def _names(path: PurePosixPath) -> tuple[str, str | None] | None:
    if path.suffix.lower() == _SEG:
        return path.stem, None
    for ending in _NIFTI:
        if path.name.lower().endswith(ending):
            case, _, finding = path.name[: -len(ending)].rpartition("__")
            return (case or path.parent.name, finding) if case or path.parent.name else None
    return None


def store(model: Model, files: Sequence[MaskFile], matcher: Matcher, progress: Progress) -> None:
    """A file that does not fit its case is listed, and the rest go on."""
    with Opener() as opener:
        for done, file in enumerate(files):
            progress(done, len(files), "Storing masks")
            try:
                series = primary_series(file.case_id)
                masks = _read(opener, file, geometry_of(series), matcher)
            except InputError as error:
                matcher.receipt.refused_files.append(f"{file.source.name}: {error}")
                continue
            for finding, mask in masks.items():
                keep(model, series, finding, mask)
            matcher.receipt.masks += len(masks)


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
    from app.imaging.masks.nifti import read_nifti_mask
    from app.imaging.masks.seg import read_seg

    with opener.open(file.source) as stream:
        if file.finding:
            compressed = file.source.name.lower().endswith(".gz")
            return {file.finding: read_nifti_mask(stream, geometry, compressed=compressed)}
        segments = read_seg(stream.read(), geometry).segments.values()
    findings = matcher.findings([segment.label for segment in segments])
    masks: dict[str, Mask] = {}
    for segment in segments:
        if finding := findings.get(segment.label):
            masks[finding] = masks.get(finding, segment.mask) | segment.mask
    return masks


def keep(model: Model, series: Series, finding: str, mask: Mask) -> None:
    token = secrets.token_hex(16)
    key = f"model-masks/{token[:2]}/{token}"
    current().store.put(key, mask.encode())
    with db.writing() as session:
        place = {"model_id": model.id, "case_id": series.case_id, "finding": finding}
        earlier = session.get(ModelMask, place)
        replaced = earlier and earlier.key
        session.merge(ModelMask(**place, series_id=series.id, key=key))
    if replaced:
        current().store.delete(replaced)
