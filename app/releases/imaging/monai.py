"""Data lists in the Decathlon form that MONAI reads. They point into the NIfTI folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.imaging.masks.nifti import write_nifti_mask
from app.releases import cohort
from app.releases.imaging import nifti
from app.releases.imaging.contents import Contents, Scan
from radquorum.tables.writer import write_table

FOLDER = "monai"
NO_LABEL = -1
_KEYS = {cohort.TRAIN: "training", "test": "testing", "external": "external"}


def _empty_path(scan: Scan) -> str:
    return f"empty/{scan.case}.nii.gz"


def write_empty(root: Path, contents: Contents, scan: Scan, geometry: Geometry) -> None:
    """The mask that stands for each finding that the case does not have."""
    if scan.gap is None and len(scan.drawings) < len(contents.drawn):
        path = root / FOLDER / _empty_path(scan)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_nifti_mask(Mask.empty(geometry.shape), geometry, path)


def _write_list(path: Path, findings: Iterable[str], labelled: Iterable[tuple[Scan, Any]]) -> None:
    lists: dict[str, list[Any]] = {key: [] for key in _KEYS.values()}
    for scan, label in labelled:
        image = f"../{nifti.FOLDER}/{nifti.image_path(scan)}"
        fold = {} if scan.fold is None else {"fold": scan.fold}
        lists[_KEYS[scan.split]].append({"case": scan.case, "image": image, "label": label, **fold})
    with path.open("w") as file:
        json.dump({"findings": list(findings), **lists}, file)


def write_lists(root: Path, contents: Contents) -> None:
    def channels(scan: Scan) -> list[str]:
        return [
            f"../{nifti.FOLDER}/{nifti.mask_path(scan, finding)}"
            if finding in scan.drawings
            else _empty_path(scan)
            for finding in contents.drawn
        ]

    folder, labels = root / FOLDER, contents.labels.drop("case").fill_null(NO_LABEL)
    folder.mkdir(exist_ok=True)
    rows = zip(contents.scans, labels.iter_rows(), strict=True)
    _write_list(folder / "classification.json", labels.columns, rows)
    if contents.drawn:
        masks = ((scan, channels(scan)) for scan in contents.complete)
        _write_list(folder / "segmentation.json", contents.drawn, masks)
        write_table(contents.gaps, folder / "left_out.csv")
