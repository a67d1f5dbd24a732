"""The three ways to find identity, put together."""

from collections.abc import Iterable

from app.cases.scrubbing import names, patterns, scripts
from app.cases.scrubbing.marks import Known, Marker
from app.cases.scrubbing.tokens import LABEL, Span, replaced

_NONE: frozenset[str] = frozenset()


def _labels(text: str) -> list[Span]:
    """What was struck before stays as it is."""
    return [Span(*match.span(), match[0]) for match in LABEL.finditer(text)]


class Scrubber(Marker):
    def strike(self, text: str, marks: Iterable[str]) -> str:
        """Without marked identifiers, dates, UIDs and e-mail addresses. For what is not prose."""
        text = text.replace("\0", "")
        known = Known(self.key, marks).spans(text)
        return replaced(text, [*_labels(text), *known, *patterns.anywhere(text)])

    def spans(
        self,
        text: str,
        marks: Iterable[str],
        kept: frozenset[str] = _NONE,
        *,
        in_haste: bool = False,
    ) -> list[Span]:
        """All that `scrub` replaces. They may overlap."""
        known, dates = Known(self.key, marks), patterns.anywhere(text)
        spans = [*_labels(text), *known.spans(text), *dates, *patterns.in_prose(text, dates)]
        spans += scripts.stray_words(text)
        return spans + names.spans(text, spans, known, kept, in_haste=in_haste)

    def scrub(
        self,
        text: str,
        marks: Iterable[str],
        kept: frozenset[str] = _NONE,
        *,
        in_haste: bool = False,
    ) -> str:
        """The text without anyone's identity. `kept` are lower-case words that are no names."""
        text = text.replace("\0", "")
        return text and replaced(text, self.spans(text, marks, kept, in_haste=in_haste))

    def unchecked_scripts(self, text: str, marks: Iterable[str]) -> list[str]:
        """The text's scripts for which there are neither rules nor the patient's name."""
        marks = set(marks)
        return sorted(
            script for script in scripts.of_text(text) if not self.script_marks([script]) <= marks
        )
