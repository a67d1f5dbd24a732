"""Where one lesion is, for each way of marking it. Places are in LPS mm.

A mark's value has its `series`, its `centre`, its `diameter` (None for a point), and its `points`
or its `mask`. `span` is the size by which it is matched with other readers' marks.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from app.imaging.geometry import Floats, Geometry
from app.questions.context import Context
from app.questions.kinds.base import Combined, Value, is_number
from app.questions.kinds.mask import Region
from app.questions.kinds.number import Number
from app.questions.kinds.records import Comparison
from ontology import Mark, Question, QuestionKind
from radquorum.errors import InputError

#: Two readers who click on one lesion can be this far apart, and more on a large one.
POINT_SPAN_MM = 8.0
LONGEST_MM = 1000.0
#: Its range sets only the least tolerance, of 2 mm.
DIAMETER = Number(Question("diameter", QuestionKind.NUMBER, "Diameter", unit="mm", min=0, max=200))


def _rounded(points: Floats) -> Any:
    return (points.round(3) + 0.0).tolist()  # Adding zero turns -0.0 into 0.0.


class Point:
    """The other marks differ from this one only where they say so."""

    #: The field of a given lesion that holds its mark.
    field: ClassVar[str] = "points"
    count: ClassVar[int] = 1

    def __init__(self, question: Question) -> None:
        self.question = question

    def check(self, given: object, context: Context) -> Value:
        if not (
            isinstance(given, list)
            and len(given) == self.count
            and all(isinstance(p, list) and len(p) == 3 and all(map(is_number, p)) for p in given)
        ):
            raise InputError(f"its `points` are a list of {self.count}, each [x, y, z] in LPS mm.")
        series, points = context.series_id(self.question), np.array(given, float)
        geometry = context.geometry(series)
        index = geometry.to_index(points.mean(0))
        if (index < -1).any() or (index > geometry.shape).any():
            raise InputError("it lies outside its series. Give patient coordinates, in LPS mm.")
        value = self._at(points, series, context)
        if value["diameter"] is not None and not 0 < value["diameter"] <= LONGEST_MM:
            raise InputError(f"its two points must differ, by up to {LONGEST_MM:,.0f} mm.")
        return value

    def _at(self, points: Floats, series: int, context: Context) -> Value:
        diameter = self._diameter(points, context.geometry(series))
        return self._value(points.mean(0), diameter, series, context) | {"points": _rounded(points)}

    def _value(
        self, centre: Floats, diameter: float | None, series: int, context: Context
    ) -> dict[str, Any]:
        geometry = context.geometry(series)
        at = int(np.clip(round(geometry.to_index(centre)[0]), 0, geometry.shape[0] - 1))
        # Marks on neighbouring slices are within reach of each other, however thick those are.
        span = max(diameter or POINT_SPAN_MM, 2 * float(geometry.slice_widths[at]))
        return {
            "series": series,
            "centre": _rounded(centre),
            "diameter": diameter and round(diameter, 3),
            "span": round(span, 3),
        }

    def _diameter(self, points: Floats, geometry: Geometry) -> float | None:
        return None

    def shown(self, value: Value, context: Context) -> Any:
        return value["points"]

    def combine(self, marks: Mapping[str, Value], habits: Any, context: Context) -> Combined:
        """`habits` are the readers' with diameters. The centre is the median of theirs."""
        series = next(iter(marks.values()))["series"]
        centre = np.median([each["centre"] for each in marks.values()], axis=0)
        found = self._around(marks, habits, context.geometry(series), context)
        return replace(found, value=self._at(centre + found.value, series, context))

    def _around(
        self, marks: Mapping[str, Value], habits: Any, geometry: Geometry, context: Context
    ) -> Combined:
        """Its value is the points, less the centre."""
        return Combined(np.zeros((1, 3)))

    def compare(self, value: Value, key: Value, context: Context) -> list[Comparison]:
        """What is judged of a mark, beyond that it matches the key's."""
        return []


class Diameter(Point):
    count = 2

    def _diameter(self, points: Floats, geometry: Geometry) -> float:
        return float(np.linalg.norm(points[1] - points[0]))

    def _around(
        self, marks: Mapping[str, Value], habits: Any, geometry: Geometry, context: Context
    ) -> Combined:
        """The length is agreed as any number is, and lies as the reader's that is nearest to it."""
        found = DIAMETER.combine({by: m["diameter"] for by, m in marks.items()}, habits, context)
        length = found.value or min(each["diameter"] for each in marks.values())
        nearest = min(marks.values(), key=lambda m: (abs(m["diameter"] - length), m["points"]))
        half = np.diff(nearest["points"], axis=0)[0] * length / nearest["diameter"] / 2
        return Combined(np.array([-half, half]), found.reasons)

    def compare(self, value: Value, key: Value, context: Context) -> list[Comparison]:
        return [DIAMETER.compare(value["diameter"], key["diameter"], context)]


def _axes(geometry: Geometry) -> Floats:
    return np.array([geometry.orientation[:3], geometry.orientation[3:], geometry.normal])


class Box(Point):
    """Two opposite corners. Its edges run along the series' rows, columns and normal, and its
    diameter is the longest of them."""

    count = 2

    def _edges(self, points: Any, geometry: Geometry) -> Floats:
        return np.abs(_axes(geometry) @ np.subtract(points[1], points[0]))

    def _diameter(self, points: Floats, geometry: Geometry) -> float:
        return float(self._edges(points, geometry).max())

    def _around(
        self, marks: Mapping[str, Value], habits: Any, geometry: Geometry, context: Context
    ) -> Combined:
        edges = np.median([self._edges(m["points"], geometry) for m in marks.values()], axis=0)
        half = edges @ _axes(geometry) / 2
        return Combined(np.array([-half, half]))


class Outline(Point):
    """A mask. Its centre is that of its volume, and its diameter that of a ball as large."""

    field = "mask"

    @property
    def _region(self) -> Region:
        return Region(replace(self.question, name="its mask"))

    def _of(self, region: Value, context: Context) -> Value:
        centres, volumes = context.mask(region["key"]).pieces(context.geometry(region["series"]))
        diameter = math.cbrt(6000 * region["volume_ml"] / math.pi)
        centre = np.average(centres, axis=0, weights=volumes)
        return self._value(centre, diameter, region["series"], context) | {"mask": region}

    def check(self, given: object, context: Context) -> Value:
        return self._of(self._region.check(given, context), context)

    def shown(self, value: Value, context: Context) -> Any:
        return self._region.shown(value["mask"], context)

    def combine(self, marks: Mapping[str, Value], habits: Any, context: Context) -> Combined:
        found = self._region.combine({by: m["mask"] for by, m in marks.items()}, None, context)
        # Masks with nothing in common are in dispute, and one of them stands in until then.
        region = found.value or next(iter(marks.values()))["mask"]
        reasons = [why for why in found.reasons if why == "overlap"]
        figures = {"probability": found.figures["probability"]}
        return Combined(self._of(region, context), reasons, figures, found.overlaps)

    def compare(self, value: Value, key: Value, context: Context) -> list[Comparison]:
        return [self._region.compare(value["mask"], key["mask"], context)]


MARKS = {Mark.POINT: Point, Mark.DIAMETER: Diameter, Mark.BOX: Box, Mark.MASK: Outline}
