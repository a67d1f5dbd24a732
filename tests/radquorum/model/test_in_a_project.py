"""A real export goes in, and `model import` takes what comes out."""

import json

import polars as pl

from app.imaging.nifti_writer import write_array, write_nifti
from app.imaging.phantom import make_phantom

BLEED = "acute_intraparenchymal_haematoma"


def test_from_import_to_an_imported_model(cli, tmp_path):
    reads, masks = [], []
    (images := tmp_path / "images").mkdir()
    for seed in range(10):
        phantom, name = (
            make_phantom(seed, [BLEED] * (seed % 2), shape=(8, 32, 32)),
            f"{seed}.nii.gz",
        )
        write_nifti(phantom.volume, images / name)
        reads.append({"case": name, "reader": "ann", "findings": BLEED if seed % 2 else None})
        for mask in phantom.masks.values():
            write_array(mask, phantom.volume.geometry, tmp_path / name)
            masks.append({"case": name, "reader": "ann", "finding": BLEED, "file": name})
    for name, rows in (("reads", reads), ("masks", masks)):
        pl.DataFrame(rows).write_csv(tmp_path / f"{name}.csv")
    export, model, out = (tmp_path / name for name in ("export", "model", "out"))
    cli("project", "create", "trained")
    cli("project", "settings", "trained", "panel.reads=1", "localisation.readers=1")
    cli("import", "trained", images)
    cli("import-reads", "trained", tmp_path / "reads.csv", "--asked", "all")
    cli("masks", "import", "trained", "--table", tmp_path / "masks.csv")
    cli("export", "trained", export, "--format", "nifti")

    printed = cli("train", export, "--out", model, "--folds=1", "--steps=3").stdout
    assert "Acute intraparenchymal" in printed
    written = cli("predict", model, export / "nifti" / "images", "--out", out, "--json").stdout
    receipt = json.loads(cli("model", "import", "trained", "net", out, "--json").stdout)
    findings = len(pl.read_parquet(export / "findings.parquet"))
    assert (receipt["scores"], receipt["sides"]) == (10 * findings, 10)
    assert receipt["masks"] == json.loads(written)["masks"] > 0
    assert not receipt["refused_files"] + receipt["unmatched_cases"] + receipt["unmatched_findings"]
    held_out = cli("model", "import", "trained", "held-out", model / "out_of_fold.csv", "--json")
    assert json.loads(held_out.stdout)["scores"] == 2 * findings
