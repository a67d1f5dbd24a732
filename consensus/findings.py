"""Many yes-or-no findings, fitted at once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from consensus.agreement import Agreement, agreement_of_panels
from consensus.dawid_skene import Parameters, guess_prevalence, solve, usual_parameters
from consensus.em import Method, check_method
from consensus.expectation import Expectation
from consensus.hierarchy import Hierarchy
from consensus.model import FindingsModel, Rates, arrange
from consensus.performance import Performance, measure_performance
from consensus.reads import History, Reads, Truth


@dataclass(frozen=True)
class FindingsFit:
    """A fitted `model`, with the `reads` that it was fitted to."""

    model: FindingsModel
    reads: Reads = field(repr=False)
    sweeps: int
    converged: bool
    _hierarchy: Hierarchy | None = field(repr=False)
    _expect: Expectation = field(repr=False)
    _trials: np.ndarray = field(repr=False)
    _truth: Truth | None = field(repr=False)

    @cached_property
    def scores(self) -> np.ndarray:
        """(case, finding) probabilities of presence, NaN where nobody was asked."""
        panels = self._expect.panels
        return self.model.score(
            self.reads, hierarchy=self._hierarchy, truth=self._truth, panels=panels
        )

    @property
    def prevalence(self) -> np.ndarray:
        """Each finding's, or NaN if nobody was asked."""
        return np.where(self._expect.asked_cases > 0, self.model.rates.prevalence, np.nan)

    @property
    def overall(self) -> Performance:
        """(reader,) rates over all findings, less parents that would repeat their children."""
        asked = np.asarray(self.reads.asked_sets.any(0))
        counted = self._hierarchy.most_specific(asked) if self._hierarchy else asked
        return self.performance.overall(self.prevalence, counted)

    @cached_property
    def agreement(self) -> dict[str, Agreement]:
        """Between the readers, on each finding."""
        return agreement_of_panels(self._expect.panels)

    @cached_property
    def performance(self) -> Performance:
        """Each reader's sensitivity and specificity on each finding, with 95% intervals."""
        expect, rates = self._expect, self.model.rates
        majority = self.model.method == "majority"
        return measure_performance(
            expect,
            expect.panels.shares if majority else expect.posterior(rates),
            rates,
            self._trials,
            pooled=self.model.method == "pooled",
        )


def fit_findings(
    reads: Reads,
    method: Method = "pooled",
    *,
    hierarchy: Hierarchy | None = None,
    truth: Truth | None = None,
    prompted: Truth | None = None,
    history: History | None = None,
    start: FindingsModel | None = None,
    tolerance: float | None = None,
    max_sweeps: int = 1000,
) -> FindingsFit:
    """Fit every finding of `reads`.

    `truth` stays fixed, and the cases that it answers in full teach a correction. So do those of
    its answers that are also in `prompted`: someone had to give them, whatever they were.
    Given `prompted`, any other answer fixes its own score and has no part in the fit.
    `history` is a prior on the readers, and `start` is an earlier fit to go on from. `tolerance` is
    that of `em.converge`.
    """
    check_method(method)
    known = hierarchy.imply(truth, reads.cases) if hierarchy and truth else truth
    expect = Expectation(arrange(reads, method, hierarchy), known)
    if method == "pooled" and prompted and expect.known_cases.any():
        from consensus.lessons import without_volunteered

        fair = without_volunteered(expect.panels, expect.known, prompted)
        expect = Expectation(expect.panels, fair)
    past = np.zeros((2, *expect.votes.shape))
    if history:
        past += history.counts_for(reads).transpose(2, 3, 0, 1)
    first = None
    if start:
        guess = Rates.of(usual_parameters(guess_prevalence(expect.votes), len(reads.readers)))
        first = start.rates_for(reads.readers, reads.findings, guess).as_parameters()
    found = solve(
        expect, method, past=past, start=first, tolerance=tolerance, max_sweeps=max_sweeps
    )
    asked, usual = expect.asked_cases > 0, Rates.usual(len(reads.findings), len(reads.readers))
    pairs = zip(found.parameters, usual.as_parameters(), strict=True)
    rates = Rates.of(Parameters(*(np.where(asked, *pair) for pair in pairs)))
    model = FindingsModel(method, reads.readers, reads.findings, rates, found.trust)
    if method == "pooled" and expect.known_cases.any():
        # SciPy takes longer to load than a small table takes to fit.
        from consensus.teaching import teach

        leaves = hierarchy.most_specific(asked) if hierarchy else asked
        correction = teach(expect.panels, model.log_odds, expect.known, prompted, leaves)
        model = replace(model, correction=correction)
    return FindingsFit(
        model, reads, found.sweeps, found.converged, hierarchy, expect, found.trials, truth
    )
