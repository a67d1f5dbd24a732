"""The team's own fields: the other columns of a case table that a manager has chosen to keep.

They are for the data team. `material`, which is all that a reader is shown, has none of them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Select, delete, func, select
from typing_extensions import TypedDict

from app.cases import field_names, identity, rescrubbing, texts
from app.cases.field_models import CaseField, FieldValue, Kind, text_name
from app.cases.text_models import RareWord, WithheldText
from app.core import audit, db, jobs, schema
from app.core.chunks import in_chunks
from app.core.errors import NotFoundError
from app.projects.models import Project
from radquorum.errors import InputError
from radquorum.tables.spelling import fold

if TYPE_CHECKING:
    import polars as pl

MAX_FIELDS = 30
_LISTED, _ROWS_A_TURN = 100, 2000


class FieldRecord(TypedDict):
    name: str
    kind: Kind
    #: How many cases have a value.
    cases: int
    #: A category's commonest values, with their numbers of cases.
    values: dict[str, int]
    lowest: float | None
    highest: float | None


def of(project: Project) -> Sequence[CaseField]:
    query = select(CaseField).filter_by(project_id=project.id).order_by(CaseField.name)
    return db.session().scalars(query).all()


def find(project: Project, name: str) -> CaseField:
    known = {fold(field.name): field for field in of(project)}
    if field := known.get(fold(field_names.name_of(name))):
        return field
    has = ", ".join(field.name for field in known.values()) or "none"
    raise NotFoundError(f"{project} has no field {name[:100]!r}. It has {has}.")


def keep(project: Project, columns: Iterable[str]) -> None:
    """From now on, case tables' columns of these names are kept. All or none."""
    names = field_names.accepted(columns)
    with db.writing() as session:
        known = {fold(field.name) for field in of(project)}
        new = [name for name in names if fold(name) not in known]
        if len(known) + len(new) > MAX_FIELDS:
            raise InputError(f"A project can have {MAX_FIELDS} fields. Drop one first.")
        for name in new:
            session.add(CaseField(project_id=project.id, name=name))
            audit.record("field.kept", name, project.id)


def drop(project: Project, name: str) -> None:
    """Delete a field and its values. Releases that were frozen with it keep it."""
    field = find(project, name)
    field_id, name, is_rare = field.id, field.name, _has_rare_words(field)
    theirs = select(FieldValue.case_id).filter_by(field_id=field_id).limit(_ROWS_A_TURN)
    values = delete(FieldValue).filter_by(field_id=field_id)
    withheld = delete(WithheldText).filter_by(field=text_name(field_id))
    while True:
        with db.writing() as session:
            some = session.scalars(theirs).all()
            session.execute(values.where(FieldValue.case_id.in_(some)))
            session.execute(withheld.where(WithheldText.case_id.in_(some)))
            if len(some) < _ROWS_A_TURN:
                session.execute(delete(CaseField).filter_by(id=field_id))
                audit.record("field.dropped", name, project.id)
                if is_rare:  # The job lists the rare words again.
                    session.add(words := identity.words_of(project.id))
                    words.revision += 1
                    jobs.submit_once(rescrubbing.JOB, project.id)
                break
    schema.empty_log()


def _has_rare_words(field: CaseField) -> bool:
    query = select(FieldValue.case_id).filter_by(field_id=field.id)
    query = query.join(RareWord, RareWord.case_id == FieldValue.case_id)
    within = func.lower(FieldValue.text).contains(RareWord.word) | FieldValue.text.regexp_match(
        "[^ -~]"  # SQLite lowers no other letters.
    )
    return db.session().scalar(query.where(within).limit(1)) is not None


def _guard(project_id: int) -> Callable[[str | float], str | float | None]:
    """What a stored value passes through, since a job takes minutes to apply a bulk strike."""
    words = identity.words_of(project_id)
    if words.is_applied:
        return lambda value: value
    rules = identity.Rules(frozenset(words.marks), frozenset(words.kept))

    def shown(value: str | float) -> str | float | None:
        if isinstance(value, str):
            return rules.examine(value).scrubbed
        return None if texts.is_marked(rules, value) else value

    return cache(shown)


