"""What a study is analysed for: the findings that were rated, and the parents that follow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from radquorum.evaluation.readers.ratings import Ratings
from radquorum.evaluation.scores import ScoreTable, few
from radquorum.tables.spelling import fold


@dataclass(frozen=True)
class Subject:
    """`column` is its place among the rated findings, and `below` has those of its leaves."""

    finding: str
    name: str
    criticality: int | None = None
    column: int | None = None
    below: tuple[int, ...] = ()

    @property
    def is_parent(self) -> bool:
        return bool(self.below)


def subjects_of(ratings: Ratings) -> tuple[list[Subject], list[str]]:
    """The rated findings, then each parent whose leaves were all rated; and notes."""
    tree = ratings.tree
    if tree is None:
        return [Subject(one, one, column=at) for at, one in enumerate(ratings.findings)], []
    spellings = {fold(tree[id_].name): id_ for id_ in tree.descendants(None)}
    spellings |= {fold(id_): id_ for id_ in tree.descendants(None)}
    ids = [one if tree.is_live(one) else spellings.get(fold(one)) for one in ratings.findings]
    columns = {id_: at for at, id_ in enumerate(ids) if id_}

    def subject(id_: str, finding: str, column: int | None) -> Subject:
        below = tuple(columns[one] for one in tree.descendants(id_) if one in columns)
        criticality = round(math.log2(tree.weight(id_))) + 1
        return Subject(finding, tree[id_].name, criticality, column, below)

    def is_covered(id_: str) -> bool:
        children = tree.children(id_)
        return id_ in columns or (bool(children) and all(map(is_covered, children)))

    subjects = [
        subject(id_, one, at) if id_ else Subject(one, one, column=at)
        for at, (one, id_) in enumerate(zip(ratings.findings, ids, strict=True))
    ]
    implied = tree.present(columns).difference(columns) if len(ids) > 1 else ()
    above = [one for one in tree.parents if one in implied]
    subjects += [subject(one, one, None) for one in above if is_covered(one)]
    partial = [tree[one].name for one in above if not is_covered(one)]
    lacking = f"Parents left out, as not all the findings under them were rated: {few(partial)}."
    return subjects, [lacking] if partial else []


def rated(subject: Subject, ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """Its scores (arm, reader, case) and its truth (case).

    A parent has a reader's highest rating below it, if they rated all that is. It is present if
    any of those is, and absent if all are.
    """
    if subject.column is not None:
        return ratings.scores[subject.column], ratings.truth[subject.column]
    truths = ratings.truth[list(subject.below)]
    truth = np.where((truths > 0.5).any(0), 1.0, truths.max(0))
    scores = ratings.scores[list(subject.below)].max(0)
    return scores, ratings.parent_truth.get(subject.finding, truth)


class ModelOutput:
    """A model's scores and calls on a study's cases, NaN where it has none."""

    def __init__(
        self,
        model: ScoreTable,
        thresholds: Mapping[str, float | None],
        subjects: list[Subject],
        cases: list[str],
    ) -> None:
        self._place = {one.finding: at for at, one in enumerate(subjects)}
        self._scores = model.aligned(cases, list(self._place))
        given = {fold(name): value for name, value in thresholds.items()}
        cuts = np.array([given.get(fold(one.finding)) for one in subjects], float)
        self._calls = np.where(np.isnan(self._scores + cuts), np.nan, self._scores >= cuts)

    def of(self, subject: Subject) -> tuple[np.ndarray, np.ndarray]:
        """A parent that the model does not score, or call, takes the highest below it."""

        def own_or_highest(values: np.ndarray) -> np.ndarray:
            own = values[:, self._place[subject.finding]]
            if subject.below and np.isnan(own).all():
                return np.fmax.reduce(values[:, list(subject.below)], axis=1)
            return own

        return own_or_highest(self._scores), own_or_highest(self._calls)
