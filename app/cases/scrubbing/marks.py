"""Find a patient's known identifiers in text, holding them only as keyed hashes.

A *mark* is an identifier's kind, its length and its keyed hash, after case, accents, spaces and
punctuation have been taken out. Marks are stored, so a report that comes a year after its images
is scrubbed as well as one that comes with them.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from itertools import accumulate, count
from string import ascii_lowercase

from app.cases.scrubbing import scripts
from app.cases.scrubbing.tokens import (
    DATE,
    ID,
    NAME,
    PLACE,
    TOKEN,
    UNSPACED,
    Span,
    fold,
    folded_tokens,
    listed,
)

_NAME, _CODE, _PLACE, _DATE, _OUTLINE, _SCRIPT = "ncpdos"
_LABELS = {_NAME: NAME, _CODE: ID, _PLACE: PLACE, _DATE: DATE}

TITLES = listed("dr mr mrs ms miss mx prof md phd rn jr sr")
#: What anonymisers and test scans have for a name or an id.
PLACEHOLDERS = re.compile(
    r"na|0*|(anon|anonym(ous|i[sz]ed|e)?|unknown|removed|redacted|deidentified|none|null|noname"
    r"|patient)+(id|name)?"
)
#: Striking one of these turns a report's meaning round, so it goes only beside another name.
GRAMMAR = listed("no not and or of the in on to is left right ct mr mri head brain")
#: Names that radiologists also use as words. In lower case and alone, they are words.
WORDS = listed(
    "white grey gray black small little long short low young old new day may will mass bone field "
    "wall cord ward fall case normal stroke large early an as at by do he so"
)
#: The words of an institution's name or address that do not tell which one it is.
GENERIC = listed(
    "hospital hospitals clinic clinical centre center medical medicine health general university "
    "department radiology imaging diagnostic institute emergency trauma spine neuro neurology "
    "cancer care children community regional national saint street road avenue trust"
)
#: Names of one character that are also part of a report's words, as 高 is of "high density".
#: Any syllable of Korean or kana is too. These go only where they stand as a name.
_SYLLABLE = re.compile(
    "[\u3040-\u30ff\uac00-\ud7af高白左右叶葉方周石马馬平明前中上下大小内外后後管常位时時向成全余于於关關"
    "包房颅顱脑腦血水骨密度质質室池沟回形影正无無未不见見性大部区區段层層强強清新生一文方单單双雙程应應"
    "相信元原田甲金黄黃灰米毛牙舌安康和史连連经經路曲尾项項颜顏齐齊严嚴温溫任何曾都充边邊阳陽阴陰]"
)
_BEFORE_SYLLABLE = re.compile(r"(?:^|姓名?|氏名|患者|病人|老|\W)$")
_AFTER_SYLLABLE = re.compile(
    r"先生|女士|小姐|太太|[医醫][生师師]|某|氏|様|さん| ?[씨님]|[ 　]?(?:환자|患者)"
)

_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_BETWEEN_NAMES = re.compile(r"[ \t\u3000,^-]*")
_UNSPACED = re.compile(f"[{UNSPACED}]+")


def is_placeholder(identifier: str) -> bool:
    return bool(PLACEHOLDERS.fullmatch("".join(folded_tokens(identifier))))


def _name_words(name: str) -> Iterator[str]:
    for spelling in (name, name.casefold().translate(_SPELT_OUT)):
        # "Müller-O'Brien" may be written whole, as its halves or as its last word.
        for gap in (r"[\s^=,]+", r"[\s^=,-]+", r"[\W_]+"):
            yield from (word for word in re.split(gap, spelling) if fold(word) not in TITLES)


def _unspaced_parts(name: str) -> Iterator[str]:
    """Where "林雨桐" comes as one word, its surname is its first character or its first two."""
    runs = _UNSPACED.findall(name)
    yield from runs
    for run in runs if "^" not in name.strip("^") else ():
        yield from (run[:1], run[1:]) if len(run) < 4 else (run[:2], run[2:])


def _outline(word: str) -> str | None:
    """A word's ASCII letters, which read the same in whatever character set it was decoded."""
    outline = re.sub(r"[^\0-\x7f]+", "?", word).lower()
    return outline if "?" in outline and len(outline.replace("?", "")) >= 3 else None


