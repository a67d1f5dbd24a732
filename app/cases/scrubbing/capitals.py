"""Give a text that was typed without capitals those that a careful writer would have used.

The rules for names and places lean on capitals. A word gets one here if it is more likely a name
than not, and the rules then judge it as they would in any other text.
"""

import re

from app.cases.scrubbing import cues
from app.cases.scrubbing.lexicon import ENGLISH, Kind, is_misspelt_term
from app.cases.scrubbing.passage import Passage
from app.cases.scrubbing.tokens import NAME, listed

#: Prose has a capital in every ten or so words. With under one in this many, they are left out.
_WORDS_TO_A_CAPITAL = 25
#: Anything shorter is more often a code or a category than a sentence.
_FEWEST_WORDS = 4
_BEFORE_THINGS = listed("a an the his her their no")
_QUALIFICATIONS = {each.lower(): each for each in cues.QUALIFICATIONS}
_CODE_OR_GRADE = re.compile(
    r"\b(?:(?=[a-z-]{0,5}\d)(?=[\d-]*[a-z])[a-z\d-]{2,}(?: \d[a-z][a-z\d])?|i{2,3}|iv|vi)\b"
)


def are_missing(passage: Passage) -> bool:
    lower = sum(word.written.islower() for word in passage.words)
    capitals = sum(word.is_title_case for word in passage.words)
    return lower >= _FEWEST_WORDS and lower > _WORDS_TO_A_CAPITAL * capitals


def _is_likely_name(passage: Passage, index: int) -> bool:
    word, before = passage.words[index], passage.at(index - 1)
    kind, is_name, is_common, _ = word.entry
    if word.is_grammar or word.folded in cues.NEVER_NAMES or word.folded in cues.HEADS:
        return False
    if kind in (Kind.UNKNOWN, Kind.EPONYM):
        return is_name or (len(word.written) > 3 and not is_misspelt_term(word.folded))
    is_titled = before.folded in cues.TITLES and before.written not in cues.ALSO_ABBREVIATIONS
    is_free = kind is not Kind.CLINICAL and (is_common or not passage.describes(index))
    is_free &= before.folded not in _BEFORE_THINGS or passage.at(index + 1).folded in cues.PLACES
    return word.label == NAME or (is_name and (is_titled or is_free))


def _goes_with(passage: Passage, index: int, named: set[int]) -> bool:
    """Whether it is part of a name or a place, given the words that are likely to be."""
    word, before, after = passage.words[index], passage.at(index - 1), passage.at(index + 1)
    follows = index - 1 in named and word.gap in (" ", "-", ", ")
    leads = index + 1 in named and after.gap in (" ", "-")
    if len(word.written) == 1:
        is_stopped = after.gap.startswith(".") and not (before.written.isdigit() and not word.gap)
        is_alone = passage.ends_phrase(index) or not word.is_grammar
        return is_stopped or (is_alone and (follows or leads or before.folded in cues.CUES))
    if word.folded in cues.PLACES:
        return follows or word.folded in cues.SURE_PLACES
    if after.folded in cues.SURE_PLACES and not word.is_clinical:
        return True
    is_free = not (word.is_grammar or word.folded in cues.HEADS or passage.describes(index))
    return (follows or leads) and word.entry.is_name and is_free


def restored(passage: Passage) -> str:
    """The same text, letter for letter, but for their case."""
    letters = list(_CODE_OR_GRADE.sub(lambda code: code[0].upper(), passage.text))
    words = passage.words if passage.language == ENGLISH else []
    named = {index for index in range(len(words)) if _is_likely_name(passage, index)}
    for index, word in enumerate(words):
        cued_by = {passage.at(index - 1).folded, passage.at(index - 2).folded}
        is_short = len(word.written) < 4 and word.written.isascii() and not word.is_grammar
        if word.written in _QUALIFICATIONS and index - 1 in named:
            letters[word.start : word.end] = _QUALIFICATIONS[word.written]
        elif is_short and cued_by & cues.TYPING:
            letters[word.start : word.end] = word.written.upper()
        elif index in named or _goes_with(passage, index, named):
            letters[word.start] = word.written[0].upper()[0]
    return "".join(letters)
