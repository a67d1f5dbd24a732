"""The E-step for one question: from parameters to the counts that they lead one to expect."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from consensus.correlation import tally_pairs
from consensus.dawid_skene import Counts, Parameters
from consensus.em import Method
from consensus.names import look_up, positions
from consensus.odds import softmax
from consensus.votes import Votes


class Ballots:
    """One question's `Evidence`. `known` has the cases whose `answers` are fixed."""

    def __init__(self, votes: Votes, method: Method, truth: Mapping[Any, Any] | None) -> None:
        self.cast, truth = votes, truth or {}
        self.weight = votes.weights(share_repeats=method != "classic")
        self._case = votes.case.astype(np.intp)
        self._cell = votes.label.astype(np.intp) * len(votes.readers) + votes.reader
        self.known = look_up(truth, positions(votes.cases if truth else ()), "case")
        self.answers = look_up(truth.values(), positions(votes.labels), "label")
        self.voted = np.bincount(votes.case, minlength=len(votes.cases)) > 0
        self.known_cases = np.array([len(truth)])
        self.votes = self._count(self.weight)

    @cached_property
    def shares(self) -> np.ndarray:
        tally = self.cast.tally(self.weight)
        tally[~self.voted] = 1
        return self.fix_known(tally / tally.sum(1, keepdims=True))

    def fix_known(self, scores: np.ndarray) -> np.ndarray:
        scores[self.known] = np.eye(scores.shape[1])[self.answers]
        return scores

    def joint(self, parameters: Parameters) -> np.ndarray:
        """(case, label) log probabilities of each label together with the case's votes."""
        prevalence, confusion = parameters
        evidence = np.log(confusion[:, :, :-1]).reshape(len(prevalence), -1)
        sums = [
            np.bincount(self._case, row[self._cell] * self.weight, len(self.voted))
            for row in evidence
        ]
        return (sums + np.log(prevalence)).T

    def posterior(self, parameters: Parameters) -> np.ndarray:
        return self.fix_known(softmax(self.joint(parameters)))

    def by_shares(self) -> Counts:
        return self._counts(self.shares)

    def under(self, parameters: Parameters) -> Counts:
        return self._counts(self.posterior(parameters))

    def pairs(self, parameters: Parameters) -> np.ndarray:
        single = self.weight == 1
        case, reader, label = (
            each[single] for each in (self._case, self.cast.reader, self.cast.label)
        )
        pairs = np.zeros(3)
        for true, chance in enumerate(self.posterior(parameters).T):
            residual = (label == true) - parameters.confusion[true, true, reader, 0]
            sums = (np.bincount(case, residual**power, len(chance)) for power in (0, 1, 2))
            pairs += tally_pairs(chance, *sums)
        return pairs

    def _counts(self, posterior: np.ndarray) -> Counts:
        votes = [self._count(column[self._case] * self.weight) for column in posterior.T]
        return Counts((self.voted @ posterior)[:, None], np.array(votes))

    def _count(self, weights: np.ndarray) -> np.ndarray:
        shape = len(self.cast.labels), len(self.cast.readers), 1
        return np.bincount(self._cell, weights, shape[0] * shape[1]).reshape(shape)
