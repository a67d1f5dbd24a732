"""A measurement, agreed by a robust estimate that allows for each reader's bias and spread."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from app.questions.context import Context
from app.questions.kinds.base import (
    Combined,
    Kind,
    Panel,
    Stored,
    is_number,
    most_agree,
    records_of,
    truth_of,
)
from app.questions.kinds.records import AnswerRow, AskedQuestion, Comparison, Measure
from consensus.numbers import Measurements, NumbersModel, fit_numbers
from ontology import QuestionKind

#: Unless the question has a tolerance, it is the greater of these shares.
OF_THE_VALUE, OF_THE_RANGE = 0.2, 0.01
#: With fewer repeated measurements than this, one slip passes for a habit, and the median is safer.
LEAST_FREEDOM = 20


class Number(Kind, kind=QuestionKind.NUMBER):
    editor = "number"

    @property
    def _range(self) -> tuple[float, float]:
        return self.question.min or 0.0, self.question.max or 0.0

    def _tolerance(self, value: float) -> float:
        if self.question.tolerance is not None:
            return self.question.tolerance
        low, high = self._range
        return max(OF_THE_VALUE * abs(value), OF_THE_RANGE * (high - low))

    def described(self, series: int) -> AskedQuestion:
        is_length = self.question.unit.lower() in ("mm", "cm")
        return {**super().described(series), "from_length": is_length}

    def check(self, given: object, context: Context) -> float:
        low, high = self._range
        if not (is_number(given) and low <= given <= high):
            raise self.refusal(f"give a number from {low:g} to {self.text(high)}.")
        return float(given)

    def parse(self, cell: str) -> object:
        try:
            return float(cell.strip().removesuffix(self.question.unit))
        except ValueError:
            return cell

    def text(self, value: float) -> str:
        return f"{value:g} {self.question.unit}".strip()

    def learn(self, panels: Sequence[Panel]) -> NumbersModel:
        return fit_numbers(Measurements.from_records(records_of(panels)), truth=truth_of(panels))

    def combine(
        self, votes: Mapping[str, float], habits: NumbersModel, context: Context
    ) -> Combined:
        """Two or more readers who give the very same number, such as 0, are taken at their word."""
        given, (least, most) = list(votes.values()), self._range
        found = habits.estimate(Measurements.from_records(records_of([Panel(votes)])))
        value, low, high = (
            each if math.isnan(each) else min(max(each, min(least, *given)), max(most, *given))
            for each in (float(f"{column[0]:.5g}") for column in found)
        )
        tolerance = self._tolerance(middle := round(median(given), 9))
        if habits.freedom < LEAST_FREEDOM or (len(given) > 1 and len(set(given)) == 1):
            value = middle
        is_agreed = most_agree(given, tolerance) and abs(value - middle) <= tolerance
        interval = {} if math.isnan(low) else {"low": min(low, value), "high": max(high, value)}
        return Combined(value, [] if is_agreed or len(given) == 1 else ["number"], interval)

    def compare(self, value: float, key: float, context: Context) -> Comparison:
        return Comparison.of(most_agree([value, key], self._tolerance(key)))

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        from consensus.closeness import icc, limits_between_readers

        given = Measurements.from_records(records_of(panels))
        found, limits = icc(given), limits_between_readers(given)
        yield from self.measure(found.form, found.cases, found.value, found.low, found.high)
        yield from self.measure(
            "Limits of agreement", limits.cases, limits.bias, limits.low, limits.high
        )

    def of_readers(self, panels: Sequence[Panel]) -> Iterator[tuple[str, Measure]]:
        fit, cases = self.learn(panels), Counter(by for panel in panels for by in panel.votes)
        unit = f" ({self.question.unit})" if self.question.unit else ""
        for name, values in (("Bias", fit.bias), ("Spread", fit.standard_deviation)):
            for by, value in zip(fit.readers, values, strict=False):
                yield from ((by, each) for each in self.measure(name + unit, cases[by], value))

    def rows(self, value: float, figures: Stored) -> Iterator[AnswerRow]:
        unit = self.question.unit or None
        yield self.row(figures, value=f"{value:.15g}", number=value, unit=unit)
