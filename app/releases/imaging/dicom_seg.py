"""Each case's masks as DICOM SEG, with the series that they refer to."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from app.cases.models import Series
from app.imaging.masks.dicom_series import SeriesIdentity, slice_images
from app.imaging.masks.seg import Frames, Segment, write_seg
from app.questions import objects
from app.releases.imaging.contents import Contents, Scan
from app.releases.imaging.images import MASKED_NOTE, Face, Outgoing
from ontology import Ontology
from radquorum.tables.writer import write_table

FOLDER = "dicom-seg"
_LONGEST_LABEL = 64


def _public_identity(scan: Scan, series: Series, slices: int) -> SeriesIdentity:
    return SeriesIdentity(
        patient=scan.patient,
        study=scan.case,
        study_uid=objects.public_uid("study", series.case_id),
        series_uid=objects.public_series_uid(series),
        frame_of_reference_uid=objects.public_uid("frame", series.key),
        instance_uids=[objects.public_uid("slice", series.key, at) for at in range(slices)],
        modality=series.modality,
        sex=scan.sex or "",
    )


def _source_identity(public: SeriesIdentity, series: Series) -> tuple[SeriesIdentity, Frames]:
    source = series.source or {}
    files = Counter(uid for uid, _ in source["instances"])
    frames = {
        slice_uid: (source["sop_class_uid"], uid, frame + 1 if frame or files[uid] > 1 else None)
        for slice_uid, (uid, frame) in zip(public.instance_uids, source["instances"], strict=True)
    }
    names = "study_uid", "series_uid", "frame_of_reference_uid"
    return replace(public, **{name: source[name] for name in names if source[name]}), frames


class _Part(NamedTuple):
    finding: str
    key: str
    question: str | None = None
    lesion: int | None = None

    def segment(self, tree: Ontology) -> Segment:
        finding = tree[self.finding]
        label = "/".join(str(each) for each in (finding.id, self.question, self.lesion) if each)
        code = next(iter(finding.codes), None)
        return Segment(label[-_LONGEST_LABEL:], objects.mask_at(self.key), finding.name, code)


def _segmentations(scan: Scan) -> dict[str, list[_Part]]:
    """By their files' names."""
    found = defaultdict[str, list[_Part]](list)
    for finding, drawing in scan.drawings.items():
        found["fused"].append(_Part(finding, drawing.mask))
        for reader, key in drawing.readers.items():
            found[f"reader-{reader}"].append(_Part(finding, key))
    for mask in scan.on_primary:
        name = f"answers-{mask.reader}" if mask.reader else "answers"
        found[name].append(_Part(mask.finding, mask.mask_key, mask.question, mask.lesion))
    return found


def write_case(
    root: Path, contents: Contents, scan: Scan, outgoing: Outgoing, *, source_uids: bool
) -> Face | None:
    """Gives what became of the face, if the series was written."""
    series, face = outgoing.series, None
    folder, geometry = root / FOLDER / scan.case, objects.geometry_of(series)
    folder.mkdir(parents=True)
    identity, frames = _public_identity(scan, series, geometry.shape[0]), None
    if source_uids and series.source:
        identity, frames = _source_identity(identity, series)
    else:
        (folder / "series").mkdir()
        volume, face = outgoing.as_acquired()
        for number, image in enumerate(slice_images(volume, identity), 1):
            if face == Face.MASKED:
                image.DerivationDescription = MASKED_NOTE
            image.save_as(folder / "series" / f"{number:04}.dcm", enforce_file_format=True)
    release, tree = contents.release, contents.tree
    for number, (name, own) in enumerate(_segmentations(scan).items(), 1):
        segments = [each.segment(tree) for each in own]
        parts = release, identity.series_uid, scan.case, name
        written = write_seg(
            segments,
            geometry,
            identity,
            description=f"{name} ({release})",
            uids=(objects.public_uid("masks", *parts), objects.public_uid("mask", *parts)),
            number=number,
            frames=frames,
            made_at=contents.frozen_at,
        )
        (folder / f"{name}.seg.dcm").write_bytes(written)
    return face


def write_index(root: Path, contents: Contents) -> None:
    rows = [
        (scan.case, part.finding, f"{scan.case}/{name}.seg.dcm", number, part.question, part.lesion)
        for scan in contents.scans
        for name, parts in _segmentations(scan).items()
        for number, part in enumerate(parts, 1)
    ]
    schema = {"case": pl.String, "finding": pl.String, "path": pl.String, "segment": pl.Int64}
    schema |= {"question": pl.String, "lesion": pl.Int64}
    (root / FOLDER).mkdir(exist_ok=True)
    write_table(pl.DataFrame(rows, schema, orient="row"), root / FOLDER / "segments.csv")
