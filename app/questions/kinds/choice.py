"""One of some options, agreed by Dawid–Skene. Its value is the option's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import consensus
from app.questions.context import Context
from app.questions.kinds.base import Combined, Kind, Panel, Stored, records_of, truth_of
from app.questions.kinds.records import AnswerRow, Comparison, Measure
from ontology import QuestionKind

if TYPE_CHECKING:
    from consensus.agreement import Coefficient


class Choice(Kind, kind=QuestionKind.CHOICE):
    editor = "one"
    is_ordered: ClassVar[bool] = False

    def check(self, given: object, context: Context) -> str:
        if not isinstance(given, str) or given not in self.question.values:
            raise self.refusal(f"give one of {', '.join(self.question.values)}.")
        return str(given)

    def parse(self, cell: str) -> str:
        spelt = {name.casefold(): value for value, name in self.question.options}
        spelt |= {value.casefold(): value for value in self.question.values}
        return spelt.get(cell.strip().casefold(), cell)

    def text(self, value: str) -> str:
        return dict(self.question.options).get(value, value)

    def votes(self, panels: Sequence[Panel]) -> "consensus.Votes":
        return consensus.Votes.from_records(records_of(panels), self.question.values)

    def learn(self, panels: Sequence[Panel]) -> "consensus.QuestionModel":
        votes, truth = self.votes(panels), truth_of(panels)
        return consensus.fit_question(votes, ordered=self.is_ordered, truth=truth).model

    def scores(
        self, votes: Mapping[str, str], habits: "consensus.QuestionModel"
    ) -> dict[str, float]:
        row = habits.score(self.votes([Panel(votes)]))[0]
        return dict(zip(habits.labels, row.tolist(), strict=True))

    def combine(
        self, votes: Mapping[str, str], habits: "consensus.QuestionModel", context: Context
    ) -> Combined:
        """What all its readers say stands, however rare it has been."""
        scores, named = self.scores(votes, habits), set(votes.values())
        possible = self.possible(named)
        score = max(scores[each] for each in possible)
        best, *tied = (each for each in possible if scores[each] > score - 1e-9)
        is_disputed = tied or (len(named) > 1 and self.is_doubtful(best, score, votes, context))
        reasons = [str(self.question.kind)] if is_disputed else []
        return Combined(None if tied else best, reasons, {"score": score})

    def possible(self, named: set[str]) -> list[str]:
        """The options that votes for these can come to."""
        return sorted(named)

    def is_doubtful(
        self, best: str, score: float, votes: Mapping[str, str], context: Context
    ) -> bool:
        return score < context.settings.least_score

    def compare(self, value: str, key: str, context: Context) -> Comparison:
        return Comparison.of(value == key)

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        found = consensus.measure_agreement(self.votes(panels)).fleiss_kappa
        return self.kappa("Fleiss' kappa", len(panels), found)

    def of_readers(self, panels: Sequence[Panel]) -> Iterator[tuple[str, Measure]]:
        shares = (
            (by, (others := panel.others(by)).count(value) / len(others))
            for panel in panels
            for by, value in panel.votes.items()
        )
        return self.means("Same as others", shares)

    def kappa(self, name: str, cases: int, found: "Coefficient") -> Iterator[Measure]:
        reach = 1.96 * found.standard_error
        ends = max(found.value - reach, -1), min(found.value + reach, 1)
        return self.measure(name, cases, found.value, *ends)

    def rows(self, value: str, figures: Stored) -> Iterator[AnswerRow]:
        yield self.row(figures, value=value)
