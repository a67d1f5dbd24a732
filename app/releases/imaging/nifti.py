"""Each image as NIfTI, with a file for each of its masks on the same grid."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from app.imaging.geometry import Geometry
from app.imaging.masks.nifti import write_nifti_mask
from app.questions import objects
from app.releases.imaging.contents import Contents, Scan
from radquorum.tables.writer import write_table

FOLDER = "nifti"
_COLUMNS = ("case", "finding", "kind", "reader", "path")


def image_path(scan: Scan) -> str:
    return f"images/{scan.case}.nii.gz"


def mask_path(scan: Scan, finding: str, name: str = "fused") -> str:
    return f"masks/{scan.case}/{finding}/{name}.nii.gz"


def _masks(scan: Scan) -> Iterator[tuple[str, str, str | None, str, str]]:
    """The finding, kind, reader, path and key of each."""
    for finding, drawing in scan.drawings.items():
        yield finding, "fused", None, mask_path(scan, finding), drawing.mask
        if key := drawing.probability:
            yield finding, "probability", None, mask_path(scan, finding, "probability"), key
        for reader, key in drawing.readers.items():
            yield finding, "reader", reader, mask_path(scan, finding, f"reader-{reader}"), key


def write_masks(root: Path, scan: Scan, geometry: Geometry) -> None:
    for _, kind, _, name, key in _masks(scan):
        path = root / FOLDER / name
        path.parent.mkdir(parents=True, exist_ok=True)
        mask = objects.probability_at(key) if kind == "probability" else objects.mask_at(key)
        write_nifti_mask(mask, geometry, path)


def write_index(root: Path, contents: Contents) -> None:
    rows: list[tuple[str | None, ...]] = []
    for scan in contents.scans:
        rows.append((scan.case, None, "image", None, image_path(scan)))
        rows += [(scan.case, *mask[:-1]) for mask in _masks(scan)]
    index = pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row")
    write_table(index, root / FOLDER / "files.csv")
