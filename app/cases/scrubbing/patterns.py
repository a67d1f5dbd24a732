"""Identifiers that are known by their shape: dates, great ages, numbers and addresses."""

import re
from collections.abc import Iterator

from app.cases.scrubbing.tokens import ADDRESS, DATE, ID, NAME, PLACE, UNSPACED, Span

MAX_AGE = 90
"""Stands for 90 or over."""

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
    rf"(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}) {_YEAR}|{_YEAR} \d\d \d\d",
    rf"(?<![/\w]){_MONTH}/{_YEAR}(?![/\w])",
    rf"{_YEAR}[- /]{_MONTH_NAME}[- /]{_DAY}",
    rf"{_DAY}{_NTH}[-./ ]*(?:of |de )?{_MONTH_NAME}[-,/ ]*(?:de )?(?:{_YEAR}|(?<![, ])\d\d)",
    rf"{_DAY}{_NTH}[-./ ]*(?:of |de )?(?!(?-i:may)){_MONTH_NAME}(?<!\.)",
)
_MONTH_FIRST = (
    rf"(?=[adefjmnos][abcegnopuvéá])(?<![^\W\d]){_MONTH_NAME}"
    rf"(?: ?(?:{_DAY}{_NTH},? )?{_YEAR}| {_DAY}{_NTH})"
)
_NO_SIZE = r"(?!\d| ?(?:[cm]m|ml|hu)\b)"
_NO_FRACTION = r"(?![/\w]|\.\d| ?(?:[cm]m|mg|of|pain|power|strength)\b)"
_OLD = r"(?:9\d|1[01]\d)"
_AFTER_AGE = r"(?:y(?:ea)?rs?|y/?o[mf]?|y\.o|y|[mf]|(?:fe)?male|(?:wo)?man)"
_UNIT = (
    r"(?: ?(?:(?i:[cmµu]m[23]?|m[lg]|mcg|[µunpk]g|hu|kvp?|mgy|msv|mmhg|iu|units|[mun]mol|hz"
    r"|[mc]mh2o|copies|cells)|cc|ms|mAs?)\b| ?[%°]|/[mµud]?(?:[lL]|m3)\b)"
)
_NOT_MEASURED = rf"(?!\d|[.,]\d{{1,2}}\b|{_UNIT})"
_DOMAIN = r"com|org|net|edu|gov|info|biz|io|health|int|eu|uk|ie|ca|au|nz|de|fr|nl|ch|za"
_NUMBER_SIGN = r"(?:no|nr|num|number|id)\b\.?|#"
_NUMBERED = (
    r"mrn|urn?|nhs|ssn|npi|gmc|nhi|chi|acc(?:ession)?|account|acct|licen[cs]e|policy|passport|id"
    r"|tel|(?:tele)?phone|ph|fax|mobile|ext(?:ension|n)?|bleep|pager?|dect|zip|post ?code|ref"
    rf"|(?:hosp(?:ital)?|unit|record|chart|case|patient|file|job|order|visit|reg)"
    rf"\.? ?(?:{_NUMBER_SIGN})"
)
_STATE = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]"
    "|UT|V[AT]|W[AIVY]"
)
#: Of Britain, Canada, the Netherlands, the United States and Australia.
_POSTCODES = (
    r"[A-Z]{1,2}\d[A-Z\d]? ?\d(?!MM|CM|ML|MG|HU|CC)[A-Z]{2}\b",
    r"(?![CTL]\d[CTLS] [^\d])[A-Z]\d[A-Z][ -]\d[A-Z]\d\b",
    rf"[1-9]\d{{3}} ?(?!{_UNIT})[A-Z]{{2}}(?= {{1,2}}[A-Z][a-z])",
    rf"(?:{_STATE}),? \d{{5}}(?:-\d{{4}})?\b{_NOT_MEASURED}",
    r"(?:NSW|VIC|QLD|TAS) \d{4}\b",
)
_CAPITAL = r"[A-ZÀ-ÖØ-Þ][\w'’-]{1,30}"
_STREET_FIRST = (
    r"Rue|rue|Calle|Carrer|Camino|Paseo|Avenida|Rua|Viale|Corso|Piazza|Plaza|Chemin|Allée|ul\."
    r"|Via(?=(?: [a-z]{2,5})?(?: [A-Z]\w+){1,2},? \d{1,3}\b(?! ?[a-z]))|avenue|boulevard"
    r"|Avenue(?= d[eu])|Boulevard(?= d[eu])"
)
_HOUSE = r"\d{1,4}[a-zA-Z]?\b"
_DOTTED, _FRACTION = r"\.\d+\.\d+\.\d", r"/\d\d?(?![/\d])"

