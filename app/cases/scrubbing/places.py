"""Find hospitals, streets and towns, by words such as "Road" and by what stands around them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from app.cases.scrubbing import cues
from app.cases.scrubbing.lexicon import ENGLISH, Kind
from app.cases.scrubbing.marks import GENERIC
from app.cases.scrubbing.passage import Passage
from app.cases.scrubbing.tokens import NAME, PLACE, Span

_WITHIN_PLACE = (" ", "-", "'", "’", " '")
_NO_AMOUNT = r"\b(?![.,:/]\d| ?[a-z%])"
_POSTCODE = re.compile(rf"(?:\d{{4}} ?[A-Z]{{2}}|\d{{2,4}}[ -]\d{{2,3}}|\d{{3,4}}){_NO_AMOUNT}")
_HOUSE = re.compile(rf"\d{{1,2}}[a-zA-Z]?{_NO_AMOUNT}")


def label(passage: Passage) -> None:
    """After the names, many of which then turn out to be part of a place."""
    for index, word in enumerate(passage.words):
        if word.is_capital and word.folded in cues.PLACES and not word.is_taken:
            _take_place(passage, index)
    _spread_places(passage)
    if passage.language == ENGLISH:
        _bridge(passage)


def _take_place(passage: Passage, head: int) -> None:
    """The capitalised words before one such as "Hospital" or "Road", and a house's number."""
    first, is_street = head, passage.words[head].folded in cues.STREETS
    if passage.language != ENGLISH and passage.words[head].folded in cues.LEADING_PLACES:
        passage.words[head].label = PLACE if passage.at(head + 1).is_title_case else None
    while head - first < 5 and passage.words[first].gap in (" ", "-", "' ", "’ ", ". "):
        before = passage.at(first - 1)
        is_stop = passage.words[first].gap == ". " and before.folded not in ("st", "mt")
        is_part = before.label in (NAME, PLACE) or before.folded in cues.PARTICLES
        # As in "Vana turg Road".
        is_part |= is_street and passage.at(first - 2).label == NAME and before.gap == " "
        if is_stop or not (before.is_capital or is_part):
            break
        if before.is_grammar and before.folded != "the":
            break
        first -= 1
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
    is_within = before.written.islower() or before.folded == "the" or word.gap == ", "
    return word.is_title_case and not is_plain and is_within


def _spread_places(passage: Passage) -> None:
    """What follows a street or a hospital, after a comma, is its town."""
    for index, (before, word) in enumerate(pairwise(passage.words), 1):
        if before.label != PLACE or word.gap not in (" ", ", ") or word.is_taken:
            continue
        is_free = not (word.is_grammar or passage.at(index + 1).gap.startswith(":"))
        is_town = word.is_title_case and is_free and word.folded not in cues.NEVER_NAMES
        is_town &= not (word.is_clinical and cues.WORKPLACE.search(word.folded))
        begins_phrase = passage.describes(index) and not passage.at(index + 1).is_capital
        if word.label or (is_town and not (word.is_clinical and begins_phrase)):
            word.label = PLACE


def _bridge(passage: Passage) -> None:
    """The small words within a name, as in "Walton on the Naze" or "Bruck an der Mur"."""
    for index, word in enumerate(passage.words):
        if word.label not in (NAME, PLACE) or word.is_taken or word.is_possessive:
            continue
        is_place = word.label == PLACE or passage.at(index - 1).folded in cues.BEFORE_PLACES
        last = index + 1
        while last - index < 3 and passage.at(last).gap in _WITHIN_PLACE:
            pair = passage.at(last - 1).folded, passage.at(last).folded
            is_usual = pair in (("on", "the"), ("in", "t")) or (is_place and pair[1] == "in")
            if not (is_usual or pair[1] in cues.BRIDGES):
                break
            last += 1
        end = passage.at(last)
        is_named = end.label in (NAME, PLACE) or (end.is_title_case and not end.is_clinical)
        # "On" also comes before a drug, which has no label.
        is_drug = passage.at(last - 1).folded == "on" and end.entry.kind is Kind.UNKNOWN
        is_named &= bool(end.label) or not is_drug
        if last > index + 1 and is_named and end.gap in _WITHIN_PLACE:
            for each in passage.words[index + 1 : last + 1]:
                each.label = each.label if each.is_taken else word.label


def numbers(passage: Passage) -> Iterator[Span]:
    """Postcodes and houses' numbers, which only the place beside them shows to be such."""
    for index, word in enumerate(passage.words):
        if not word.written.isdigit() or word.label:
            continue
        before, after = passage.at(index - 1), passage.at(index + 1)
        follows = before.label in (NAME, PLACE) and word.gap in (" ", ", ")
        code = follows and _POSTCODE.match(passage.text, word.start)
        if follows and not code and before.label == PLACE:
            code = _HOUSE.match(passage.text, word.start)
        if code:
            yield Span(*code.span(), PLACE)
        elif after.gap == " " and word.gap.endswith((" ", "\n")):
            is_placed = "," in word.gap or before.folded in ("in", "of", "address")
            if after.label == PLACE or (
                after.label == NAME and is_placed and len(word.written) > 2
            ):
                yield Span(word.start, word.end, PLACE)
        elif after.gap in ("/", "-") and after.label == PLACE:  # A flat, as in "4/12 Mill Lane".
            yield Span(word.start, word.end, PLACE)
