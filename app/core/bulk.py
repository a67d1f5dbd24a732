"""Many rows in one statement, which is several times quicker than a statement for each.

The rows travel as one JSON array, and the database unpacks it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import to_json
from sqlalchemy import (
    JSON,
    ColumnElement,
    Insert,
    Text,
    bindparam,
    cast,
    func,
    insert,
    literal,
    select,
)

from app.core import db
from app.core.columns import Base


def pack(rows: Iterable[Sequence[Any]]) -> dict[str, str]:
    """The parameter that `unpacked` reads. Values are numbers, booleans, None or stored text."""
    return {"rows": to_json(list(rows)).decode()}


def unpacked(model: type[Base], names: Sequence[str]) -> dict[str, ColumnElement[Any]]:
    """To select from: the items of each packed row, as these columns of the model's table."""
    rows, columns = bindparam("rows", type_=Text), model.__table__.c
    if db.is_sqlite():
        row = func.json_each(rows).table_valued("value").c.value
        return {name: func.json_extract(row, f"$[{at}]") for at, name in enumerate(names)}
    row = func.json_array_elements(cast(rows, JSON)).table_valued("value").c.value
    return {name: cast(row.op("->>")(at), columns[name].type) for at, name in enumerate(names)}


def insert_rows(
    model: type[Base],
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    returning: Sequence[str] = (),
    **shared: Any,
) -> list[Any]:
    """Each row has the columns in `names`, and all have those in `shared`.

    Gives each new row's `returning` columns as they are stored, in any order.
    """
    columns = model.__table__.c
    values = unpacked(model, names)
    values |= {name: literal(value, columns[name].type) for name, value in shared.items()}
    statement: Insert = insert(model).from_select(list(values), select(*values.values()))
    if returning:
        statement = statement.returning(*(columns[name] for name in returning))
    with db.writing() as session, session.connection().execute(statement, pack(rows)) as result:
        return list(map(tuple, result)) if returning else []
