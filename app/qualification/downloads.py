"""Records as a table, for a download or a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import Response

from app.core.web import attachment

if TYPE_CHECKING:
    import polars as pl

Records = Sequence[dict[str, Any]]


def public(records: Records) -> list[dict[str, Any]]:
    return [{key: each[key] for key in each if key != "member_id"} for each in records]


def _frame(records: Records, columns: Sequence[str]) -> "pl.DataFrame":
    import polars as pl

    if not records:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    frame = pl.DataFrame(public(records), infer_schema_length=None)
    return frame.with_columns(pl.col(pl.Float64).round(5))


def csv(name: str, records: Records, columns: Sequence[str]) -> Response:
    """`columns` head a table that has no rows."""
    from radquorum.tables.writer import MEDIA_TYPES, table_bytes

    body = table_bytes(_frame(records, columns))
    return attachment(Response(body, content_type=MEDIA_TYPES["csv"]), f"{name}.csv")


def write(path: Path, records: Records, columns: Sequence[str]) -> None:
    from radquorum.tables.writer import write_table

    write_table(_frame(records, columns), path)