def stored_counts(field: CaseField) -> Counter[str]:
    """All of a category's values, as they are stored."""
    query = select(FieldValue.text, func.count()).filter_by(field_id=field.id)
    rows = db.session().execute(query.where(FieldValue.text.is_not(None)).group_by(FieldValue.text))
    return Counter({str(text): count for text, count in rows})


def counts(field: CaseField) -> dict[str, int]:
    """A category's commonest values, with their numbers of cases."""
    found, shown = Counter[str](), _guard(field.project_id)
    for text, count in sorted(stored_counts(field).items()):
        found[str(shown(text))] += count
    return dict(found.most_common(_LISTED))


def _first_number(field: CaseField, order: ColumnElement[Any]) -> float | None:
    query = select(FieldValue.number).filter_by(field_id=field.id).distinct().order_by(order)
    first = db.session().scalars(query.where(FieldValue.number.is_not(None)).limit(_LISTED)).all()
    shown = _guard(field.project_id)
    return next((each for each in first if each is not None and shown(each) is not None), None)


def records(project: Project) -> list[FieldRecord]:
    return [
        {
            "name": field.name,
            "kind": field.kind,
            "cases": db.count(select(FieldValue.case_id).filter_by(field_id=field.id)),
            "values": counts(field),
            "lowest": _first_number(field, FieldValue.number.asc()),
            "highest": _first_number(field, FieldValue.number.desc()),
        }
        for field in of(project)
    ]


def _number(field: CaseField, value: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except ValueError:
        pass
    raise InputError(f"The field {field.name} holds numbers, and {value[:100]!r} is not one.")


def case_ids(
    field: CaseField,
    values: Collection[str] = (),
    low: float | None = None,
    high: float | None = None,
) -> Select[int]:
    """The cases that have any of the values, in any letter case, and are from `low` to `high`."""
    query = select(FieldValue.case_id).filter_by(field_id=field.id)
    if field.kind == Kind.CATEGORY:
        if (low, high) != (None, None):
            raise InputError(f"The field {field.name} holds categories, which have no range.")
        if values:
            wanted, shown = set(map(identity.plain, values)), _guard(field.project_id)
            spelt = [t for t in stored_counts(field) if identity.plain(str(shown(t))) in wanted]
            query = query.where(FieldValue.text.in_(spelt))
    elif values:
        query = query.where(FieldValue.number.in_([_number(field, value) for value in values]))
    if low is not None:
        query = query.where(FieldValue.number >= low)
    if high is not None:
        query = query.where(FieldValue.number <= high)
    return query


def of_cases(ids: Iterable[int]) -> dict[int, dict[str, str | float]]:
    """By case, and then by field's name. A case with no value is left out."""
    found, guard = defaultdict[int, dict[str, str | float]](dict), cache(_guard)
    query = select(
        FieldValue.case_id, CaseField.project_id, CaseField.name, FieldValue.text, FieldValue.number
    ).join(CaseField)
    for some in in_chunks(ids, 5000):
        rows = db.session().execute(query.where(FieldValue.case_id.in_(some))).all()
        for case_id, project_id, name, text, number in sorted(rows, key=lambda row: row.name):
            if (value := guard(project_id)(text or number or 0.0)) is not None:
                found[case_id][name] = value
    return dict(found)


def columns(project: Project, ids: "pl.Series") -> list["pl.Series"]:
    """For these cases, in their order: a column of text or numbers for each field that any has."""
    from app.core.frames import frame

    found, shown = [], _guard(project.id)
    for field in of(project):
        stored = FieldValue.text if field.kind == Kind.CATEGORY else FieldValue.number
        rows = frame(select(FieldValue.case_id, stored.label("value")).filter_by(field_id=field.id))
        wanted = ids.to_frame("case_id")
        values = wanted.join(rows, "case_id", how="left", maintain_order="left")["value"]
        if safe := {value: shown(value) for value in values.drop_nulls().unique()}:
            found.append(values.replace_strict(safe, return_dtype=values.dtype).alias(field.name))
    return found
