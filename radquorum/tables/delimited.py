"""CSV and its kin, a block at a time."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import numpy as np
import polars as pl

from radquorum.tables.cells import null_if_empty, tidied, unguarded
from radquorum.tables.errors import TableError
from radquorum.tables.header import ROWS_SEARCHED, Wanted, shown

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 4_000_000
HEAD_CHARACTERS = 1_000_000
MOST_ROW_CHARACTERS = 4_000_000
CELLS_IN_SLOW_BLOCK = 500_000

csv.field_size_limit(max(csv.field_size_limit(), MOST_ROW_CHARACTERS))


def read(file: IO[bytes], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    """Frames of the wanted columns, empty rows included, each with its first row's number."""
    marked = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-16" if marked else "utf-8-sig")
    try:
        yield from _Parser(text, wanted).frames()
    except UnicodeError as error:
        raise TableError(
            f"{wanted.name} is not UTF-8 text, an Excel workbook or Parquet. "
            "Save it as 'CSV UTF-8' or as .xlsx."
        ) from error
    finally:
        if not file.closed:
            text.detach()


def _records(lines: Iterable[str], separator: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _tidy(column: pl.Series) -> pl.Series:
    """Tidying is slow, and a long table repeats a few values, so each is tidied once."""
    distinct = column.drop_nulls().unique()
    clean = distinct.to_frame().select(tidied(unguarded(pl.first()))).to_series()
    changed = distinct != clean
    if not changed.any():
        return column
    return column.replace(distinct.filter(changed), clean.filter(changed))


def _quotes_are_regular(data: bytes, separator: str) -> bool:
    """Whether quotes pair off, each pair opening and closing a cell or meeting another pair."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    beside = (codes[quotes[::2] - 1], codes.take(quotes[1::2] + 1, mode="clip"))
    allowed = f'{separator}\n"'.encode()
    return not (len(quotes) % 2 or any(side.tobytes().translate(None, allowed) for side in beside))


class _Parser:
    """Polars parses blocks whose quoting is regular; the csv module takes over at any other."""

    def __init__(self, text: IO[str], wanted: Wanted) -> None:
        self.text, self.name = text, wanted.name
        head = text.read(HEAD_CHARACTERS) + self.line()
        samples = {
            mark: self.sample(head, mark) for mark in SEPARATORS if mark == "," or mark in head
        }
        headers = {separator: wanted.find_header(rows) for separator, rows in samples.items()}
        self.separator = max(headers, key=lambda separator: headers[separator][:2])
        rows, position = samples[self.separator] or [[]], headers[self.separator].position
        names = pl.DataFrame({"name": rows[position]}, {"name": pl.String})
        self.chosen = wanted.choose(
            names.select(unguarded(pl.col("name"))).to_series().to_list(), rows[position + 1 :]
        )
        self.width, self.row = len(rows[position]), position + 2
        lines = io.StringIO(head)
        list(islice(_records(lines, self.separator, strict=False), position + 1))
        self.block = lines.read() + text.read(max(BLOCK_CHARACTERS - len(head), 0)) + self.line()

    def sample(self, head: str, separator: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice(_records(io.StringIO(head), separator, strict=False), ROWS_SEARCHED))
        return rows

    def line(self) -> str:
        line = self.text.readline(MOST_ROW_CHARACTERS)
        if len(line) == MOST_ROW_CHARACTERS:
            raise TableError(
                f"{self.name} has a row of over {MOST_ROW_CHARACTERS:,} characters. "
                "Check that it is a table."
            )
        return line

    def frames(self) -> Iterator[tuple[pl.DataFrame, int]]:
        block = self.block
        del self.block
        while True:
            block = self.with_quote_closed(block)
            frame = self.parse_regular(block)
            if frame is None:
                yield from self.parse_irregular(chain(io.StringIO(block), iter(self.line, "")))
                return
            plain = block.isascii() and not any(
                mark in block for mark in " \t'\0".replace(self.separator, "")
            )
            yield self.finish(frame, plain=plain and not ('"' in block and self.has_breaks(frame)))
            if not (block := self.text.read(BLOCK_CHARACTERS) + self.line()):
                return

    def has_breaks(self, frame: pl.DataFrame) -> bool:
        padded = pl.all().str.contains_any(["\n", "\t"]).any()
        return any(frame.select(padded).row(0))

    def with_quote_closed(self, block: str) -> str:
        """A block must not end inside a cell that has line breaks."""
        if '"' not in block:
            return block
        quotes, size, more = block.count('"'), 0, []
        while quotes % 2 and size < MOST_ROW_CHARACTERS and (line := self.line()):
            more.append(line)
            quotes, size = quotes + line.count('"'), size + len(line)
        return block + "".join(more)

    def parse_regular(self, block: str) -> pl.DataFrame | None:
        names = self.separator.join(map(str, range(self.width)))
        data = f"{names}\n{block}".encode()
        if '"' in block and not _quotes_are_regular(data, self.separator):
            return None
        try:
            frame = pl.read_csv(data, separator=self.separator, infer_schema=False)
        except pl.exceptions.ComputeError:
            return None
        return frame.select(pl.nth(at).alias(name) for at, name in self.chosen.items())

    def parse_irregular(self, lines: Iterable[str]) -> Iterator[tuple[pl.DataFrame, int]]:
        # Strict parsing would refuse the spaces that people leave after a closing quote.
        padding = re.compile(f'(?<=[^"{self.separator}]") +(?=[{self.separator}\n]|$)')
        trimmed = (padding.sub("", line) if '" ' in line else line for line in lines)
        schema = dict.fromkeys(self.chosen.values(), pl.String)
        rows: list[list[str]] = []
        try:
            for cells in _records(trimmed, self.separator, strict=True):
                if surplus := next(filter(str.strip, cells[self.width :]), None):
                    raise TableError(
                        f"{self.name}, row {self.row + len(rows)}: '{shown(surplus)}' lies beyond "
                        f"the {self.width} named columns. Name its column, or put quotes round a "
                        f"value that holds '{shown(self.separator)}'."
                    )
                rows.append([cells[at] if at < len(cells) else "" for at in self.chosen])
                if len(rows) * len(schema) >= CELLS_IN_SLOW_BLOCK:
                    yield self.finish(pl.DataFrame(rows, schema, orient="row"))
                    rows = []
        except csv.Error as error:
            raise TableError(
                f"{self.name}, row {self.row + len(rows)}: a value opens with a quote that does "
                'not close at its end. Close it, and write a quote inside a value as "".'
            ) from error
        yield self.finish(pl.DataFrame(rows, schema, orient="row"))

    def finish(self, frame: pl.DataFrame, *, plain: bool = False) -> tuple[pl.DataFrame, int]:
        if not plain:
            frame = pl.DataFrame([_tidy(column) for column in frame])
        first, self.row = self.row, self.row + frame.height
        return frame.select(null_if_empty(pl.all())), first
