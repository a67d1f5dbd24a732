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
from consensus import Reads, Truth, aggregate, fit_findings, fit_question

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
        ours, theirs, majority = marks[-1]
        for at, name in enumerate(("accuracy", "log loss")):
            beside = f"(majority {majority[at]:.3f})"
            yield Row(f"{folder.name}: {name}", ours[at], "", theirs[at], beside, None, not at)
        if folder.name == "web":
            graded = mark_question(fit_question(fit.votes, ordered=True).scores[rows], truth)[0]
            yield Row(
                "web as grades: accuracy", graded, "", theirs[0], "0.88", graded >= 0.88, True
            )
    ours, theirs, majority = np.mean(marks, 0)
    target = f"at least 0.890 (majority {majority[0]:.3f})"
    yield Row("7 sets: accuracy", ours[0], "", theirs[0], target, ours[0] >= 0.89, True)
    target = f"at most 0.38 (majority {majority[1]:.2f})"
    yield Row("7 sets: log loss", ours[1], "", theirs[1], target, ours[1] <= 0.38)


def chexpert() -> Iterator[Row]:
    folder = REFERENCE_DATA / "votes" / "chexpert3"
    reads = aggregate(folder / "votes.csv").votes
    truth = findings_truth(folder, reads.cases, reads.findings)
    ours = mark_findings(fit_findings(reads).scores, truth)
    majority = mark_findings(fit_findings(reads, "majority").scores, truth)
    peer = mark_findings(crowd_kit.fit_findings(reads, range(len(reads.findings)))[0], truth)
    target, met = f"majority's {majority[0]:.4f} − 0.003", ours[0] >= majority[0] - 0.003
    yield Row("chexpert3: accuracy", ours[0], "", peer[0], target, met, True)
    target = f"at most 0.23 (majority {majority[1]:.3f})"
    yield Row("chexpert3: log loss", ours[1], "", peer[1], target, ours[1] <= 0.23)
    # The method was tuned on the draws 100 to 123.
    ratios = [taught(reads, truth, 200, seed) for seed in range(1000, 1040)]
    name, mean = "chexpert3, 200 cases known: errors to majority's", np.mean(ratios)
    yield Row(f"{name}, over 40 draws", mean, "×", None, "0.90", mean <= 0.9)
    yield Row("  the worst draw", max(ratios), "×")


def taught(reads: Reads, truth: np.ndarray, known: int, seed: int) -> float:
    """Errors on the other cases, as a share of majority vote's, when some are given as truth."""
    given = np.random.default_rng(seed).permutation(len(truth)) < known
    case, finding = np.nonzero(given[:, None] & np.ones(truth.shape, bool))
    fits = (
        fit_findings(reads, truth=Truth(case, finding, truth[case, finding])),
        fit_findings(reads, "majority"),
    )
    ours, majority = (mark_findings(fit.scores[~given], truth[~given]).errors for fit in fits)
    return ours / majority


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