#: In these, a group named `it` is the identifier, and the rest is what shows it to be one. A third
#: member is a hint that every match contains, and that is far quicker to look for.
_ANYWHERE: list[tuple[str, ...]] = [
    (r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", ADDRESS, "@"),
    (r"(?<![\d.])\d+(?:\.\d+){4,}", ID, _DOTTED),
    # "10/12/14 mm" is a size.
    (rf"(?i)(?:(?=\d)(?<!\d)(?<!\d\.)(?:{'|'.join(_DATES)})|{_MONTH_FIRST}){_NO_SIZE}", DATE),
]
_IN_PROSE: list[tuple[str, ...]] = [
    (r"(?i)\b(?:(?:https?|s?ftp|smb|file)://|www\.)[^\s<>\"]*[\w/=]", ADDRESS, r"://|[wW]\."),
    (
        rf"(?<![\w.-])(?:[a-z\d-]{{2,63}}\.){{1,5}}(?:{_DOMAIN})\b(?:[/:]\S*[\w/=])?",
        ADDRESS,
        r"\.[a-z]{2}",
    ),
    (r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?![\d.]*\d)(?::\d+)?", ADDRESS, _DOTTED),
    (
        rf"(?i)\b(?=[a-z .:#]{{2,30}}+-?\d{{3}})(?:{_NUMBERED})"
        rf"[ .:#]{{0,3}}(?:(?:{_NUMBER_SIGN})[ :]{{0,2}})?"
        rf"(?<![^\W\d])(?P<it>[a-z]{{0,4}}-?\d{{3}}[\w/-]*){_NOT_MEASURED}",
        ID,
    ),
    # "Seen on 2/18" is an image, "since 3/7" three days, and "from 3/5 to" a score.
    (
        r"(?i)\b(?:since(?! \d/7)|dated?:?|until|admitted|discharged|from(?! \S+ to)"
        r"|(?<!seen )(?<!shown )(?<!noted )on) "
        rf"(?P<it>{_MONTH}/{_DAY}|{_DAY}/{_MONTH}){_NO_FRACTION}",
        DATE,
        _FRACTION,
    ),
    (rf"(?=\d)(?<![\w/.:-])(?:0[1-9]/\d\d|\d\d?/0[1-9]){_NO_FRACTION}", DATE, _FRACTION),
    (r"\b[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b", ID),
    (rf"\b(?=[A-Z\d][A-Z\d])(?:{'|'.join(_POSTCODES)})", PLACE),
    (
        r"(?i)\b(?:p\.? ?o\.? box|apt\.?|apartment|suite|postfach) #?\d{1,6}[a-z]?\b",
        PLACE,
        r" [#\d](?<=[xXtT.eEhH] .)",
    ),
    (
        r"\b[A-ZÄÖÜÅ][\w-]{2,30}(?:stra(?:ß|ss)e|str\.|gasse|platz|straat|gatan|vägen|gade"
        rf"|(?:weg|allee|laan|vej|veien|katu)(?= \d))(?: {_HOUSE})?",
        PLACE,
    ),
    (
        rf"(?:\b{_HOUSE},? )?\b(?:{_STREET_FIRST})"
        rf"(?: (?:d[aeiou]s?|del|l[ae]s?))*(?: {_CAPITAL}){{1,3}}(?:,? {_HOUSE})?",
        PLACE,
        _STREET_FIRST,
    ),
]
_IN_UNSPACED: list[tuple[str, ...]] = [
    (
        r"(?:[医醫][生师師]|姓名|氏名|家属|家屬|联系人|审核者?|报告者|読影医|판독의|성명)[:：] ?"
        r"(?P<it>[\u3400-\u9fff\uac00-\ud7af]{2,4})",
        NAME,
    ),
    (r"[\u3400-\u9fff]{1,2}(?=先生|女士|小姐|さん|様)", NAME),
    (
        r"(?:(?![于於在至到往自从從经經由])[\u3400-\u9fff]){2,10}[医醫病]院"
        r"|[\uac00-\ud7af]{2,10}병원",
        PLACE,
    ),
]
_AGE = re.compile(
    rf"(?=[19a])(?:(?<![\w.])(?P<a>{_OLD})(?=[- ]?{_AFTER_AGE}\b)"
    rf"|\baged?(?: of| is|:)? *(?P<b>{_OLD})(?![\d+])"
    rf"|(?<![\d.])(?P<c>{_OLD})"
    r"(?=[岁歲歳세]|[- ]?(?:jährig|jahre|ans\b|años|anni\b|anos\b|лет\b)))",
    re.I,
)
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_COMPILED = {
    name: [(re.compile(each), label, re.compile("".join(hint))) for each, label, *hint in patterns]
    for name, patterns in (("anywhere", _ANYWHERE), ("prose", _IN_PROSE), ("other", _IN_UNSPACED))
}

#: Digits in groups, as telephone and national numbers are written.
_GROUPS = re.compile(
    r"(?=[\d+(])(?<![\d.,/:])(?<![a-zA-Z])(?:\+ ?\(?|\()?\d{1,15}"
    r"(?:(?:\)[ -]?|[ -]?\(|[ ./\u00a0–-]| - )\d{1,15}){1,7}"
    r"(?: ?x\d{2,5})?(?![\d:])"
)
_CODE = re.compile(
    r"(?<![a-zA-Z\d])(?=[a-zA-Z/-]{0,20}+\d)(?=[\w/-]{5})[a-zA-Z\d]+(?:[-/][a-zA-Z\d]+){0,8}"
)
_MEASURED = re.compile(rf"{_UNIT}| ?[x×] ?\d|[.,]\d{{1,2}}\b(?![.,-]\d)")
_COUNTED = re.compile(r"(?i)\b(?:im(?:ages?|g)?|slices?|series|se|levels?|bp|dlp|hu)[ :#.]{0,3}$")
_NO_AMOUNT = re.compile(r"[+(]|0\d|.*\d{7}|\d{3}[ .-]\d{2,3}[ .-]\d{4}")
_DECIMAL = re.compile(r"(?<![\d.])\d+\.\d{1,3}(?![\d.])")
#: Our own ids for cases and patients, which notes may quote.
_PSEUDONYM = re.compile(r"[CP][2-9A-HJKMNP-TV-Z]{11}")


def _found(text: str, group: str) -> Iterator[Span]:
    for pattern, label, hint in _COMPILED[group]:
        if hint.search(text):
            part = "it" if "it" in pattern.groupindex else 0
            yield from (Span(*match.span(part), label) for match in pattern.finditer(text))


def _is_counted(text: str, match: re.Match[str]) -> bool:
    if _NO_AMOUNT.match(match[0]):
        return False
    before = text[max(0, match.start() - 12) : match.start()]
    return bool(_MEASURED.match(text, match.end()) or _COUNTED.search(before))


def _is_long_number(written: str) -> bool:
    groups = re.findall(r"\d+", written)
    sizes = list(map(len, groups))
    if sum(sizes) < 7 or (len(sizes) > 2 and sizes.count(1) > len(sizes) / 2):
        return False
    if written[0] in "+(" or re.match(r"0\d", written) or max(sizes) > 4:
        return not re.fullmatch(r"0\d{3}-[0-2]\d{3}|\d+\.\d+", written)
    is_years = all(re.fullmatch(_YEAR, group) for group in groups)
    is_pressure = re.search(r"(?<!\d)\d{2,3}/\d{2,3}(?!\d)", written)
    return not (is_years or is_pressure or _DECIMAL.search(written))


def _is_code(written: str) -> bool:
    if _PSEUDONYM.fullmatch(written):
        return False
    if re.search(r"\d{5}", written):
        return not re.fullmatch(rf"\d{{2,3}}000{_UNIT}?", written)
    is_lettered = re.search(r"(?<![a-z])[A-Z]{1,5}-?\d{4}|\d{4}-?[A-Z]", written)
    mixed = re.search(r"(?:[A-Z]+\d+){2}[A-Z\d]*", written)
    is_mixed = mixed and len(mixed[0]) >= 8 and re.search(r"\d\d", mixed[0])
    return bool(is_lettered or is_mixed) and not re.search(rf"\d{_UNIT}|\dX\d", written)


def anywhere(text: str) -> list[Span]:
    """Dates, UIDs, e-mail addresses and ages over 89, which nothing else resembles."""
    ages = [Span(*age.span(age.lastindex or 0), f"{MAX_AGE}+") for age in _AGE.finditer(text)]
    return [*_found(text, "anywhere"), *ages]


def in_prose(text: str, dates: list[Span]) -> list[Span]:
    """Web and street addresses, postcodes, and telephone and record numbers."""
    spans = [*_found(text, "prose"), *(_found(text, "other") if _HAS_UNSPACED.search(text) else ())]
    # The time after a date is not part of one long number with it.
    undated = list(text)
    for start, end, _ in dates:
        is_within = re.fullmatch(r"\d-", text[max(0, start - 2) : start])
        if not (is_within or re.match(r"[-.]\d", text[end : end + 2])):
            undated[start:end] = "_" * (end - start)
    text = "".join(undated)
    for pattern, is_identifier in ((_GROUPS, _is_long_number), (_CODE, _is_code)):
        spans += [
            Span(*match.span(), ID)
            for match in pattern.finditer(text)
            if is_identifier(match[0]) and not _is_counted(text, match)
            if not re.fullmatch(r"\d[.,]", text[max(0, match.start() - 2) : match.start()])
        ]
    return spans
