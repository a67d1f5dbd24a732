"""Strike identity from free text, knowing the identifiers only as keyed hashes.

A *mark* is an identifier's kind, its length and its keyed hash, after case, accents, spaces and
punctuation have been taken out. Marks are stored, so a report that comes a year after its images
is scrubbed as well as one that comes with them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

MAX_AGE = 90
"""Stands for 90 or over."""

Span = tuple[int, int, str]

NAME, CODE, PLACE = "n", "c", "p"
LABELS = {NAME: "[name]", CODE: "[id]", PLACE: "[place]"}


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


TITLES = _words("dr mr mrs ms miss mx prof md phd rn jr sr")
#: What anonymisers and test scans have for a name or an id.
PLACEHOLDERS = re.compile(
    r"na|0*|(anon|anonym(ous|i[sz]ed|e)?|unknown|removed|redacted|deidentified|none|null|noname"
    r"|patient)+(id|name)?"
)
#: Striking one of these turns a report's meaning round, so it goes only beside another name.
GRAMMAR = _words("no not and or of the in on to is left right ct mr mri head brain")
#: Names that radiologists also use as words. In lower case and alone, they are words.
WORDS = _words(
    "white grey gray black small little long short low young old new day may will mass bone field "
    "wall cord ward fall case normal stroke large early an as at by do he so"
)
#: The words of an institution's name or address that do not tell which one it is.
GENERIC = _words(
    "hospital hospitals clinic clinical centre center medical medicine health general university "
    "department radiology imaging diagnostic institute emergency trauma spine neuro neurology "
    "cancer care children community regional national saint street road avenue trust"
)

# Letters and digits are separate tokens, so "MRN:7734219" and "mrn 773-4219" read alike. Scripts
# that are written without spaces give one token for each character.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{_UNSPACED}]|\d+|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*)+")
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_BETWEEN_NAMES = re.compile(r"[ \t,^-]*")

_DAY, _MONTH = r"(?:[12]\d|3[01]|0?[1-9])", r"(?:1[0-2]|0?[1-9])"
_YEAR, _NTH = r"(?:19|20)\d\d", r"(?:st|nd|rd|th|er)?"
_MONTH_NAME = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?)?|mar(?:ch|s)?|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?"
    r"|aug(?:ust)?|sept?(?:ember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?|märz|février"
    r"|avril|juin|juillet|août|(?:sept?i?e|nove|dé?i?cie?|déce)mbre|oct[ou]bre|enero|febrero|marzo"
    r"|abril|mayo|junio|julio|agosto)(?![^\W\d])\.?"
)
_DATES = (
    rf"{_YEAR}(?:[-/.]|[年년] ?){_MONTH}(?:[-/.]|[月월] ?){_DAY}[日일]?",
    rf"(?:{_DAY}(?:[-/]|\. ?){_MONTH}|{_MONTH}[-/.]{_DAY})(?:[-/]|\. ?){_YEAR}",
    rf"(?:{_DAY}(?P<a>[-/.]){_MONTH}(?P=a)|{_MONTH}(?P<b>[-/.]){_DAY}(?P=b))\d\d",
    rf"{_YEAR}(?:1[0-2]|0[1-9])(?:[0-2]\d|3[01])(?:\d{{4,6}})?",
    rf"{_YEAR}[- /]{_MONTH_NAME}[- /]{_DAY}",
    rf"{_DAY}{_NTH}[-./ ]*(?:of |de )?{_MONTH_NAME}[-,/ ]*(?:de )?(?:{_YEAR}|(?<![, ])\d\d)",
    rf"{_DAY}{_NTH}[-./ ]*(?:of |de )?(?!(?-i:may)){_MONTH_NAME}(?<!\.)",
    rf"(?<![^\W\d]){_MONTH_NAME} ?(?:{_DAY}{_NTH},? )?{_YEAR}",
    rf"(?<![^\W\d]){_MONTH_NAME} {_DAY}{_NTH}",
)
_OLD = r"(?:9\d|1[01]\d)"
_AFTER_AGE = r"(?:y(?:ea)?rs?|y/?o[mf]?|y\.o|y|[mf]|(?:fe)?male|(?:wo)?man)"
_PATTERNS = [
    (re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"), "[address]"),
    (re.compile(r"(?<![\d.])\d+(?:\.\d+){4,}"), "[id]"),
    # "10/12/14 mm" is a size.
    (
        re.compile(rf"(?<!\d)(?<!\d\.)(?:{'|'.join(_DATES)})(?!\d| ?(?:[cm]m|ml|hu)\b)", re.I),
        "[date]",
    ),
    (
        re.compile(
            rf"(?<![\w.]){_OLD}(?=[- ]?{_AFTER_AGE}\b)"
            rf"|(?P<before>\baged?(?: of| is|:)? *){_OLD}(?![\d+])",
            re.I,
        ),
        rf"\g<before>{MAX_AGE}+",
    ),
]


@lru_cache(maxsize=2**16)
def _fold(token: str) -> str:
    decomposed = unicodedata.normalize("NFKD", token.casefold())
    return "".join(letter for letter in decomposed if letter.isalnum())


def _tokens(text: str) -> list[str]:
    return [_fold(token) for token in _TOKEN.findall(text)]


def is_placeholder(identifier: str) -> bool:
    return bool(PLACEHOLDERS.fullmatch("".join(_tokens(identifier))))


class Scrubber:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def _hash(self, folded: str) -> str:
        return hashlib.blake2b(folded.encode(), key=self._key, digest_size=8).hexdigest()

    def _marks(self, kind: str, phrases: Iterable[str], shortest: int) -> set[str]:
        return {
            f"{kind}{len(folded)}:{self._hash(folded)}"
            for phrase in phrases
            if len(folded := "".join(_tokens(phrase))) >= shortest and not is_placeholder(folded)
        }

    def name_marks(self, names: Iterable[str]) -> set[str]:
        """Each word of people's names, in DICOM's form or any other."""
        words = []
        for name in names:
            for spelling in (name, name.casefold().translate(_SPELT_OUT)):
                # "Müller-O'Brien" may be written whole, as its halves or as its last word.
                for gap in (r"[\s^=,]+", r"[\s^=,-]+", r"[\W_]+"):
                    words += re.split(gap, spelling)
        return self._marks(NAME, (word for word in words if _fold(word) not in TITLES), 2)

    def marks(
        self, *, names: Iterable[str] = (), codes: Iterable[str] = (), places: Iterable[str] = ()
    ) -> set[str]:
        names, codes, places = list(names), list(codes), list(places)
        # A number is often quoted without its prefix or its leading zeros.
        numbers = [
            number
            for code in codes
            if code.count(".") < 4
            for digits in re.findall(r"\d{5,}", code)
            for number in (digits, digits.lstrip("0"))
        ]
        words = {token for place in places for token in _tokens(place) if token.isalpha()}
        return (
            self.name_marks(names)
            | self._marks(CODE, codes, 3)
            | self._marks(CODE, numbers, 4)
            | self._marks(PLACE, places, 2)
            | self._marks(PLACE, words - GENERIC - GRAMMAR - WORDS, 4)
        )

    def scrub(self, text: str, marks: Iterable[str]) -> str:
        """The text without marked identifiers, dates, UIDs, e-mail addresses and ages over 89."""
        text = text.replace("\0", "")
        if not text:
            return text
        for pattern, replacement in _PATTERNS[:2]:
            text = pattern.sub(replacement, text)
        pieces, done = [], 0
        for start, end, kind in self._spans(text, marks):
            if start >= done:
                pieces += [text[done:start], LABELS[kind]]
            done = max(done, end)
        text = "".join([*pieces, text[done:]])
        for pattern, replacement in _PATTERNS[2:]:
            text = pattern.sub(replacement, text)
        return text

    def _spans(self, text: str, marks: Iterable[str]) -> list[Span]:
        kinds = {mark.partition(":")[2]: mark[0] for mark in sorted(marks, reverse=True)}
        lengths = sorted({int(mark[1:].partition(":")[0]) for mark in marks}, reverse=True)
        tokens = list(_TOKEN.finditer(text))
        folded = [_fold(token[0]) for token in tokens]
        joined, starts = "".join(folded), list(accumulate(map(len, folded), initial=0))
        ending_at = {end: number for number, end in enumerate(starts[1:])}
        sure: list[Span] = []
        doubtful: list[Span] = []
        for first, start in enumerate(starts[:-1]):
            for length in lengths:
                if (last := ending_at.get(start + length)) is None:
                    continue
                word = joined[start : start + length]
                if (kind := kinds.get(self._hash(word))) is None:
                    continue
                span = tokens[first].start(), tokens[last].end(), kind
                written = text[span[0] : span[1]]
                if kind == NAME and last > first and written.islower() and " " in written:
                    continue  # "is a" is not Isa.
                titled = first > 0 and folded[first - 1] in TITLES - GRAMMAR
                titled = titled or (first > 0 and tokens[first - 1][0] == "Mr")
                ordinary = word in GRAMMAR or (word in WORDS and written.islower())
                (doubtful if ordinary and not titled else sure).append(span)
                break
        beside = [
            span
            for span in doubtful
            if any(
                _BETWEEN_NAMES.fullmatch(text, min(span[1], other[1]), max(span[0], other[0]))
                for other in sure
                if other[2] == NAME
            )
        ]
        return sorted(sure + beside)
