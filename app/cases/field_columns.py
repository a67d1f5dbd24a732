"""A case table's column as a field's values, or the reason why it cannot be kept.

No reason quotes a cell, since an import's notices are stored.
"""

import re
from collections import Counter
from typing import NamedTuple

import polars as pl
from sqlalchemy import select

from app.cases import fields, identity
from app.cases.field_models import CaseField, FieldValue, Kind
from app.cases.scrubbing import MAX_AGE, tokens
from app.core import db
from radquorum.errors import InputError
from radquorum.tables.errors import TableError
from radquorum.tables.table import Table

MAX_VALUE, MAX_CATEGORIES = 200, 1000
#: From here, a number may be a record number, a postcode or a spreadsheet's date.
LONG_NUMBER = 10_000
#: Among this many rows, a category or a score repeats.
_ENOUGH_ROWS = 20
_NUMBER = r"^[+\-−]?[\d.,' ’]*\d([eE][+-]?\d+)?$"
_CODE = re.compile(r"[^\W\d]{0,4}[-/ ]?\d{3,}\w?")
_MONTH = re.compile(r"(19|20)\d\d[-/.](0?[1-9]|1[0-2])")
_LOOKS_LIKE = {
    tokens.NAME: "names. If they are not, keep those words under Names in reports",
    tokens.PLACE: "hospitals or addresses. A column called site can say where a case is from",
    tokens.ID: "record numbers",
    tokens.DATE: "dates. A column called date is kept as an interval between studies",
    tokens.ADDRESS: "e-mail or web addresses",
}


class UnfitColumnError(InputError):
    """The message says why."""


class Column(NamedTuple):
    kind: Kind
    #: For each row. Text is not scrubbed yet, since that depends on the row's patient.
    values: list[str | float | None]


class Own(NamedTuple):
    """A field that an import is filling."""

    id: int
    name: str
    kind: Kind


def _looks_like(label: str) -> UnfitColumnError:
    return UnfitColumnError(f"Its values look like {_LOOKS_LIKE[label]}.")


def _label(rules: identity.Rules, text: str) -> str | None:
    """What a value is, if most of it would be struck."""
    if _MONTH.fullmatch(text):
        return tokens.DATE
    spans = rules.examine(text).spans
    struck = {at for span in spans for at in range(span.start, span.end)}
    if 2 * len(struck) <= len(text):
        return None
    return max(spans, key=lambda span: span.end - span.start).label


def _refuse_identity(project_id: int, cells: Counter[str]) -> None:
    rules = identity.Rules(frozenset(), frozenset(identity.words_of(project_id).kept))
    sample, labels = Counter(dict(cells.most_common(200))), Counter[str]()
    for text, count in sample.items():
        label = _label(rules, text)
        # Without its capital a name passes for a word, but hardly a whole column of them.
        if not label and text.islower() and len(cells) > 3 and len(text) > 3:
            label = _label(rules, text.title())
        if label:
            labels[label] += count
    if 2 * labels.total() > sample.total():
        raise _looks_like(labels.most_common(1)[0][0])
    if len(cells) > max(2, cells.total() / 2) and all(map(_CODE.fullmatch, cells)):
        raise _looks_like(tokens.ID)


def _categories(field: CaseField, column: pl.Series) -> list[str | float | None]:
    tidy = {text: " ".join(text.replace("\0", "").split()) for text in column.unique() if text}
    cells = Counter(tidy[text] for text in column.drop_nulls())
    if max(map(len, cells)) > MAX_VALUE:
        raise UnfitColumnError(f"It has a value of over {MAX_VALUE} characters.")
    _refuse_identity(field.project_id, cells)
    if len(cells) >= max(_ENOUGH_ROWS, 0.9 * cells.total()) or len(cells) > MAX_CATEGORIES:
        raise UnfitColumnError(
            f"It has {len(cells):,} different values in {cells.total():,} rows, as record numbers "
            f"or free text would. A field has up to {MAX_CATEGORIES:,} categories, which repeat."
        )
    spellings: dict[str, str] = {}
    for text, _ in (*fields.stored_counts(field).most_common(), *cells.most_common()):
        spellings.setdefault(identity.plain(text), text)
    spelt = {text: spellings[identity.plain(each)] or None for text, each in tidy.items()}
    return [spelt.get(text) for text in column]


def _numbers(field: CaseField, values: pl.Series) -> list[str | float | None]:
    known = values.drop_nulls()
    if 2 * (known.abs() >= LONG_NUMBER).sum() > len(known) or (known.abs() >= 1e6).any():
        raise UnfitColumnError(
            "Its numbers are as long as record numbers, or as a spreadsheet's dates. If they are "
            "measurements, write them in a larger unit."
        )
    whole = sorted(number for number in set(known) if number.is_integer())
    is_run = len(whole) >= max(3, 0.9 * len(known)) and whole[-1] - whole[0] < 2 * len(whole)
    if is_run and (len(whole) >= _ENOUGH_ROWS or 100 <= whole[0] < 1900 or whole[0] > 2100):
        raise _looks_like(tokens.ID)
    return (values.clip(None, MAX_AGE) if "age" in field.name.split("_") else values).to_list()


def _has_values(field: CaseField) -> bool:
    query = select(FieldValue.case_id).filter_by(field_id=field.id).limit(1)
    return db.session().scalar(query) is not None


def settle(own: Own) -> bool:
    """Whether it can take values, in this `writing` block. It may have been dropped meanwhile."""
    field = db.session().scalar(select(CaseField).filter_by(id=own.id))
    if field and field.kind != own.kind and not _has_values(field):
        field.kind = own.kind
    return field is not None and field.kind == own.kind


def read(field: CaseField, table: Table) -> Column:
    """The table's column of the field's name. Raises `UnfitColumnError`."""
    given = table.present(field.name, required=False)
    known, kind = given.drop_nulls(), field.kind if _has_values(field) else None
    if known.is_empty() and kind != Kind.CATEGORY:
        return Column(field.kind, [None] * len(table))
    # 007 is a code.
    is_number = given.str.contains(_NUMBER) & ~given.str.contains(r"^0\d")
    # A stray word makes a category of a score, but not of a measurement.
    is_fine = known.n_unique() > _ENOUGH_ROWS or (is_number & given.str.contains(r"[.,]")).any()
    is_measured = is_fine and 2 * is_number.sum() > len(known)
    if not (kind == Kind.NUMBER or is_number.all() or is_measured) or known.is_empty():
        column = table.text(field.name, required=False)
        is_blank = column.drop_nulls().is_empty()
        return Column(Kind.CATEGORY, column.to_list() if is_blank else _categories(field, column))
    try:
        numbers = _numbers(field, table.numbers(field.name, required=False))
    except TableError:
        _refuse_identity(field.project_id, Counter(known))
        rows = table.rows.filter(~is_number)
        where = f"row {rows[0]} has something else" if len(rows) else "they can be read in two ways"
        raise UnfitColumnError(f"It holds numbers, and {where}. Write each as 1234.5.") from None
    if kind == Kind.CATEGORY:
        return Column(kind, _categories(field, table.text(field.name, required=False)))
    return Column(Kind.NUMBER, numbers)
