"""Find hospitals, streets and towns, by words such as "Road" and by what stands around them."""

import re
from collections.abc import Iterator

from app.cases.scrubbing import cues
from app.cases.scrubbing.lexicon import ENGLISH
from app.cases.scrubbing.marks import GENERIC
from app.cases.scrubbing.passage import Passage
from app.cases.scrubbing.tokens import NAME, PLACE, Span

_POSTCODE = re.compile(r"(?:\d{4} ?[A-Z]{2}|\d{2,4}[ -]\d{2,3}|\d{4})\b(?![.,:]\d| ?[a-z%])")


def label(passage: Passage) -> None:
    """After the names, many of which then turn out to be part of a place."""
    for index, word in enumerate(passage.words):
        if word.is_capital and word.folded in cues.PLACES and not word.is_taken:
            _take_place(passage, index)
    _spread_places(passage)


def _take_place(passage: Passage, head: int) -> None:
    """The capitalised words before one such as "Hospital" or "Road", and a house's number."""
    first = head
    if passage.language != ENGLISH and passage.words[head].folded in cues.LEADING_PLACES:
        passage.words[head].label = PLACE if passage.at(head + 1).is_title_case else None
    while head - first < 5 and passage.words[first].gap in (" ", "-", "' ", "’ ", ". "):
        before = passage.at(first - 1)
        is_stop = passage.words[first].gap == ". " and before.folded not in ("st", "mt")
        is_part = before.label in (NAME, PLACE) or before.folded in cues.PARTICLES
        if is_stop or not (before.is_capital or is_part):
            break
        if before.is_grammar and before.folded != "the":
            break
        first -= 1
    is_street = passage.words[head].folded in cues.STREETS
    number = passage.at(first - 1)
    if is_street and first < head and number.written.isdigit() and not number.label:
        first -= passage.words[first].gap in (" ", ", ")
    else:
        is_sure = passage.words[head].folded in cues.SURE_PLACES
        while first < head and not _tells_place(passage, first, is_sure=is_sure):
            first += 1
    for word in passage.words[first : head + 1] if first < head else ():
        word.label = PLACE


def _tells_place(passage: Passage, index: int, *, is_sure: bool) -> bool:
    before, word = passage.at(index - 1), passage.words[index]
    if word.label or word.folded in ("st", "saint"):
        return True
    if word.folded in GENERIC or word.folded in cues.UNTELLING or word.is_grammar:
        return False
    is_plain = word.is_clinical and not word.entry.is_common_name
    if is_sure:
        return not is_plain or (word.is_title_case and not passage.starts_sentence(index))
    return (
        word.is_title_case and not is_plain and (before.written.islower() or before.folded == "the")
    )


def _spread_places(passage: Passage) -> None:
    """What follows a street or a hospital, after a comma, is its town."""
    for index, word in enumerate(passage.words):
        if passage.at(index - 1).label != PLACE or word.gap not in (" ", ", ") or word.is_taken:
            continue
        is_free = not (word.is_grammar or passage.at(index + 1).gap.startswith(":"))
        is_town = word.is_title_case and is_free and word.folded not in cues.NEVER_NAMES
        is_town &= not (word.is_clinical and cues.WORKPLACE.search(word.folded))
        begins_phrase = passage.describes(index) and not passage.at(index + 1).is_capital
        if word.label or (is_town and not (word.is_clinical and begins_phrase)):
            word.label = PLACE


def numbers(passage: Passage) -> Iterator[Span]:
    """Postcodes and houses' numbers, which only the place beside them shows to be such."""
    for index, word in enumerate(passage.words):
        if word.label or not word.written.isdigit():
            continue
        before, after = passage.at(index - 1), passage.at(index + 1)
        follows = before.label in (NAME, PLACE) and word.gap in (" ", ", ")
        if follows and (code := _POSTCODE.match(passage.text, word.start)):
            yield Span(*code.span(), PLACE)
        elif after.gap == " " and word.gap.endswith((" ", "\n")):
            is_code = after.label == NAME and len(word.written) == 4 and "," in word.gap
            if is_code or after.label == PLACE:
                yield Span(word.start, word.end, PLACE)
