"""An exported release's training cases. No other case's label or path gets past this module."""

import hashlib
import json
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from radquorum.errors import InputError
from radquorum.evaluation.model.cohort import refuse_shared_patients
from radquorum.model.folder import SIDES, Finding, Source

NO_SIDE = -1
_TABLES = ("cases", "findings", "labels", "sides")
_FORMAT = 1


class Known(IntEnum):
    """What a case can teach about one finding's mask."""

    NOTHING = 0
    BACKGROUND = 1
    MASK = 2


@dataclass(frozen=True)
class Release:
    """A case is its row. The tables take a few bytes for each case and finding."""

    folder: Path
    source: Source
    findings: list[Finding]
    cases: pl.Series
    folds: NDArray[np.integer]
    labels: NDArray[np.float16]
    """(cases, findings), and NaN for a gap."""
    sides: NDArray[np.int8]
    """(cases, findings): a place in `SIDES`, or `NO_SIDE`."""
    masks: NDArray[np.int8]
    """(cases, findings that have masks), as `Known`."""

    @property
    def drawn(self) -> list[str]:
        return [each.id for each in self.findings if each.mask]

    def image_path(self, row: int) -> Path:
        return self.folder / "nifti" / "images" / f"{self.cases[int(row)]}.nii.gz"

    def mask_paths(self, row: int) -> list[Path]:
        """In the order of `masks`."""
        folder, drawn = self.folder / "nifti" / "masks" / self.cases[int(row)], self.drawn
        columns = np.flatnonzero(self.masks[row] == Known.MASK)
        return [folder / drawn[column] / "fused.nii.gz" for column in columns]


def read_release(folder: Path) -> Release:
    if not (folder / "release.json").is_file() or not (folder / "labels.csv").is_file():
        raise InputError(f"{folder} is not a whole export. Write one with `radquorum export`.")
    if not (folder / "nifti" / "files.csv").is_file():
        raise InputError(f"{folder} has no images. Export the release with --format nifti.")
    try:
        return _read(folder, _source(folder))
    except (pl.exceptions.PolarsError, json.JSONDecodeError, KeyError, FileNotFoundError) as error:
        raise InputError(f"{folder} is damaged ({error}). Export the release again.") from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _source(folder: Path) -> Source:
    manifest = json.loads((folder / "release.json").read_bytes())
    if manifest["format"] > _FORMAT:
        raise InputError(f"{folder} is from a later version of radquorum. Upgrade this one.")
    names = (f"{table}.{ending}" for table in _TABLES for ending in ("parquet", "csv"))
    found = {name: _sha256(folder / name) for name in names}
    return Source(
        project=manifest["project"],
        name=manifest["release"],
        checksum=_sha256(folder / "release.json"),
        synthetic=manifest["synthetic"],
        altered={
            name: sum_ for name, sum_ in found.items() if sum_ != manifest["files"][name]["sha256"]
        },
    )


def _read(folder: Path, source: Source) -> Release:
    def table(name: str) -> pl.LazyFrame:
        return pl.scan_parquet(folder / f"{name}.parquet", glob=False)

    everyone = table("cases").select("case", "patient", "split", "fold").collect()
    refuse_shared_patients(everyone)
    # Names come from the paths, since the other cells may be guarded for spreadsheets.
    files = pl.scan_csv(folder / "nifti" / "files.csv", infer_schema=False, glob=False)
    imaged = files.select(case=pl.col("path").str.extract(r"^images/([^/]+)\.nii\.gz$"))
    cases = everyone.filter(split="train").join(imaged.collect(), "case", "semi").sort("case")
    if cases.is_empty():
        raise InputError(f"The release {source.name} has no training case with images.")
    rows = cases.lazy().select("case").with_row_index("row")
    fused = pl.col("path").str.extract_groups(r"^masks/(?<case>[^/]+)/(?<finding>[^/]+)/fused\.")
    masks = files.select(fused).unnest("path").join(rows, "case").collect()
    sides = table("sides").filter(pl.col("side").is_in(SIDES)).join(rows, "case").collect()

    tree = table("findings").collect()
    places = rows.join(table("labels").select("case").with_row_index("place"), "case")
    order = places.sort("row").collect()["place"]
    labels = np.empty((len(cases), len(tree)), np.float16)
    for start in range(0, len(tree), 16):
        some = table("labels").select(pl.selectors.by_name(tree["finding"][start : start + 16]))
        labels[:, start : start + 16] = some.cast(pl.Float32).collect()[order].to_numpy()
    labelled = ~np.asarray(np.isnan(labels).all(axis=0))
    if not labelled.any():
        raise InputError(f"No training case of the release {source.name} has a label.")
    findings = _findings(tree, labelled, set(sides["finding"]), set(masks["finding"]))
    labels, ids = labels[:, labelled], [each.id for each in findings]

    def cells(pairs: pl.DataFrame) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        columns = pairs["finding"].cast(pl.Enum(ids)).to_physical()
        return pairs["row"].to_numpy(), columns.to_numpy()

    sides, masks = (pairs.filter(pl.col("finding").is_in(ids)) for pairs in (sides, masks))
    side = np.full(labels.shape, NO_SIDE, np.int8)
    side[cells(sides)] = sides["side"].cast(pl.Enum(SIDES)).to_physical().to_numpy()
    known = _background(findings, labels).astype(np.int8)
    known[cells(masks)] = Known.MASK
    known = known[:, [each.mask for each in findings]]
    folds = cases["fold"].to_numpy()
    return Release(folder, source, findings, cases["case"], folds, labels, side, known)


def _findings(
    tree: pl.DataFrame, labelled: NDArray[np.bool_], sided: set[str], drawn: set[str]
) -> list[Finding]:
    """Those with a label on some training case. A parent is the nearest ancestor among them."""
    parents, kept = dict(tree["finding", "parent"].iter_rows()), tree.filter(labelled)
    ids = set(kept["finding"])

    def parent(id_: str) -> str | None:
        return above if (above := parents[id_]) is None or above in ids else parent(above)

    return [
        Finding(
            id=id_,
            name=name,
            parent=parent(id_),
            criticality=criticality,
            side=id_ in sided,
            mask=id_ in drawn,
        )
        for id_, name, criticality in kept["finding", "name", "criticality"].iter_rows()
    ]


def descents(findings: list[Finding]) -> list[tuple[int, int]]:
    """The places of every ancestor and descendant."""
    place = {each.id: at for at, each in enumerate(findings)}
    pairs = []
    for at, each in enumerate(findings):
        while each.parent is not None:
            pairs.append((above := place[each.parent], at))
            each = findings[above]
    return pairs


def _background(findings: list[Finding], labels: NDArray[np.float16]) -> NDArray[np.bool_]:
    """Negative labels, but not under a parent that is positive with no agreed kind."""
    positive, background = labels > 0.5, labels <= 0.5
    unexplained, pairs = positive.copy(), descents(findings)
    for above, below in pairs:
        unexplained[:, above] &= ~positive[:, below]
    for above, below in pairs:
        background[:, below] &= ~unexplained[:, above]
    return background
