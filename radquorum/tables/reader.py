"""The one way in for tables: CSV, TSV, Excel, Parquet and JSON, told apart by their content."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO

import polars as pl

from radquorum.tables import delimited, parquet, records
from radquorum.tables.errors import TableError
from radquorum.tables.header import Also, Others, Wanted, shown
from radquorum.tables.table import Table

Source = str | PathLike[str] | bytes | IO[bytes]

MOST_CELLS = 200_000_000
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[{\]]|\{\s*")')
_TOTAL = r"(?i)^(grand )?(totals?|sum):?$"


def read_table(
    source: Source,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Iterable[str]] | None = None,
    others: Others = False,
    also: Also | None = None,
    name: str | None = None,
    empty: bool = False,
) -> Table:
    """A table's `required` and `optional` columns, under those names, as text.

    A column is also found by the names in `names.OTHER_NAMES`. `aliases` gives names that mean it
    in this table alone, and are preferred to those. `others` keeps the remaining columns too, as
    happens when none is asked for; a function decides that from the columns that were found.
    `also` is shown each remaining column's header, and may give a name to keep it under.
    `name` is what messages call the file, and `empty` allows it to have no rows.
    """
    batches = list(
        read_batches(
            source,
            required,
            optional,
            aliases=aliases,
            others=others,
            also=also,
            name=name,
            empty=empty,
            most_cells=MOST_CELLS,
        )
    )
    return Table(
        batches[0].name,
        pl.concat(batch.frame for batch in batches),
        pl.concat(batch.rows for batch in batches),
    )


def read_batches(
    source: Source,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Iterable[str]] | None = None,
    others: Others = False,
    also: Also | None = None,
    name: str | None = None,
    empty: bool = False,
    most_cells: int | None = None,
) -> Iterator[Table]:
    """As `read_table`, in one or more batches, so that memory does not grow with the file."""
    name = shown(name or (Path(source).name if isinstance(source, str | PathLike) else ""), 200)
    everything = others or not (required or optional)
    wanted = Wanted(
        name or "The table", required, optional, aliases or {}, everything, most_cells, also
    )
    last, cells = None, 0
    with _opened(source) as file:
        for frame, first in _frames(file, wanted):
            rows = pl.int_range(first, first + frame.height, eager=True).alias("row")
            batch = Table(wanted.name, frame, rows)
            if all(column.has_nulls() for column in frame):
                batch = batch.filter(frame.select(pl.any_horizontal(pl.all().is_not_null()))[:, 0])
            if len(batch):
                wanted.require_room(cells := cells + len(batch) * frame.width)
                _refuse_total(batch)
                yield (last := batch)
    if last is None:
        if not empty:
            raise TableError(f"{wanted.name} has column names but no rows. Add the data.")
        yield batch


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    if not isinstance(source, str | PathLike):
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        yield stream if stream.seekable() and not stream.tell() else io.BytesIO(stream.read())
        return
    try:
        file = Path(source).open("rb")  # noqa: SIM115
    except OSError as error:
        raise TableError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
    with file:
        yield file if file.seekable() else io.BytesIO(file.read())


def _frames(file: IO[bytes], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    start = file.read(1000)
    file.seek(0)
    if start.startswith(b"PK\x03\x04"):
        from radquorum.tables import workbook

        return workbook.read(file, wanted)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError(
            f"{wanted.name} is an old .xls workbook, or has a password. "
            "Save it as .xlsx with no password."
        )
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable():
        return parquet.read(file, wanted)
    if _JSON.match(start):
        return records.read(file, wanted)
    return delimited.read(file, wanted)


def _refuse_total(batch: Table) -> None:
    """A row of totals would otherwise be counted as one more case or study."""
    first = batch.frame.to_series(0)
    if first.tail(1).str.contains(_TOTAL).item() and (first == first[-1]).sum() == 1:
        raise batch.error(len(batch) - 1, first.name, "looks like a row of totals. Remove it.")
