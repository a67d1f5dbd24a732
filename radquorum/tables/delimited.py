"""CSV and its kin, a block at a time. Polars parses them, once their quotes are put in order."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from radquorum.tables.cells import null_if_empty, tidied, unguarded
from radquorum.tables.errors import TableError
from radquorum.tables.header import MOST_COLUMNS, ROWS_SEARCHED, Cells, Wanted, shown

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 4_000_000
HEAD_CHARACTERS = 1_000_000
MOST_ROW_CHARACTERS = 4_000_000

_QUOTED = r'"[^"]*(?:""[^"]*)*"'


def read(file: IO[bytes], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    """Frames of the wanted columns, empty rows included, each with its first row's number."""
    marked = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-16" if marked else "utf-8-sig")
    try:
        yield from _frames(text, wanted)
    except UnicodeError as error:
        raise TableError(
            f"{wanted.name} is not UTF-8 text, an Excel workbook or Parquet. "
            "Save it as 'CSV UTF-8' or as .xlsx."
        ) from error
    finally:
        if not file.closed:
            text.detach()


def _frames(text: IO[str], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    def lines(size: int) -> str:
        block, last = text.read(size), text.readline(MOST_ROW_CHARACTERS)
        if len(last) == MOST_ROW_CHARACTERS:
            raise TableError(
                f"{wanted.name} has a row of over {MOST_ROW_CHARACTERS:,} characters. "
                "Check that it is a table."
            )
        block += last
        return block + "\n" if block and block[-1] != "\n" else block

    head = lines(HEAD_CHARACTERS)
    dialects = [_Dialect(mark) for mark in SEPARATORS if mark == "," or mark in head]
    tried = [(each, *each.top(head)) for each in dialects]
    dialect, top, ends = max(tried, key=lambda each: wanted.find_header(each[1])[:2])
    position = wanted.find_header(top).position
    names = pl.select(unguarded(pl.lit(pl.Series(top[position], dtype=pl.String)))).to_series()
    chosen = wanted.choose(names.to_list(), top[position + 1 :])
    rest, row = head[ends[position] :], position + 2
    while True:
        more = lines(BLOCK_CHARACTERS)
        block, rest = dialect.whole_rows(rest + more)
        try:
            frame = dialect.parse(block, len(names))
        except pl.exceptions.ComputeError:
            dialect.refuse_surplus(block, len(names), wanted.name, row)
            frame = dialect.parse(block, len(names), trim=True)
        frame = frame.select(pl.nth(at).alias(name) for at, name in chosen.items())
        if not block.isascii() or "'" in block or "\0" in block:
            frame = pl.DataFrame([_tidy(column) for column in frame])
        elif any(mark in block for mark in ' \t"' if mark != dialect.separator):
            frame = frame.select(pl.all().str.strip_chars())
        yield frame.select(null_if_empty(pl.all())), row
        row += frame.height
        if len(rest) > (MOST_ROW_CHARACTERS if more else 0):
            raise TableError(
                f"{wanted.name}, row {row}: a value opens with a quote that does not close at its "
                'end. Close it, and write a quote inside a value as "".'
            )
        if not more:
            return


def _tidy(column: pl.Series) -> pl.Series:
    """Tidying is slow, and a long table repeats a few values, so each is tidied once."""
    distinct = column.drop_nulls().unique()
    clean = distinct.to_frame().select(tidied(unguarded(pl.first()))).to_series()
    changed = distinct != clean
    if not changed.any():
        return column
    return column.replace(distinct.filter(changed), clean.filter(changed))


class _Dialect:
    """Rows under one separator. Every text ends in a line break."""

    def __init__(self, separator: str) -> None:
        self.separator, self.mark, ends = separator, f"[{separator}]", f"{separator}\n"
        # People also put spaces round a quoted value, and a quote in a bare one: 5" scar.
        cell = f' *(?:{_QUOTED} *|[^" {ends}][^{ends}]*)?'
        # Possessive, or the matcher keeps a way back for every cell of a very wide row.
        self.row = f"{cell}(?:{self.mark}{cell})*+\n"
        self.cell_with_quotes = f'(?<![^{ends}]) *+(?:({_QUOTED}) *|([^"{ends}]*+"[^{ends}]*))'

    def whole_rows(self, text: str) -> tuple[str, str]:
        """The rows at the start of the text, properly quoted, and what is left after them."""
        if '"' not in text or self.is_properly_quoted(text):
            return text, ""
        end = next(re.finditer(f"(?:{self.row})*+", text)).end()
        return self.requoted(text[:end]), text[end:]

    def is_properly_quoted(self, text: str) -> bool:
        """Whether quotes pair off, each pair opening and closing a cell or meeting another pair."""
        codes = np.frombuffer(text.encode(), np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        beside = codes[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])].tobytes()
        return not (len(quotes) % 2 or beside.translate(None, f'{self.separator}\n"'.encode()))

    def requoted(self, rows: str) -> str:
        def quoted(cell: re.Match[str]) -> str:
            return cell[1] or '"' + cell[2].replace('"', '""') + '"'

        return re.sub(self.cell_with_quotes, quoted, rows)

    def parse(self, rows: str, width: int, *, trim: bool = False) -> pl.DataFrame:
        names = self.separator.join(map(str, range(width)))
        return pl.read_csv(
            f"{names}\n{rows}".encode(),
            separator=self.separator,
            infer_schema=False,
            truncate_ragged_lines=trim,
        )

    def widths(self, rows: pl.Series) -> pl.Series:
        return rows.str.replace_all(_QUOTED, "").str.count_matches(self.mark) + 1

    def top(self, text: str) -> tuple[list[Cells], list[int]]:
        """The cells of the first rows, and where each row ends. A title may have any quotes."""
        found = list(islice(re.finditer(f"({self.row})|.*\n", text or "\n"), ROWS_SEARCHED))
        rows, ends = (
            [self.requoted(each[1] or "\n") for each in found],
            [each.end() for each in found],
        )
        widths = self.widths(pl.Series(rows)).to_list()
        cells = self.parse("".join(rows), min(max(widths), MOST_COLUMNS + 1), trim=True).rows()
        return [row[:width] for row, width in zip(cells, widths, strict=True)], ends

    def refuse_surplus(self, block: str, width: int, name: str, first_row: int) -> None:
        """Empty cells beyond the last column are harmless. A value there is not."""
        rows = pl.Series([block]).str.extract_all(self.row).item()
        rows = rows.str.replace(f'(?:{self.mark}(?:""| *))*\n$', "\n")
        for at in (self.widths(rows) > width).arg_true().head(1):
            cells = self.top(rows[at])[0][0]
            raise TableError(
                f"{name}, row {first_row + at}: '{shown(next(filter(None, cells[width:]), ''))}' "
                f"lies beyond the {width} named columns. Name its column, or put quotes round a "
                f"value that holds '{shown(self.separator)}'."
            )
