"""`radquorum train` and `predict` against their targets, with nnU-Net as the peer.

Every data set goes through import, a release and its export. With `--keep`, the exports and the
finished runs stay in a folder, and a later call uses them again.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click
import nibabel
import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from app.imaging.nifti_writer import write_nifti
from app.imaging.phantom import FINDINGS, make_phantom
from benchmarks import training_sets
from benchmarks.peers import peer_python
from benchmarks.timing import RADQUORUM, ROOT, Cost, Row, print_table, time_process

BLEEDS = [id_ for id_ in FINDINGS if "haem" in id_]
ENCODER = "timm/resnet18.a1_in1k"
NNUNET = ("nnunetv2==2.8.1", "torch==2.14.1", "torchvision==0.29.1")
PHANTOMS, PHANTOM_SHAPE = 150, (24, 256, 256)


def exported(folder: Path, make: Callable[[Path], Path]) -> Path:
    if not (folder / "export" / "labels.csv").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
    return folder / "export"


def once(out: Path, command: list[str | Path], env: dict[str, str] | None = None) -> Cost:
    """Run a command that writes `out`, or recall what it cost."""
    if not (record := out.with_name(f"{out.name}.cost")).exists():
        shutil.rmtree(out, ignore_errors=True)
        record.write_text(json.dumps(asdict(time_process(command, env=env))))
    return Cost(**json.loads(record.read_text()))


def train(export: Path, out: Path, *options: str) -> Cost:
    return once(out, [*RADQUORUM, "train", export, "--out", out, *options])


def predict(model: Path, images: Path, out: Path) -> Cost:
    return once(out, [*RADQUORUM, "predict", model, images, "--out", out])


def voxels(path: Path) -> np.ndarray:
    return np.asarray(nibabel.load(path).dataobj) if path.exists() else np.zeros(1)


def dice(one: np.ndarray, other: np.ndarray) -> float:
    return 2 * np.sum(one & other) / (one.sum() + other.sum())


def nnunet(folder: Path, data: Path, minutes: float) -> Path:
    """Its label maps of the unseen volumes. Its planning and preprocessing are not in its time."""
    python = peer_python("nnunet", *NNUNET)
    env = {f"nnUNet_{name}": str(folder / name) for name in ("preprocessed", "results")}
    env |= {"nnUNet_raw": str(data.parent), "nnUNet_n_proc_DA": "1"}
    folder.mkdir(exist_ok=True)
    plan = [python.with_name("nnUNetv2_plan_and_preprocess"), "-d", "1", "-c", "3d_fullres"]
    once(folder / "preprocessed", [*plan, "-np", "1", "-npfp", "1"], env)
    shutil.copy(data / "splits_final.json", folder / "preprocessed" / data.name)
    trainer = [python, ROOT / "benchmarks" / "training_nnunet.py", str(minutes)]
    once(folder / "results", trainer, env | {"nnUNet_n_proc_DA": "0"})
    files = ["-i", data / "imagesExternal", "-o", folder / "predicted"]
    chosen = ["-d", "1", "-c", "3d_fullres", "-f", "0", "-device", "cpu", "-npp", "0", "-nps", "0"]
    once(folder / "predicted", [python.with_name("nnUNetv2_predict"), *files, *chosen], env)
    return folder / "predicted"


def hippocampus(folder: Path, minutes: float = 3) -> list[Row]:
    export = exported(folder, training_sets.hippocampus)
    [data] = (export / "nnunet").glob("Dataset*")
    cost = train(export, folder / "model", "--folds=1", f"--minutes={minutes}")
    predict(folder / "model", data / "imagesExternal", folder / "predicted")
    peer = nnunet(folder / "nnunet", data, 10)
    values = json.loads((data / "dataset.json").read_text())["labels"]
    cases = [path.name.removesuffix(".nii.gz") for path in (data / "labelsExternal").iterdir()]
    rows = []
    for id_ in training_sets.HIPPOCAMPUS:
        ours, theirs = [], []
        for case in cases:
            truth = voxels(data / "labelsExternal" / f"{case}.nii.gz") == values[id_]
            drawn = voxels(folder / "predicted" / f"{case}_0000" / f"{id_}.nii.gz")
            ours.append(dice(drawn > 0, truth))
            theirs.append(dice(voxels(peer / f"{case}.nii.gz") == values[id_], truth))
        rows.append(
            Row(f"Hippocampus: Dice, {id_}", np.mean(ours), "", np.mean(theirs), "", None, True)
        )
    mean, rival = np.mean([(row.figure, row.peer) for row in rows], axis=0)
    work, met = f"Hippocampus: mean Dice, {len(cases)} unseen", mean >= max(0.88, rival)
    return [
        *rows,
        Row(work, mean, "", rival, "0.88, and the peer's", met, True),
        Row("Hippocampus: one fold", cost.wall / 60, "min", 10, "5", cost.wall <= 300),
    ]


def out_of_fold(export: Path, model: Path, findings: list[str]) -> pl.DataFrame:
    """Every case and finding, with its truth. A case with no score is an error."""
    truth = pl.read_parquet(export / "hard_labels.parquet").unpivot(
        findings, index="case", variable_name="finding", value_name="truth"
    )
    sides = pl.read_parquet(export / "sides.parquet").select("case", "finding", true_side="side")
    scores = pl.read_csv(model / "out_of_fold.csv", schema_overrides={"side": pl.String})
    return truth.join(scores, ["case", "finding"], "left").join(sides, ["case", "finding"], "left")


def slices(folder: Path, minutes: float = 4) -> list[Row]:
    export = exported(folder, training_sets.slices)
    cost = train(export, folder / "model", f"--minutes={minutes}", f"--encoder={ENCODER}")
    scored = out_of_fold(export, folder / "model", ["haemorrhage"])
    auc = roc_auc_score(scored["truth"], scored["score"])
    return [
        Row(f"Slices: out-of-fold AUC of {len(scored)}", auc, target="0.95", met=auc >= 0.95),
        Row("Slices: five folds", cost.wall / 60, "min"),
    ]


def _phantom_export(folder: Path) -> Path:
    return exported(folder, lambda new: training_sets.phantoms(new, PHANTOMS, PHANTOM_SHAPE))


def phantoms(folder: Path, minutes: float = 5) -> list[Row]:
    export = _phantom_export(folder)
    cost = train(export, folder / "model", f"--minutes={minutes}")
    scored, rows = out_of_fold(export, folder / "model", list(FINDINGS)), []
    for id_ in FINDINGS:
        auc = roc_auc_score(*scored.filter(finding=id_)["truth", "score"])
        rows.append(Row(f"Phantoms: out-of-fold AUC, {id_}", auc, target="0.95", met=auc >= 0.95))
    positives = scored.filter(truth=1)
    right = positives["side"].eq_missing(positives["true_side"]).mean()
    work = f"Phantoms: sides right, of {len(positives)}"
    rows.append(Row(work, right, target="0.95", met=right >= 0.95))
    rows.append(Row("Phantoms: five folds", cost.wall / 60, "min", None, "20", cost.wall <= 1200))
    return rows + _bleeds(folder) + _thin_head(folder)


def _bleeds(folder: Path) -> list[Row]:
    """The ensemble's masks of twenty new heads, of which each has two bleeds."""
    (images := folder / "new").mkdir(exist_ok=True)
    truths = {}
    for seed in range(10_000, 10_020):
        planted = np.random.default_rng(seed).choice(BLEEDS, 2, replace=False)
        phantom = make_phantom(seed, planted, shape=PHANTOM_SHAPE)
        write_nifti(phantom.volume, images / f"{seed}.nii.gz")
        truths |= {(seed, id_): mask.T for id_, mask in phantom.masks.items()}
    predict(folder / "model", images, out := folder / "new-predicted")
    rows = []
    for bleed in BLEEDS:
        found = [
            dice(voxels(out / str(seed) / f"{id_}.nii.gz") > 0, truth)
            for (seed, id_), truth in truths.items()
            if id_ == bleed
        ]
        work = f"Phantoms: Dice on {len(found)} new, {bleed}"
        rows.append(Row(work, np.mean(found), target="0.7", met=np.mean(found) >= 0.7))
    return rows


