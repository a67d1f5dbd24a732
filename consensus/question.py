"""Dawid–Skene for one question with any number of labels.

A case's true label is k with probability prevalence[k]. Given that, reader r votes j with
probability confusion[r, k, j], independently of other readers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from consensus.archive import pack, unpack
from consensus.confusion import pool_confusion, raw_confusion
from consensus.correlation import USUAL_TRUST, discount, learn_correlation, tally_pairs, trust_under
from consensus.em import TOLERANCE, Method, anchor_pull, check_method, eased, settle
from consensus.expectation import Expectation
from consensus.model import Rates
from consensus.names import align, look_up, positions
from consensus.odds import TINY, softmax
from consensus.panels import Panels
from consensus.performance import Performance, measure_performance
from consensus.votes import Votes
from radquorum.errors import InputError
from radquorum.tables.spelling import FALSE, TRUE

_MOST_RATES = 50_000_000


@dataclass(frozen=True)
class QuestionModel:
    """`confusion` is (reader + 1, true label, vote); the last reader is any stranger."""

    method: Method
    readers: Sequence[Any]
    labels: Sequence[Any]
    prevalence: np.ndarray
    confusion: np.ndarray
    trust: float = USUAL_TRUST

    def score(self, votes: Votes, *, truth: Mapping[Any, Any] | None = None) -> np.ndarray:
        """(case, label) probabilities, in the order of this model's labels; NaN with no vote."""
        ballot = _Ballot(self._relabel(votes), self.method, truth)
        scores = ballot.shares if self.method == "majority" else self._posterior(ballot)
        scores[~ballot.voted] = np.nan
        return ballot.fix_known(scores)

    def _posterior(self, ballot: "_Ballot") -> np.ndarray:
        joint = self._joint(ballot)
        if self.method == "pooled":
            prior, best = np.log(self.prevalence), joint.argmax(1)
            lead = joint.max(1, keepdims=True) - joint
            joint = -discount(lead, prior[best, None] - prior, self.trust)
        return softmax(joint)

    def log_likelihood(self, votes: Votes) -> float:
        joint = self._joint(_Ballot(self._relabel(votes), "classic", None))
        return float(np.logaddexp.reduce(joint, axis=1).sum())

    def choose(self, scores: np.ndarray) -> list[Any]:
        """Each case's likeliest label, or None where the likeliest are tied or nobody voted."""
        tied = (scores >= scores.max(1, keepdims=True) - 1e-9).sum(1) != 1
        names = [*self.labels, None]
        return [names[at] for at in np.where(tied, -1, scores.argmax(1)).tolist()]

    def to_bytes(self) -> bytes:
        """For `from_bytes`. Readers' names and labels must be text or numbers."""
        arrays = {"prevalence": self.prevalence, "confusion": self.confusion}
        return pack([self.method, self.readers, self.labels, self.trust], arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        (method, readers, labels, trust), arrays = unpack(stored)
        return cls(method, readers, labels, arrays["prevalence"], arrays["confusion"], trust)

    def _joint(self, ballot: "_Ballot") -> np.ndarray:
        confusion = self.confusion[align(ballot.votes.readers, positions(self.readers))]
        return ballot.joint(self.prevalence, confusion)

    def _relabel(self, votes: Votes) -> Votes:
        label = look_up(votes.labels, positions(self.labels), "label")[votes.label]
        return Votes(votes.cases, votes.readers, self.labels, votes.case, votes.reader, label)


@dataclass(frozen=True)
class QuestionFit:
    """A fitted `model`, with the `votes` that it was fitted to. `scores` is (case, label)."""

    model: QuestionModel
    votes: Votes = field(repr=False)
    scores: np.ndarray = field(repr=False)
    sweeps: int
    converged: bool
    _posterior: np.ndarray = field(repr=False)
    _trials: np.ndarray = field(repr=False)

    @property
    def prevalence(self) -> np.ndarray:
        return self.model.prevalence

    @property
    def labels(self) -> list[Any]:
        """Each case's likeliest label, or None where the likeliest are tied or nobody voted."""
        return self.model.choose(self.scores)

    @property
    def positive(self) -> int | None:
        """Of two labels, the index of the one that means yes or, failing that, the rarer."""
        if len(self.prevalence) != 2:
            return None
        names = [str(label).casefold() for label in self.model.labels]
        if set(names) & TRUE and set(names) & FALSE:
            return int(names[1] in TRUE)
        return int(self.prevalence.argmin())

    @property
    def overall(self) -> Performance:
        """(reader,) rates: for the `positive` label if there is one, else over all labels."""
        labels = np.arange(len(self.prevalence))
        chosen = None if self.positive is None else labels == self.positive
        rates = self.performance.overall(self.prevalence, chosen)
        return replace(rates, votes=self.performance.votes[:, 0])

    @cached_property
    def performance(self) -> Performance:
        """Each reader's sensitivity and specificity for each label, with 95% intervals."""
        prevalence, confusion = self.model.prevalence, self.model.confusion
        hit = np.einsum("rkk->rk", confusion)
        others = prevalence[:, None] * (1 - np.eye(len(prevalence)))
        alarm = (confusion * others).sum(1) / np.maximum(others.sum(0), TINY**2)
        pooled = self.model.method == "pooled"
        panels = Panels(self.votes.as_reads(), share_repeats=self.model.method != "classic")
        return measure_performance(
            Expectation(panels, None),
            lambda block: self._posterior[block],
            Rates(prevalence, *(np.clip(rate, TINY, 1 - TINY) for rate in (hit, alarm))),
            (self._trials, self._trials.sum(1, keepdims=True) - self._trials),
            pooled=pooled,
        )


def fit_question(
    votes: Votes,
    method: Method = "pooled",
    *,
    truth: Mapping[Any, Any] | None = None,
    history: Mapping[Any, np.ndarray] | None = None,
    start: QuestionModel | None = None,
    tolerance: float | None = None,
    max_sweeps: int = 1000,
) -> QuestionFit:
    """Fit one question. The options are those of `fit_findings`.

    `truth` maps a case to its label, and `history` a reader to (true label, vote) counts.
    """
    check_method(method)
    readers, labels = len(votes.readers), len(votes.labels)
    if readers * labels**2 > _MOST_RATES:
        raise InputError(
            f"{readers:,} readers and {labels} labels are too many rates to estimate. "
            "Merge labels, or split the table."
        )
    ballot = _Ballot(votes, method, truth)
    past = _align_history(history or {}, votes)
    anchor = ballot.count(ballot.shares)
    # Left to EM, the population's rates drift until a rare label absorbs the doubtful cases.
    population = anchor[:-labels].reshape(past.shape).sum(0)
    workloads = np.bincount(votes.reader, ballot.weight)
    pull = anchor_pull(workloads, len(votes.cases)) if method == "pooled" else np.zeros(1)

    def maximise(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counts = counts + pull * (anchor - counts)
        cases = counts[-labels:, 0] + (1 if method == "pooled" else TINY)
        own = counts[:-labels].reshape(past.shape) + past
        rates = pool_confusion(own, population) if method == "pooled" else raw_confusion(own)
        return cases / cases.sum(), *rates

    def expect(counts: np.ndarray) -> np.ndarray:
        return ballot.fix_known(softmax(ballot.joint(*maximise(counts)[:2])))

    def run(counts: np.ndarray, most: int) -> tuple[np.ndarray, int, bool]:
        return settle(
            lambda counts: ballot.count(expect(counts)),
            counts,
            tolerance=TOLERANCE[method] if tolerance is None else tolerance,
            max_sweeps=most,
        )

    correlation = 1.0
    counts, posterior, sweeps, converged = anchor, ballot.shares, 0, True
    if method != "majority":
        if start and list(start.labels) == list(votes.labels):
            counts = ballot.count(ballot.fix_known(softmax(start._joint(ballot))))
        counts, sweeps, converged = run(counts, max_sweeps)
        posterior = expect(counts)
        correlation = learn_correlation(ballot.pairs(posterior, maximise(counts)[1]))
        if (weaker := eased(pull, correlation, len(votes.cases))) is not None:
            pull = weaker
            counts, more, converged = run(counts, max_sweeps - sweeps)
            posterior, sweeps = expect(counts), sweeps + more
        if method == "classic" and not truth and not history:
            order = _unswap(posterior, ballot.shares)
            counts, posterior = ballot.count(posterior[:, order]), posterior[:, order]
    prevalence, confusion, trials = maximise(counts)
    trust = trust_under(correlation)
    model = QuestionModel(method, votes.readers, votes.labels, prevalence, confusion, trust)
    scores = model.score(votes, truth=truth)
    return QuestionFit(model, votes, scores, sweeps, converged, posterior, trials)


class _Ballot:
    """Votes arranged for the E-step. Counts are one column: (reader, true, vote), then cases."""

    def __init__(self, votes: Votes, method: Method, truth: Mapping[Any, Any] | None) -> None:
        self.votes, truth = votes, truth or {}
        self.weight = votes.weights(share_repeats=method != "classic")
        self._case = votes.case.astype(np.intp)
        self._cell = votes.reader.astype(np.intp) * len(votes.labels) + votes.label
        self._known = look_up(truth, positions(votes.cases if truth else ()), "case")
        self._answers = look_up(truth.values(), positions(votes.labels), "label")
        self.voted = np.bincount(votes.case, minlength=len(votes.cases)) > 0

    @cached_property
    def shares(self) -> np.ndarray:
        tally = self.votes.tally(self.weight)
        tally[~self.voted] = 1
        return self.fix_known(tally / tally.sum(1, keepdims=True))

    def fix_known(self, scores: np.ndarray) -> np.ndarray:
        scores[self._known] = np.eye(scores.shape[1])[self._answers]
        return scores

    def joint(self, prevalence: np.ndarray, confusion: np.ndarray) -> np.ndarray:
        """(case, label) log probabilities of each label together with the case's votes."""
        evidence = np.log(confusion).transpose(1, 0, 2).reshape(len(prevalence), -1)
        sums = [
            np.bincount(self._case, row[self._cell] * self.weight, len(self.voted))
            for row in evidence
        ]
        return np.array(sums).T + np.log(prevalence)

    def pairs(self, posterior: np.ndarray, confusion: np.ndarray) -> np.ndarray:
        single = self.weight == 1
        case, reader, label = (
            each[single] for each in (self._case, self.votes.reader, self.votes.label)
        )
        pairs, cases = np.zeros(3), len(posterior)
        for true, chance in enumerate(posterior.T):
            residual = (label == true) - confusion[reader, true, true]
            sums = (np.bincount(case, residual**power, cases) for power in (0, 1, 2))
            pairs += tally_pairs(chance, *sums)
        return pairs

    def count(self, posterior: np.ndarray) -> np.ndarray:
        readers, labels = len(self.votes.readers), posterior.shape[1]
        sums = [
            np.bincount(self._cell, column[self._case] * self.weight, readers * labels)
            for column in posterior.T
        ]
        counts = np.reshape(sums, (labels, readers, labels)).transpose(1, 0, 2)
        return np.append(counts, self.voted @ posterior)[:, None]


def _align_history(history: Mapping[Any, np.ndarray], votes: Votes) -> np.ndarray:
    shape = (len(votes.labels),) * 2
    past = np.zeros((len(votes.readers), *shape))
    for row, reader in enumerate(votes.readers):
        if reader in history:
            if np.shape(history[reader]) != shape or np.min(history[reader]) < 0:
                raise InputError(f"The history of {reader} must be {shape} counts: truth by vote.")
            past[row] = history[reader]
    return past


def _unswap(posterior: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The likelihood is the same however the classes are named: name each by its votes."""
    profile = posterior.T @ shares / (posterior.sum(0)[:, None] + TINY)
    if (profile.diagonal() >= profile.max(0) - 1e-6).all():
        return np.arange(len(profile))
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(profile.T + 1e-6 * np.eye(len(profile)), maximize=True)[1]
