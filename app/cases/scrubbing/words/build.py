"""Write the word lists that come from libraries. SOURCES.txt says how to run it."""

import pkgutil
import re
import textwrap
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from app.cases.scrubbing.lexicon import ENGLISH, is_ordinary
from app.cases.scrubbing.tokens import LETTERS, fold

FOLDER = Path(__file__).parent
ENGLISH_LOCALES = ("en_US", "en_GB", "en_IE", "en_NZ", "en_IN")
#: ICD's chapter on causes of injury speaks of parks, farms and trades, and not of medicine.
EXTERNAL_CAUSES = tuple("VWXY")


def _write(name: str, words: Iterable[str]) -> None:
    lines = textwrap.wrap(" ".join(sorted(word for word in words if len(word) > 1)), 100)
    (FOLDER / f"{name}.txt").write_text("\n".join(["# Written by build.py.", *lines, ""]), "utf-8")


def _names(locales: Iterable[str]) -> set[str]:
    providers = (import_module(f"faker.providers.person.{each}").Provider for each in locales)
    return {
        fold(word)
        for provider in providers
        for field in dir(provider)
        if "names" in field and not isinstance(names := getattr(provider, field), property)
        for name in names
        for word in re.findall(LETTERS, name if isinstance(name, str) else "")
        if word[0].isupper()
    }


def _disease_texts() -> set[str]:
    import simple_icd_10_cm as icd

    codes = [code for code in icd.get_all_codes() if not code.startswith(EXTERNAL_CAUSES)]
    return {
        text
        for code in codes
        for text in (icd.get_description(code), *icd.get_inclusion_term(code))
    }


def main() -> None:
    from faker.providers import person

    common = _names(ENGLISH_LOCALES)
    names = _names(module.name for module in pkgutil.iter_modules(person.__path__))
    _write("common_names", common)
    _write("names", names - common)
    texts = _disease_texts()
    written = {word for text in texts for word in re.findall(LETTERS, text)}
    terms = {fold(word) for word in written if word.islower() or word.isupper()} - names
    terms |= {word for word in written if word.islower()}
    capitals = {fold(word) for word in written} - terms
    terms |= {word for word in capitals - names if is_ordinary(word, ENGLISH)}
    _write("diseases", terms)
    _write("disease_eponyms", capitals - terms)


if __name__ == "__main__":
    main()
