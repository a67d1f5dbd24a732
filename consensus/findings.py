"""Dawid–Skene for many yes-or-no findings at once.

A case has finding f with probability prevalence[f]. Given that, reader r ticks it with probability
sensitivity[r, f] if it is present and false_positive[r, f] if not, independently of other readers.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from consensus.agreement import Agreement, agreement_of_panels
from consensus.correlation import learn_correlation, trust_under
from consensus.em import TOLERANCE, Method, anchor_pull, check_method, eased, settle
from consensus.expectation import Expectation
from consensus.hierarchy import Hierarchy
from consensus.model import USUAL_PREVALENCE, FindingsModel, Rates, arrange
from consensus.odds import TINY, share
from consensus.performance import Performance, measure_performance
from consensus.pooling import pool_rates
from consensus.reads import History, Reads, Truth

# What is assumed of a finding's prevalence weighs as much as this many cases.
_PRIOR_CASES = 10


@dataclass(frozen=True)
class FindingsFit:
    """A fitted `model`, with the `reads` that it was fitted to."""

    model: FindingsModel
    reads: Reads = field(repr=False)
    sweeps: int
    converged: bool
    _hierarchy: Hierarchy | None = field(repr=False)
    _maximise: "_Maximisation" = field(repr=False)
    _counts: np.ndarray = field(repr=False)
    _truth: Truth | None = field(repr=False)

    @cached_property
    def scores(self) -> np.ndarray:
        """(case, finding) probabilities of presence, NaN where nobody was asked."""
        panels = self._maximise.expect.panels
        return self.model.score(
            self.reads, hierarchy=self._hierarchy, truth=self._truth, panels=panels
        )

    @property
    def prevalence(self) -> np.ndarray:
        """Each finding's, or NaN if nobody was asked."""
        return np.where(self._maximise.expect.asked_cases > 0, self.model.rates.prevalence, np.nan)

    @property
    def overall(self) -> Performance:
        """(reader,) rates over all findings, less parents that would repeat their children."""
        asked = np.asarray(self.reads.asked_sets.any(0))
        counted = self._hierarchy.most_specific(asked) if self._hierarchy else asked
        return self.performance.overall(self.prevalence, counted)

    @cached_property
    def agreement(self) -> dict[str, Agreement]:
        """Between the readers, on each finding."""
        return agreement_of_panels(self._maximise.expect.panels)

    @cached_property
    def performance(self) -> Performance:
        """Each reader's sensitivity and specificity on each finding, with 95% intervals."""
        expect, rates = self._maximise.expect, self.model.rates
        majority = self.model.method == "majority"
        return measure_performance(
            expect,
            expect.panels.shares if majority else expect.posterior(rates),
            rates,
            self._maximise.trials(self._counts),
            pooled=self.model.method == "pooled",
        )


def fit_findings(
    reads: Reads,
    method: Method = "pooled",
    *,
    hierarchy: Hierarchy | None = None,
    truth: Truth | None = None,
    history: History | None = None,
    start: FindingsModel | None = None,
    tolerance: float | None = None,
    max_sweeps: int = 1000,
) -> FindingsFit:
    """Fit every finding of `reads`.

    `truth` stays fixed, `history` is a prior on the readers, and `start` is an earlier fit to go
    on from. `tolerance` is that of `em.settle`.
    """
    check_method(method)
    known = hierarchy.imply(truth, reads.cases) if hierarchy and truth else truth
    expect = Expectation(arrange(reads, method, hierarchy), known)
    maximise = _Maximisation(expect, method, history)

    def run(counts: np.ndarray, most: int) -> tuple[np.ndarray, int, bool]:
        return settle(
            lambda counts: expect.under(maximise(counts)),
            counts,
            tolerance=TOLERANCE[method] if tolerance is None else tolerance,
            max_sweeps=most,
        )

    counts, sweeps, converged = maximise.anchor, 0, True
    if method != "majority":
        if start:
            counts = expect.under(start.rates_for(reads.readers, reads.findings, maximise(counts)))
        counts, sweeps, converged = run(counts, max_sweeps)
    rates = maximise(counts)
    correlation = learn_correlation(expect.pairs(rates)) if method == "pooled" else 1
    if (weaker := eased(maximise.pull, correlation, expect.asked_cases)) is not None:
        maximise.pull = weaker
        counts, more, converged = run(counts, max_sweeps - sweeps)
        rates, sweeps = maximise(counts), sweeps + more
    model = FindingsModel(method, reads.readers, reads.findings, rates, trust_under(correlation))
    return FindingsFit(model, reads, sweeps, converged, hierarchy, maximise, counts, truth)


