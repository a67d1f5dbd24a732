"""Accuracy and log loss of the default consensus, beside crowd-kit and majority vote.

crowd-kit takes some minutes over every finding of the simulations, so by default it is marked on
every eighth, as are we. `--all` marks them all.
"""

import sys
from collections.abc import Iterator

import numpy as np

from benchmarks import crowd_kit
from benchmarks.marking import findings_truth, mark_findings, mark_question, question_truth
from benchmarks.timing import REFERENCE_DATA, Row, print_table
from benchmarks.workload import FINDINGS, simulate
from consensus import aggregate, fit_findings, fit_question

CROWD_SETS = ("CF", "SP", "bird", "dog", "product", "rte", "web")


def crowd_sets() -> Iterator[Row]:
    folders = [REFERENCE_DATA / "votes" / name for name in CROWD_SETS]
    fits = [aggregate(folder / "votes.csv").fit for folder in folders]
    peers, _ = crowd_kit.fit([fit.votes for fit in fits])
    marks = []
    for folder, fit, peer in zip(folders, fits, peers, strict=True):
        rows, truth = question_truth(folder, fit.votes.cases, fit.votes.labels)
        majority = fit_question(fit.votes, "majority").scores
        marks.append([mark_question(each[rows], truth) for each in (fit.scores, peer, majority)])
        ours, theirs, _ = marks[-1]
        yield Row(f"{folder.name}: accuracy", ours[0], peer=theirs[0], higher_is_better=True)
        yield Row(f"{folder.name}: log loss", ours[1], peer=theirs[1])
    ours, theirs, majority = np.mean(marks, 0)
    target = f"at least 0.890 (majority {majority[0]:.3f})"
    yield Row("7 sets: accuracy", ours[0], "", theirs[0], target, ours[0] >= 0.89, True)
    target = f"at most 0.38 (majority {majority[1]:.2f})"
    yield Row("7 sets: log loss", ours[1], "", theirs[1], target, ours[1] <= 0.38)


def chexpert() -> Iterator[Row]:
    folder = REFERENCE_DATA / "votes" / "chexpert3"
    reads = aggregate(folder / "votes.csv").votes
    truth = findings_truth(folder, reads.cases, reads.findings)
    ours = mark_findings(fit_findings(reads, tolerance=1e-6).scores, truth)
    majority = mark_findings(fit_findings(reads, "majority").scores, truth)
    peer = mark_findings(crowd_kit.fit_findings(reads, range(len(reads.findings)))[0], truth)
    target, met = f"majority's {majority[0]:.4f} − 0.002", ours[0] >= majority[0] - 0.002
    yield Row("chexpert3: accuracy", ours[0], "", peer[0], target, met, True)
    target, met = f"below both (majority {majority[1]:.3f})", ours[1] < min(peer[1], majority[1])
    yield Row("chexpert3: log loss", ours[1], "", peer[1], target, met)


def simulation(correlated: bool, columns: range) -> Iterator[Row]:
    marks = []
    for seed in (11, 12, 13):
        work = simulate(2848, correlated=correlated, seed=seed)
        scores = (
            fit_findings(work.reads).scores[:, columns],
            crowd_kit.fit_findings(work.reads, columns)[0],
            work.true_model().score(work.reads)[:, columns],
        )
        marks.append([mark_findings(each, work.truth[:, columns]) for each in scores])
    ours, peer, ideal = np.moveaxis(marks, 0, 2)
    name = "Correlated simulation" if correlated else "Simulation"
    closed = 100 * np.mean((peer[2] - ours[2]) / (peer[2] - ideal[2]))
    yield Row(
        f"{name}: errors", ours[2].mean(), "", peer[2].mean(), f"true rates: {ideal[2].mean():,.0f}"
    )
    yield Row(f"{name}: gap closed", closed, "%", target="at least 60%", met=closed >= 60)
    loss, peer_loss = ours[1].mean(), peer[1].mean()
    yield Row(f"{name}: log loss", loss, "", peer_loss, "below crowd-kit's", loss < peer_loss)


if __name__ == "__main__":
    marked = range(0, FINDINGS, 1 if "--all" in sys.argv else 8)
    rows = [*crowd_sets(), *chexpert(), *simulation(False, marked), *simulation(True, marked)]
    print_table("Consensus: accuracy", rows, peer="crowd-kit")
