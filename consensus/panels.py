"""Sums over each case's reads, the one operation behind both fitting and scoring.

A case's log odds are the sum of what its readers' silence says about every finding, corrected at
the few that they ticked. So the work follows the reads and their positives, not the votes.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from consensus.reads import Reads

_BLOCK_CELLS, _SAMPLED_BLOCKS = 2**17, 8


class Panels:
    """A *group* of reads has one reader, and one weight for each finding (0 if not asked).

    With `share_repeats`, a reader's several votes on one finding of one case weigh 1 together.
    """

    def __init__(self, reads: Reads, *, share_repeats: bool = False) -> None:
        self.reads = reads
        self.shape = (len(reads.cases), len(reads.findings))
        asked, weights = reads.asked, reads.asked_sets.astype(float)
        if share_repeats:
            asked, weights = _share_repeats(reads, weights)
        groups, self.group = np.unique(
            reads.reader.astype(np.int64) * len(weights) + asked, return_inverse=True
        )
        self.reader = groups // max(len(weights), 1)
        self.weight = weights[groups % max(len(weights), 1)]
        self.read_starts = np.searchsorted(reads.case, np.arange(self.shape[0] + 1, dtype=np.int32))
        self.tick_starts = np.searchsorted(reads.tick_read, self.read_starts.astype(np.int32))
        cell_type = np.uint32 if self.weight.size < 2**32 else np.int64
        self.tick_cell = (self.group * self.shape[1]).astype(cell_type)[reads.tick_read]
        self.tick_cell += reads.tick_finding.astype(cell_type)

    def blocks(self) -> Iterator[slice]:
        """Runs of cases small enough to stay in the processor's cache."""
        size = max(_BLOCK_CELLS // max(self.shape[1], 1), 1)
        for first in range(0, self.shape[0], size):
            yield slice(first, min(first + size, self.shape[0]))

    def sample(self) -> list[slice]:
        """A few of the blocks, evenly spaced."""
        blocks = list(self.blocks())
        return blocks[:: len(blocks) // _SAMPLED_BLOCKS + 1]

    def total(self, block: slice, each: np.ndarray, ticked: np.ndarray | None = None) -> np.ndarray:
        """(case, finding) sums of `each` read's (group, finding) row, and of `ticked` at ticks."""
        starts = self.read_starts[block]
        sizes = self.read_starts[block.start + 1 : block.stop + 1] - starts
        totals = np.zeros((len(starts), self.shape[1]), each.dtype)
        for place in range(sizes.max(initial=0)):
            rows = slice(None) if place < sizes.min() else np.flatnonzero(sizes > place)
            totals[rows] += each[self.group[starts[rows] + place]]
        if ticked is not None:
            group_cell, case_cell = self._tick_cells(block)
            np.add.at(totals.reshape(-1), case_cell, ticked.reshape(-1)[group_cell])
        return totals

    def shares(self, block: slice) -> np.ndarray:
        """(case, finding) shares of the votes that say present; NaN where there are none."""
        ticks = self.total(block, np.zeros_like(self.weight), self.weight)
        with np.errstate(invalid="ignore"):
            return ticks / self.total(block, self.weight)

    def tally(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        """(case, finding) counts of the reads that were asked, and of those that ticked."""
        votes = self.total(block, self._asked.astype(np.int32))
        cells = self._tick_cells(block)[1]
        return votes, np.bincount(cells, minlength=votes.size).reshape(votes.shape)

    def spread(
        self, block: slice, values: np.ndarray, each: np.ndarray, ticked: np.ndarray
    ) -> None:
        """The transpose of `total`: add (case, finding) `values` into (group, finding) sums."""
        rows = slice(self.read_starts[block.start], self.read_starts[block.stop])
        cells = self.group[rows, None] * self.shape[1] + np.arange(self.shape[1])
        seen = values[self.reads.case[rows] - block.start]
        np.add.at(each.reshape(-1), cells.reshape(-1), seen.reshape(-1))
        group_cell, case_cell = self._tick_cells(block)
        np.add.at(ticked.reshape(-1), group_cell, values.reshape(-1)[case_cell])

    def by_reader(self, sums: np.ndarray) -> np.ndarray:
        """Weigh (group, finding) `sums` and gather them into (reader, finding)."""
        gathered = np.zeros((len(self.reads.readers), self.shape[1]))
        if len(self.reader) == len(gathered) and (np.diff(self.reader) == 1).all():
            return sums * self.weight
        np.add.at(gathered, self.reader, sums * self.weight)
        return gathered

    @cached_property
    def votes(self) -> np.ndarray:
        """(reader, finding) counts of votes."""
        return self.by_reader(np.bincount(self.group, minlength=len(self.reader))[:, None])

    @cached_property
    def ticks(self) -> np.ndarray:
        """(reader, finding) counts of votes for present."""
        counts = np.bincount(self.tick_cell, minlength=self.weight.size)
        return self.by_reader(counts.reshape(self.weight.shape))

    def answered(self, block: slice) -> np.ndarray:
        """(case, finding): whether any read was asked."""
        if self._all_asked:
            read = np.diff(self.read_starts[block.start : block.stop + 1]) > 0
            return np.broadcast_to(read[:, None], (len(read), self.shape[1]))
        return self.total(block, self._asked)

    @cached_property
    def _asked(self) -> np.ndarray:
        return self.weight > 0

    @cached_property
    def _all_asked(self) -> bool:
        return bool(self._asked.all())

    def _tick_cells(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        starts = self.tick_starts[block.start : block.stop + 1]
        ticks = slice(starts[0], starts[-1])
        row = np.repeat(np.arange(len(starts) - 1) * self.shape[1], np.diff(starts))
        return self.tick_cell[ticks], row + self.reads.tick_finding[ticks]


def _share_repeats(reads: Reads, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    again = (reads.case[1:] == reads.case[:-1]) & (reads.reader[1:] == reads.reader[:-1])
    if not again.any():
        return reads.asked, weights
    follows = np.concatenate([[False], again])
    rows = np.flatnonzero(follows | np.concatenate([again, [False]]))
    own = weights[reads.asked[rows]]
    times = np.add.reduceat(own, np.flatnonzero(~follows[rows]))[np.cumsum(~follows[rows]) - 1]
    shared, which = np.unique(own / np.maximum(times, 1), axis=0, return_inverse=True)
    asked = reads.asked.copy()
    asked[rows] = len(weights) + which
    return asked, np.vstack([weights, shared])
