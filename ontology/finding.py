"""One finding, and the checks that need no other finding."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from radquorum.errors import InputError
from radquorum.tables.spelling import FALSE, TRUE

ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}")
# A finding's id heads a column beside these in exports and vote tables.
RESERVED = frozenset(
    {"case", "reader", "patient", "finding", "findings", "label", "split", "fold", "none"}
)
LONGEST = {"name": 200, "definition": 5000, "synonyms": 200, "codes": 100}
MOST_LISTED = 100
DEFAULT_CRITICALITY = 3


class OntologyError(InputError):
    """A tree breaks a rule."""


class Code(NamedTuple):
    """A concept in a terminology, written `RADLEX:RID3711`."""

    scheme: str
    code: str

    def __str__(self) -> str:
        return f"{self.scheme}:{self.code}"


class FindingRecord(TypedDict):
    id: str
    name: str
    parent: str | None
    definition: str
    synonyms: list[str]
    criticality: int
    side: bool
    mask: bool
    codes: list[str]
    retired: bool
    replaces: str | None


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    name: str
    parent: str | None = None
    definition: str = ""
    synonyms: tuple[str, ...] = ()
    criticality: int = DEFAULT_CRITICALITY
    side: bool = False
    mask: bool = False
    codes: tuple[Code, ...] = ()
    retired: bool = False
    # The retired finding that this one succeeds with another meaning.
    replaces: str | None = None

    def to_dict(self) -> FindingRecord:
        return {
            "id": self.id,
            "name": self.name,
            "parent": self.parent,
            "definition": self.definition,
            "synonyms": list(self.synonyms),
            "criticality": self.criticality,
            "side": self.side,
            "mask": self.mask,
            "codes": [str(code) for code in self.codes],
            "retired": self.retired,
            "replaces": self.replaces,
        }

    @classmethod
    def from_dict(cls, entry: Mapping[str, Any]) -> "Finding":
        """Check an entry whose values are typed, or text as a person would type them."""
        refuse_unknown(entry, FIELDS)
        given = {key: value for key, value in entry.items() if value not in (None, "")}
        id_ = _id(given.get("id"))
        return cls(
            id=id_,
            name=" ".join(_text(given.get("name", ""), "name").split()) or id_,
            parent=_text(given["parent"], "parent") if "parent" in given else None,
            definition=_text(given.get("definition", ""), "definition"),
            synonyms=_listed(given.get("synonyms", ()), "synonyms"),
            criticality=_criticality(given.get("criticality", DEFAULT_CRITICALITY)),
            side=_flag(given.get("side", False), "side"),
            mask=_flag(given.get("mask", False), "mask"),
            codes=tuple(map(_code, _listed(given.get("codes", ()), "codes"))),
            retired=_flag(given.get("retired", False), "retired"),
            replaces=_text(given["replaces"], "replaces") if "replaces" in given else None,
        )


FIELDS = tuple(field.name for field in fields(Finding))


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


def _text(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise OntologyError(f"'{field}' must be text, not a {type(value).__name__}.")
    limit = LONGEST.get(field, 80)
    if len(value) > limit:
        raise OntologyError(f"'{field}' has {len(value):,} characters; shorten it to {limit:,}.")
    if re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", value):
        raise OntologyError(f"'{field}' holds a control character. Type it again.")
    return "\n".join(value.strip().splitlines())


def _id(value: object) -> str:
    if value is None:
        raise OntologyError("There is no id. Give one, such as acute_subdural_haematoma.")
    id_ = _text(value, "id")
    if not ID.fullmatch(id_):
        raise OntologyError(
            "An id starts with a letter or digit and holds only letters, digits, '_', '.' and '-'."
        )
    if id_.lower() in RESERVED:
        raise OntologyError(f"Tables use '{id_.lower()}' for another purpose. Choose another id.")
    return id_


def _listed(value: object, field: str) -> tuple[str, ...]:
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
    texts = (" ".join(_text(part, field).split()) for part in parts)
    return tuple(dict.fromkeys(filter(None, texts)))


def _code(text: str) -> Code:
    scheme, _, code = (part.strip() for part in text.partition(":"))
    if not (scheme and code):
        raise OntologyError(f"Write the code '{text}' as SCHEME:CODE, such as RADLEX:RID3711.")
    return Code(scheme.upper(), code)


def _criticality(value: object) -> int:
    match = re.fullmatch(r"([1-5])([.,]0+)?", str(value).strip())
    if not match:
        raise OntologyError(
            f"Criticality is '{str(value)[:40]}'. Give a whole number from 1 (incidental) to 5."
        )
    return int(match[1])


def _flag(value: object, field: str) -> bool:
    text = str(value).strip().lower()
    if text not in TRUE | FALSE:
        raise OntologyError(f"'{field}' is '{text[:40]}'. Give yes or no.")
    return text in TRUE
