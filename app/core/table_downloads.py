"""Records as a table, for a download, a file or the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import click
from flask import Response, g
from pydantic import BeforeValidator

from app.core.api import Input
from app.core.terminal import print_json, print_records
from app.core.web import attachment

if TYPE_CHECKING:
    import polars as pl

Records = Sequence[Mapping[str, Any]]
_Record = TypeVar("_Record", bound=Mapping[str, Any])

CSV = ["text/csv"]

out_option = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write a CSV or Excel file."
)


def public(records: Records) -> list[dict[str, Any]]:
    return [{key: each[key] for key in each if key != "member_id"} for each in records]


def _frame(records: Records, columns: Sequence[str]) -> "pl.DataFrame":
    import polars as pl

    if not records:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    frame = pl.DataFrame(public(records), infer_schema_length=None)
    return frame.with_columns(pl.col(pl.Float64).round(5))


def as_csv(name: str, records: Records, columns: Sequence[str]) -> Response:
    """`columns` head a table that has no rows."""
    from radquorum.tables.writer import MEDIA_TYPES, table_bytes

    body = table_bytes(_frame(records, columns))
    return attachment(
        Response(body, content_type=MEDIA_TYPES["csv"]), f"{g.project.name}-{name}.csv"
    )


class Tabular(Input):
    """A whole table, as JSON or as a file."""

    format: Annotated[Literal["json", "csv"], BeforeValidator(str.lower)] = "json"

    def answer(
        self, name: str, records: list[_Record], columns: Sequence[str]
    ) -> list[_Record] | Response:
        return as_csv(name, records, columns) if self.format == "csv" else records


def write(path: Path, records: Records, columns: Sequence[str]) -> None:
    from radquorum.tables.writer import write_table

    write_table(_frame(records, columns), path)


def report(records: Records, columns: Sequence[str], out: Path | None, as_json: bool) -> None:
    if out:
        write(out, records, columns)
        click.echo(f"Wrote {out}.", err=True)
    if as_json:
        print_json(public(records))
    elif not out:
        shown = [
            {name: _cell(value) for name, value in record.items()} for record in public(records)
        ]
        print_records(shown, False, "There is nothing to list yet.")


def _cell(value: object) -> object:
    if isinstance(value, list):
        return ";".join(map(str, value))
    return round(value, 3) if isinstance(value, float) else value
