"""Many rows at once, as a data frame, without making an object of each."""

from typing import Any

import polars as pl
from sqlalchemy import Select

from app.core import db
from app.core.columns import Moment

_TYPES: dict[type, Any] = {int: pl.Int64, float: pl.Float64, bool: pl.Int8}
_BATCH = 50_000


def frame(query: Select[*tuple[Any, ...]]) -> pl.DataFrame:
    """Enums and `Names` come as the text that is stored, and moments as UTC."""
    schema, finish = {}, []
    for name, column in query.selected_columns.items():
        if isinstance(column.type, Moment):
            schema[name] = pl.String if db.is_sqlite() else pl.Datetime
            moment = pl.col(name).str.to_datetime("%F %T%.f") if db.is_sqlite() else pl.col(name)
            finish.append(moment.dt.replace_time_zone("UTC"))
            continue
        stored = getattr(column.type, "impl_instance", column.type).python_type
        schema[name] = _TYPES.get(stored, pl.String)
        if stored is bool:
            finish.append(pl.col(name).cast(pl.Boolean))
    parts = [pl.DataFrame(schema=schema)]
    with db.session().connection().execute(query) as result:
        while rows := result.cursor.fetchmany(_BATCH):
            parts.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(parts, rechunk=True).with_columns(finish)
