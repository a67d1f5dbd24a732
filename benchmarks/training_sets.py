"""The data sets of the training benchmarks, each taken through the commands to an export."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np
import polars as pl
from PIL import Image

from app.imaging.nifti_writer import write_array, write_nifti
from app.imaging.phantom import FINDINGS, make_phantom
from benchmarks.timing import RADQUORUM, REFERENCE_DATA, time_process

TRAINING_DATA = REFERENCE_DATA / "training"
HIPPOCAMPUS = {"anterior": 1, "posterior": 2}
UNSEEN = "unseen"


@dataclass(frozen=True)
class Case:
    image: Path
    findings: Sequence[str]
    facts: Mapping[str, str]
    masks: Sequence[Mapping[str, object]] = ()


def _export(
    folder: Path, cases: Iterable[Case], leaves: Iterable[str] = (), formats: Sequence[str] = ()
) -> Path:
    """One reader gives the truth. Without `leaves`, the tree is the bundled one."""
    env = {"RADQUORUM_HOME": str(folder / "home")}
    env |= {"RADQUORUM_DATABASE_URL": "", "RADQUORUM_STORAGE_URL": ""}

    def run(*arguments: str | Path) -> None:
        time_process([*RADQUORUM, *arguments], env=env)

    def table(name: str, rows: Iterable[Mapping[str, object]]) -> Path:
        pl.DataFrame(list(rows)).write_csv(path := folder / f"{name}.csv")
        return path

    cases = list(cases)
    masks = [
        {"case": case.image.name, "reader": "truth", **mask}
        for case in cases
        for mask in case.masks
    ]
    tree = [{"id": id_, "name": id_, "mask": bool(masks)} for id_ in leaves]
    run("project", "create", "set", *(["--ontology", table("tree", tree)] if tree else []))
    run("project", "settings", "set", "panel.reads=1", "localisation.readers=1")
    facts = table("facts", ({"file": case.image.name, **case.facts} for case in cases))
    run("import", "set", cases[0].image.parent, "--cases", facts)
    if any(case.facts.get("site") == UNSEEN for case in cases):
        run("project", "settings", "set", f"splits.external_sites={UNSEEN}")
    reads = (
        {"case": case.image.name, "reader": "truth", "findings": ";".join(case.findings) or None}
        for case in cases
    )
    run("import-reads", "set", table("reads", reads), "--asked", "all")
    if masks:
        run("masks", "import", "set", "--table", table("masks", masks))
    run("release", "freeze", "set", "first")
    formats = [f"--format={name}" for name in ("nifti", *formats)]
    run("export", "set", folder / "export", "--release", "first", *formats)
    return folder / "export"


def hippocampus(folder: Path) -> Path:
    """A sixth of the subjects are a site that training never sees.

    Files 1 and 2, 3 and 4 and so on are taken to be one subject's two sides.
    """

    def case(image: Path) -> Case:
        subject = (int(image.name.split(".")[0].rpartition("_")[2]) + 1) // 2
        site = "seen" if subject % 6 else UNSEEN
        labels = TRAINING_DATA / "hippocampus" / "labels" / image.name
        masks = [
            {"finding": id_, "file": str(labels), "label": n} for id_, n in HIPPOCAMPUS.items()
        ]
        facts = {"modality": "MR", "patient": f"subject{subject}", "site": site}
        return Case(image, list(HIPPOCAMPUS), facts, masks)

    images = sorted((TRAINING_DATA / "hippocampus" / "images").iterdir())
    return _export(folder, map(case, images), HIPPOCAMPUS, ["nnunet"])


def slices(folder: Path) -> Path:
    """Each picture becomes a volume of one slice, with pixels of 1 mm."""
    source = TRAINING_DATA / "head_ct_slices"
    (images := folder / "images").mkdir()

    def case(file: str, haemorrhage: int) -> Case:
        pixels = np.asarray(Image.open(source / file).convert("L")).T[..., None]
        path = images / file.replace(".png", ".nii.gz")
        nibabel.Nifti1Image(pixels, np.diag([-1.0, -1, 5, 1])).to_filename(path)
        return Case(path, ["haemorrhage"] * haemorrhage, {"patient": path.name})

    rows = pl.read_csv(source / "labels.csv").iter_rows()
    return _export(folder, (case(*row) for row in rows), ["haemorrhage"])


def phantoms(folder: Path, count: int, shape: tuple[int, int, int]) -> Path:
    """Each finding is planted in a fifth of the heads, on a side that is drawn at random."""
    rng = np.random.default_rng(0)
    (images := folder / "images").mkdir()
    (drawn := folder / "drawn").mkdir()

    def case(number: int) -> Case:
        sides = {id_: str(rng.choice(["left", "right"])) for id_ in FINDINGS if rng.random() < 0.2}
        phantom = make_phantom(number, sides, shape=shape, sides=sides)
        write_nifti(phantom.volume, image := images / f"head{number}.nii.gz")
        masks = []
        for id_, mask in phantom.masks.items():
            write_array(mask, phantom.volume.geometry, path := drawn / f"{number}-{id_}.nii.gz")
            masks.append({"finding": id_, "file": str(path), "side": sides[id_]})
        return Case(image, list(sides), {"patient": f"patient{number}"}, masks)

    return _export(folder, map(case, range(count)))
