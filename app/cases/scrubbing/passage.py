"""A text as a row of words, each with its kind and its shape, for the rules to label."""

import re
from collections.abc import Iterator
from functools import lru_cache

from app.cases.scrubbing import cues, lexicon
from app.cases.scrubbing.lexicon import ENGLISH, Entry, Kind
from app.cases.scrubbing.tokens import LETTERS, PLACE, Span, fold

_WORD = re.compile(rf"({LETTERS}|\d+)(['’][sS]\b)?")
_NEW_SENTENCE = re.compile(r"[.!?:;\n\r\t|•*=>\"“#]|  | [-–—]|[-–—] ")
_PLAIN = Entry(Kind.CLINICAL)
#: A word that the project keeps. It is still a name after a title, or beside another name.
KEPT = Entry(Kind.CLINICAL, is_name=True)


@lru_cache(maxsize=2**16)
def _traits(written: str, language: str | None) -> tuple[str, Entry, bool, bool, bool, bool]:
    """With no language, it is part of a code such as "Hr40", which is no name."""
    is_word = language is not None and not written.isdigit()
    entry = lexicon.look_up(written, language) if is_word and len(written) > 1 else _PLAIN
    folded, is_capital = fold(written), is_word and written[:1].isupper()
    is_title_case, is_clinical = is_capital and not written.isupper(), entry.kind is Kind.CLINICAL
    return folded, entry, is_capital, is_title_case, is_clinical, folded in cues.GRAMMAR


class Word:
    """A word or a number. `gap` lies before it, and `label` is what takes its place, if anything.
    It `is_taken` if a mark or a pattern has seen to that."""

    __slots__ = (
        *("start", "written", "gap", "is_possessive", "label", "is_taken", "folded", "entry"),
        *("is_capital", "is_title_case", "is_clinical", "is_grammar"),
    )

    def __init__(self, start: int, written: str, gap: str, language: str | None) -> None:
        self.start, self.written, self.gap = start, written, gap
        self.is_possessive = self.is_taken = False
        self.label: str | None = None
        (
            self.folded,
            self.entry,
            self.is_capital,
            self.is_title_case,
            self.is_clinical,
            self.is_grammar,
        ) = _traits(written, language)

    @property
    def end(self) -> int:
        return self.start + len(self.written)

    @property
    def is_initial(self) -> bool:
        return self.is_capital and len(self.written) == 1


_NOTHING = Word(0, "", "\n", None)


def _words(text: str, labels: dict[int, str], language: str) -> Iterator[Word]:
    end, pieces = 0, _WORD.split(text)
    for gap, written, possessive in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        start, is_first = end + len(gap), not end
        end = start + len(written) + (2 if possessive else 0)
        is_glued = len(written) < 5 and (not (gap or is_first) or text[end : end + 1].isdigit())
        gap = "\n" if is_first else gap.strip("[]")
        word = Word(start, written, gap, None if is_glued else language)
        if possessive:
            word.is_possessive = True
        if start in labels:
            word.label, word.is_taken = labels[start], True
        yield word


class Passage:
    def __init__(
        self, text: str, taken: list[Span], kept: frozenset[str], *, in_haste: bool
    ) -> None:
        labels: dict[int, str] = {}
        for start, end, label in sorted(taken, reverse=True):
            labels |= dict.fromkeys(range(start, end), label)
        self.text, self.words = text, list(_words(text, labels, ENGLISH))
        free = [(w.written, w.entry) for w in self.words if not (w.label or w.entry is _PLAIN)]
        self.language = lexicon.language_of(free, in_haste=in_haste)
        if self.language != ENGLISH:
            self.words = list(_words(text, labels, self.language))
        for word in self.words if kept else ():
            if word.written.lower() in kept:
                word.entry, word.is_clinical = KEPT, True

    def at(self, index: int) -> Word:
        return self.words[index] if 0 <= index < len(self.words) else _NOTHING

    def starts_sentence(self, index: int) -> bool:
        gap = self.words[index].gap
        # After the number of a list, as in "2) Stable".
        is_item = self.at(index - 1).written.isdigit() and ")" in gap
        return is_item or bool(_NEW_SENTENCE.search(gap))

    def ends_phrase(self, index: int) -> bool:
        """Whether punctuation, a wide space or the end of the line follows, and no colon."""
        gap = self.at(index + 1).gap
        return gap not in (" ", "-", "/", "") and not gap.startswith(":")

    def describes(self, index: int) -> bool:
        """Whether a clinical word follows, as in "Frank blood"."""
        after = self.at(index + 1)
        is_verb = after.written.islower() and after.folded.endswith("ed")
        return after.gap in (" ", "-") and after.is_clinical and not (after.is_grammar or is_verb)

    def is_in_heading(self, index: int) -> bool:
        """Whether it comes before a colon, or beside another capitalised word that is no name."""
        before, word, after = self.at(index - 1), self.words[index], self.at(index + 1)
        if before.written in cues.BEFORE_PLACES and not word.is_clinical:
            return False
        return after.gap.startswith(":") or any(
            other.is_capital and not other.is_initial and gap in (" ", "-", "/")
            for other, gap in ((before, word.gap), (after, after.gap))
            if other.is_clinical or other.entry.kind is Kind.ORDINARY
            if not other.entry.is_common_name and other.folded not in cues.BEFORE_PLACES
        )

    def is_out_of_place(self, index: int) -> bool:
        """Whether a word's capital is owed to neither a sentence nor a heading."""
        return not (self.starts_sentence(index) or self.is_in_heading(index))

    def spans(self) -> list[Span]:
        """The words that the rules have labelled. "O'Neil" is one span, and so is a whole place."""
        found: list[Span] = []
        for index, word in enumerate(self.words):
            if word.label and not word.is_taken:
                before = self.at(index - 1)
                is_one = word.gap in "-'’" or (word.label == PLACE and len(word.gap) < 3)
                if is_one and before.label == word.label and not before.is_taken:
                    found[-1] = found[-1]._replace(end=word.end)
                else:
                    found.append(Span(word.start, word.end, word.label))
        return found

    def rare_words(self) -> dict[str, bool]:
        """Those left that are neither clinical nor plainly ordinary, and if they have a capital."""
        found: dict[str, bool] = {}
        for index, word in enumerate(self.words):
            if word.is_clinical or word.label or not 2 < len(word.written) < 60:
                continue
            is_marked = word.is_capital and (word.entry.is_name or not self.starts_sentence(index))
            if word.entry.kind is Kind.UNKNOWN or (is_marked and self.language != "de"):
                lower = word.written.lower()
                found[lower] = found.get(lower, False) or word.is_capital
        return found
