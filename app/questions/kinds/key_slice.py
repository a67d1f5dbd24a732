"""The slice that shows a finding best. It is given as its index in the series, from 0.

Its value adds the series, the slice's centre, and its `height` in mm along the series' normal.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from app.questions.context import Context
from app.questions.kinds.base import Combined, Kind, Panel, Stored, Value, most_agree
from app.questions.kinds.records import AnswerRow, Comparison, Measure
from ontology import QuestionKind

USUAL_TOLERANCE_MM = 10.0


class KeySlice(Kind, kind=QuestionKind.SLICE):
    editor = "slice"
    has_habits = False

    def _agree(self, *values: Value) -> bool:
        tolerance = self.question.tolerance
        heights = [each["height"] for each in values]
        return most_agree(heights, USUAL_TOLERANCE_MM if tolerance is None else tolerance)

    def check(self, given: object, context: Context) -> Value:
        geometry = context.geometry(series := context.series_id(self.question))
        slices, rows, columns = geometry.shape
        if type(given) is not int or not 0 <= given < slices:
            raise self.refusal(f"give a slice's index, from 0 to {slices - 1}.")
        centre = geometry.to_patient([given, (rows - 1) / 2, (columns - 1) / 2])
        return {
            "slice": given,
            "series": series,
            "centre": centre.round(3).tolist(),
            "height": round(float(geometry.heights[given]), 3),
        }

    def parse(self, cell: str) -> object:
        try:
            return int(cell)
        except ValueError:
            return cell

    def shown(self, value: Value, context: Context) -> Any:
        return value["slice"]

    def text(self, value: Value) -> str:
        return f"slice {value['slice'] + 1}"

    def combine(self, votes: Mapping[str, Value], habits: Any, context: Context) -> Combined:
        """The middle one of the readers' slices or, of two in the middle, the lower."""
        rising = sorted(votes.values(), key=lambda each: each["height"])
        return Combined(rising[(len(rising) - 1) // 2], [] if self._agree(*rising) else ["slice"])

    def compare(self, value: Value, key: Value, context: Context) -> Comparison:
        return Comparison.of(self._agree(value, key))

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        from consensus.closeness import limits_between_readers
        from consensus.numbers import Measurements

        heights = (
            (at, by, value["height"])
            for at, panel in enumerate(panels)
            for by, value in panel.votes.items()
        )
        found = limits_between_readers(Measurements.from_records(heights))
        return self.measure("Limits of agreement", found.cases, found.bias, found.low, found.high)

    def rows(self, value: Value, figures: Stored) -> Iterator[AnswerRow]:
        place = dict(zip("xyz", value["centre"], strict=True))
        at = value["slice"]
        yield self.row(figures, value=str(at), slice=at, series_id=value["series"], **place)
