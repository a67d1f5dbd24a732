"""Find the names that no header gives.

No list holds every name, so the rules run the other way: a word with a capital stays only if it is
clinical, an eponym in use as one, or an ordinary word in a place where capitals are expected.
Titles, roles and neighbouring names then settle the names that are also words.
"""

import re

from app.cases.scrubbing import cues
from app.cases.scrubbing.eponyms import is_eponym
from app.cases.scrubbing.lexicon import ENGLISH, Kind, is_drug
from app.cases.scrubbing.marks import Known
from app.cases.scrubbing.passage import KEPT, Passage, Word
from app.cases.scrubbing.tokens import NAME

_WITHIN_NAME = re.compile(r"[ \u00a0^_'’-]")
_AFTER_CUE = re.compile(r"[.,:]?[ \t]{0,8}\(?")
_ABBREVIATION = re.compile("[A-Z]{2,}s|[A-Z][b-df-hj-np-tv-xz]+")
#: At the start of a sentence, a long word with a Latin ending is seldom a name.
_LONG_TERM = re.compile("[a-z]{7,}(?:al|[lu]ar|ia|[^cksvz]ic|ent|ive|ous|is|um)")
_NO_NOUN = re.compile("...(?:ed|ing|ly|[^s]s|ive|ble|less|ful|ic|[ae]nt)$")
_DEGREE = re.compile(r"M\.D\b|D\.O\b|R\.N\b")
_AFTER_INITIAL = re.compile(r"\.? ?|\.?-")


def label(passage: Passage, known: Known) -> None:
    before = passage.at(-1)
    for index, word in enumerate(passage.words):
        cue, before = before.folded, word
        if word.label:
            continue
        # Most words are clinical, and are settled here.
        if word.is_clinical and cue not in cues.TITLES:
            is_initials = len(word.written) < 4 and not word.is_title_case
            if not (word.is_capital and (word.entry.is_name or is_initials)):
                continue
        is_cued, is_unknown = cue in cues.BEFORE_NAMES, word.entry.kind is Kind.UNKNOWN
        if (
            ((is_cued or word.is_capital) and _is_introduced(passage, index))
            or ((is_unknown or word.is_capital) and _is_name(passage, index))
            or (not word.is_clinical and known.has_outline_of(word.written))
            or (is_unknown and known.is_variant(word.folded))
        ):
            word.label = NAME
    _spread(passage)
    _repeat(passage)


def _may_be_surname(word: Word) -> bool:
    """Almost any noun is somebody's surname, but few verbs, plurals or adjectives are."""
    return not (word.is_clinical or _NO_NOUN.search(word.folded))


