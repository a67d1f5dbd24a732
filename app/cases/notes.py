"""What people have typed about a case, in whichever table it is kept.

Nobody has to list these places. In any table that leads to `cases` by foreign keys, a text column
with `note` or `comment` in its name is one, and so are those two keys in a JSON column `draft`.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, ColumnElement, FromClause, Table, Text, select, update

from app.core import db
from app.core.columns import Base

NAMES = {"note", "comment"}


class Note(NamedTuple):
    column: Column[Any]
    #: Its row's primary key.
    row: tuple[Any, ...]
    case_id: int


def _joined_to_cases() -> dict[Table, FromClause]:
    """Each table that leads to `cases`, joined to it by the shortest way that every row has."""
    cases = Base.metadata.tables["cases"]
    ways: dict[Table, list[Any]] = {cases: []}
    for table in Base.metadata.sorted_tables:
        options = [
            [key, *ways[key.column.table]] for key in table.foreign_keys if key.column.table in ways
        ]
        if options and table is not cases:
            ways[table] = min(
                options, key=lambda way: (way[0].parent.nullable, len(way), way[0].parent.name)
            )
    joined: dict[Table, FromClause] = {}
    for table, way in ways.items():
        joined[table] = table
        for key in way:
            joined[table] = joined[table].join(key.column.table, key.parent == key.column)
    return joined


def find(of_cases: ColumnElement[bool]) -> Iterator[Note]:
    """Those that are not empty, of the cases that meet a condition."""
    case_id = Base.metadata.tables["cases"].c.id
    for table, joined in _joined_to_cases().items():
        for column in table.columns:
            if isinstance(column.type, Text) and NAMES.intersection(column.name.split("_")):
                is_filled = column != ""
            elif isinstance(column.type, JSON) and column.name == "draft":
                is_filled = column.is_not(None)
            else:
                continue
            query = select(case_id.label("of_case"), *table.primary_key).select_from(joined)
            for found, *row in db.session().execute(query.where(of_cases, is_filled)).all():
                yield Note(column, tuple(row), found)


def _changed(value: Any, change: Callable[[str], str], *, is_text: bool) -> Any:
    if isinstance(value, dict):
        return {key: _changed(each, change, is_text=key in NAMES) for key, each in value.items()}
    if isinstance(value, list):
        return [_changed(each, change, is_text=is_text) for each in value]
    return change(value) if is_text and isinstance(value, str) else value


def rewrite(note: Note, change: Callable[[str], str]) -> None:
    """Call it inside `db.writing()`. Objects that were loaded before do not see the change."""
    session, table = db.session(), note.column.table
    its_row = [key == value for key, value in zip(table.primary_key, note.row, strict=True)]
    old = session.scalar(select(note.column).where(*its_row))
    if (new := _changed(old, change, is_text=True)) != old:
        session.execute(update(table).where(*its_row).values({note.column: new}))
