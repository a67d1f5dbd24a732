"""JSON: a list of objects, each of which is a row."""

import json
from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from radquorum.tables.cells import null_if_empty, tidied
from radquorum.tables.errors import TableError
from radquorum.tables.header import Wanted

MOST_BYTES = 500_000_000


def read(file: IO[bytes], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    if file.seek(0, 2) > MOST_BYTES:
        raise TableError(f"{wanted.name} is JSON of over 500 MB. Save it as CSV, or split it.")
    file.seek(0)
    try:
        records = json.load(file)
        records = records if isinstance(records, list) else [records]
        keys = list({key: None for record in records for key in record.keys()})  # noqa: SIM118
        chosen = wanted.choose(keys)
        wanted.require_room(len(records) * len(chosen))
        frame = pl.DataFrame(
            pl.Series(name, [as_text(record.get(keys[at])) for record in records], pl.String)
            for at, name in chosen.items()
        )
    except (json.JSONDecodeError, UnicodeError, AttributeError, RecursionError) as error:
        where = f" (see line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise TableError(
            f"{wanted.name} is not one whole JSON list of objects{where}. Export it again."
        ) from error
    yield frame.select(tidied(pl.all())).select(null_if_empty(pl.all())), 1


def as_text(value: Any) -> str | None:
    """A JSON value as a cell. What is nested stays JSON."""
    return value if value is None or isinstance(value, str) else json.dumps(value)
