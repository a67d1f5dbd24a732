"""Stored parameters for many findings, and the scores that follow from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from consensus.archive import pack, unpack
from consensus.correction import Correction
from consensus.correlation import USUAL_TRUST, discount
from consensus.dawid_skene import Parameters, usual_parameters
from consensus.em import Method
from consensus.hierarchy import Hierarchy
from consensus.names import align, distinct, positions
from consensus.odds import expit, logit
from consensus.panels import Panels
from consensus.reads import Reads, Truth
from consensus.threads import in_threads

#: What is assumed of a finding before it has votes. With usual readers, one tick in one read is
#: then positive, one in two or three is negative, and two in three positive.
USUAL_PREVALENCE = 0.02


@dataclass(frozen=True)
class Rates:
    """`prevalence` is (finding,). The others are (reader + 1, finding), with a last row for a
    reader of whom nothing is known."""

    prevalence: np.ndarray
    sensitivity: np.ndarray
    false_positive: np.ndarray

    @classmethod
    def usual(cls, findings: int, readers: int) -> Self:
        """What is assumed before there are votes."""
        prevalence = np.full(findings, USUAL_PREVALENCE)
        return cls.of(usual_parameters(np.stack([1 - prevalence, prevalence]), readers))

    @classmethod
    def of(cls, parameters: Parameters) -> Self:
        prevalence, confusion = parameters
        return cls(prevalence[1], confusion[1, 1], confusion[0, 1])

    def as_parameters(self) -> Parameters:
        ticks = np.stack([self.false_positive, self.sensitivity])
        return Parameters(
            np.stack([1 - self.prevalence, self.prevalence]), np.stack([1 - ticks, ticks], 1)
        )

    def evidence(self, panels: Panels) -> tuple[np.ndarray, np.ndarray]:
        """(group, finding) log likelihood ratios: of silence, and what a tick adds to that."""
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
    correction: Correction | None = None

    @classmethod
    def unfitted(cls, method: Method = "pooled") -> Self:
        """Scores every reader and finding as a usual one."""
        return cls(method, [], [], Rates.usual(0, 0))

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
        base = otherwise or Rates.usual(len(findings), len(readers))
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
        panels = panels or arrange(reads, self.method, hierarchy)
        odds_of = None if self.method == "majority" else self.log_odds(panels)

        def fill(block: slice) -> None:
            scores[block] = expit(odds_of(block)) if odds_of else panels.shares(block)
            scores[block][~panels.answered(block)] = np.nan

        list(in_threads(fill, list(panels.blocks())))
        if truth is not None:
            truth = hierarchy.imply(truth, reads.cases) if hierarchy else truth
            scores[truth.case, truth.finding] = truth.present
        if hierarchy:
            for first in range(0, len(scores), 4096):
                hierarchy.lift(scores[first : first + 4096])
            _withhold_partly_asked(scores, reads, hierarchy, truth)
        return scores

    def log_odds(self, panels: Panels) -> Callable[[slice], np.ndarray]:
        """Gives a block's (case, finding) log odds."""
        readers, findings = panels.reads.readers, panels.reads.findings
        rates = self.rates_for(readers, findings)
        silence, tick = (table.astype(np.float32) for table in rates.evidence(panels))
        prior, correct = logit(rates.prevalence).astype(np.float32), None
        if self.correction:
            places = align(readers, self._rows), align(findings, self._columns)
            correct = self.correction.aligned(*places).on(panels)

        def of_block(block: slice) -> np.ndarray:
            odds = panels.total(block, silence, tick) + prior
            if self.method == "pooled":
                side = np.sign(odds)
                odds = side * discount(side * odds, side * prior, self.trust)
            return correct(block, odds) if correct else odds

        return of_block

    def to_bytes(self) -> bytes:
        """For `from_bytes`. Readers' names must be text or numbers."""
        names = [self.method, self.readers, self.findings, self.trust]
        return pack(names, vars(self.rates), self.correction)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        (method, readers, findings, trust), arrays, correction = unpack(stored)
        return cls(method, readers, findings, Rates(**arrays), trust, correction)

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


def _withhold_partly_asked(
    scores: np.ndarray, reads: Reads, hierarchy: Hierarchy, truth: Truth | None
) -> None:
    """A parent is never called absent in a case where nobody was asked all of its children."""
    whole = hierarchy.with_whole_parents(reads.asked_sets)
    if whole.all() and len(distinct(reads.case)) == len(scores):
        return
    panels = Panels(replace(reads, asked_sets=whole))
    sure = np.empty(scores.shape, bool)
    for block in panels.blocks():
        sure[block] = panels.answered(block)
    if truth is not None:
        sure[truth.case, truth.finding] = True
    scores[~sure & (scores <= 0.5)] = np.nan
