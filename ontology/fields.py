"""Checks on the values of an entry, which are typed, or text as a person would type them."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from radquorum.errors import InputError
from radquorum.tables.spelling import FALSE, TRUE

ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}")
LONGEST = {"name": 200, "definition": 5000, "synonyms": 200, "codes": 100}
MOST_LISTED = 100


class OntologyError(InputError):
    """A tree breaks a rule."""


def id_from(name: str) -> str:
    """`Acute MCA infarct` gives `acute_mca_infarct`; a name in another script gives a digest."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    words = re.findall("[a-z0-9]+", plain.casefold())
    if re.search(r"[^\W\x00-\x7f]", plain.casefold()):
        words.append(hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:8])
    return "_".join(words)[-72:].lstrip("_")


def refuse_unknown(entry: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key in entry:
        if key not in known:
            near = get_close_matches(str(key).lower(), known, n=1)
            remedy = f"Did you mean '{near[0]}'?" if near else f"Use {', '.join(known)}."
            raise OntologyError(f"'{str(key)[:80]}' is not a field. {remedy}")


def text_of(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise OntologyError(f"'{field}' must be text, not a {type(value).__name__}.")
    limit = LONGEST.get(field, 80)
    if len(value) > limit:
        raise OntologyError(f"'{field}' has {len(value):,} characters; shorten it to {limit:,}.")
    if re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", value):
        raise OntologyError(f"'{field}' holds a control character. Type it again.")
    return "\n".join(value.strip().splitlines())


def texts_of(value: object, field: str) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        raise OntologyError(f"'{field}' must be a list.")
    parts = [
        part
        for item in items
        for part in (re.split("[;\n]", item) if isinstance(item, str) else [item])
    ]
    if len(parts) > MOST_LISTED:
        raise OntologyError(f"'{field}' has {len(parts):,} entries; keep it to {MOST_LISTED}.")
    texts = (" ".join(text_of(part, field).split()) for part in parts)
    return tuple(dict.fromkeys(filter(None, texts)))


def flag_of(value: object, field: str) -> bool:
    text = str(value).strip().lower()
    if text not in TRUE | FALSE:
        raise OntologyError(f"'{field}' is '{text[:40]}'. Give yes or no.")
    return text in TRUE


def id_of(value: object) -> str:
    id_ = text_of(value, "id")
    if not ID.fullmatch(id_):
        raise OntologyError(
            "An id starts with a letter or digit and holds only letters, digits, '_', '.' and '-'."
        )
    return id_


def line_of(value: object, field: str) -> str:
    return " ".join(text_of(value, field).split())