def _spellings(day: date) -> list[str]:
    d, m, y = f"{day.day:02}", f"{day.month:02}", str(day.year)
    padded = [each for year in (y, y[2:]) for each in (d + m + year, m + d + year, year + m + d)]
    return [*padded, f"{day.day}{day.month}{y}", f"{day.month}{day.day}{y}"]


def _one_edit_from(word: str) -> Iterator[str]:
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
        yield from (head + new + rest for new in ascii_lowercase for rest in (tail, tail[1:]))


class Marker:
    """Makes marks with one key."""

    def __init__(self, key: bytes) -> None:
        self.key = key

    def _marks(self, kind: str, phrases: Iterable[str], shortest: int) -> set[str]:
        return {
            f"{kind}{len(folded)}:{_hash(self.key, folded)}"
            for phrase in phrases
            if len(folded := "".join(folded_tokens(phrase))) >= shortest
            and not is_placeholder(folded)
        }

    def name_marks(self, names: Iterable[str]) -> set[str]:
        """Each word of people's names, in DICOM's form or any other."""
        return self._marks(_NAME, (word for name in names for word in _name_words(name)), 2)

    def script_marks(self, names: Iterable[str]) -> set[str]:
        """They say that text in these scripts can be checked."""
        return {f"{_SCRIPT}0:{_hash(self.key, _SCRIPT + ' ' + script)}" for script in names}

    def marks(
        self,
        *,
        patients: Iterable[str] = (),
        names: Iterable[str] = (),
        codes: Iterable[str] = (),
        places: Iterable[str] = (),
        dates: Iterable[date] = (),
    ) -> set[str]:
        """`patients` are the patient's own names, and `names` anyone else's."""
        patients, codes, places = list(patients), list(codes), list(places)
        names = [*patients, *names]
        # A number is often quoted without its prefix or its leading zeros.
        numbers = [
            number
            for code in codes
            if code.count(".") < 4
            for digits in re.findall(r"\d{5,}", code)
            for number in (digits, digits.lstrip("0"))
        ]
        words = {token for place in places for token in folded_tokens(place) if token.isalpha()}
        outlines = {
            _outline(word) for name in names for word in re.findall(r"[^\0-@\[-`{-\x7f]+", name)
        }
        return (
            self.name_marks(names)
            | self._marks(_NAME, (part for name in names for part in _unspaced_parts(name)), 1)
            | {f"{_OUTLINE}0:{_hash(self.key, outline)}" for outline in outlines if outline}
            | self.script_marks(script for name in patients for script in scripts.of_name(name))
            | self._marks(_CODE, codes, 3)
            | self._marks(_CODE, numbers, 4)
            | self._marks(_PLACE, places, 2)
            | self._marks(_PLACE, words - GENERIC - GRAMMAR - WORDS, 4)
            | self._marks(_DATE, (spelt for day in dates for spelt in _spellings(day)), 6)
        )


def without_codes(marks: Iterable[str]) -> set[str]:
    return {mark for mark in marks if not mark.startswith(_CODE)}


@lru_cache(maxsize=2**16)
def _hash(key: bytes, folded: str) -> str:
    data = folded.encode(errors="surrogatepass")
    return hashlib.blake2b(data, key=key, digest_size=8).hexdigest()


@lru_cache(maxsize=512)
def _near_hashes(key: bytes, word: str) -> tuple[str, ...]:
    return tuple(_hash.__wrapped__(key, near) for near in set(_one_edit_from(word)))


@lru_cache(maxsize=2**12)
def _parse(mark: str) -> tuple[str, int, str]:
    length, _, digest = mark[1:].partition(":")
    return mark[0], int(length), digest


