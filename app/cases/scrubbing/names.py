"""Find the people and places that no header names.

No list holds every name, so the rules run the other way: a word with a capital stays only if it is
clinical, an eponym in use as one, or an ordinary word in a place where capitals are expected.
Titles, neighbouring names and words such as "Hospital" then settle the names that are also words.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.cases.scrubbing import cues, lexicon
from app.cases.scrubbing.lexicon import ENGLISH, Entry, Kind
from app.cases.scrubbing.marks import GENERIC, Known
from app.cases.scrubbing.tokens import LETTERS, NAME, PLACE, Span, fold

_WORD = re.compile(rf"(?P<word>{LETTERS})(?P<s>['’][sS]\b)?|\d+")
_NEW_SENTENCE = re.compile(r"[.!?:;\n\r\t|•*=>\"“#]|  | [-–—]|[-–—] ")
_WITHIN_NAME = re.compile(r"[ \u00a0^_'’-]")
_AFTER_CUE = re.compile(r"[.,:]?[ \t]{0,8}\(?")
_AFTER_INITIAL = re.compile(r"\.? ?|\.?-")
_POSTCODE = re.compile(r"(?:\d{4} ?[A-Z]{2}|\d{2,4}[ -]\d{2,3}|\d{4})\b(?![.,:]\d| ?[a-z%])")
_NUMBER = Entry(Kind.CLINICAL)
#: A kept word is still a name after a title, or beside another name.
_KEPT = Entry(Kind.CLINICAL, is_name=True)


@dataclass(slots=True)
class _Word:
    start: int
    end: int
    written: str
    folded: str
    #: What lies between it and the word before.
    gap: str
    entry: Entry
    is_possessive: bool = False
    #: What takes its place, and whether an earlier step has seen to that.
    label: str | None = None
    is_taken: bool = False

    @property
    def is_capital(self) -> bool:
        return self.written[:1].isupper()

    @property
    def is_title_case(self) -> bool:
        return self.is_capital and not self.written.isupper()

    @property
    def is_initial(self) -> bool:
        return self.is_capital and len(self.written) == 1

    @property
    def is_clinical(self) -> bool:
        return self.entry.kind is Kind.CLINICAL

    @property
    def is_grammar(self) -> bool:
        return self.folded in cues.GRAMMAR


_NOTHING = _Word(0, 0, "", "", "\n", _NUMBER)


class _Text:
    def __init__(
        self, text: str, taken: list[Span], kept: frozenset[str], *, in_haste: bool = False
    ) -> None:
        labels: dict[int, str] = {}
        for start, end, label in sorted(taken, reverse=True):
            labels |= dict.fromkeys(range(start, end), label)
        matches = list(_WORD.finditer(text))
        free = [match["word"] for match in matches if match["word"] and match.start() not in labels]
        self.language = lexicon.language_of(free, in_haste=in_haste)
        self.words: list[_Word] = []
        done = 0
        for match in matches:
            start, written = match.start(), match["word"] or match[0]
            folded, gap = fold(written), text[done:start].strip("[]") if done else "\n"
            done = match.end()
            # "Hr40" and "5mg" hold no names.
            is_glued = len(written) < 5 and (
                text[start - 1 : start].isdigit() or text[done : done + 1].isdigit()
            )
            is_plain = is_glued or not match["word"] or len(written) == 1
            entry = _NUMBER if is_plain else lexicon.look_up(written, self.language)
            if written.lower() in kept:
                entry = _KEPT
            if is_glued and match["word"]:
                written = written.lower()
            word = _Word(start, start + len(written), written, folded, gap, entry, bool(match["s"]))
            word.label = labels.get(start)
            word.is_taken = word.label is not None
            self.words.append(word)

    def at(self, index: int) -> _Word:
        return self.words[index] if 0 <= index < len(self.words) else _NOTHING

    def starts_sentence(self, index: int) -> bool:
        gap = self.words[index].gap
        # After the number of a list, as in "2) Stable".
        is_item = self.at(index - 1).written.isdigit() and ")" in gap
        return is_item or bool(_NEW_SENTENCE.search(gap))

    def is_eponym(self, index: int) -> bool:
        """Whether it names a thing of medicine here, as in "Le Fort II" or "foramen of Monro"."""
        word, is_listed = self.words[index], self.words[index].entry.kind is Kind.EPONYM
        if self.at(index - 1).folded == "of" and self.at(index - 2).folded in cues.NAMED_AFTER:
            return is_listed or not word.entry.is_name
        is_bare = not word.entry.is_name and self.at(index - 1).folded not in cues.BEFORE_PLACES
        is_paired = any(
            gap in ("-", "–") and other.entry.kind is Kind.EPONYM and not other.entry.is_name
            for other, gap in (
                (self.at(index + 1), self.at(index + 1).gap),
                (self.at(index - 1), word.gap),
            )
        )
        if is_listed and (word.is_possessive or is_bare or is_paired):
            return True
        for ahead in range(index + 1, index + 6):
            last, following = self.at(ahead - 1), self.at(ahead)
            if not re.fullmatch(r"['’]? ?|[-–/]| [-–&] ", following.gap) or following.label:
                return False
            if following.folded in cues.SURE_HEADS:
                return is_listed or not (word.entry.is_name and last.is_possessive)
            if following.folded in cues.HEADS:
                return is_listed or not (word.entry.is_name or last.is_possessive)
            if following.written.isdigit() and self.at(ahead + 1).folded in cues.DOSES:
                return ahead == index + 1
            if cues.GRADE.fullmatch(following.written):
                return is_listed
            is_partner = following.gap in "-–" or following.entry.kind is Kind.EPONYM
            is_between = following.is_clinical and not following.is_grammar
            if not (is_partner or (is_listed and (is_between or following.folded in cues.JOINS))):
                return False
        return False

    def is_introduced(self, index: int) -> bool:
        """Whether a title, a role or a qualification beside it shows it to be a name."""
        word, before, after = self.words[index], self.at(index - 1), self.at(index + 1)
        kind, is_name, is_common = word.entry
        may_be = kind is Kind.UNKNOWN or (is_name and not word.is_clinical)
        is_cased = word.is_title_case and (is_name or not word.is_clinical)
        cue = self.at(index - 2) if before.folded in cues.LINKS else before
        is_initials = word.written.isupper() and len(word.written) < 4
        if is_initials and cue.folded in cues.TYPING and _AFTER_CUE.fullmatch(word.gap):
            return word.folded not in cues.LINKS
        if word.folded in cues.NEVER_NAMES:
            return False
        if after.written in cues.QUALIFICATIONS and after.gap in (" ", ", "):
            return is_cased or (word.is_capital and may_be)
        if not _AFTER_CUE.fullmatch(word.gap):
            return False
        if before.folded in cues.TITLES and "," not in word.gap:
            if before.written in cues.ALSO_ABBREVIATIONS:
                return may_be and word.gap == " " and len(word.written) > 3
            is_shouted = word.written.isupper() and (is_name or not word.is_clinical)
            is_free = word.is_title_case and not after.gap.startswith(":")
            return may_be or is_cased or is_free or is_shouted or word.is_initial
        if after.gap.startswith(":") or self.is_eponym(index):
            return False
        if "." in word.gap:
            is_second = self.at(index - 2).is_initial and before.gap in (".", ". ")
            return before.is_initial and is_cased and (may_be or is_second)
        is_addressed = cue is not before and cue.folded in cues.ADDRESSING
        if not word.is_capital:
            return is_addressed and may_be and self.language == ENGLISH
        if not (is_addressed or before.folded in cues.ROLES):
            return False
        if is_initials:
            return may_be and cue.folded in cues.SIGNING
        is_described = before.folded in ("patient", "pt") and not is_name
        return may_be or (
            is_cased and not is_described and (is_common or not self.describes(index))
        )

    def describes(self, index: int) -> bool:
        """Whether a clinical word follows, as in "Frank blood"."""
        after = self.at(index + 1)
        is_verb = after.written.islower() and after.folded.endswith("ed")
        return after.gap in (" ", "-") and after.is_clinical and not (after.is_grammar or is_verb)

    def is_name(self, index: int) -> bool:
        """By itself, with no cue."""
        word = self.words[index]
        kind, is_name, is_common = word.entry
        size, is_english = len(word.written), self.language == ENGLISH
        if kind is Kind.CLINICAL:
            is_free = word.is_title_case and not (word.is_grammar or self.describes(index))
            is_name &= word.entry is not _KEPT
            return is_name and is_free and self.is_out_of_place(index) and not self.is_eponym(index)
        if not word.is_capital:
            is_name = is_english and is_name and kind is Kind.UNKNOWN and size > 3
        elif word.written.isupper():
            if kind is Kind.UNKNOWN:
                is_spoken = size > 4 and is_english and re.search("[aeiouy]", word.folded)
                is_name = bool(is_spoken) or (is_name and size > 3) or (is_common and size > 2)
            else:
                is_name = (is_common and size > 2) or (kind is Kind.EPONYM and is_name)
        elif kind is Kind.ORDINARY:
            is_word = self.describes(index) or self.is_in_heading(index)
            is_likely = is_common or (is_name and is_english and not is_word)
            is_name = (is_likely and not self.starts_foreign_sentence(index)) or (
                self.language != "de" and self.is_out_of_place(index)
            )
        else:
            is_doubted = size < 3 or self.at(index - 1).folded in cues.BEFORE_DRUGS
            is_name = (is_name and size > 4) or (
                not self.starts_foreign_sentence(index) and (is_name or not is_doubted)
            )
        return is_name and not self.is_eponym(index)

    def starts_foreign_sentence(self, index: int) -> bool:
        """We have no clinical words of other languages, so a capital tells nothing there."""
        return self.language not in (ENGLISH, "de") and self.starts_sentence(index)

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

    def joins(self, index: int, name: _Word, gap: str) -> bool:
        """Whether a word goes with the name beside it, as its surname or initial does."""
        word, is_after = self.words[index], self.words[index].start > name.start
        kind, is_name, _ = word.entry
        if gap == "/" and name.written.isupper() and word.written.isupper():
            return is_after and not word.label and max(len(word.written), len(name.written)) < 4
        if word.label or (word.folded in cues.NEVER_NAMES and not word.is_initial):
            return False
        first = name if is_after else word
        if first.is_possessive:
            return False
        if len(first.written) == 1 and first.is_capital:
            is_close = bool(_AFTER_INITIAL.fullmatch(gap) or gap in "'’")
        else:
            is_close = bool(_WITHIN_NAME.fullmatch(gap))
        if word.is_initial:
            ends = self.at(index + 1).gap != " " or not self.at(index + 1).written.islower()
            return (is_close or (is_after and gap == ", ")) and (ends or word.written not in "AI")
        if not (is_close or gap in (", ", ",")) or not word.written.isalpha():
            return False
        if word.folded in cues.PARTICLES and is_close:
            following = self.at(index + 1 + (self.at(index + 1).folded in cues.PARTICLES))
            is_named = following.label or (following.is_title_case and not following.is_clinical)
            if not is_after:  # In another language it is more often a preposition.
                return self.language == ENGLISH or bool(self.at(index - 1).entry.is_name)
            return bool(is_named and following.gap in " -'’")
        if not word.is_capital:
            is_alike = name.written.islower() and not name.is_taken and self.language == ENGLISH
            is_odd = kind is Kind.UNKNOWN or (is_name and not word.is_clinical)
            return is_close and is_alike and (is_odd or word.entry.is_common_name)
        if word.is_clinical:
            following = self.at(index + 1)
            if not is_close or "." in gap or word.is_grammar or following.gap.startswith(":"):
                return False
            if not word.is_title_case:
                return is_name and name.written.isupper() and not self.describes(index)
            is_last = is_after and (following.gap != " " or bool(following.label))
            return is_name or (is_last and not cues.WORKPLACE.search(word.folded))
        if is_after and kind is Kind.EPONYM and not is_close and self.is_eponym(index):
            return False
        if word.is_title_case and self.language != "de":
            return is_close or is_name or kind is not Kind.ORDINARY
        return is_name or (kind is not Kind.ORDINARY and (is_close or len(word.written) > 3))

    def spread(self) -> None:
        size = len(self.words)
        for step, indices in ((1, range(size)), (-1, range(size - 1, -1, -1))):
            for index in indices:
                name, word = self.at(index - step), self.words[index]
                gap = word.gap if step == 1 else name.gap
                if name.label == NAME and self.joins(index, name, gap):
                    word.label = NAME

    def repeat(self) -> None:
        """Someone who was introduced as "Dr Wood" may later be plain "Wood"."""
        names = {word.written for word in self.words if word.label == NAME and word.is_title_case}
        for index, word in enumerate(self.words):
            is_free = word.written in names and not word.label and word.entry is not _KEPT
            if is_free and not (word.is_grammar or self.describes(index) or self.is_eponym(index)):
                word.label = NAME

    def take_place(self, head: int) -> None:
        """The capitalised words before one such as "Hospital" or "Road", and a house's number."""
        first = head
        if self.language != ENGLISH and self.words[head].folded in cues.LEADING_PLACES:
            self.words[head].label = PLACE if self.at(head + 1).is_title_case else None
        while head - first < 5 and self.words[first].gap in (" ", "-", "' ", "’ ", ". "):
            before = self.at(first - 1)
            is_stop = self.words[first].gap == ". " and before.folded not in ("st", "mt")
            is_part = before.label in (NAME, PLACE) or before.folded in cues.PARTICLES
            if is_stop or not (before.is_capital or is_part):
                break
            if before.is_grammar and before.folded != "the":
                break
            first -= 1
        is_street = self.words[head].folded in cues.STREETS
        number = self.at(first - 1)
        if is_street and first < head and number.written.isdigit() and not number.label:
            first -= self.words[first].gap in (" ", ", ")
        else:
            is_sure = self.words[head].folded in cues.SURE_PLACES
            while first < head and not self._tells_place(first, is_sure=is_sure):
                first += 1
        for word in self.words[first : head + 1] if first < head else ():
            word.label = PLACE

    def _tells_place(self, index: int, *, is_sure: bool) -> bool:
        word = self.words[index]
        if word.label or word.folded in ("st", "saint"):
            return True
        if word.folded in GENERIC or word.folded in cues.UNTELLING or word.is_grammar:
            return False
        is_plain = word.is_clinical and not word.entry.is_common_name
        if is_sure:
            return not is_plain or (word.is_title_case and not self.starts_sentence(index))
        return word.is_title_case and not is_plain and self.at(index - 1).written.islower()

    def spread_places(self) -> None:
        """What follows a street or a hospital, after a comma, is its town."""
        for index, word in enumerate(self.words):
            if self.at(index - 1).label != PLACE or word.gap not in (" ", ", ") or word.is_taken:
                continue
            is_free = not (word.is_grammar or self.at(index + 1).gap.startswith(":"))
            is_town = word.is_title_case and is_free and word.folded not in cues.NEVER_NAMES
            is_town &= not (word.is_clinical and cues.WORKPLACE.search(word.folded))
            begins_phrase = self.describes(index) and not self.at(index + 1).is_capital
            if word.label or (is_town and not (word.is_clinical and begins_phrase)):
                word.label = PLACE

    def numbers(self, text: str) -> Iterator[Span]:
        """Postcodes and houses' numbers, which only the place beside them shows to be such."""
        for index, word in enumerate(self.words):
            if word.label or not word.written.isdigit():
                continue
            before, after = self.at(index - 1), self.at(index + 1)
            follows = before.label in (NAME, PLACE) and word.gap in (" ", ", ")
            if follows and (code := _POSTCODE.match(text, word.start)):
                yield Span(*code.span(), PLACE)
            elif after.gap == " " and word.gap.endswith((" ", "\n")):
                is_code = after.label == NAME and len(word.written) == 4 and "," in word.gap
                if is_code or after.label == PLACE:
                    yield Span(word.start, word.end, PLACE)


