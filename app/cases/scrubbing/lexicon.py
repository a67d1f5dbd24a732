"""What kind of word a word is. `words/SOURCES.txt` says where the lists come from."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from enum import Enum, auto
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from app.cases.scrubbing.tokens import fold

ENGLISH = "en"
#: A text with no greater share of unknown words than this is English.
_FOREIGN_SHARE = 0.25
#: The identifier's names for languages whose dictionaries have another.
_DICTIONARIES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}

_PREFIX = re.compile(
    "hyper|hypo|iso|intra|extra|inter|infra|supra|peri|para|retro|trans|sub|non|un|pre|post|anti"
    "|micro|macro|multi|poly|hemi|uni|bi|tri|pan|epi|endo|ecto|dys|pseudo|juxta|mid|re|de|over"
    "|under|ipsi|contra|neuro|radio|ha?emo|myo|oto|a?etio|[a-z]{4,9}o"
)
#: The endings of drugs' generic names.
_DRUG = (
    r"mab|[ai]nib|pril|sartan|olol|dipine|statin|azol[ea]m?|azepam|cillin|m[iy]cin|cycline|oxacin"
    r"|parin|xaban|gatran|grel|grelor|teplase|setron|triptan|racetam|oxetine|[ai]pine|[ai]zine"
    r"|tidine|semide|thiazide|gliptin|gliflozin|glutide|formin|caine|[as]olone|isone|asone|profen"
    r"|coxib|platin|taxel|rubicin|[ao]vir|dronate|codone|morphone|fentanil|terol|tropium|amide"
    r"|amine|idone|idine|butrol|hexol|midol|xanol|quine|opram|ylate|[ei]dol|ulose|nicline|lukast"
    r"|afil|[lz]osin|asteride|fibrate|gepant|penem|fungin|bactam|citabine|mustine|limus|parib"
    r"|ciclib|zomib|relin|pressin|prost|barbital|toin|triptyline|curium|curonium|flurane|stigmine"
)
#: Those, and the endings of medical words, which few people or places have.
_ENDING = re.compile(
    r"...(?:itis|itides|os[ie]s|iasis|(?<=...)omas?|omat(?:a|ous)|ectom(?:y|ies)|[os]tom(?:y|ies)"
    r"|plast(?:y|ic)|path(?:y|ic|ies)|plas(?:ia|tic|ms?)|troph(?:y|ic)|megaly|malacia|a?emi[ac]"
    r"|algia|pa?enia|plegi[ac]|paresis|pha[gks]ia|rrh[a-z]{2,6}|cephal[a-z]{1,3}|gra(?:phy|phic|ms?)"
    r"|scop(?:y|ic)|gen(?:ic|ous)|co?eles?|cyt(?:es?|ic)|dens(?:e|ity|ities)|ectas(?:ia|is)|lysis"
    r"|uria|gyria|scent|opsia|ot(?:ic)|ular|ical|ional|ations?|i[sz](?:ed|ing)|(?:ic|al|ar|ous|ive)ly|ities"
    r"|[eiu]ous|oidal|(?<=...)oid|(?<=....)ity|iform|(?<=...)ated|ating"
    rf"|{_DRUG})$"
    r"|(?:hydro|chlor|meth[oy]|phen[aiy]|oxy|sul(?:f|ph)[aio]|fluor|cyclo|nitro|benz[aio])[a-z]{3}"
)
#: Names end in these too, so they count only after the first letters of a clinical word.
_WEAK_ENDING, _ROOT = re.compile(r"(?:al|ar|ary|ic|ia|ies|is|ive|ment|tion|um|ae|oid)$"), 6
_INFLECTION = re.compile(r"(?:e?s|e?d|ing|ly|al|ic|ae|um)$")


class Kind(Enum):
    #: Of medicine or of the trade's everyday prose, or kept by the project.
    CLINICAL = auto()
    #: A person or place after whom something in medicine is named.
    EPONYM = auto()
    #: Any other word of the language.
    ORDINARY = auto()
    UNKNOWN = auto()


class Entry(NamedTuple):
    kind: Kind
    #: Somebody, somewhere, has it for a name.
    is_name: bool = False
    #: Many English speakers do.
    is_common_name: bool = False
    #: It is a clinical word, but not an English one.
    is_foreign: bool = False


@cache
def _list(*names: str) -> frozenset[str]:
    folder = files(__package__) / "words"
    texts = ((folder / f"{name}.txt").read_text("utf-8") for name in names)
    return frozenset(word for text in texts for word in re.sub("#.*", "", text).split())


@lru_cache(maxsize=6)
def _dictionary(language: str) -> Mapping[str, str]:
    """Each form of a word, with its headword. Empty for a language that has none."""
    from simplemma.strategies import dictionaries

    if language not in dictionaries.dictionary_factory.SUPPORTED_LANGUAGES:
        return {}
    if language == ENGLISH:
        return dictionaries.DEFAULT_DICTIONARY_FACTORY.get_dictionary(language)
    return dictionaries.LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)


def is_ordinary(lower: str, language: str) -> bool:
    headword = _dictionary(language).get(lower, "")
    if language == "de":  # Its nouns have capitals, as names do.
        return bool(headword) or lower.capitalize() in _dictionary(language)
    return headword.islower()


def is_drug(folded: str) -> bool:
    return bool(re.search(f"...(?:{_DRUG})$", folded))


def _is_clinical(folded: str) -> bool:
    clinical = _list("clinical", "diseases", "other_languages")
    # "Oedema" is "edema", but "Mae" is not "me".
    return folded in clinical or (len(folded) > 4 and re.sub("[ao]e", "e", folded) in clinical)


@cache
def _roots() -> frozenset[str]:
    return frozenset(word[:_ROOT] for word in _list("clinical", "diseases") if len(word) > _ROOT)


@cache
def _clinical_words(start: str) -> list[str]:
    return [word for word in _list("clinical", "diseases") if word.startswith(start)]


@lru_cache(maxsize=2**14)
def is_misspelt_term(folded: str) -> bool:
    """Such as "hemmorage". Short words are all close to each other."""
    return 5 < len(folded) < 40 and bool(
        get_close_matches(folded, _clinical_words(folded[:2]), 1, 0.82)
    )


def _is_built_like_a_term(lower: str, language: str) -> bool:
    """Such as "hypo-attenuation", "Mittel-linie" or "leuko-araiosis"."""
    folded = fold(lower)
    stem = _INFLECTION.sub("", folded)
    if _ENDING.search(folded) or (len(stem) > 4 and _is_clinical(stem)):
        return True
    if _WEAK_ENDING.search(folded) and folded[:_ROOT] in _roots():
        return True
    for cut in range(2, min(len(lower) - 4, 24)):
        head, tail = lower[:cut], lower[cut:]
        is_part = language == "de" and cut > 3 and is_ordinary(head.removesuffix("s"), language)
        if (is_part or _PREFIX.fullmatch(head)) and (
            _is_clinical(fold(tail)) or (len(lower) > 8 and is_ordinary(tail, language))
        ):
            return True
    return False


@lru_cache(maxsize=2**16)
def look_up(word: str, language: str = ENGLISH) -> Entry:
    folded, lower = fold(word), word.lower()
    is_common = folded in _list("common_names")
    is_name = is_common or folded in _list("names")
    if _is_clinical(folded):
        kind = Kind.CLINICAL
    elif folded in _list("eponyms", "disease_eponyms"):
        kind = Kind.EPONYM
    elif is_ordinary(lower, language):
        is_term = not is_name and _ENDING.search(folded)
        kind = Kind.CLINICAL if is_term else Kind.ORDINARY
        is_common |= is_name and language == "de" and lower not in _dictionary(language)
    elif language != ENGLISH and is_ordinary(lower, ENGLISH):
        kind = Kind.ORDINARY
    elif not is_name and len(word) < 60 and _is_built_like_a_term(lower, language):
        kind = Kind.CLINICAL
    else:
        kind = Kind.UNKNOWN
    return Entry(kind, is_name, is_common, folded in _list("other_languages"))


def language_of(words: Sequence[tuple[str, Entry]], *, in_haste: bool = False) -> str:
    """English, unless many words are not, and another language's dictionary knows more of them.

    Another language takes a second or two to load. In haste, a word or two is no reason to try.
    """
    # Abbreviations and names belong to no language.
    telling = [
        (word, entry)
        for word, entry in words
        if word.islower() or not (entry.is_name or (len(word) < 5 and word.isupper()))
    ]
    others = [word for word, entry in telling if entry.kind is Kind.UNKNOWN or entry.is_foreign]
    if len(others) <= max(_FOREIGN_SHARE * len(telling), 2 * in_haste):
        return ENGLISH
    import py3langid

    guess: str = py3langid.classify(" ".join(word for word, _ in telling[:400]).lower())[0]
    language = _DICTIONARIES.get(guess, guess)
    if not _dictionary(language):
        return language if sum(map(str.islower, others)) > 0.4 * len(telling) + 1 else ENGLISH
    known = sum(is_ordinary(word.lower(), language) for word, _ in telling)
    return language if known > len(telling) - len(others) else ENGLISH
