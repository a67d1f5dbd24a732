"""One question with any number of labels: its fit, its stored parameters and its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from consensus.archive import pack, unpack
from consensus.ballots import Ballots
from consensus.correction import Correction
from consensus.correlation import USUAL_TRUST, discount
from consensus.dawid_skene import Parameters, solve
from consensus.em import Method, check_method
from consensus.expectation import Expectation
from consensus.model import Rates
from consensus.names import align, look_up, positions
from consensus.odds import TINY, expit, logit, softmax
from consensus.panels import Panels
from consensus.performance import Performance, measure_performance
from consensus.reads import Truth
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
    correction: Correction | None = None

    def score(self, votes: Votes, *, truth: Mapping[Any, Any] | None = None) -> np.ndarray:
        """(case, label) probabilities, in the order of this model's labels; NaN with no vote."""
        ballot = Ballots(votes.with_labels(self.labels), self.method, truth)
        scores = ballot.shares if self.method == "majority" else self._posterior(ballot)
        scores[~ballot.voted] = np.nan
        return ballot.fix_known(scores)

    def _posterior(self, ballot: Ballots) -> np.ndarray:
        joint = self._joint(ballot)
        if self.method == "pooled":
            prior, best = np.log(self.prevalence), joint.argmax(1)
            lead = joint.max(1, keepdims=True) - joint
            joint = -discount(lead, prior[best, None] - prior, self.trust)
        scores = softmax(joint)
        return self._corrected(scores, ballot.cast, self.correction) if self.correction else scores

    def _corrected(self, scores: np.ndarray, votes: Votes, correction: Correction) -> np.ndarray:
        panels = _as_findings(votes)
        rows = align(votes.readers, positions(self.readers))
        correct = correction.aligned(rows, np.arange(panels.shape[1])).on(panels)
        odds = _log_odds(scores)
        scores = np.vstack([expit(correct(block, odds[block])) for block in panels.blocks()])
        if scores.shape[1] == 1:
            return np.hstack([1 - scores, scores])
        return scores / scores.sum(1, keepdims=True)

    def log_likelihood(self, votes: Votes) -> float:
        joint = self._joint(Ballots(votes.with_labels(self.labels), "classic", None))
        return float(np.logaddexp.reduce(joint, axis=1).sum())

    def choose(self, scores: np.ndarray) -> list[Any]:
        """Each case's likeliest label, or None where the likeliest are tied or nobody voted."""
        tied = (scores >= scores.max(1, keepdims=True) - 1e-9).sum(1) != 1
        names = [*self.labels, None]
        return [names[at] for at in np.where(tied, -1, scores.argmax(1)).tolist()]

    def to_bytes(self) -> bytes:
        """For `from_bytes`. Readers' names and labels must be text or numbers."""
        arrays = {"prevalence": self.prevalence, "confusion": self.confusion}
        return pack([self.method, self.readers, self.labels, self.trust], arrays, self.correction)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        (method, readers, labels, trust), arrays, correction = unpack(stored)
        return cls(method, readers, labels, trust=trust, correction=correction, **arrays)

    def _joint(self, ballot: Ballots) -> np.ndarray:
        return ballot.joint(self._parameters(ballot.cast))

    def _parameters(self, votes: Votes) -> Parameters:
        rows = np.append(align(votes.readers, positions(self.readers)), -1)
        confusion = self.confusion[rows].transpose(1, 2, 0)
        return Parameters(self.prevalence[:, None], confusion[..., None])


@dataclass(frozen=True)
class QuestionFit:
    """A fitted `model`, with the `votes` that it was fitted to. `scores` is (case, label)."""

    model: QuestionModel
    votes: Votes = field(repr=False)
    scores: np.ndarray = field(repr=False)
    sweeps: int
    converged: bool
    ordered: bool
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
            np.stack([self._trials.sum(1, keepdims=True) - self._trials, self._trials]),
            pooled=pooled,
        )


def fit_question(
    votes: Votes,
    method: Method = "pooled",
    *,
    ordered: bool = False,
    truth: Mapping[Any, Any] | None = None,
    history: Mapping[Any, np.ndarray] | None = None,
    start: QuestionModel | None = None,
    tolerance: float | None = None,
    max_sweeps: int = 1000,
) -> QuestionFit:
    """Fit one question. The options are those of `fit_findings`.

    With `ordered`, the labels are grades, in their order. `truth` maps a case to its label, and
    `history` a reader to (true label, vote) counts.
    """
    check_method(method)
    if ordered and method != "pooled":
        raise InputError(f"The {method} method takes no account of order. Use pooled for grades.")
    readers, labels = len(votes.readers), len(votes.labels)
    if readers * labels**2 > _MOST_RATES:
        raise InputError(
            f"{readers:,} readers and {labels} labels are too many rates to estimate. "
            "Merge labels, or split the table."
        )
    ballot = Ballots(votes, method, truth)
    first = start._parameters(votes) if start and list(start.labels) == list(votes.labels) else None
    past = _align_history(history or {}, votes).transpose(1, 2, 0)[..., None]
    found = solve(
        ballot,
        method,
        past=past,
        start=first,
        tolerance=tolerance,
        max_sweeps=max_sweeps,
        ordered=ordered and labels > 2,
    )
    prevalence, confusion = (each[..., 0] for each in found.parameters)
    model = QuestionModel(
        method, votes.readers, votes.labels, prevalence, confusion.transpose(2, 0, 1), found.trust
    )
    if method == "pooled" and truth:
        model = replace(model, correction=_teach(model, ballot))
    posterior = ballot.shares if method == "majority" else ballot.posterior(found.parameters)
    scores, trials = model.score(votes, truth=truth), found.trials[..., 0].T
    return QuestionFit(
        model, votes, scores, found.sweeps, found.converged, ordered, posterior, trials
    )


def _as_findings(votes: Votes) -> Panels:
    """A correction takes each label as a finding. Of two labels, the second says everything."""
    return Panels(votes.as_reads(first=int(len(votes.labels) == 2)), share_repeats=True)


def _log_odds(scores: np.ndarray) -> np.ndarray:
    """Of the labels that `_as_findings` keeps."""
    return logit(np.clip(scores[:, int(scores.shape[1] == 2) :], TINY, 1 - TINY))


def _teach(model: QuestionModel, ballot: Ballots) -> Correction | None:
    # SciPy takes longer to load than a small table takes to fit.
    from consensus.teaching import teach

    panels, scores = _as_findings(ballot.cast), model._posterior(ballot)
    row, findings = positions(ballot.cast.cases), panels.shape[1]
    order = np.argsort(ballot.known)
    order = order[ballot.voted[ballot.known[order]]]
    present = np.eye(scores.shape[1], dtype=bool)[ballot.answers[order], -findings:]
    case, finding = np.indices(present.shape).reshape(2, -1)
    return teach(
        panels,
        lambda some: _log_odds(scores[look_up(some.reads.cases, row)]).__getitem__,
        Truth(ballot.known[order][case], finding, present.ravel()),
        None,
        np.ones(findings, bool),
    )


def _align_history(history: Mapping[Any, np.ndarray], votes: Votes) -> np.ndarray:
    shape = (len(votes.labels),) * 2
    past = np.zeros((len(votes.readers), *shape))
    for row, reader in enumerate(votes.readers):
        if reader in history:
            if np.shape(history[reader]) != shape or np.min(history[reader]) < 0:
                raise InputError(f"The history of {reader} must be {shape} counts: truth by vote.")
            past[row] = history[reader]
    return past
