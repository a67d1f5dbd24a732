"""The writing systems of a text. Our rules read the Latin one; in others they lean on a name."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from app.cases.scrubbing.tokens import LABEL, NAME, Span

LATIN, HAN = "Latin", "Han"
#: By the first word of a letter's name in Unicode. Greek letters that stand alone are symbols.
_OTHER_NAMES = {"CJK": HAN, "IDEOGRAPHIC": HAN, "HIRAGANA": "Kana", "KATAKANA": "Kana"}
_SYMBOLS = re.compile(r"(?<![\u0370-\u03ff])[\u0370-\u03ff]{1,2}(?![\u0370-\u03ff\u0300-\u036f])")
#: Outside the blocks of Latin letters and of punctuation.
_NOT_LATIN = re.compile(r"[^\0-\u036f\u1e00-\u1eff\u2000-\u2bff\u3000-\u3004\uff00-\uff65]+")
_AS_LATIN = ("MODIFIER", "MASCULINE", "FEMININE", "MICRO", "CARON")
#: So few letters, and so small a share, are a name within a Latin text and not a text of their own.
_FEW_LETTERS, _SMALL_SHARE = 40, 0.25


@lru_cache(maxsize=2**14)
def _script(character: str) -> str | None:
    letter = unicodedata.normalize("NFKC", character)[0]
    if not character.isalpha():
        return None
    word = re.split("[ -]", unicodedata.name(letter, "UNNAMED"))[0]
    return LATIN if word in _AS_LATIN else _OTHER_NAMES.get(word, word.capitalize())


def _letters(text: str) -> Counter[str]:
    text = _SYMBOLS.sub("", LABEL.sub("", text))
    return Counter(filter(None, map(_script, text)))


def _are_few(letters: Counter[str]) -> bool:
    others = letters.total() - letters[LATIN]
    return others <= min(_FEW_LETTERS, _SMALL_SHARE * letters.total())


def of_name(name: str) -> set[str]:
    """A name with undecodable bytes is in no script. Japanese mixes kana with its Han letters."""
    found = set() if "\ufffd" in name else _letters(name).keys() - {LATIN}
    return found | {"Kana"} if HAN in found else found


def of_text(text: str) -> set[str]:
    """The scripts other than Latin that it is written in."""
    if not _NOT_LATIN.search(text) or _are_few(letters := _letters(text)):
        return set()
    return letters.keys() - {LATIN}


def stray_words(text: str) -> list[Span]:
    """The few words of another script in a Latin text."""
    if not _NOT_LATIN.search(text) or of_text(text):
        return []
    blanked = _SYMBOLS.sub(lambda match: " " * len(match[0]), text)
    return [
        Span(*run.span(), NAME)
        for run in _NOT_LATIN.finditer(blanked)
        if set(map(_script, run[0])) - {LATIN, None}
    ]
