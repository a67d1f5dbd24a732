"""Marking scores against the truth. Ties share their credit, and log loss clips at 1e-6."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl


class Mark(NamedTuple):
    accuracy: float
    log_loss: float
    errors: float


def mark_question(scores: np.ndarray, truth: np.ndarray) -> Mark:
    """`scores` is (case, label), and `truth` each case's label as an index."""
    cells = np.arange(len(truth)), truth
    best = scores >= scores.max(1, keepdims=True) - 1e-12
    return _mark(best[cells] / best.sum(1), scores[cells])


def mark_findings(scores: np.ndarray, truth: np.ndarray) -> Mark:
    """Both are (case, finding)."""
    given = np.where(truth, scores, 1 - scores)
    return _mark((np.sign(given - 0.5) + 1) / 2, given)


def _mark(credit: np.ndarray, given: np.ndarray) -> Mark:
    accuracy = credit.mean(dtype=float)
    loss = -np.log(np.maximum(given, 1e-6)).mean(dtype=float)
    return Mark(accuracy, loss, (1 - accuracy) * credit.size)


def question_truth(
    folder: Path, cases: list[str], labels: list[str]
) -> tuple[list[int], np.ndarray]:
    """The cases that a data set's truth.csv covers, and their labels, as indices."""
    truth = dict(pl.read_csv(folder / "truth.csv", infer_schema=False).iter_rows())
    rows = [row for row, case in enumerate(cases) if case in truth]
    return rows, np.array([labels.index(truth[cases[row]]) for row in rows])


def findings_truth(folder: Path, cases: list[str], findings: list[str]) -> np.ndarray:
    truth = pl.read_csv(folder / "truth.csv").pivot("finding", index="case")
    ordered = pl.DataFrame({"case": cases}).join(truth, "case", maintain_order="left")
    return ordered.select(findings).to_numpy() == 1
