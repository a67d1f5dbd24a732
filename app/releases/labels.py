"""Scores and decisions as a release states them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading.panels import PanelSettings
from app.scoring import scores
from app.scoring.models import ConsensusRun

THRESHOLD = scores.POSITIVE_ABOVE
_STEP = 1e-6
_SOURCES = pl.Enum(["consensus", "decision"])


@dataclass(frozen=True)
class Labels:
    """Arrays are (case, finding). A score is NaN where there is no label."""

    case_ids: NDArray[np.int64]
    findings: Sequence[str]
    score: NDArray[np.float32]
    votes: NDArray[np.integer]
    decided: NDArray[np.bool_]
    contested: NDArray[np.bool_]

    @cached_property
    def positive(self) -> NDArray[np.bool_]:
        return self.score > THRESHOLD

    def rows(self, case_ids: pl.Series) -> NDArray[np.intp]:
        return np.searchsorted(self.case_ids, case_ids.to_numpy())

    def of(self, case_ids: pl.Series) -> "Labels":
        rows = self.rows(case_ids)
        arrays: list[Any] = [self.score, self.votes, self.decided, self.contested]
        return Labels(self.case_ids[rows], self.findings, *(each[rows] for each in arrays))


def _stated(project: Project, found: scores.Scores) -> Labels:
    # A finding that too few of a case's readers were asked about has no label.
    thin = (found.votes < PanelSettings.of(project).reads) & ~found.decided
    found.score[thin] = np.nan
    # A parent whose kinds were asked of different readers follows from those kinds' labels.
    tree, column = versions.tree(project), {id_: at for at, id_ in enumerate(found.findings)}
    for parent in reversed(tree.parents):
        at = column[parent]
        if (rows := np.flatnonzero(np.isnan(found.score[:, at]) & ~found.decided[:, at])).size:
            kinds = found.score[rows[:, None], [column[id_] for id_ in tree.children(parent)]]
            highest = np.fmax.reduce(kinds, axis=1)
            known = (highest > THRESHOLD) | ~np.isnan(kinds).any(axis=1)
            found.score[rows[known], at] = highest[known]
    contested, case_ids = found.contested & ~thin, np.array(found.case_ids, np.int64)
    return Labels(case_ids, found.findings, found.score, found.votes, found.decided, contested)


def of_project(project: Project, run: ConsensusRun | None = None) -> Labels:
    return _stated(project, scores.of_project(project, run))


def of_cases(project: Project, case_ids: Sequence[int]) -> Labels:
    return _stated(project, scores.of_cases(project, case_ids))


def _wide(names: pl.Series, labels: Labels, values: NDArray[Any]) -> pl.DataFrame:
    return pl.from_numpy(values, list(labels.findings), orient="row").insert_column(0, names)


def soft(names: pl.Series, labels: Labels) -> pl.DataFrame:
    """To six decimals, never across the threshold. Only a decision is exactly 0 or 1."""
    rounded = np.empty(labels.score.shape, np.float32, order="F")
    for start in range(0, len(names), 4096):
        part = slice(start, start + 4096)
        score, positive = labels.score[part], labels.positive[part]
        near = np.round(score.astype(np.float64), 6)
        near = np.clip(near, np.where(positive, THRESHOLD + _STEP, _STEP), 1 - _STEP)
        rounded[part] = np.where(labels.decided[part], score, near)
    return _wide(names, labels, rounded).fill_nan(None)


def hard(names: pl.Series, labels: Labels) -> pl.DataFrame:
    values = labels.positive.astype(np.int8)
    values[np.isnan(labels.score)] = -1
    return _wide(names, labels, values).with_columns(pl.col(pl.Int8).replace(-1, None))


def sources(names: pl.Series, labels: Labels) -> pl.DataFrame:
    """An indeterminate finding has no label, and `decision` as its source."""
    codes = labels.decided.astype(np.uint8)
    codes[np.isnan(labels.score) & ~labels.decided] = 2
    choices = pl.Series([*_SOURCES.categories, None], dtype=_SOURCES)
    table = _wide(names, labels, codes)
    return table.with_columns(choices.gather(table[each]).alias(each) for each in labels.findings)


def read_counts(names: pl.Series, labels: Labels) -> pl.DataFrame:
    return _wide(names, labels, labels.votes)


def contested(names: pl.Series, labels: Labels) -> pl.DataFrame:
    case, finding = np.nonzero(labels.contested)
    return pl.DataFrame(
        {
            "case": names.gather(case),
            "finding": pl.Series(labels.findings, dtype=pl.String).gather(finding),
            "hard_label": labels.positive[case, finding].astype(np.int8),
        }
    )
