"""No id is given out twice, since a page or a link may still hold that of an erased row.

Each database counts on from the highest id that a table has ever had. That count is not in the
table, so whatever rebuilds or copies tables carries it over with these two functions.
"""

from collections.abc import Mapping

import sqlalchemy as sa

_SQLITE_COUNTS = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
_POSTGRESQL_COUNTS = sa.text(
    "SELECT owner.relname, coalesce(pg_sequence_last_value(sequence.oid), 0) "
    "FROM pg_class sequence JOIN pg_depend ON objid = sequence.oid "
    "JOIN pg_class owner ON owner.oid = refobjid "
    "WHERE sequence.relkind = 'S' AND pg_table_is_visible(owner.oid)"
)


def highest(connection: sa.Connection) -> dict[str, int]:
    """For each table that numbers its rows, the highest id that it has given."""
    if connection.dialect.name != "sqlite":
        return dict(connection.execute(_POSTGRESQL_COUNTS).all())
    if not sa.inspect(connection).has_table(_SQLITE_COUNTS.name):
        return {}
    return dict(connection.execute(sa.select(_SQLITE_COUNTS)).all())


def count_on_from(connection: sa.Connection, given: Mapping[str, int]) -> None:
    """Have each table number its next row above `given`, and above all that it has given itself."""
    known, tables = highest(connection), set(sa.inspect(connection).get_table_names())
    for table, last in given.items():
        if table not in tables or last <= known.get(table, 0):
            continue
        if connection.dialect.name == "sqlite":
            connection.execute(_SQLITE_COUNTS.delete().filter_by(name=table))
            connection.execute(_SQLITE_COUNTS.insert().values(name=table, seq=last))
        else:
            sequence = sa.func.pg_get_serial_sequence(table, "id")
            connection.execute(sa.select(sa.func.setval(sequence, last)))
