"""Copies every row between two databases of one schema, as stored: sealed values stay sealed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from app.core import ids
from app.core.columns import Base, Moment

Progress = Callable[[int, int | None, str], object]
_Batch = Sequence[Sequence[Any]]


def _is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def _as_sqlite_holds(column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """A PostgreSQL column, in the spelling that SQLAlchemy gives it on SQLite."""
    if isinstance(column.type, Moment):
        return sa.func.to_char(column, "YYYY-MM-DD HH24:MI:SS.US")
    return sa.cast(column, sa.Text) if isinstance(column.type, sa.JSON) else column


def _read(source: sa.Connection, table: sa.Table) -> Iterator[_Batch]:
    columns = table.columns if _is_sqlite(source) else map(_as_sqlite_holds, table.columns)
    query = sa.select(*(sa.type_coerce(each, sa.types.NullType()) for each in columns))
    return source.execute(query.execution_options(yield_per=500)).partitions()


def _write(target: sa.Connection, table: sa.Table, batches: Iterable[_Batch]) -> None:
    quote = target.dialect.identifier_preparer.quote
    into = f"{quote(table.name)} ({', '.join(quote(each.name) for each in table.columns)})"
    if _is_sqlite(target):
        insert = f"INSERT INTO {into} VALUES ({', '.join('?' * len(table.columns))})"
        for batch in batches:
            target.exec_driver_sql(insert, [tuple(row) for row in batch])
        return
    cursor: Any = target.connection.cursor()
    with cursor, cursor.copy(f"COPY {into} FROM STDIN") as stream:
        for batch in batches:
            for row in batch:
                # SQLite's text may hold a NUL, and PostgreSQL's may not.
                stream.write_row([v.replace("\0", "\ufffd") if type(v) is str else v for v in row])


def _empty(target: sa.Connection, tables: Sequence[sa.Table]) -> None:
    if _is_sqlite(target):
        target.exec_driver_sql("PRAGMA defer_foreign_keys=ON")
        for table in reversed(tables):
            target.execute(table.delete())
    else:
        names = map(target.dialect.identifier_preparer.format_table, tables)
        target.exec_driver_sql(f"TRUNCATE {', '.join(names)}")


def replace_all(source: sa.Connection, target: sa.Connection, progress: Progress) -> None:
    """Make the target's rows the source's, inside the transaction that the target has open."""
    tables = Base.metadata.sorted_tables
    _empty(target, tables)
    for done, table in enumerate(tables):
        progress(done, len(tables), "Copying the database")
        _write(target, table, _read(source, table))
    ids.count_on_from(target, ids.highest(source))
    if not _is_sqlite(target):
        target.exec_driver_sql("ANALYZE")
