"""A study's headline: means over findings, and recall against precision by criticality.

Every finding is resampled with the same readers and patients, so a mean's interval allows for the
way in which findings go together.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from radquorum.evaluation.intervals import Estimate
from radquorum.evaluation.options import Comparison
from radquorum.evaluation.readers import bootstrap
from radquorum.evaluation.readers.bootstrap import Samples, percentile_estimate
from radquorum.evaluation.readers.family import Subject
from radquorum.evaluation.readers.results import Calls, Difference, Mean


@dataclass
class Sampled:
    """One finding's figures in every sample, by the figure's name: `auc` or `mcc`."""

    #: (arm, sample)
    readers: dict[str, np.ndarray] = field(default_factory=dict)
    #: (2, sample): the model, and the last arm's readers on the cases that it scored.
    model: dict[str, np.ndarray] = field(default_factory=dict)
    #: `bootstrap.sampled_counts` of each arm.
    counts: np.ndarray | None = None


class Headline:
    """Takes the findings one at a time, so that their counts need not all be kept."""

    def __init__(self, arms: list[str], samples: Samples, settings: Comparison) -> None:
        self._arms, self._samples = arms, samples
        self._margins = {"auc": settings.auc_margin, "mcc": settings.mcc_margin}
        self._readers = defaultdict[tuple[str, str], list[np.ndarray]](list)
        self._model = defaultdict[tuple[str, str], list[np.ndarray]](list)
        self._counts: dict[int, np.ndarray] = {}
        self._positives = defaultdict[int, list[int]](list)

    def add(self, subject: Subject, positives: int, sampled: Sampled) -> None:
        over = "parents" if subject.is_parent else "leaves"
        for gathered, figures in ((self._readers, sampled.readers), (self._model, sampled.model)):
            for figure, values in figures.items():
                if not np.isnan(values[:, 0]).any():
                    gathered[over, figure].append(values)
        level = subject.criticality
        if level and not subject.is_parent and sampled.counts is not None:
            self._counts[level] = self._counts.get(level, 0) + sampled.counts
            self._positives[level].append(positives)

    def means(self) -> list[Mean]:
        order = [(over, figure) for figure in self._margins for over in ("parents", "leaves")]
        return [self._mean(*which) for which in order if self._readers[which]]

    def _mean(self, over: str, figure: str) -> Mean:
        def difference(pair: np.ndarray) -> Difference:
            change = bootstrap.percentile_inference(pair[0] - pair[1])
            return Difference.of(change, self._margins[figure])

        findings, compared = self._readers[over, figure], self._model[over, figure]
        arms = _over_findings(findings)
        mean = Mean(over, figure, len(findings), self._by_arm(arms))
        if len(arms) == 2:
            mean.difference = difference(arms)
        if compared:
            pair = _over_findings(compared)
            mean.model, mean.model_findings = percentile_estimate(pair[0]), len(compared)
            mean.model_difference = difference(pair)
        return mean

    def _by_arm(self, values: np.ndarray) -> dict[str, Estimate]:
        return dict(zip(self._arms, map(percentile_estimate, values), strict=True))

    def by_criticality(self) -> list[Calls]:
        """The most critical first. A level with no positive case has no recall, and is left out."""
        found = []
        for level, positives in sorted(self._positives.items(), reverse=True):
            if sum(positives):
                figures = bootstrap.call_figures(self._counts[level])
                recall, precision = (
                    self._by_arm(self._samples.over_readers(figures[name]))
                    for name in ("recall", "precision")
                )
                found.append(Calls(level, len(positives), sum(positives), recall, precision))
        return found


def _over_findings(findings: list[np.ndarray]) -> np.ndarray:
    """A sample that has drawn no positive case of a finding goes without that finding."""
    values = np.stack(findings)
    known = ~np.isnan(values).any(1, keepdims=True)
    return np.where(known, values, 0).sum(0) / np.where(known.any(0), known.sum(0), np.nan)
