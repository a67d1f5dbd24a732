"""Small exports, written directly, in which a bright and a dark ball are the findings."""

import hashlib
import json

import nibabel
import numpy as np
import polars as pl

SHAPE = (32, 32, 4)
#: To RAS, so that a low first index is the patient's left.
AFFINE = np.diag([2.0, 2.0, 8.0, 1.0])
TREE = {"ball": None, "bright": "ball", "dark": "ball", "never_asked": None}
DENSITY = {"bright": 90, "dark": -30}


def head(seed, sides):
    """HU (i, j, k), and each finding's mask. `sides` names the findings."""
    rng = np.random.default_rng(seed)
    i, j, k = np.indices(SHAPE)
    values = np.where(np.hypot(i - 15.5, j - 15.5) < 15, rng.normal(30, 4, SHAPE), -1000)
    masks = {}
    for finding, side in sides.items():
        across = rng.uniform(8, 11) if side == "left" else rng.uniform(20, 23)
        along = rng.uniform(9, 12) + 10 * (finding == "dark")
        masks[finding] = (np.hypot(i - across, j - along) < 4) & (abs(k - rng.uniform(1, 2)) < 1)
        values[masks[finding]] = DENSITY[finding]
    return values.astype(np.int16), masks


def save(array, path, affine=AFFINE):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(
        array.astype(np.uint8) if array.dtype == bool else array, affine
    ).to_filename(path)
    return path


def write_export(folder, count=40, *, tested=0, change=lambda case, labels, masks: None):
    """Only `bright` has masks and sides, and its side is always the left.

    The last `tested` cases are test cases. `change` may alter a case's labels and masks.
    """
    cases, labels, sides, files = [], [], [], []
    for number in range(count + tested):
        case, test = f"case{number:02}", number >= count
        planted = {"bright": "left"} if number % 2 else {}
        planted |= {"dark": ("left", "right")[number % 8 // 4]} if number % 4 > 1 else {}
        values, masks = head(number, planted)
        masks.pop("dark", None)
        own = {id_: 0.97 if id_ in planted else 0.02 for id_ in DENSITY}
        own |= {"ball": max(own.values()), "never_asked": None}
        change(case, own, masks)
        split = {"split": "test", "fold": None} if test else {"split": "train", "fold": number % 5}
        cases.append({"case": case, "patient": f"patient{number}", **split})
        labels.append({"case": case, **own})
        sides += [(case, id_, planted[id_]) for id_ in masks]
        arrays = {f"masks/{case}/{id_}/fused.nii.gz": mask for id_, mask in masks.items()}
        for path, array in {f"images/{case}.nii.gz": values, **arrays}.items():
            save(array, folder / "nifti" / path)
            files.append(path)
    pl.DataFrame({"path": files}).write_csv(folder / "nifti" / "files.csv")
    tree = {"finding": list(TREE), "name": list(TREE), "parent": list(TREE.values())}
    tables = {
        "cases": pl.DataFrame(cases),
        "labels": pl.DataFrame(labels, schema_overrides=dict.fromkeys(TREE, pl.Float64)),
        "sides": pl.DataFrame(
            sides, dict.fromkeys(["case", "finding", "side"], pl.String), orient="row"
        ),
        "findings": pl.DataFrame(tree).with_columns(criticality=5),
    }
    for name, table in tables.items():
        table.write_parquet(folder / f"{name}.parquet")
        table.write_csv(folder / f"{name}.csv")
    listed = {
        path.name: {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        for path in folder.glob("*.*")
    }
    facts = {"format": 1, "project": "balls", "release": "first", "synthetic": True}
    (folder / "release.json").write_text(json.dumps(facts | {"files": listed}))
    return folder
