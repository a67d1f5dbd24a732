"""What a really trained model saves on small phantoms: reads to 50 positives, and label errors.

Models are trained by the commands. The order of reading and the likely errors come from the
functions that a project's jobs call, on that model's scores.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import norm

from app.assistance.calibration import calibrate
from app.assistance.label_errors import LIKELY
from app.assistance.ranking import rank
from app.imaging.nifti_writer import write_array, write_nifti
from app.imaging.phantom import make_phantom
from benchmarks import training_sets
from benchmarks.peers import peer_python
from benchmarks.timing import RADQUORUM, Row, print_table, time_process
from radquorum.evaluation.scores import read_scores

SHAPE = (12, 40, 40)
RARE = "acute_intraparenchymal_haematoma"
#: Two other bleeds, each many times as common, look much like the rare one.
PREVALENCE = {
    RARE: 0.01,
    "acute_subdural_haematoma": 0.1,
    "intraventricular_haemorrhage": 0.05,
    "chronic_mca_infarct": 0.1,
}
FINDINGS = list(PREVALENCE)
POOL, FIRST_READS, BATCH, RETRAIN_AFTER, WANTED = 7000, 500, 50, 250, 50
#: For label errors: the cases, every finding's prevalence, and the shares missed and overcalled.
CASES, COMMON, MISSED, OVERCALLED = 300, 0.2, 0.1, 0.01

_CLEANLAB = """
import sys
import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores

for path in sys.argv[1:]:
    scores, labels = np.load(path).values()
    flagged, doubt = [], []
    for score, label in zip(scores.T, labels.T.astype(int)):
        both = np.c_[1 - score, score]
        flagged.append(find_label_issues(label, both, n_jobs=1))
        doubt.append(1 - get_label_quality_scores(label, both))
    np.savez(path, np.transpose(flagged), np.transpose(doubt))
