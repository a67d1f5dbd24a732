"""Reads of many yes-or-no findings, held as their positives, and what is known beforehand."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from consensus.names import align, check_indices, distinct, look_up, positions
from radquorum.errors import InputError


@dataclass(frozen=True)
class Reads:
    """Build with `from_records`, `from_arrays` or `from_dense`, which check and order the arrays.

    `case`, `reader` and `asked` have an item for each read, in order of case; they index `cases`,
    `readers` and the rows of `asked_sets`, which is (set, finding) booleans. `tick_read` and
    `tick_finding` have an item for each positive, in order of read. A finding that was asked and
    not ticked is a vote for absent. Any other finding is no vote at all.
    """

    cases: Sequence[Any]
    readers: Sequence[Any]
    findings: Sequence[str]
    case: np.ndarray
    reader: np.ndarray
    asked: np.ndarray
    asked_sets: np.ndarray
    tick_read: np.ndarray
    tick_finding: np.ndarray

    @classmethod
    def from_arrays(
        cls,
        *,
        cases: Sequence[Any],
        readers: Sequence[Any],
        findings: Sequence[str],
        case: ArrayLike,
        reader: ArrayLike,
        tick_read: ArrayLike,
        tick_finding: ArrayLike,
        asked: ArrayLike | None = None,
        asked_sets: ArrayLike | None = None,
    ) -> Self:
        """From the fields in any order of reads. By default every read was asked everything."""
        case = check_indices(case, len(cases), "case")
        reader = check_indices(reader, len(readers), "reader", len(case))
        tick_read = check_indices(tick_read, len(case), "tick_read")
        tick_finding = check_indices(tick_finding, len(findings), "tick_finding", len(tick_read))
        sets = np.ones((1, len(findings)), bool) if asked_sets is None else np.asarray(asked_sets)
        sets = sets.astype(bool, copy=False)
        asked = np.zeros(len(case), int) if asked is None else asked
        asked = check_indices(asked, len(sets), "asked", len(case))
        if not sets.all() and not (allowed := sets[asked[tick_read], tick_finding]).all():
            tick = allowed.argmin()
            raise InputError(
                f"Reader {readers[reader[tick_read[tick]]]} ticked {findings[tick_finding[tick]]} "
                f"in case {cases[case[tick_read[tick]]]}, but was not asked about it. "
                "Add it to the findings that were asked."
            )
        order = np.argsort(case.astype(np.int64) * len(readers) + reader, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        ticks = order_ticks(rank[tick_read], tick_finding, len(findings))
        return cls(cases, readers, findings, case[order], reader[order], asked[order], sets, *ticks)

    @classmethod
    def from_records(
        cls,
        records: Iterable[tuple[Any, Any, Collection[str], Collection[str] | None]],
        findings: Sequence[str],
    ) -> Self:
        """From (case, reader, positives, asked) for each read; `None` means all were asked."""
        records = list(records)
        cases = sorted({record[0] for record in records})
        readers = sorted({record[1] for record in records})
        column = positions(findings)
        sets: dict[frozenset[str] | None, int] = {}
        asked = [
            sets.setdefault(None if names is None else frozenset(names), len(sets))
            for *_, names in records
        ]
        asked_sets = np.zeros((len(sets), len(findings)), bool)
        for names, row in sets.items():
            asked_sets[row, slice(None) if names is None else look_up(names, column)] = True
        return cls.from_arrays(
            cases=cases,
            readers=readers,
            findings=findings,
            case=look_up((record[0] for record in records), positions(cases)),
            reader=look_up((record[1] for record in records), positions(readers)),
            tick_read=[row for row, record in enumerate(records) for _ in record[2]],
            tick_finding=look_up((name for record in records for name in record[2]), column),
            asked=asked,
            asked_sets=asked_sets,
        )

    @classmethod
    def from_dense(cls, votes: ArrayLike, findings: Sequence[str] | None = None) -> Self:
        """From a (case, reader, finding) array of 1, 0 and NaN for not asked."""
        votes = np.asarray(votes, float)
        voted = ~np.isnan(votes)
        if votes.ndim != 3 or not np.isin(votes[voted], (0, 1)).all():
            raise InputError("Votes must be a (case, reader, finding) array of 1, 0 and NaN.")
        case, reader = np.nonzero(voted.any(2))
        asked_sets, asked = distinct_rows(voted[case, reader])
        tick_read, tick_finding = np.nonzero(votes[case, reader] == 1)
        return cls.from_arrays(
            cases=range(votes.shape[0]),
            readers=range(votes.shape[1]),
            findings=findings or [str(number) for number in range(votes.shape[2])],
            case=case,
            reader=reader,
            tick_read=tick_read,
            tick_finding=tick_finding,
            asked=asked,
            asked_sets=asked_sets,
        )

    def panel_sizes(self) -> np.ndarray:
        """How many different readers each case has."""
        pair = self.case.astype(np.int64) * len(self.readers) + self.reader
        return np.bincount(self.case[np.diff(pair, prepend=-1) != 0], minlength=len(self.cases))

    def of_cases(self, cases: np.ndarray) -> Self:
        """The reads of some cases, given as indices in order."""
        kept = np.isin(self.case, cases)
        ticks = kept[self.tick_read]
        return replace(
            self,
            cases=[self.cases[at] for at in cases.tolist()],
            case=np.searchsorted(cases, self.case[kept]).astype(np.int32),
            reader=self.reader[kept],
            asked=self.asked[kept],
            tick_read=(np.cumsum(kept, dtype=np.int32) - 1)[self.tick_read[ticks]],
            tick_finding=self.tick_finding[ticks],
        )

    def with_findings(self, findings: Sequence[str]) -> Self:
        """The same reads, under more findings or in another order. The new ones were not asked."""
        column = look_up(self.findings, positions(findings))
        asked_sets = np.zeros((len(self.asked_sets), len(findings)), bool)
        asked_sets[:, column] = self.asked_sets
        read, finding = order_ticks(self.tick_read, column[self.tick_finding], len(findings))
        return replace(
            self, findings=findings, asked_sets=asked_sets, tick_read=read, tick_finding=finding
        )


def order_ticks(read: np.ndarray, finding: np.ndarray, findings: int) -> tuple[np.ndarray, ...]:
    """The distinct (read, finding) pairs, in order."""
    bits = findings.bit_length()
    fits = int(read.max(initial=0)) << bits < 2**31
    shifted: np.ndarray = read.astype(np.int32 if fits else np.int64)
    keys = distinct(shifted << bits | finding)
    return (keys >> bits).astype(np.int32), (keys & (1 << bits) - 1).astype(np.int32)


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a boolean matrix, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(rows, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], which


@dataclass(frozen=True)
class Truth:
    """Known answers: for each, an index of a case and of a finding, and whether it is present."""

    case: np.ndarray
    finding: np.ndarray
    present: np.ndarray

    @classmethod
    def from_mapping(cls, known: Mapping[Any, Mapping[str, bool]], reads: Reads) -> Self:
        """From `{case: {finding: present}}`."""
        case = look_up(known, positions(reads.cases), "case")
        return cls(
            np.repeat(case, [len(answers) for answers in known.values()]),
            look_up((name for each in known.values() for name in each), positions(reads.findings)),
            np.array([value for each in known.values() for value in each.values()], bool),
        )


@dataclass(frozen=True)
class History:
    """Readers' earlier records. `counts` is (reader, finding, truth, vote), absent first."""

    readers: Sequence[Any]
    findings: Sequence[str]
    counts: np.ndarray

    @classmethod
    def from_reads(cls, reads: Reads, truth: Truth) -> Self:
        """Mark `reads`, such as those of training cases, wherever `truth` has the answer."""
        key = np.full((len(reads.cases), len(reads.findings)), -1, np.int8)
        key[truth.case, truth.finding] = truth.present
        votes = np.zeros((len(reads.case), len(reads.findings)), np.int8)
        votes[reads.tick_read, reads.tick_finding] = 1
        read, finding = np.nonzero(reads.asked_sets[reads.asked] & (key[reads.case] >= 0))
        counts = np.zeros((len(reads.readers), len(reads.findings), 2, 2))
        cell = (reads.reader[read], finding, key[reads.case[read], finding], votes[read, finding])
        np.add.at(counts, cell, 1)
        return cls(reads.readers, reads.findings, counts)

    def counts_for(self, reads: Reads) -> np.ndarray:
        """The counts in the order of other readers and findings: none for those it lacks."""
        counts = np.pad(self.counts, ((0, 1), (0, 1), (0, 0), (0, 0)))
        row = align(reads.readers, positions(self.readers))
        return counts[row][:, align(reads.findings, positions(self.findings))]
