"""Stored parameters for many findings, and the scores that follow from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from consensus.archive import pack, unpack
from consensus.correlation import USUAL_TRUST, discount
from consensus.em import Method
from consensus.hierarchy import Hierarchy
from consensus.names import align, distinct, positions
from consensus.odds import expit, logit
from consensus.panels import Panels
from consensus.reads import Reads, Truth

# What is assumed of a finding before there are votes to learn from. With these, one tick in one
# read is positive, one in two is a toss-up, one in three is negative and two in three positive.
USUAL_SENSITIVITY = 0.7
USUAL_PREVALENCE = 0.02
FALSE_SHARE_OF_TICKS = 0.25


@dataclass(frozen=True)
class Rates:
    """`prevalence` is (finding,). The others are (reader + 1, finding), with a last row for a
    reader of whom nothing is known."""

    prevalence: np.ndarray
    sensitivity: np.ndarray
    false_positive: np.ndarray

    @classmethod
    def usual(cls, tick_rate: np.ndarray, readers: int) -> Self:
        """The rates of usual readers who tick each finding this often."""
        miss = np.minimum(1 - USUAL_SENSITIVITY, 0.6 * (1 - tick_rate))
        alarm = FALSE_SHARE_OF_TICKS * np.minimum(tick_rate, 0.5)
        return cls(tick_rate, np.tile(1 - miss, (readers + 1, 1)), np.tile(alarm, (readers + 1, 1)))

    def evidence(self, panels: Panels) -> tuple[np.ndarray, np.ndarray]:
        """(voice, finding) log likelihood ratios: of silence, and what a tick adds to that."""
        hit, alarm = self.sensitivity[panels.reader], self.false_positive[panels.reader]
        silence = np.log((1 - hit) / (1 - alarm))
        return silence * panels.weight, (np.log(hit / alarm) - silence) * panels.weight


@dataclass(frozen=True)
class FindingsModel:
    """All that is needed to score a case. Readers and findings are matched by name."""

    method: Method
    readers: Sequence[Any]
    findings: Sequence[str]
    rates: Rates
    trust: float = USUAL_TRUST

    @classmethod
    def unfitted(cls, method: Method = "pooled") -> Self:
        """Scores every reader and finding as a usual one."""
        return cls(method, [], [], Rates.usual(np.empty(0), 0))

    def rates_for(
        self, readers: Sequence[Any], findings: Sequence[str], otherwise: Rates | None = None
    ) -> Rates:
        """Rates in this order. A finding that the fit never saw takes those of `otherwise`."""
        column = align(findings, self._columns)
        row = np.append(align(readers, self._rows), -1)
        seen = column >= 0
        if seen.all():
            cells = row[:, None], column
            own = self.rates
            return Rates(own.prevalence[column], own.sensitivity[cells], own.false_positive[cells])
        base = otherwise or Rates.usual(np.full(len(findings), USUAL_PREVALENCE), len(readers))
        rates = Rates(base.prevalence.copy(), base.sensitivity.copy(), base.false_positive.copy())
        rates.prevalence[seen] = self.rates.prevalence[column[seen]]
        rates.sensitivity[:, seen] = self.rates.sensitivity[row][:, column[seen]]
        rates.false_positive[:, seen] = self.rates.false_positive[row][:, column[seen]]
        return rates

    def score(
        self,
        reads: Reads,
        *,
        hierarchy: Hierarchy | None = None,
        truth: Truth | None = None,
        panels: Panels | None = None,
    ) -> np.ndarray:
        """(case, finding) float32 scores: 0 or 1 where known, and NaN where nobody was asked.

        `panels` spares arranging the reads again, for a caller that has done so.
        """
        scores = np.empty((len(reads.cases), len(reads.findings)), np.float32)
        for block, values in self._score_votes(panels or arrange(reads, self.method, hierarchy)):
            scores[block] = values
        if truth is not None:
            truth = hierarchy.imply(truth, reads.cases) if hierarchy else truth
            scores[truth.case, truth.finding] = truth.present
        if hierarchy:
            for first in range(0, len(scores), 4096):
                hierarchy.lift(scores[first : first + 4096])
            _withhold_unsettled(scores, reads, hierarchy, truth)
        return scores

    def _score_votes(self, panels: Panels) -> Iterator[tuple[slice, np.ndarray]]:
        if self.method == "majority":
            yield from ((block, panels.shares(block)) for block in panels.blocks())
            return
        rates = self.rates_for(panels.reads.readers, panels.reads.findings)
        silence, tick = (table.astype(np.float32) for table in rates.evidence(panels))
        prior = logit(rates.prevalence).astype(np.float32)
        for block in panels.blocks():
            odds = panels.total(block, silence, tick) + prior
            if self.method == "pooled":
                side = np.sign(odds)
                odds = side * discount(side * odds, side * prior, self.trust)
            scores = expit(odds)
            scores[~panels.answered(block)] = np.nan
            yield block, scores

    def to_bytes(self) -> bytes:
        """For `from_bytes`. Readers' names must be text or numbers."""
        return pack([self.method, self.readers, self.findings, self.trust], vars(self.rates))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        (method, readers, findings, trust), arrays = unpack(stored)
        return cls(method, readers, findings, Rates(**arrays), trust)

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return positions(self.readers)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return positions(self.findings)


def arrange(reads: Reads, method: Method, hierarchy: Hierarchy | None) -> Panels:
    """The votes that a method counts, parents' included."""
    voted = hierarchy.add_parent_votes(reads) if hierarchy else reads
    return Panels(voted, share_repeats=method != "classic")


def _withhold_unsettled(
    scores: np.ndarray, reads: Reads, hierarchy: Hierarchy, truth: Truth | None
) -> None:
    """A parent is never called absent in a case where nobody was asked all of its children."""
    settled = hierarchy.settled(reads.asked_sets)
    if settled.all() and len(distinct(reads.case)) == len(scores):
        return
    panels = Panels(replace(reads, asked_sets=settled))
    sure = np.empty(scores.shape, bool)
    for block in panels.blocks():
        sure[block] = panels.answered(block)
    if truth is not None:
        sure[truth.case, truth.finding] = True
    scores[~sure & (scores <= 0.5)] = np.nan
