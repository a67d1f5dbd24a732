"""The rows that hang from cases by foreign keys, so that a new table is erased with the rest."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    MetaData,
    Table,
    UniqueConstraint,
    delete,
    or_,
    select,
    update,
)

from app.core import db
from app.core.columns import Base

#: The keyed hashes that keep a patient's studies, old and new, from being imported.
KEPT_OF_ORIGIN = (
    *("study_hash", "header_id", "authority", "has_issuer", "birth"),
    *("table_id", "table_site"),
)
_KEPT = {
    "cases": {"id", "project_id", "patient_id", "name", "status", "use", "created_at"},
    "origins": {"case_id", *KEPT_OF_ORIGIN},
    "aliases": {"case_id", "hash"},
}


def _is_indexed(column: Column[Any]) -> bool:
    table = column.table
    unique = (each for each in table.constraints if isinstance(each, UniqueConstraint))
    indexed = [table.primary_key.columns, *(each.columns for each in unique)]
    indexed += [index.columns for index in table.indexes]
    return any(next(iter(columns), None) is column for columns in indexed)


def _hanging_from(metadata: MetaData, ids: Collection[int]) -> dict[Table, ColumnElement[bool]]:
    """For each table, its rows that lead to these cases. Parents come first."""
    cases = metadata.tables["cases"]
    rows: dict[Table, ColumnElement[bool]] = {cases: cases.c.id.in_(ids)}
    for table in metadata.sorted_tables:
        keys = [key for key in table.foreign_keys if key.column.table in rows]
        # One key that is always set is enough, and lets either database use an index.
        sure = [key for key in keys if not key.parent.nullable and _is_indexed(key.parent)]
        sure.sort(key=lambda key: (key.column.table is not cases, key.parent.name))
        links = [
            key.parent.in_(select(key.column).where(rows[key.column.table]))
            for key in sure[:1] or keys
            if key.column.table is not table
        ]
        if links and table is not cases:
            rows[table] = or_(*links)
    return rows


def objects_of(
    connection: Connection, case_ids: Collection[int], metadata: MetaData = Base.metadata
) -> set[str]:
    """The keys of the objects that these cases' rows name."""
    return {
        key
        for table, rows in _hanging_from(metadata, case_ids).items()
        for column in table.columns
        if column.name.split("_")[-1] == "key"
        for key in connection.scalars(select(column).where(rows, column != ""))
    }


def _blank(column: Column[Any]) -> Any:
    default = None if column.nullable else getattr(column.default, "arg", "")
    return default(None) if callable(default) else default


def _blanks(table: Table) -> dict[Column[Any], Any]:
    return {each: _blank(each) for each in table.columns if each.name not in _KEPT[table.name]}


def erase(case_ids: Collection[int]) -> None:
    with db.writing() as session:
        for table, rows in reversed(_hanging_from(Base.metadata, case_ids).items()):
            if table.name not in _KEPT:
                session.execute(delete(table).where(rows))
            elif blanks := _blanks(table):
                session.execute(update(table).where(rows).values(blanks))


def remaining(case_ids: Collection[int]) -> list[str]:
    """The tables that hold more of these cases than an erasure leaves."""
    session, found = db.session(), []
    for table, rows in _hanging_from(Base.metadata, case_ids).items():
        if table.name not in _KEPT:
            holds = session.execute(select(1).select_from(table).where(rows).limit(1)).all()
        elif blanks := _blanks(table):
            stored = session.execute(select(*blanks).where(rows))
            holds = [row for row in stored if tuple(row) != tuple(blanks.values())]
        else:
            continue
        found += [table.name] if holds else []
    return found
