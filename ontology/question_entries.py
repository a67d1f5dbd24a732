"""Reading a finding's questions from entries, with the rules that they must keep."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from enum import StrEnum
from typing import Any, TypeVar

from ontology import yaml_text
from ontology.fields import (
    MOST_LISTED,
    OntologyError,
    flag_of,
    id_from,
    id_of,
    line_of,
    refuse_unknown,
    text_of,
)
from ontology.question import MASK, SIDE, Mark, Option, Question, QuestionKind, When

MOST_QUESTIONS = 100
_FIELDS = tuple(field.name for field in fields(Question))
#: kind: (the fields that it must have, those that it may have). No other kind has them.
_OWN_FIELDS: dict[QuestionKind, tuple[tuple[str, ...], tuple[str, ...]]] = {
    QuestionKind.CHOICE: (("options",), ()),
    QuestionKind.CHOICES: (("options",), ()),
    QuestionKind.GRADE: (("options",), ()),
    QuestionKind.NUMBER: (("min", "max"), ("unit", "tolerance")),
    QuestionKind.SLICE: ((), ("tolerance",)),
    QuestionKind.SIDE: ((), ()),
    QuestionKind.MASK: ((), ()),
    QuestionKind.LESIONS: (("mark",), ("questions",)),
}
_NEEDED = {
    "options": "at least two options",
    "min": "a lowest value",
    "max": "a highest value",
    "mark": "a way to mark each lesion",
}
_PARTICULAR = {field for lists in _OWN_FIELDS.values() for some in lists for field in some}
_DRAWN = (QuestionKind.MASK, QuestionKind.LESIONS)

Named = TypeVar("Named", bound=StrEnum)


def questions_of(entries: object, *, of_lesion: bool = False) -> tuple[Question, ...]:
    """`entries` is a list or, from a table's cell, the YAML of one."""
    if isinstance(entries, str):
        entries = yaml_text.parse(entries) or ()
    if not isinstance(entries, list | tuple) or not all(isinstance(e, Mapping) for e in entries):
        raise OntologyError("'questions' must be a list of entries, each with a name and a kind.")
    if len(entries) > MOST_QUESTIONS:
        raise OntologyError(f"There are {len(entries):,} questions; the most is {MOST_QUESTIONS}.")
    questions: list[Question] = []
    for entry in entries:
        try:
            questions.append(_placed(_question(entry, of_lesion), questions))
        except OntologyError as error:
            label = str(entry.get("name") or entry.get("id") or len(questions) + 1)[:80]
            raise OntologyError(f"Question '{label}': {error}") from error
    return tuple(questions)


def _question(entry: Mapping[str, Any], of_lesion: bool) -> Question:
    refuse_unknown(entry, _FIELDS)
    given = {key: value for key, value in entry.items() if value not in (None, "", [], ())}
    kind = _named(QuestionKind, given.get("kind", ""), "kind")
    _check_fields(kind, given, of_lesion)
    name = line_of(given.get("name", ""), "name")
    if not (name or "id" in given):
        raise OntologyError("Give it a name.")
    id_ = id_of(given.get("id") or id_from(name))
    usually = When.AFTER if kind in _DRAWN else When.READ
    question = Question(
        id=id_,
        kind=kind,
        name=name or id_,
        definition=text_of(given.get("definition", ""), "definition"),
        when=None if of_lesion else _named(When, given.get("when", usually), "when"),
        options=_options(given["options"]) if "options" in given else (),
        unit=line_of(given.get("unit", ""), "unit"),
        min=_number(given, "min"),
        max=_number(given, "max"),
        tolerance=_number(given, "tolerance"),
        mark=_named(Mark, given["mark"], "mark") if "mark" in given else None,
        series=line_of(given.get("series", ""), "series"),
        depends_on=line_of(given["depends_on"], "depends_on") if "depends_on" in given else None,
        if_answer=tuple(_value(each) for each in _items(given.get("if_answer", ()), "if_answer")),
        retired=flag_of(given.get("retired", False), "retired"),
        questions=questions_of(given.get("questions", ()), of_lesion=True),
    )
    if question.min is not None and question.max is not None and question.min >= question.max:
        raise OntologyError(
            "Its range must end above where it starts.", hint="Set 'max' above 'min'.", field="max"
        )
    if question.tolerance is not None and question.tolerance < 0:
        raise OntologyError("'tolerance' cannot be negative.")
    for usual in () if of_lesion else (SIDE, MASK):
        if id_.lower() == usual.id and not (id_ == usual.id and question.is_answered_by(usual)):
            raise OntologyError(
                f"The id '{usual.id}' is kept for a {usual.id} that names no series and depends "
                "on nothing. Give this question another id."
            )
    return question


