"""The masks of single lesions and of a finding's other questions, as NIfTI."""

from pathlib import Path

import polars as pl

from app.imaging.masks.nifti import write_nifti_mask
from app.questions import objects
from app.releases.imaging import nifti
from app.releases.imaging.contents import AnswerMask, Contents, Scan
from app.releases.imaging.images import Outgoing
from radquorum.tables.writer import write_table


def _path(scan: Scan, mask: AnswerMask) -> str:
    name = f"reader-{mask.reader}" if mask.reader else "fused"
    lesion = f"-lesion-{mask.lesion}" if mask.lesion else ""
    return nifti.mask_path(scan, f"{mask.finding}/{mask.question}", name + lesion)


def _image_path(scan: Scan, series_id: int) -> str:
    others = sorted({mask.series_id for mask in scan.answer_masks} - {scan.series_id})
    if series_id not in others:
        return nifti.image_path(scan)
    return f"series/{scan.case}/{others.index(series_id) + 2}.nii.gz"


def write_case(root: Path, scan: Scan, primary: Outgoing) -> None:
    """A mask that is not on the primary series brings its own series with it."""
    for series_id in {mask.series_id for mask in scan.answer_masks}:
        own, outgoing = [m for m in scan.answer_masks if m.series_id == series_id], primary
        if series_id != scan.series_id:
            keys = [mask.mask_key for mask in own]
            outgoing = Outgoing(series_id, keys, keep_faces=primary.keep_faces)
            outgoing.write_nifti(_made(root, _image_path(scan, series_id)))
        geometry = objects.geometry_of(outgoing.series)
        for mask in own:
            write_nifti_mask(
                objects.mask_at(mask.mask_key), geometry, _made(root, _path(scan, mask))
            )


def _made(root: Path, name: str) -> Path:
    (path := root / nifti.FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    return path


def write_index(root: Path, contents: Contents) -> None:
    rows = [
        (scan.case, *mask[:4], _path(scan, mask), _image_path(scan, mask.series_id))
        for scan in contents.scans
        for mask in scan.answer_masks
    ]
    columns = ("case", *AnswerMask._fields[:4], "path", "image")
    schema = {name: pl.Int64 if name == "lesion" else pl.String for name in columns}
    if rows:
        index = pl.DataFrame(rows, schema, orient="row")
        write_table(index, root / nifti.FOLDER / "answer_masks.csv")
