"""What every kind of question says of itself.

An answer has two forms. What a page sends and is shown is *given*; what `check` makes of that, and
the database keeps, is a *value*. Both are plain JSON. No method here is ever handed "cannot tell".
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, ClassVar, NamedTuple, TypeGuard

from app.questions.context import Context
from app.questions.kinds.records import (
    AnswerRow,
    AskedQuestion,
    Comparison,
    Editor,
    LesionRow,
    Measure,
    Overlap,
)
from ontology import Question, QuestionKind
from radquorum.errors import InputError

Value = Any
#: `Figures` as they are stored, with values in place of what is shown.
Stored = Mapping[str, Any]


class Panel(NamedTuple):
    """The votes on one finding of one case, or on one lesion, by pseudonym."""

    votes: Mapping[str, Value]
    decided: Value = None

    def others(self, reader: str) -> list[Value]:
        """What a reader's vote is set against: the decision, or else their colleagues' votes."""
        if self.decided is not None:
            return [self.decided]
        return [value for by, value in self.votes.items() if by != reader]


@dataclass
class Combined:
    #: None if the votes leave no likeliest answer.
    value: Value
    #: Why an adjudicator must look: keys of `REASONS`.
    reasons: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    overlaps: list[Overlap] = field(default_factory=list)


_KINDS: dict[QuestionKind, type["Kind"]] = {}


class Kind(ABC):
    editor: ClassVar[Editor]
    #: It takes minutes of drawing, not seconds of choosing.
    is_drawn: ClassVar[bool] = False
    #: Whether `learn` finds anything.
    has_habits: ClassVar[bool] = True

    def __init_subclass__(cls, kind: QuestionKind) -> None:
        _KINDS[kind] = cls

    def __init__(self, question: Question) -> None:
        self.question = question

    # Editing and checking.

    def described(self, series: int) -> AskedQuestion:
        question = self.question
        return {
            "id": question.id,
            "kind": question.kind,
            "name": question.name,
            "definition": question.definition,
            "editor": self.editor,
            "options": [{"value": value, "name": name} for value, name in question.options],
            "unit": question.unit,
            "min": question.min,
            "max": question.max,
            "from_length": False,
            "mark": question.mark,
            "depends_on": question.depends_on,
            "if_answer": list(question.if_answer),
            "series": series,
            "questions": [],
        }

    @abstractmethod
    def check(self, given: object, context: Context) -> Value:
        """Refuses what does not answer the question."""

    def refusal(self, remedy: str) -> InputError:
        return InputError(f"{self.question.name}: {remedy}")

    def parse(self, cell: str) -> object:
        """What a table's cell gives, still to be checked."""
        raise self.refusal("a table cannot hold this. Mark it on the images.")

    def shown(self, value: Value, context: Context) -> Any:
        """The inverse of `check`."""
        return value

    def shown_figures(self, figures: Stored, context: Context) -> Any:
        return figures

    @abstractmethod
    def text(self, value: Value) -> str:
        """In a few words."""

    def takes_mask(self, *, of_lesion: bool) -> bool:
        """Whether a mask can be painted for it, or for one of its lesions."""
        return False

    def masks(self, value: Value) -> dict[str, str]:
        """The keys of its masks, by their lesion's place in the list, or by an empty name."""
        return {}

    # Combining.

    def learn(self, panels: Sequence[Panel]) -> Any:
        """Readers' habits, from at least one vote."""
        return None

    @abstractmethod
    def combine(self, votes: Mapping[str, Value], habits: Any, context: Context) -> Combined:
        """Of at least one vote."""

    # Comparing and exporting.

    @abstractmethod
    def compare(self, value: Value, key: Value, context: Context) -> Comparison: ...

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        """Of panels that each have two votes or more."""
        yield from ()

    def of_readers(self, panels: Sequence[Panel]) -> Iterator[tuple[str, Measure]]:
        """Each reader's habits, by pseudonym. A panel has two votes or more, or a decision."""
        yield from ()

    def means(
        self, name: str, values: Iterable[tuple[str, float]]
    ) -> Iterator[tuple[str, Measure]]:
        """The mean of each reader's values."""
        own = defaultdict[str, list[float]](list)
        for reader, value in values:
            own[reader].append(value)
        for reader, each in own.items():
            yield from ((reader, one) for one in self.measure(name, len(each), fmean(each)))

    @abstractmethod
    def rows(self, value: Value, figures: Stored) -> Iterator[AnswerRow]: ...

    def row(self, figures: Stored, **columns: Any) -> AnswerRow:
        known = {name: figures.get(name) for name in ("score", "low", "high", "votes")}
        return AnswerRow(self.question.id, **known, **columns)

    def lesions(self, value: Value, figures: Stored) -> Iterator[LesionRow]:
        yield from ()

    def measure(
        self, name: str, cases: int, value: float, low: float = math.nan, high: float = math.nan
    ) -> Iterator[Measure]:
        """Nothing, where the figure is undefined."""
        if math.isfinite(value):
            ends = (float(end) if math.isfinite(end) else None for end in (low, high))
            yield Measure(self.question.id, name, float(value), next(ends), next(ends), cases)


def of(question: Question) -> Kind:
    return _KINDS[question.kind](question)


def is_number(given: object) -> TypeGuard[float]:
    return isinstance(given, int | float) and not isinstance(given, bool) and abs(given) < 1e15


def most_agree(numbers: Sequence[float], tolerance: float) -> bool:
    """Whether more than half of them are no further apart than that."""
    rising, half = sorted(numbers), len(numbers) // 2
    spans = (high - low for low, high in zip(rising, rising[half:], strict=False))
    return min(spans) <= tolerance + 1e-9


def records_of(panels: Sequence[Panel]) -> list[tuple[int, str, Value]]:
    return [(at, *vote) for at, panel in enumerate(panels) for vote in panel.votes.items()]


def truth_of(panels: Sequence[Panel]) -> dict[int, Value]:
    return {at: p.decided for at, p in enumerate(panels) if p.votes and p.decided is not None}
