"""The one fit behind findings, questions and grades.

A case's answer to a question is k with probability prevalence[k]. Given that, reader r votes j with
probability confusion[k, j, r], independently of other readers. Every array ends in an axis of
questions: one for a question, and one for each finding, whose labels are absent and present.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from consensus.correlation import USUAL_TRUST, learn_trust
from consensus.em import TOLERANCE, Method, converge
from consensus.grades import pool_grades
from consensus.odds import TINY, share
from consensus.pooling import Confusion, pool_confusion, population

#: A usual reader knows the answer this often, and otherwise guesses at its prevalence.
USUAL_KNOWLEDGE = 0.7
#: Readers are told apart only as second votes and known answers grow past about this many.
_FEW_TESTS = 50
#: What is assumed of a prevalence weighs as much as this many cases.
_PRIOR_CASES = 10


class Counts(NamedTuple):
    """`cases` is (true label, question), and `votes` (true label, vote, reader, question)."""

    cases: np.ndarray
    votes: np.ndarray


class Parameters(NamedTuple):
    """In the shapes of `Counts`, with one more reader, of whom nothing is known."""

    prevalence: np.ndarray
    confusion: np.ndarray


class Evidence(Protocol):
    """Votes arranged for the E-step, with the known answers held fixed."""

    #: (vote, reader, question) counts.
    votes: np.ndarray
    #: For each question, how many cases' answers are known.
    known_cases: np.ndarray

    def by_shares(self) -> Counts:
        """The counts if each answer is as likely as its share of the case's votes."""

    def under(self, parameters: Parameters) -> Counts: ...

    def pairs(self, parameters: Parameters) -> np.ndarray:
        """The sums of `correlation.tally_pairs`."""


@dataclass(frozen=True)
class Solution:
    parameters: Parameters
    #: (true label, reader, question): how many stand behind each row of a confusion matrix.
    trials: np.ndarray
    trust: float
    sweeps: int
    converged: bool


def usual_parameters(prevalence: np.ndarray, readers: int) -> Parameters:
    knows = USUAL_KNOWLEDGE * np.eye(len(prevalence))[..., None]
    matrix = knows + (1 - USUAL_KNOWLEDGE) * prevalence
    return Parameters(prevalence, np.repeat(matrix[:, :, None], readers + 1, 2))


def guess_prevalence(votes: np.ndarray) -> np.ndarray:
    """Each label's share of a question's votes, drawn toward its share over all questions."""
    given = votes.sum(1)
    overall = _shares(given.sum(1, keepdims=True) + 1 / len(given))
    return _shares(given + _PRIOR_CASES * overall)


def solve(
    evidence: Evidence,
    method: Method,
    *,
    past: np.ndarray,
    start: Parameters | None,
    tolerance: float | None,
    max_sweeps: int,
    ordered: bool = False,
) -> Solution:
    """`past` has readers' earlier counts, in the shape of `Counts.votes`."""
    labels, readers, questions = evidence.votes.shape
    usual = usual_parameters(guess_prevalence(evidence.votes), readers)
    first = evidence.under(usual) if method == "pooled" else evidence.by_shares()
    guess = usual.confusion[:, :, -1:]
    # Left to EM, which wrong label is given drifts until every label stands for its neighbour.
    mistakes = population(first.votes, guess)
    marked = evidence.known_cases + past.sum((0, 1, 2))
    # Only a second vote or a known answer can test a vote. With few, it keeps its face value.
    tests = np.maximum(evidence.votes.sum((0, 1)) - first.cases.sum(0), 0) + marked
    moved = 1 - np.exp(-tests / _FEW_TESTS)

    def maximise(counts: Counts) -> tuple[Parameters, np.ndarray]:
        if method == "pooled" and labels > 1:
            cases, votes = (a + moved * (b - a) for a, b in zip(first, counts, strict=True))
            cases, own = cases + _PRIOR_CASES * usual.prevalence, votes + past
            found = pool_grades(own) if ordered else pool_confusion(own, guess, mistakes)
        else:
            cases, found = counts.cases + TINY, _raw_confusion(counts.votes + past)
        return Parameters(_shares(cases), found.rates), found.trials

    def as_rows(counts: Counts) -> np.ndarray:
        return np.vstack([counts.cases, counts.votes.reshape(labels**2 * readers, questions)])

    def from_rows(rows: np.ndarray) -> Counts:
        return Counts(rows[:labels], rows[labels:].reshape(past.shape))

    if method == "majority":
        counts, sweeps, converged = first, 0, True
    else:
        rows, sweeps, converged = converge(
            lambda rows: as_rows(evidence.under(maximise(from_rows(rows))[0])),
            as_rows(evidence.under(start) if start else first),
            tolerance=TOLERANCE[method] if tolerance is None else tolerance,
            max_sweeps=max_sweeps,
        )
        counts = from_rows(rows)
    if method == "classic":
        for question in np.flatnonzero(marked == 0):
            order = _name_by_votes(counts.votes[..., question].sum(2))
            for each in counts:
                each[..., question] = each[order, ..., question]
    parameters, trials = maximise(counts)
    trust = learn_trust(evidence.pairs(parameters)) if method == "pooled" else USUAL_TRUST
    return Solution(parameters, trials, trust, sweeps, converged)


def _shares(counts: np.ndarray) -> np.ndarray:
    return np.clip(counts / counts.sum(0), TINY, 1 - TINY)


def _raw_confusion(counts: np.ndarray) -> Confusion:
    """Plain proportions. A reader with no trials, and the stranger, take everyone's."""
    trials, pooled = counts.sum(1, keepdims=True), counts.sum(2, keepdims=True)
    everyone = share(pooled, pooled.sum(1, keepdims=True), 1 / len(counts))
    return Confusion(np.concatenate([share(counts, trials, everyone), everyone], 2), trials[:, 0])


def _name_by_votes(counts: np.ndarray) -> np.ndarray:
    """The likelihood is the same however the classes are named: name each by its votes."""
    profile = counts / (counts.sum(1, keepdims=True) + TINY) + 1e-6 * np.eye(len(counts))
    if (profile.diagonal() >= profile.max(0)).all():
        return np.arange(len(profile))
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(profile.T, maximize=True)[1]
