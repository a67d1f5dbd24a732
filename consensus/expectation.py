"""The E-step for many findings: from rates to the counts that they lead one to expect."""

from collections.abc import Callable

import numpy as np

from consensus.correlation import tally_pairs
from consensus.dawid_skene import Counts, Parameters
from consensus.model import Rates
from consensus.odds import expit, logit
from consensus.panels import Panels
from consensus.reads import Truth
from consensus.threads import in_threads

# Below this, loading Numba takes longer than it saves.
COMPILE_ABOVE_VOTES = 6_000_000
#: The log odds that each precision can hold.
_SINGLE_REACH, _DOUBLE_REACH = 80, 700
#: Sums in single precision are kept short, so that they stay accurate.
_CASES_IN_CALL = 8192


class Expectation:
    """The `Evidence` on many findings."""

    def __init__(self, panels: Panels, truth: Truth | None) -> None:
        self.panels = panels
        cases, findings = panels.shape
        truth = truth or Truth(np.empty(0, int), np.empty(0, int), np.empty(0, bool))
        order = np.argsort(truth.case, kind="stable")
        case, finding = truth.case[order], truth.finding[order]
        self.asked_cases = np.zeros(findings)
        # An answer to something that nobody was asked says nothing about the readers.
        used = np.zeros(len(case), bool)
        for block in panels.blocks():
            answered = panels.answered(block)
            self.asked_cases += answered.sum(0) if answered.strides[1] else answered[:, 0].sum()
            known = slice(*np.searchsorted(case, [block.start, block.stop]))
            used[known] = answered[case[known] - block.start, finding[known]]
        self.known = Truth(case[used], finding[used], truth.present[order][used])
        self._known_starts = np.searchsorted(self.known.case, np.arange(cases + 1))
        self.largest_panel = int(np.diff(panels.read_starts).max(initial=0))
        self.known_cases = np.bincount(self.known.finding, minlength=findings)
        self.votes = np.stack([panels.votes - panels.ticks, panels.ticks])

    def by_shares(self) -> Counts:
        return self.of(self.panels.shares)

    def under(self, parameters: Parameters) -> Counts:
        panels, rates = self.panels, Rates.of(parameters)
        prior, (silence, tick) = logit(rates.prevalence), rates.evidence(panels)
        # Odds may overflow at a tick, and are then certain; they must not do so before, or vanish.
        least = np.abs(silence) + np.maximum(-tick, 0)
        reach = self.largest_panel * least.max(initial=0) + np.abs(prior).max(initial=0)
        if len(panels.group) * panels.shape[1] > COMPILE_ABOVE_VOTES and reach < _DOUBLE_REACH:
            precision = np.float32 if reach < _SINGLE_REACH else np.float64
            sums = self._compiled([np.exp(each) for each in (prior, silence, tick)], precision)
        else:
            sums = self._sums(lambda block: expit(panels.total(block, silence, tick) + prior))
        # Where nobody was asked, the posterior was the prior, and is no evidence.
        sums[0][:] -= (panels.shape[0] - self.asked_cases) * rates.prevalence
        return self._counts(*sums)

    def of(self, posterior: Callable[[slice], np.ndarray], *, doubt: bool = False) -> Counts:
        """Counts from given posteriors (NaN if not asked), or with `doubt` their variances."""
        return self._counts(*self._sums(lambda block: np.nan_to_num(posterior(block)), doubt))

    def posterior(self, rates: Rates) -> Callable[[slice], np.ndarray]:
        """Gives a block's (case, finding) probabilities under `rates`, NaN if not asked."""
        panels = self.panels
        prior, (silence, tick) = logit(rates.prevalence), rates.evidence(panels)
        return lambda block: np.where(
            panels.answered(block), expit(panels.total(block, silence, tick) + prior), np.nan
        )

    def pairs(self, parameters: Parameters) -> np.ndarray:
        """Of many cases, an even sample is enough."""
        rates = Rates.of(parameters)
        panels, posterior = self.panels, self.posterior(rates)
        weight, pairs = panels.weight, np.zeros(3)
        for block in panels.sample():
            present = self.fix_known(block, np.nan_to_num(posterior(block)))
            # Repeats, which weigh less than 1, agree with each other for another reason.
            single = (weight == 1).astype(float)
            votes = panels.total(block, single)
            for chance, rate in ((present, rates.sensitivity), (1 - present, rates.false_positive)):
                rate = rate[panels.reader]
                residuals = panels.total(block, -rate * single, single)
                squares = panels.total(block, rate**2 * single, (1 - 2 * rate) * single)
                pairs += tally_pairs(chance, votes, residuals, squares)
        return pairs

    def fix_known(self, block: slice, scores: np.ndarray) -> np.ndarray:
        known = slice(self._known_starts[block.start], self._known_starts[block.stop])
        cells = self.known.case[known] - block.start, self.known.finding[known]
        scores[cells] = self.known.present[known]
        return scores

    def _sums(
        self, posterior: Callable[[slice], np.ndarray], doubt: bool = False
    ) -> tuple[np.ndarray, ...]:
        present, each, ticked = self._zeros()
        for block in self.panels.blocks():
            scores = self.fix_known(block, posterior(block).astype(float, copy=False))
            if doubt:
                scores *= 1 - scores
            present += scores.sum(0)
            self.panels.spread(block, scores, each, ticked)
        return present, each, ticked

    def _compiled(self, odds: list[np.ndarray], precision: type) -> tuple[np.ndarray, ...]:
        from consensus.kernel import accumulate

        panels, sums = self.panels, self._zeros()
        tables: list[np.ndarray] = [table.astype(precision) for table in odds]
        prior, silence, tick = tables
        # Unsigned indices spare the loop a test for negative ones.
        known = self.known.finding.astype(np.uint32), self.known.present.astype(bool)

        def sum_from(first: int) -> list[np.ndarray]:
            cases = slice(first, first + _CASES_IN_CALL + 1)
            parts: list[np.ndarray] = [np.zeros(total.shape, precision) for total in sums]
            present, each, ticked = parts
            accumulate(
                prior,
                silence,
                tick.reshape(-1),
                panels.group.view(np.uint64),
                panels.read_starts[cases].view(np.uint64),
                panels.tick_cell,
                panels.reads.tick_finding.view(np.uint32),
                panels.tick_starts[cases].view(np.uint64),
                *known,
                self._known_starts[cases].view(np.uint64),
                np.array([1, 1e30], precision),
                np.empty_like(present),
                present,
                each,
                ticked.reshape(-1),
            )
            return parts

        for parts in in_threads(sum_from, range(0, panels.shape[0], _CASES_IN_CALL)):
            for at, total in enumerate(sums):
                total += parts[at]
        return sums

    def _zeros(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shape = self.panels.weight.shape
        return np.zeros(shape[1]), np.zeros(shape), np.zeros(shape)

    def _counts(self, present: np.ndarray, each: np.ndarray, ticked: np.ndarray) -> Counts:
        votes = np.stack([self.panels.by_reader(each - ticked), self.panels.by_reader(ticked)])
        cases, votes = np.clip(present, 0, self.asked_cases), np.clip(votes, 0, self.votes)
        return Counts(
            np.stack([self.asked_cases - cases, cases]), np.stack([self.votes - votes, votes])
        )