def spans(
    text: str, taken: list[Span], known: Known, kept: frozenset[str], *, in_haste: bool
) -> list[Span]:
    """The names and places that lie outside `taken`."""
    parsed = _Text(text, taken, kept, in_haste=in_haste)
    for index, word in enumerate(parsed.words):
        if word.label or not word.written.isalpha():
            continue
        kind = word.entry.kind
        is_cued = parsed.at(index - 1).folded in cues.BEFORE_NAMES or word.is_capital
        if (
            (is_cued and parsed.is_introduced(index))
            or ((word.is_capital or kind is Kind.UNKNOWN) and parsed.is_name(index))
            or (kind is not Kind.CLINICAL and known.has_outline_of(word.written))
            or (kind is Kind.UNKNOWN and known.is_variant(word.folded))
        ):
            word.label = NAME
    parsed.spread()
    parsed.repeat()
    for index, word in enumerate(parsed.words):
        if word.is_capital and word.folded in cues.PLACES and not word.is_taken:
            parsed.take_place(index)
    parsed.spread_places()
    found: list[Span] = []
    for index, word in enumerate(parsed.words):
        if word.label and not word.is_taken:
            before = parsed.at(index - 1)
            is_one = word.gap in "-'’" or (word.label == PLACE and len(word.gap) < 3)
            if is_one and before.label == word.label and not before.is_taken:
                found[-1] = found[-1]._replace(end=word.end)
            else:
                found.append(Span(word.start, word.end, word.label))
    return [*found, *parsed.numbers(text)]


def rare_words(text: str, kept: frozenset[str]) -> dict[str, bool]:
    """The words that are neither clinical nor plainly ordinary, and whether each has a capital."""
    taken = [Span(*match.span(), NAME) for match in re.finditer(r"\[\w+\]", text)]
    parsed, found = _Text(text, taken, kept), {}
    for index, word in enumerate(parsed.words):
        if word.is_taken or word.is_clinical or not 2 < len(word.written) < 60:
            continue
        is_marked = word.is_capital and (word.entry.is_name or not parsed.starts_sentence(index))
        if word.entry.kind is Kind.UNKNOWN or (is_marked and parsed.language != "de"):
            lower = word.written.lower()
            found[lower] = found.get(lower, False) or word.is_capital
    return found
