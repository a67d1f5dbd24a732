"""The one way out for tables."""

import io
from os import PathLike
from pathlib import Path
from typing import IO

import polars as pl

from radquorum.tables.atomic import replacing
from radquorum.tables.cells import guarded
from radquorum.tables.errors import TableError

MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767


def format_of(path: str | PathLike[str]) -> str:
    """The key of `MEDIA_TYPES` that a file's ending names."""
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in MEDIA_TYPES:
        raise TableError(f"End the name {Path(path).name} in .csv, .tsv, .xlsx or .parquet.")
    return ending


def write_table(frame: pl.DataFrame | pl.LazyFrame, path: str | PathLike[str]) -> None:
    """Write in the format of the path's ending. The file appears whole or not at all."""
    kind = format_of(path)
    with replacing(path) as temporary, temporary.open("wb") as file:
        write_to(frame, kind, file)


def table_bytes(frame: pl.DataFrame | pl.LazyFrame, kind: str = "csv") -> bytes:
    file = io.BytesIO()
    write_to(frame, format_of(f"table.{kind}"), file)
    return file.getvalue()


def write_to(frame: pl.DataFrame | pl.LazyFrame, kind: str, file: IO[bytes]) -> None:
    """Write to an open file."""
    frame = frame.lazy()
    if kind == "parquet":
        frame.sink_parquet(file)
        return
    schema = frame.collect_schema()
    columns = [_flat(pl.nth(at), dtype) for at, dtype in enumerate(schema.dtypes())]
    frame = frame.select(columns)
    if kind == "xlsx":
        _write_workbook(frame.with_columns(pl.col(pl.Enum).cast(pl.String)).collect(), file)
        return
    names = pl.select(guarded(pl.lit(pl.Series(schema.names(), dtype=pl.String)))).to_series()
    frame.select(
        (guarded(pl.nth(at)) if dtype == pl.String else pl.nth(at)).alias(name)
        for at, (name, dtype) in enumerate(zip(names, frame.collect_schema().dtypes(), strict=True))
    ).sink_csv(file, separator="\t" if kind == "tsv" else ",")


def _flat(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.List):
        joined = column.cast(pl.List(pl.String)).list.join(";")
        return pl.when(joined != "").then(joined)
    if isinstance(dtype, pl.Enum) and all(word.isalnum() for word in dtype.categories):
        return column  # No cell can be a formula, so none need be looked at.
    if isinstance(dtype, pl.Categorical | pl.Enum | pl.Null):
        return column.cast(pl.String)
    return column.fill_nan(None) if dtype.is_float() else column


def _write_workbook(frame: pl.DataFrame, file: IO[bytes]) -> None:
    import xlsxwriter

    longest = [
        int(c.str.len_chars().fill_null(0).sort()[-1]) if c.dtype == pl.String and len(c) else 12
        for c in frame
    ]
    if (
        frame.height > EXCEL_ROWS
        or frame.width > EXCEL_COLUMNS
        or max(longest, default=0) > EXCEL_CHARACTERS
    ):
        raise TableError(
            f"Excel holds {EXCEL_ROWS:,} rows, {EXCEL_COLUMNS:,} columns and "
            f"{EXCEL_CHARACTERS:,} characters in a cell. Write this table as CSV or Parquet."
        )
    options = {"in_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        styles = {
            pl.String: book.add_format({"num_format": "@"}),
            pl.Date: book.add_format({"num_format": "yyyy-mm-dd"}),
            pl.Datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for at, column in enumerate(frame):
            style = styles.get(column.dtype.base_type())
            width = 19 if column.dtype == pl.Datetime else max(longest[at], len(column.name))
            sheet.set_column(at, at, min(width, 60) + 2, style)
            sheet.write_string(0, at, column.name, bold)
            write = sheet.write_string if column.dtype == pl.String else sheet.write
            for row, value in enumerate(column, 1):
                if value is not None:
                    write(row, at, value, style)