def _is_introduced(passage: Passage, index: int) -> bool:
    """Whether a title, a role or a qualification beside it shows it to be a name."""
    word, before, after = passage.words[index], passage.at(index - 1), passage.at(index + 1)
    is_cued = before.folded in cues.CUES or before.is_initial
    is_qualified = after.written in cues.QUALIFICATIONS or _DEGREE.match(passage.text, after.start)
    if not (is_cued or is_qualified) or word.written.isdigit():
        return False
    kind, is_name, is_common, _ = word.entry
    may_be = kind is Kind.UNKNOWN or (is_name and not word.is_clinical)
    is_cased = word.is_title_case and (is_name or not word.is_clinical)
    cue = passage.at(index - 2) if before.folded in cues.LINKS else before
    is_initials = word.written.isupper() and len(word.written) < 4
    if is_initials and cue.folded in cues.TYPING and _AFTER_CUE.fullmatch(word.gap):
        return word.folded not in cues.LINKS
    if word.folded in cues.NEVER_NAMES:
        return False
    if is_qualified and after.gap in (" ", ", "):
        return is_cased or (word.is_capital and (may_be or is_common))
    if not _AFTER_CUE.fullmatch(word.gap):
        return False
    if before.folded in cues.TITLES and "," not in word.gap:
        if before.written in cues.ALSO_ABBREVIATIONS:
            return may_be and word.gap == " " and len(word.written) > 3
        is_shouted = word.written.isupper() and (is_name or not word.is_clinical)
        is_free = word.is_title_case and not after.gap.startswith(":")
        is_free |= word.folded in cues.PARTICLES and after.is_title_case
        is_free |= before.written.islower() and _may_be_surname(word)
        return may_be or is_cased or is_free or is_shouted or word.is_initial or is_common
    if after.gap.startswith(":") or is_eponym(passage, index):
        return False
    if "." in word.gap:
        is_second = passage.at(index - 2).is_initial and before.gap in (".", ". ")
        is_signed = passage.at(index - 2).folded in cues.LINKS
        return before.is_initial and is_cased and (may_be or is_second or is_signed)
    is_addressed = cue is not before and cue.folded in cues.ADDRESSING
    if not word.is_capital:
        is_addressed |= before.folded in cues.COMPANIONS and (
            is_common or kind is not Kind.ORDINARY
        )
        return is_addressed and may_be and passage.language == ENGLISH
    if not (is_addressed or before.folded in cues.ROLES):
        return False
    if word.gap.startswith(":") and cue.folded in cues.NAMING:
        return is_name or not word.is_clinical
    is_headed = word.gap.startswith(":") and cue.folded in cues.HEADINGS
    is_signed = cue is not before and cue.folded in cues.SIGNING and not is_initials
    if (is_headed or is_signed) and _may_be_surname(word) and not passage.describes(index):
        return True
    if is_initials:
        return may_be and (
            cue.folded in cues.SIGNING or (is_name and cue.folded in cues.COMPANIONS)
        )
    is_described = before.folded in ("patient", "pt") and not is_name
    return may_be or (is_cased and not is_described and (is_common or not passage.describes(index)))


def _is_name(passage: Passage, index: int) -> bool:
    """By itself, with no cue."""
    word = passage.words[index]
    kind, is_name, is_common, _ = word.entry
    size, is_english = len(word.written), passage.language == ENGLISH
    if kind is Kind.CLINICAL:
        if not is_name or word.entry is KEPT:
            return False
        is_free = word.is_title_case and not (word.is_grammar or passage.describes(index))
        return (
            is_name and is_free and passage.is_out_of_place(index) and not is_eponym(passage, index)
        )
    if not word.is_capital:
        is_name = is_english and is_name and kind is Kind.UNKNOWN and size > 3
    elif word.written.isupper():
        if kind is Kind.UNKNOWN:
            is_spoken = size > 4 and is_english and re.search("[aeiouy]", word.folded)
            is_placed = size == 4 and passage.at(index - 1).written in ("IN", "FROM", "NEAR")
            is_name |= is_placed
            is_name = bool(is_spoken) or (is_name and size > 3) or (is_common and size > 2)
        else:
            is_name = (is_common and size > 2) or (kind is Kind.EPONYM and is_name)
    elif kind is Kind.ORDINARY:
        is_word = passage.describes(index) or passage.is_in_heading(index)
        is_likely = is_common or (is_name and is_english and not is_word)
        is_name = (is_likely and not _starts_foreign_sentence(passage, index)) or (
            passage.language != "de" and passage.is_out_of_place(index)
        )
    else:
        is_term = passage.starts_sentence(index) and _LONG_TERM.fullmatch(word.folded)
        is_doubted = size < 3 or _ABBREVIATION.fullmatch(word.written) or is_term
        is_doubted = is_doubted or _is_among_drugs(passage, index)
        is_name = (is_name and size > 4) or (
            not _starts_foreign_sentence(passage, index) and (is_name or not is_doubted)
        )
    return is_name and not is_eponym(passage, index)


def _is_among_drugs(passage: Passage, index: int) -> bool:
    """As in "takes Zorbix", or "Apixaban and Zorbix"."""
    last = index - 1 - (passage.at(index - 1).folded in ("and", "or"))
    before, gap = passage.at(last), passage.words[index].gap
    if last == index - 1 and gap != ", ":
        return before.folded in cues.BEFORE_DRUGS
    # Someone who writes drugs without a capital has a reason for this one.
    is_listed = before.is_title_case and before.is_clinical and not before.label
    return is_listed and is_drug(before.folded) and not passage.describes(index)


