"""One of some options that are in order, agreed by the ordinal model."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from app.questions.context import Context
from app.questions.kinds.base import Panel
from app.questions.kinds.choice import Choice
from app.questions.kinds.records import Comparison, Measure
from ontology import QuestionKind


class Grade(Choice, kind=QuestionKind.GRADE):
    is_ordered = True

    def possible(self, named: set[str]) -> list[str]:
        steps = [self.question.values.index(each) for each in named]
        return list(self.question.values[min(steps) : max(steps) + 1])

    def is_doubtful(
        self, best: str, score: float, votes: Mapping[str, str], context: Context
    ) -> bool:
        """Readers are often a step apart, so that is no dispute if most of them gave the grade."""
        is_usual = 2 * list(votes.values()).count(best) > len(votes)
        is_close = is_usual and len(self.possible(set(votes.values()))) <= 2
        return not is_close and super().is_doubtful(best, score, votes, context)

    def compare(self, value: str, key: str, context: Context) -> Comparison:
        grades = self.question.values
        apart = abs(grades.index(value) - grades.index(key)) / (len(grades) - 1)
        return Comparison.of(value == key, 1 - apart)

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        from consensus.closeness import weighted_kappa

        return self.kappa("Weighted kappa", len(panels), weighted_kappa(self.votes(panels)))

    def of_readers(self, panels: Sequence[Panel]) -> Iterator[tuple[str, Measure]]:
        step = self.question.values.index
        leans = (
            (by, step(value) - fmean(map(step, panel.others(by))))
            for panel in panels
            for by, value in panel.votes.items()
        )
        yield from super().of_readers(panels)
        yield from self.means("Grades above others", leans)
