"""One finding, and the checks that need no other finding."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from ontology.fields import (
    OntologyError,
    flag_of,
    id_of,
    line_of,
    refuse_unknown,
    text_of,
    texts_of,
)
from ontology.question import MASK, SIDE, Question, QuestionRecord
from ontology.question_entries import questions_of

# A finding's id heads a column beside these in exports and vote tables.
RESERVED = frozenset(
    {"case", "reader", "patient", "finding", "findings", "label", "split", "fold", "none"}
)
DEFAULT_CRITICALITY = 3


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
    questions: list[QuestionRecord]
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
    #: As they were written, retired ones too. `side` and `mask` are short for two more.
    questions: tuple[Question, ...] = ()

    @property
    def asked(self) -> tuple[Question, ...]:
        """Every question that readers are asked about it, in order."""
        live = (question for question in self.questions if not question.retired)
        return (*(SIDE,) * self.side, *live, *(MASK,) * self.mask)

    def question(self, id_: str) -> Question | None:
        """The question that answers under this id are to, even if it is no longer asked."""
        known = (*self.asked, *self.questions, SIDE, MASK)
        return next((question for question in known if question.id == id_), None)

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
            "questions": [question.to_dict() for question in self.questions],
            "codes": [str(code) for code in self.codes],
            "retired": self.retired,
            "replaces": self.replaces,
        }

    def to_entry(self) -> dict[str, object]:
        """With its questions as a person would write them."""
        return {**self.to_dict(), "questions": [each.to_entry() for each in self.questions]}

    @classmethod
    def from_dict(cls, entry: Mapping[str, Any]) -> "Finding":
        """Check an entry whose values are typed, or text as a person would type them."""
        refuse_unknown(entry, FIELDS)
        given = {key: value for key, value in entry.items() if value not in (None, "")}
        id_ = _id(given.get("id"))
        finding = cls(
            id=id_,
            name=line_of(given.get("name", ""), "name") or id_,
            parent=text_of(given["parent"], "parent") if "parent" in given else None,
            definition=text_of(given.get("definition", ""), "definition"),
            synonyms=texts_of(given.get("synonyms", ()), "synonyms"),
            criticality=_criticality(given.get("criticality", DEFAULT_CRITICALITY)),
            side=flag_of(given.get("side", False), "side"),
            mask=flag_of(given.get("mask", False), "mask"),
            codes=tuple(map(_code, texts_of(given.get("codes", ()), "codes"))),
            retired=flag_of(given.get("retired", False), "retired"),
            replaces=text_of(given["replaces"], "replaces") if "replaces" in given else None,
            questions=questions_of(given.get("questions", ())),
        )
        for flag in ("side", "mask"):
            if sum(question.id == flag for question in finding.asked) > 1:
                raise OntologyError(f"'{flag}' is both switched on and a question. Keep one.")
        return finding


FIELDS = tuple(field.name for field in fields(Finding))


def _id(value: object) -> str:
    if value is None:
        raise OntologyError("There is no id. Give one, such as acute_subdural_haematoma.")
    id_ = id_of(value)
    if id_.lower() in RESERVED:
        raise OntologyError(f"Tables use '{id_.lower()}' for another purpose. Choose another id.")
    return id_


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
