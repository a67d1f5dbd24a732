"""What readers are asked about a finding that is present."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from typing_extensions import TypedDict

SIDES = ("left", "right", "bilateral", "midline")


class QuestionKind(StrEnum):
    CHOICE = "choice"
    CHOICES = "choices"
    GRADE = "grade"
    NUMBER = "number"
    SLICE = "slice"
    SIDE = "side"
    MASK = "mask"
    LESIONS = "lesions"


class When(StrEnum):
    #: Of each reader who ticks the finding.
    READ = "read"
    #: Of a panel of its own, once the finding has come out positive.
    AFTER = "after"


class Mark(StrEnum):
    POINT = "point"
    BOX = "box"
    DIAMETER = "diameter"
    MASK = "mask"


class Option(NamedTuple):
    #: What is stored and exported. The name can be reworded without touching it.
    value: str
    name: str


class OptionRecord(TypedDict):
    value: str
    name: str


class LesionQuestionRecord(TypedDict):
    id: str
    kind: QuestionKind
    name: str
    definition: str
    when: When | None
    options: list[OptionRecord]
    unit: str
    min: float | None
    max: float | None
    tolerance: float | None
    mark: Mark | None
    series: str
    depends_on: str | None
    if_answer: list[str]
    retired: bool


class QuestionRecord(LesionQuestionRecord):
    questions: list[LesionQuestionRecord]


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    kind: QuestionKind
    name: str
    definition: str = ""
    #: None for a lesion's question, which is asked with its lesion.
    when: When | None = None
    #: A grade's are in rising order.
    options: tuple[Option, ...] = ()
    unit: str = ""
    min: float | None = None
    max: float | None = None
    #: Answers that are no further apart agree: in the unit of a number, or in mm for a slice.
    tolerance: float | None = None
    mark: Mark | None = None
    #: Words of the description of the series that it is answered on; empty for the primary one.
    series: str = ""
    #: It is asked only if the answer to this earlier question is, or holds, one of `if_answer`.
    depends_on: str | None = None
    if_answer: tuple[str, ...] = ()
    retired: bool = False
    #: Asked of each lesion.
    questions: tuple["Question", ...] = ()

    @property
    def values(self) -> tuple[str, ...]:
        """The answers to pick from, if there are any."""
        return SIDES if self.kind == QuestionKind.SIDE else tuple(o.value for o in self.options)

    def is_answered_by(self, earlier: "Question") -> bool:
        """Whether answers to an earlier form of it still say what is asked now."""
        before = {question.id: question for question in earlier.questions}
        return self._meaning == earlier._meaning and all(
            each.id in before and each.is_answered_by(before[each.id]) for each in self.questions
        )

    @property
    def _meaning(self) -> tuple[object, ...]:
        values = self.values if self.kind == QuestionKind.GRADE else frozenset(self.values)
        condition = self.depends_on, frozenset(self.if_answer)
        return self.kind, values, self.unit, self.mark, self.series.casefold(), condition

    def to_dict(self) -> QuestionRecord:
        return {**self._own_fields(), "questions": [each._own_fields() for each in self.questions]}

    def _own_fields(self) -> LesionQuestionRecord:
        return {
            "id": self.id,
            "kind": self.kind,
            "name": self.name,
            "definition": self.definition,
            "when": self.when,
            "options": [{"value": value, "name": name} for value, name in self.options],
            "unit": self.unit,
            "min": self.min,
            "max": self.max,
            "tolerance": self.tolerance,
            "mark": self.mark,
            "series": self.series,
            "depends_on": self.depends_on,
            "if_answer": list(self.if_answer),
            "retired": self.retired,
        }

    def to_entry(self) -> dict[str, object]:
        """As a person would write it: in plain values, and without what is empty."""
        entry = dict(self._own_fields()) | {
            "options": [o.value if o.name == o.value else o._asdict() for o in self.options],
            "questions": [each.to_entry() for each in self.questions],
        }
        return {
            field: str(value) if isinstance(value, StrEnum) else value
            for field, value in entry.items()
            if value or isinstance(value, float)
        }


#: What a finding's `side: true` and `mask: true` stand for.
SIDE = Question("side", QuestionKind.SIDE, "Side", when=When.AFTER)
MASK = Question("mask", QuestionKind.MASK, "Mask", when=When.AFTER)


def applying(questions: Sequence[Question], answers: Mapping[str, object]) -> Iterator[Question]:
    """Those of the questions that someone who gave these answers is asked."""
    asked = set()
    for question in questions:
        answer = answers.get(question.depends_on or "")
        given = answer if isinstance(answer, list | tuple) else [answer]
        is_met = question.depends_on in asked and any(v in question.if_answer for v in given)
        if question.depends_on is None or is_met:
            asked.add(question.id)
            yield question
