"""Text as words, and the stretches of it that are to be replaced."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

NAME, ID, PLACE, DATE, ADDRESS = "[name]", "[id]", "[place]", "[date]", "[address]"
LABEL = re.compile("|".join(map(re.escape, (NAME, ID, PLACE, DATE, ADDRESS))))

#: Scripts that are written without spaces give one token for each character.
UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
LETTERS = rf"[^\W\d_{UNSPACED}]+(?:[\u0300-\u036f]+[^\W\d_{UNSPACED}]*)*"
# Letters and digits are separate tokens, so "MRN:7734219" and "mrn 773-4219" read alike.
TOKEN = re.compile(rf"[{UNSPACED}]|\d+|{LETTERS}")


class Span(NamedTuple):
    start: int
    end: int
    label: str


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=2**16)
def fold(token: str) -> str:
    """Without case, accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", token.casefold())
    return "".join(letter for letter in decomposed if letter.isalnum())


def folded_tokens(text: str) -> list[str]:
    return [fold(token) for token in TOKEN.findall(text)]


def replaced(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap become one, with the label of the earliest, longest and first given."""
    pieces, done = [], 0
    for start, end, label in sorted(spans, key=lambda span: (span.start, -span.end)):
        if start >= done:
            pieces += [text[done:start], label]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