"""


def _named(flags: np.ndarray) -> list[str]:
    return [id_ for id_, flag in zip(FINDINGS, flags, strict=True) if flag]


def _write_case(
    folder: Path, number: int, truth: np.ndarray, labels: np.ndarray
) -> training_sets.Case:
    """A finding that is there and labelled has its mask."""
    phantom = make_phantom(number, _named(truth), shape=SHAPE)
    write_nifti(phantom.volume, image := folder / "images" / f"head{number}.nii.gz")
    masks = []
    for id_ in _named(truth & labels):
        path = folder / f"{number}-{id_}.nii.gz"
        write_array(phantom.masks[id_], phantom.volume.geometry, path)
        masks.append({"finding": id_, "file": str(path)})
    facts = {"patient": f"patient{number}", "site": f"head{number}"}
    return training_sets.Case(image, _named(labels), facts, masks)


def _train(
    folder: Path, rows: Sequence[int], truth: np.ndarray, labels: np.ndarray, *options: str
) -> np.ndarray:
    """Writes `folder/model`. Gives the out-of-fold scores of all the cases, NaN for none."""

    (folder / "images").mkdir(parents=True)
    cases = [_write_case(folder, row, truth[row], labels[row]) for row in rows]
    export = training_sets._export(folder, cases, FINDINGS)
    time_process([*RADQUORUM, "train", export, "--out", folder / "model", *options])
    # A release renames its cases, and keeps their sites.
    names = dict(pl.read_csv(export / "cases.csv")["site", "case"].iter_rows())
    wanted = [names.get(f"head{row}", "") for row in range(len(truth))]
    return read_scores(folder / "model" / "out_of_fold.csv").aligned(wanted, FINDINGS)


def reading(folder: Path, seed: int) -> list[Row]:
    """Both orders begin with the same random cases, which count among the reads."""
    generator = np.random.default_rng(seed)
    truth = np.stack([generator.permutation(POOL) < POOL * p for p in PREVALENCE.values()], 1)
    (pool := folder / "pool").mkdir()
    for row in range(FIRST_READS, POOL):
        phantom = make_phantom(row, _named(truth[row]), shape=SHAPE)
        write_nifti(phantom.volume, pool / f"head{row}.nii.gz")
    read, trained_on, models = list(range(FIRST_READS)), 0, 0
    while truth[read, 0].sum() < WANTED:
        if len(read) >= trained_on + RETRAIN_AFTER:
            turn, trained_on, models = folder / f"after{len(read)}", len(read), models + 1
            scores = _train(turn, read, truth, truth, "--folds=1", "--steps=200")
            out = turn / "predicted"
            time_process([*RADQUORUM, "predict", turn / "model", pool, "--out", out, "--no-masks"])
            new = read_scores(out / "scores.csv").aligned(
                [f"head{r}" for r in range(POOL)], FINDINGS
            )
            new[read] = scores[read]
        unread = np.setdiff1d(np.arange(POOL), read)
        fits = [calibrate(new[read, at], 1.0 * truth[read, at]) for at in range(len(FINDINGS))]
        presence = np.stack([fit.presence(new[unread, at]) for at, fit in enumerate(fits)], 1)
        own, weights = np.arange(len(unread)), np.ones(len(FINDINGS))
        read += unread[rank(presence, truth[read].sum(0), weights, 0 * own, own, BATCH)].tolist()
    ours, random = (int(np.flatnonzero(truth[order, 0])[WANTED - 1]) + 1 for order in (read, ...))
    return [
        Row(f"Cases read for {WANTED} positives", ours, "", random, "a fifth", ours <= random / 5),
        Row(f"Positives among the first {FIRST_READS}", truth[:FIRST_READS, 0].sum()),
        Row("Models trained", models),
    ]


def _planted(generator: np.random.Generator, cases: int) -> tuple[np.ndarray, np.ndarray]:
    truth = generator.random((cases, len(FINDINGS))) < COMMON
    return truth, truth ^ (generator.random(truth.shape) < np.where(truth, MISSED, OVERCALLED))


def _figures(wrong: np.ndarray, flagged: np.ndarray, doubt: np.ndarray) -> Mapping[str, float]:
    found = (wrong & flagged).sum()
    first = np.argsort(-doubt, axis=None)[: wrong.sum()]
    return {
        "precision": found / max(flagged.sum(), 1),
        "recall": found / wrong.sum(),
        "F1": 2 * found / (flagged.sum() + wrong.sum()),
        "errors at the head of the list": wrong.ravel()[first].mean(),
    }


def errors(folder: Path, seed: int) -> list[Row]:
    """The errors are planted before training, so the model learns from them too."""
    generator = np.random.default_rng(seed)
    truth, labels = _planted(generator, CASES)
    scores = _train(folder / "errors", range(CASES), truth, labels, "--steps=100")
    sets = {f"Trained, {(truth != labels).sum()} errors": (scores, labels, truth)}
    for auc in (0.99, 0.95, 0.85):
        truth, labels = _planted(generator, 5000)
        gap = np.sqrt(2) * norm.ppf(auc)
        odds = gap * generator.normal(gap * (truth - 0.5)) + np.log(COMMON / (1 - COMMON))
        sets[f"Simulated scores, AUC {auc}"] = expit(odds), labels, truth
    paths = [folder / f"{number}.npz" for number in range(len(sets))]
    for path, (scores, labels, _) in zip(paths, sets.values(), strict=True):
        np.savez(path, scores, labels)
    time_process([peer_python("cleanlab", "cleanlab==2.7.1"), "-c", _CLEANLAB, *paths])
    rows = []
    for path, (name, (scores, labels, truth)) in zip(paths, sets.items(), strict=True):
        pairs = zip(scores.T, labels.T, strict=True)
        chance = np.stack([calibrate(own, 1.0 * said).error(own, said) for own, said in pairs], 1)
        ours = _figures(truth != labels, chance >= LIKELY, chance)
        theirs = _figures(truth != labels, *np.load(path).values())
        rows += [Row(f"{name}: {k}", ours[k], "", theirs[k], higher_is_better=True) for k in ours]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["reading", "errors"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for part, measure, title, peer in (
        ("reading", reading, f"A finding in 1% of {POOL:,} phantoms", "Random order"),
        ("errors", errors, "Planted label errors", "cleanlab 2.7.1"),
    ):
        if part in options.parts:
            with tempfile.TemporaryDirectory() as folder:
                print_table(title, measure(Path(folder), options.seed), peer=peer)


if __name__ == "__main__":
    main()