def _thin_head(folder: Path) -> list[Row]:
    """Every finding is planted, so that every mask has to be written."""
    if not (image := folder / "thin.nii.gz").exists():
        write_nifti(make_phantom(20_000, FINDINGS, shape=(200, 512, 512)).volume, image)
    cost = predict(folder / "model", image, folder / "thin-predicted")
    work, peak = "Five networks on 200 × 512 × 512", cost.peak_mb / 1000
    return [
        Row(f"{work}: time, with start-up", cost.wall, "s", None, "30", cost.wall < 30),
        Row(f"{work}: peak memory", peak, "GB", None, "3", peak < 3),
    ]


def _repeated(export: Path, out: Path, times: int) -> Path:
    """An export with each case `times` over, under new names. Its images are links."""
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(export, out, ignore=shutil.ignore_patterns("images", "masks"))
    prefixes = [f"{copy}-" for copy in range(times)]
    for name in ("cases", "labels", "sides"):
        table = pl.read_parquet(export / f"{name}.parquet")
        copies = (table.with_columns(case=prefix + pl.col("case")) for prefix in prefixes)
        pl.concat(copies).write_parquet(out / f"{name}.parquet")
    files = pl.read_csv(export / "nifti" / "files.csv", infer_schema=False)
    copies = (files.with_columns(pl.col("path").str.replace("/", f"/{each}")) for each in prefixes)
    pl.concat(copies).write_csv(out / "nifti" / "files.csv")
    for kind in ("images", "masks"):
        (out / "nifti" / kind).mkdir()
        for path in (export / "nifti" / kind).iterdir():
            for prefix in prefixes:
                (out / "nifti" / kind / f"{prefix}{path.name}").symlink_to(path)
    return out


def memory(folder: Path) -> list[Row]:
    export, options = _phantom_export(folder), ("--folds=1", "--steps=60")
    few = train(export, folder / "few", *options).peak_mb
    many = train(_repeated(export, folder / "repeated", 5), folder / "many", *options).peak_mb
    work = "Training's peak memory, {} heads"
    return [
        Row(work.format(PHANTOMS), few, "MB"),
        Row(work.format(5 * PHANTOMS), many, "MB", None, "within a tenth", many < 1.1 * few),
    ]


PARTS = {"hippocampus": hippocampus, "slices": slices, "phantoms": phantoms, "memory": memory}


@click.command()
@click.option("--only", type=click.Choice(list(PARTS)))
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path, resolve_path=True))
def main(only: str | None, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        rows = []
        for name in [only] if only else PARTS:
            rows += PARTS[name]((keep or Path(temporary)) / name.replace("memory", "phantoms"))
    print_table("Training and predicting", rows, peer="nnU-Net")


if __name__ == "__main__":
    main()