class _Maximisation:
    """The M-step: from the counts of `Expectation` to rates."""

    def __init__(self, expect: Expectation, method: Method, history: History | None) -> None:
        self.expect, self.pooled = expect, method == "pooled"
        panels = expect.panels
        self._past = history.counts_for(panels.reads) if history else np.zeros((1, 1, 2, 2))
        prior_ticks = _PRIOR_CASES * USUAL_PREVALENCE
        tick_rate = (panels.ticks.sum(0) + prior_ticks) / (panels.votes.sum(0) + _PRIOR_CASES)
        self._usual = Rates.usual(tick_rate, len(panels.votes))
        self.anchor = expect.under(self._usual) if self.pooled else expect.of(panels.shares)
        self.pull = anchor_pull(panels.votes, expect.asked_cases) if self.pooled else np.zeros(1)

    def __call__(self, counts: np.ndarray) -> Rates:
        counts = counts + self.pull * (self.anchor - counts)
        hits, present, alarms, absent = self._tally(counts)
        asked, usual = self.expect.asked_cases, self._usual
        cases = np.minimum(counts[-1], asked)
        if self.pooled:
            prevalence = (cases + _PRIOR_CASES * usual.prevalence) / (asked + _PRIOR_CASES)
            sensitivity = pool_rates(hits, present, usual.sensitivity[-1]).rates
            false_positive = pool_rates(alarms, absent, usual.false_positive[-1]).rates
        else:
            prevalence = np.clip(cases / np.maximum(asked, 1), TINY, 1 - TINY)
            sensitivity, false_positive = _raw_rates(hits, present), _raw_rates(alarms, absent)
        # The likelihood is the same with the classes swapped. Present is the one ticked more.
        swapped = ((sensitivity - false_positive)[:-1] * (present + absent)).sum(0) < 0
        swapped &= np.minimum(present.sum(0), absent.sum(0)) > 0.5
        swapped[self.expect.known.finding] = False
        swapped &= ~self._past.any((0, 2, 3)) & (not self.pooled)
        return Rates(
            np.where(swapped, 1 - prevalence, prevalence),
            np.where(swapped, false_positive, sensitivity),
            np.where(swapped, sensitivity, false_positive),
        )

    def trials(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(reader, finding) trials behind sensitivity and specificity, pooling's worth included."""
        hits, present, alarms, absent = self._tally(counts)
        if not self.pooled:
            return present, absent
        return (
            present + pool_rates(hits, present, self._usual.sensitivity[-1]).worth,
            absent + pool_rates(alarms, absent, self._usual.false_positive[-1]).worth,
        )

    def _tally(self, counts: np.ndarray) -> tuple[np.ndarray, ...]:
        ticks, votes, past = self.expect.panels.ticks, self.expect.panels.votes, self._past
        hits = np.minimum(counts[: len(votes)], ticks)
        misses = np.minimum(counts[len(votes) : -1], votes - ticks)
        return (
            hits + past[..., 1, 1],
            hits + misses + past[..., 1, :].sum(-1),
            ticks - hits + past[..., 0, 1],
            np.maximum(votes - hits - misses, 0) + past[..., 0, :].sum(-1),
        )


def _raw_rates(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Plain proportions. A reader with no trials, and the stranger's row, take everyone's."""
    everyone = share(hits.sum(0), trials.sum(0), 0.5)
    return np.vstack([share(hits, trials, everyone), everyone])
