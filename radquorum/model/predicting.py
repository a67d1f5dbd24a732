"""Running a model on files, and writing what `radquorum model import` reads."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from consensus.masks.files import MaskFiles
from radquorum.errors import InputError
from radquorum.model import ensemble, progress, scores
from radquorum.model.ensemble import Prediction
from radquorum.model.folder import Description
from radquorum.model.images import Image, read_image
from radquorum.tables.writer import write_table
from radquorum.voxels.reader import stem_of

SCORES = "scores.csv"


@dataclass
class Receipt:
    cases: int = 0
    masks: int = 0
    refused: list[dict[str, str]] = field(default_factory=list)


def predict(
    model_folder: Path,
    paths: Sequence[Path],
    out: Path,
    *,
    masks: bool = True,
    features: Path | None = None,
    watch: progress.Watch = progress.quiet,
) -> Receipt:
    """An image that cannot be used is listed in the receipt, and the rest go on."""
    cases, receipt = _cases(paths), Receipt()
    if out.exists() and any(out.iterdir()):
        raise InputError(
            f"{out} is not empty, and its files might pass for new ones. Give another."
        )
    if features and features.suffix != ".parquet":
        raise InputError(f"End the name {features.name} in .parquet.")
    model, networks = ensemble.load(model_folder)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as temporary:
        parts = scores.Parts(Path(temporary, "scores"), model.findings)
        for done, (case, path) in enumerate(cases.items()):
            watch(done, len(cases), "Predicting")
            try:
                image = read_image(path, model.plan.axes)
                given = networks(image.on_grid(model.plan), masks=masks)
            except InputError as error:
                receipt.refused.append({"case": case, "reason": str(error)})
                continue
            parts.add(case, given, sides=image.has_sides)
            receipt.masks += _write_masks(model, image, given, out / case) if masks else 0
        parts.flush()
        if features and parts.cases:
            vector = pl.col("features").list.to_array(len(given.features))
            write_table(scores.by_case(Path(temporary)).select("case", vector), features)
        write_table(scores.by_finding(Path(temporary)).drop("dice"), out / SCORES)
    receipt.cases = parts.cases
    watch(len(cases), len(cases), progress.FINISHED)
    return receipt


def _cases(paths: Sequence[Path]) -> dict[str, Path]:
    cases: dict[str, Path] = {}
    for given in paths:
        found = sorted(given.glob("[!.]*")) if given.is_dir() else [given]
        named = [(case, path) for path in found if (case := stem_of(path.name))]
        if not named:
            raise InputError(
                f"{given} is not a NIfTI, NRRD or MetaImage file, or a folder of them. For DICOM, "
                "import it into a project and write its cases with `radquorum images`."
            )
        for case, path in named:
            if case in (".", "..", SCORES):
                raise InputError(f"A case's folder cannot be named after {path}. Rename it.")
            if not cases.setdefault(case, path).samefile(path):
                raise InputError(f"{cases[case]} and {path} would be one case. Rename one.")
    return cases


def _write_masks(model: Description, image: Image, given: Prediction, folder: Path) -> int:
    voxels, written = image.voxels, 0
    header = voxels.fields if voxels.format == "NIfTI" else None
    grid = MaskFiles([], voxels.affine, header, voxels.contradictory)
    scored = zip(model.findings, given.scores.tolist(), strict=True)
    for at, (finding, score) in enumerate(pair for pair in scored if pair[0].mask):
        threshold = model.figures[finding.id].threshold
        mask = image.mask_of(given.mask(at))
        if round(score, 6) >= (0.5 if threshold is None else threshold) or mask.any():
            grid.write(mask.T, folder / f"{finding.id}.nii.gz")
            written += 1
    return written