def _check_fields(kind: QuestionKind, given: Mapping[str, Any], of_lesion: bool) -> None:
    needed, allowed = _OWN_FIELDS[kind]
    if missing := [field for field in needed if field not in given]:
        field = missing[0]
        raise OntologyError(
            f"Give it {_NEEDED[field]}.", hint=f"The kind '{kind}' needs '{field}'.", field=field
        )
    if spare := sorted(_PARTICULAR.intersection(given).difference(needed, allowed)):
        raise OntologyError(f"The kind '{kind}' takes no '{spare[0]}'. Leave it out.")
    if of_lesion and kind in (*_DRAWN, QuestionKind.SLICE):
        raise OntologyError(f"A lesion has its mark, so its questions cannot be of kind '{kind}'.")
    is_retired = flag_of(given.get("retired", False), "retired")
    if of_lesion and (is_retired or "when" in given or "series" in given):
        raise OntologyError("A lesion's question takes no 'when', 'series' or 'retired'.")
    if ("depends_on" in given) != ("if_answer" in given):
        raise OntologyError(
            "Say which question it depends on, and also for which answers it is asked.",
            hint="Give 'depends_on' and 'if_answer' together.",
            field="depends_on",
        )


def _placed(question: Question, earlier: Sequence[Question]) -> Question:
    """Check it against the questions before it, and spell its condition as they do."""
    by_id = {each.id.casefold(): each for each in earlier}
    live = [each for each in earlier if not each.retired]
    if question.id.casefold() in by_id:
        raise OntologyError("The id is already used. Give each question its own.")
    if question.retired:
        return question
    if any(each.name.casefold() == question.name.casefold() for each in live):
        raise OntologyError("Another has the same name. Readers must be able to tell them apart.")
    if question.depends_on is None:
        return question
    other = by_id.get(question.depends_on.casefold())
    if other is None or other.retired or not other.values:
        raise OntologyError(
            f"It depends on '{question.depends_on}', which must be the id of an earlier choice, "
            "grade or side that is still asked."
        )
    if other.when != question.when:
        raise OntologyError(
            f"It depends on “{other.name}”, so both must be asked with the read, or both after.",
            hint="Give both the same 'when'.",
            field="when",
        )
    spelt = {value.casefold(): value for value in other.values}
    if unknown := [value for value in question.if_answer if value.casefold() not in spelt]:
        raise OntologyError(
            f"'{unknown[0]}' is not an answer to '{other.id}'. Use {', '.join(other.values)}."
        )
    answers = tuple(dict.fromkeys(spelt[value.casefold()] for value in question.if_answer))
    return replace(question, depends_on=other.id, if_answer=answers)


def _named(names: type[Named], value: object, field: str) -> Named:
    with suppress(ValueError):
        return names(str(value).strip().lower())
    raise OntologyError(f"'{field}' is '{str(value)[:40]}'. Use {', '.join(names)}.")


def _number(given: Mapping[str, Any], field: str) -> float | None:
    if field not in given:
        return None
    with suppress(ValueError):
        if math.isfinite(number := float(str(given[field]))):
            return number
    raise OntologyError(f"'{field}' is '{str(given[field])[:40]}'. Give a number, such as 2.5.")


def _items(value: object, field: str) -> Sequence[object]:
    items = value.replace("\n", ";").split(";") if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or len(items) > MOST_LISTED:
        raise OntologyError(f"'{field}' must be a list of up to {MOST_LISTED} entries.")
    return [item for item in items if str(item).strip()]


def _value(item: object) -> str:
    value = line_of(str(item) if type(item) is int else item, "value")
    if not value or ";" in value:
        raise OntologyError("An option's value must be some text with no semicolon in it.")
    return value


def _options(value: object) -> tuple[Option, ...]:
    options = []
    for item in _items(value, "options"):
        entry = item if isinstance(item, Mapping) else {"value": item}
        refuse_unknown(entry, Option._fields)
        stored = _value(entry.get("name") if entry.get("value") in (None, "") else entry["value"])
        options.append(Option(stored, line_of(entry.get("name") or stored, "name")))
    if len(options) < 2:
        raise OntologyError("Give at least two options.", field="options")
    for texts in zip(*options, strict=True):
        folded = [text.casefold() for text in texts]
        if twice := [text for text in texts if folded.count(text.casefold()) > 1]:
            raise OntologyError(f"The option '{twice[0]}' is given twice.", field="options")
    return tuple(options)
