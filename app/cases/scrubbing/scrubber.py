"""The three ways to find identity, put together."""

from collections.abc import Iterable
from typing import NamedTuple

from app.cases.scrubbing import capitals, names, patterns, places, scripts
from app.cases.scrubbing.marks import Known, Marker
from app.cases.scrubbing.passage import Passage
from app.cases.scrubbing.tokens import LABEL, Span, replaced

_NONE: frozenset[str] = frozenset()


def _labels(text: str) -> list[Span]:
    """What was struck before stays as it is."""
    return [Span(*match.span(), match[0]) for match in LABEL.finditer(text)]


def _found(
    text: str, known: Known, kept: frozenset[str], in_haste: bool
) -> tuple[list[Span], Passage]:
    dates = patterns.anywhere(text)
    spans = [*_labels(text), *known.spans(text), *dates, *patterns.in_prose(text, dates)]
    spans += scripts.stray_words(text)
    passage = Passage(text, spans, kept, in_haste=in_haste)
    names.label(passage, known)
    places.label(passage)
    return [*spans, *passage.spans(), *places.numbers(passage)], passage


class Examined(NamedTuple):
    scrubbed: str
    #: What was replaced. They may overlap.
    spans: list[Span]
    #: The rare words that remain, in lower case, and whether each has a capital.
    rare: dict[str, bool]


class Scrubber(Marker):
    def strike(self, text: str, marks: Iterable[str]) -> str:
        """Without marked identifiers, dates, UIDs and e-mail addresses. For what is not prose."""
        text = text.replace("\0", "")
        known = Known(self.key, marks).spans(text)
        return replaced(text, [*_labels(text), *known, *patterns.anywhere(text)])

    def examine(
        self,
        text: str,
        marks: Iterable[str],
        kept: frozenset[str] = _NONE,
        *,
        in_haste: bool = False,
    ) -> Examined:
        """`kept` are lower-case words that are no names. For `in_haste`, see `language_of`."""
        text = text.replace("\0", "")
        known = Known(self.key, marks)
        spans, passage = _found(text, known, kept, in_haste)
        if capitals.are_missing(passage):
            more, passage = _found(capitals.restored(passage), known, kept, in_haste)
            spans += more
        return Examined(replaced(text, spans), spans, passage.rare_words())

    def scrub(self, text: str, marks: Iterable[str], kept: frozenset[str] = _NONE) -> str:
        """The text without anyone's identity."""
        return self.examine(text, marks, kept).scrubbed

    def unchecked_scripts(self, text: str, marks: Iterable[str]) -> list[str]:
        """The text's scripts for which there are neither rules nor the patient's name."""
        marks = set(marks)
        return sorted(
            script for script in scripts.of_text(text) if not self.script_marks([script]) <= marks
        )