class Known:
    """A set of marks, ready to be looked for."""

    def __init__(self, key: bytes, marks: Iterable[str]) -> None:
        self._key = key
        parsed = sorted(map(_parse, marks), reverse=True)
        self._kinds = {digest: kind for kind, _, digest in parsed}
        self._lengths = sorted({length for _, length, _ in parsed if length}, reverse=True)
        self._names = {digest for kind, _, digest in parsed if kind == _NAME}
        self._name_lengths = {length for kind, length, _ in parsed if kind == _NAME}

    def _is_name(self, folded: str) -> bool:
        return len(folded) in self._name_lengths and _hash(self._key, folded) in self._names

    def has_outline_of(self, word: str) -> bool:
        outline = None if word.isascii() else _outline(word)
        return outline is not None and _hash(self._key, outline) in self._kinds

    def is_variant(self, folded: str) -> bool:
        """Whether it is a name that is misspelt, or run together with initials or another name."""
        size = len(folded)
        if not self._names or not 4 <= size <= 40:
            return False
        for cut in range(1, size):
            for name, rest in ((folded[:cut], folded[cut:]), (folded[cut:], folded[:cut])):
                is_initials = len(rest) <= min(2, len(name) - 2)
                if self._is_name(name) and (is_initials or self._is_name(rest)):
                    return True
        if size < 5 or self._name_lengths.isdisjoint((size - 1, size, size + 1)):
            return False
        return not self._names.isdisjoint(_near_hashes(self._key, folded))

    def _matches(self, folded: list[str]) -> Iterator[tuple[int, int, str, str]]:
        """Each run of tokens that spells a mark: its first and last, its letters and the kind."""
        joined, starts = "".join(folded), list(accumulate(map(len, folded), initial=0))
        ending_at = dict(zip(starts[1:], count()))
        ends = set(ending_at)
        for length in self._lengths:
            for end in ends.intersection(map(length.__add__, starts)):
                word = joined[end - length : end]
                if kind := self._kinds.get(_hash(self._key, word)):
                    yield ending_at.get(end - length, -1) + 1, ending_at[end], word, kind

    def spans(self, text: str) -> list[Span]:
        folded = list(map(fold, TOKEN.findall(text))) if self._lengths else []
        matches = list(self._matches(folded))
        tokens = list(TOKEN.finditer(text)) if matches else []
        sure: list[Span] = []
        doubtful: list[Span] = []
        for first, last, word, kind in matches:
            span = Span(tokens[first].start(), tokens[last].end(), _LABELS[kind])
            written = text[span.start : span.end]
            if kind == _NAME and " " in written and tokens[last][0].islower():
                continue  # "is a" is not Isa.
            if _SYLLABLE.fullmatch(written):
                is_sure = _stands_as_name(text, span)
            else:
                titled = first > 0 and folded[first - 1] in TITLES - GRAMMAR
                titled = titled or (first > 0 and tokens[first - 1][0] == "Mr")
                ordinary = word in GRAMMAR or (word in WORDS and written.islower())
                is_sure = titled or not ordinary
            (sure if is_sure else doubtful).append(span)
        return sure + _beside_names(text, doubtful, sure)


def _stands_as_name(text: str, span: Span) -> bool:
    if _AFTER_SYLLABLE.match(text, span.end):
        return True
    before = text[max(0, span.start - 2) : span.start]
    return bool(_BEFORE_SYLLABLE.search(before)) and not _UNSPACED.match(text, span.end)


def _beside_names(text: str, doubtful: list[Span], sure: list[Span]) -> list[Span]:
    """Those that touch a name. Two doubtful characters that touch make a name between them."""

    def reach(span: Span) -> int:
        gap = _BETWEEN_NAMES.match(text, span.end)
        return gap.end() if gap else span.end

    names = [span for span in sure if span.label == NAME]
    names += [span for span in doubtful if _UNSPACED.match(text, span.start)]
    starts, reached = {span.start for span in names}, {reach(span) for span in names}
    return [span for span in doubtful if span.start in reached or reach(span) in starts]
