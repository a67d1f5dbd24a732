"""Parquet, a batch at a time."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from radquorum.tables.cells import null_if_empty, tidied
from radquorum.tables.errors import TableError
from radquorum.tables.header import Wanted

CELLS_IN_BATCH = 3_000_000


def read(file: IO[bytes], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    try:
        scan = pl.scan_parquet(file)
        schema = scan.collect_schema()
        types, chosen = schema.dtypes(), wanted.choose(schema.names())
        scan = scan.select(_text(pl.nth(at), types[at]).alias(name) for at, name in chosen.items())
        height = scan.select(pl.len()).collect().item()
        wanted.require_room(height * len(chosen))
        step = max(CELLS_IN_BATCH // len(chosen), 1)
        for start in range(0, max(height, 1), step):
            yield scan.slice(start, step).collect().select(null_if_empty(pl.all())), start + 1
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise TableError(
            f"{wanted.name} is a damaged Parquet file, or has a nested column that is not a list "
            "of text. Export it again with plain columns."
        ) from error


def _text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_float():
        # pandas turns whole numbers into floats when one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(dtype, pl.List):
        return tidied(column.cast(pl.List(pl.String)).list.join(";"))
    return column.cast(pl.String) if dtype.is_integer() else tidied(column.cast(pl.String))