def _starts_foreign_sentence(passage: Passage, index: int) -> bool:
    """We have no clinical words of other languages, so a capital tells nothing there."""
    return passage.language not in (ENGLISH, "de") and passage.starts_sentence(index)


def _joins(passage: Passage, index: int, name: Word, gap: str) -> bool:
    """Whether a word goes with the name beside it, as its surname or initial does."""
    word, is_after = passage.words[index], passage.words[index].start > name.start
    kind, is_name, *_ = word.entry
    if gap == "/" and name.written.isupper() and word.written.isupper():
        return is_after and not word.label and max(len(word.written), len(name.written)) < 4
    if word.written in ("New", "Old") and gap == " " and not is_after:
        return not (word.label or passage.starts_sentence(index))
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
        ends = passage.at(index + 1).gap != " " or not passage.at(index + 1).written.islower()
        is_degree = gap == ", " and _DEGREE.match(passage.text, word.start)
        return (
            not is_degree
            and (is_close or (is_after and gap == ", "))
            and (ends or word.written not in "AI")
        )
    if not (is_close or gap in (", ", ",")) or not word.written.isalpha():
        return False
    if word.folded in cues.PARTICLES and is_close:
        following = passage.at(index + 1 + (passage.at(index + 1).folded in cues.PARTICLES))
        is_named = following.label or (following.is_title_case and not following.is_clinical)
        if not is_after:  # In another language it is more often a preposition.
            return passage.language == ENGLISH or bool(passage.at(index - 1).entry.is_name)
        return bool(is_named and following.gap in " -'’")
    if not word.is_capital:
        is_alike = name.written.islower() and not name.is_taken and passage.language == ENGLISH
        is_odd = kind is Kind.UNKNOWN or (is_name and not word.is_clinical)
        # As in "O'neal" or "Åkers styckebruk".
        is_tail = is_after and passage.language == ENGLISH and not name.is_taken
        is_tail &= gap in "'’" or (kind is Kind.UNKNOWN and len(word.written) > 4)
        return is_close and (is_tail or (is_alike and (is_odd or word.entry.is_common_name)))
    if name.is_initial and is_after and is_close and (is_name or _may_be_surname(word)):
        is_phrase = passage.describes(index) or passage.at(index + 1).gap.startswith(":")
        if not (word.is_clinical and is_phrase):
            return True
    is_edge = passage.ends_phrase(index) if is_after else "\n" in word.gap
    if is_edge and len(word.written) > 2 and word.is_title_case is name.is_title_case:
        is_likely = _may_be_surname(word) or (is_name and is_after)
        if is_likely and passage.language == ENGLISH and word.written not in cues.QUALIFICATIONS:
            return True
    if word.is_clinical:
        following = passage.at(index + 1)
        if not is_close or "." in gap or word.is_grammar or following.gap.startswith(":"):
            return False
        if not word.is_title_case:
            return is_name and name.written.isupper() and not passage.describes(index)
        is_last = is_after and (following.gap != " " or bool(following.label))
        is_last |= not is_after and passage.at(index - 1).written in cues.BEFORE_PLACES
        return is_name or (is_last and not cues.WORKPLACE.search(word.folded))
    if is_after and kind is Kind.EPONYM and not is_close and is_eponym(passage, index):
        return False
    if word.is_title_case and passage.language != "de":
        return is_close or is_name or kind is not Kind.ORDINARY
    return is_name or (kind is not Kind.ORDINARY and (is_close or len(word.written) > 3))


def _spread(passage: Passage) -> None:
    words = passage.words
    for step in (1, -1):
        for index in [index for index, word in enumerate(words) if word.label == NAME]:
            while 0 <= index + step < len(words):
                gap = words[max(index, index + step)].gap
                if not _joins(passage, index + step, words[index], gap):
                    break
                words[index := index + step].label = NAME


def _repeat(passage: Passage) -> None:
    """Someone who was introduced as "Dr Wood" may later be plain "Wood"."""
    names = {word.written for word in passage.words if word.label == NAME and word.is_title_case}
    for index, word in enumerate(passage.words):
        is_free = word.written in names and not word.label and word.entry is not KEPT
        if is_free and not (
            word.is_grammar or passage.describes(index) or is_eponym(passage, index)
        ):
            word.label = NAME
