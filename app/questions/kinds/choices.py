"""Any number of some options, each agreed by itself. Its value lists them, in their order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from app.questions.context import Context
from app.questions.kinds.base import Combined, Kind, Panel, Stored
from app.questions.kinds.choice import Choice
from app.questions.kinds.records import AnswerRow, Comparison, Measure
from ontology import Option, Question, QuestionKind

NO, YES = "no", "yes"
#: Whether one thing is there: an option, or a lesion.
WHETHER = Choice(
    Question("whether", QuestionKind.CHOICE, "", options=(Option(NO, NO), Option(YES, YES)))
)


def _on(option: str, panel: Panel) -> Panel:
    votes = {by: YES if option in chosen else NO for by, chosen in panel.votes.items()}
    return Panel(votes, None if panel.decided is None else YES if option in panel.decided else NO)


class Choices(Kind, kind=QuestionKind.CHOICES):
    editor = "several"

    def check(self, given: object, context: Context) -> list[str]:
        options = self.question.values
        if not isinstance(given, list) or not all(each in options for each in given):
            raise self.refusal(f"give a list of any of {', '.join(options)}.")
        return [each for each in options if each in given]

    def parse(self, cell: str) -> list[str]:
        named = [Choice(self.question).parse(each) for each in cell.split(";") if each.strip()]
        is_none = cell.strip().casefold() == "none" and named[0] not in self.question.values
        return [] if is_none else named

    def text(self, value: list[str]) -> str:
        return ", ".join(map(Choice(self.question).text, value)) or "none"

    def learn(self, panels: Sequence[Panel]) -> dict[str, Any]:
        return {o: WHETHER.learn([_on(o, each) for each in panels]) for o in self.question.values}

    def combine(self, votes: Mapping[str, Any], habits: Any, context: Context) -> Combined:
        """Its score is that of its least certain option."""
        found = {
            option: WHETHER.combine(_on(option, Panel(votes)).votes, habits[option], context)
            for option in self.question.values
        }
        is_tied = any(each.value is None for each in found.values())
        return Combined(
            None if is_tied else [option for option, each in found.items() if each.value == YES],
            ["choice"] if any(each.reasons for each in found.values()) else [],
            {"score": min(each.figures["score"] for each in found.values())},
        )

    def compare(self, value: list[str], key: list[str], context: Context) -> Comparison:
        both, either = {*value} & {*key}, {*value, *key}
        return Comparison.of(both == either, len(both) / len(either) if either else 1)

    def agreement(self, panels: Sequence[Panel]) -> Iterator[Measure]:
        for option, name in self.question.options:
            for each in WHETHER.agreement([_on(option, panel) for panel in panels]):
                yield each._replace(question=self.question.id, name=f"{each.name}: {name}")

    def rows(self, value: list[str], figures: Stored) -> Iterator[AnswerRow]:
        yield self.row(figures, value=";".join(value))
