"""Votes on one question, whose answer is one of any number of labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from consensus.names import check_indices, look_up, positions
from consensus.reads import Reads
from radquorum.errors import InputError

MOST_LABELS = 500


@dataclass(frozen=True)
class Votes:
    """`case`, `reader` and `label` have an item for each vote, and index the lists of names.

    Build with `from_records`, `from_arrays` or `from_dense`, which check and order the arrays.
    A reader may vote on a case more than once.
    """

    cases: Sequence[Any]
    readers: Sequence[Any]
    labels: Sequence[Any]
    case: np.ndarray
    reader: np.ndarray
    label: np.ndarray

    @classmethod
    def from_arrays(
        cls,
        *,
        cases: Sequence[Any],
        readers: Sequence[Any],
        labels: Sequence[Any],
        case: ArrayLike,
        reader: ArrayLike,
        label: ArrayLike,
    ) -> Self:
        case = check_indices(case, len(cases), "case")
        reader = check_indices(reader, len(readers), "reader", len(case))
        label = check_indices(label, len(labels), "label", len(case))
        if not len(case):
            raise InputError("There are no votes. Give at least one.")
        if len(labels) > MOST_LABELS:
            raise InputError(
                f"The votes have {len(labels):,} different labels, and the most is {MOST_LABELS}. "
                "Labels must be categories, not measurements or free text."
            )
        order = np.lexsort((label, reader, case))
        return cls(cases, readers, labels, case[order], reader[order], label[order])

    @classmethod
    def from_records(
        cls, records: Iterable[tuple[Any, Any, Any]], labels: Sequence[Any] | None = None
    ) -> Self:
        """From (case, reader, label) for each vote. By default the labels are those used."""
        case, reader, label = list(zip(*records, strict=True)) or ((), (), ())
        cases, readers = sorted(set(case)), sorted(set(reader))
        labels = sorted(set(label)) if labels is None else labels
        return cls.from_arrays(
            cases=cases,
            readers=readers,
            labels=labels,
            case=look_up(case, positions(cases)),
            reader=look_up(reader, positions(readers)),
            label=look_up(label, positions(labels), "label"),
        )

    @classmethod
    def from_dense(cls, votes: ArrayLike) -> Self:
        """From a (case, reader) array of numbers, with NaN for no vote."""
        votes = np.asarray(votes, float)
        if votes.ndim != 2:
            raise InputError("Votes must be a (case, reader) array, with NaN for no vote.")
        case, reader = np.nonzero(~np.isnan(votes))
        labels, label = np.unique(votes[case, reader], return_inverse=True)
        return cls.from_arrays(
            cases=range(votes.shape[0]),
            readers=range(votes.shape[1]),
            labels=[int(each) if each.is_integer() else each for each in labels.tolist()],
            case=case,
            reader=reader,
            label=label,
        )

    def with_labels(self, labels: Sequence[Any]) -> Self:
        """The same votes, under more labels or in another order."""
        label = look_up(self.labels, positions(labels), "label")[self.label]
        return replace(self, labels=labels, label=label)

    def weights(self, *, share_repeats: bool) -> np.ndarray:
        """1 for each vote; with `share_repeats`, 1 for all of a reader's votes on a case."""
        if not share_repeats:
            return np.ones(len(self.case))
        pair = self.case.astype(np.int64) * len(self.readers) + self.reader
        group = np.cumsum(np.diff(pair, prepend=-1) != 0) - 1
        return 1 / np.bincount(group)[group]

    def tally(self, weights: np.ndarray | None = None) -> np.ndarray:
        """(case, label) counts of votes."""
        shape = len(self.cases), len(self.labels)
        cell = self.case.astype(np.int64) * shape[1] + self.label
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)

    def as_reads(self, first: int = 0) -> Reads:
        """Each label from the `first` on as a finding, and each vote as a read that ticks it."""
        ticks = np.flatnonzero(self.label >= first)
        return Reads.from_arrays(
            cases=self.cases,
            readers=self.readers,
            findings=self.labels[first:],
            case=self.case,
            reader=self.reader,
            tick_read=ticks,
            tick_finding=self.label[ticks] - first,
        )
