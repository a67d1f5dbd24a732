"""Excel workbooks."""

import io
import string
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

import fastexcel
import polars as pl

from radquorum.tables.cells import null_if_empty, tidied
from radquorum.tables.errors import TableError
from radquorum.tables.header import ROWS_SEARCHED, Wanted

MOST_BYTES = 1_000_000_000
MOST_CELLS = 30_000_000

_DAMAGED = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    expat.ExpatError,
    KeyError,
    NotImplementedError,
    RuntimeError,
    pl.exceptions.InvalidOperationError,
)


def read(file: IO[bytes], wanted: Wanted) -> Iterator[tuple[pl.DataFrame, int]]:
    """The first visible sheet that names most of the wanted columns."""
    try:
        yield _read(file.read(MOST_BYTES), wanted)
    except _DAMAGED as error:
        raise TableError(
            f"{wanted.name} is damaged, or is not an .xlsx workbook. Save it again as .xlsx or CSV."
        ) from error


def _read(content: bytes, wanted: Wanted) -> tuple[pl.DataFrame, int]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
        raise TableError(f"{wanted.name} unpacks to over 1 GB. Save the table as CSV.")
    book = fastexcel.read_excel(content)
    best = None
    for sheet, part in _visible_sheets(archive):
        frame = _load(book, sheet, archive.read(part), wanted.name)
        top = frame.head(ROWS_SEARCHED).rows()
        header = wanted.find_header(top)
        merit = header.matches, header.width > 1, header.width > 0
        if best is None or merit > best[0]:
            best = merit, frame, top, header.position
        if header.matches == len((*wanted.required, *wanted.optional)) and header.width > 1:
            break
    _, frame, top, position = best or (None, pl.DataFrame(), [], 0)
    chosen = wanted.choose(top[position] if top else [], top[position + 1 :])
    frame = frame.slice(position + 1).select(pl.nth(at).alias(name) for at, name in chosen.items())
    return frame.select(tidied(pl.all())).select(null_if_empty(pl.all())), position + 2


def _visible_sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        part = "".join(parts[value] for key, value in sheet.items() if key.endswith("}id"))
        if sheet.get("state", "visible") == "visible" and "chartsheets" not in part:
            yield sheet.attrib["name"], part[1:] if part.startswith("/") else f"xl/{part}"


def _survey(xml: bytes) -> tuple[pl.Series, dict[str, str], pl.Series]:
    """What fastexcel does not tell: where the values are (B7), failed formulas, exact numbers."""
    places: list[str] = []
    texts: list[str] = []
    errors: dict[str, int] = {}
    cell: dict[str, str] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal cell
        if ":" in tag:
            tag = tag.partition(":")[2]
        if tag == "c":
            cell = attributes
        elif tag in ("v", "is") and "r" in cell:
            places.append(cell["r"])
            if cell.get("t") == "e":
                errors[cell["r"]] = len(texts)

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, texts.append
    parser.Parse(xml, True)
    numbers = pl.Series(texts, dtype=pl.String).cast(pl.Float64, strict=False)
    failed = {place: "".join(texts[at : at + 1]) for place, at in errors.items()}
    return pl.Series(places or ["A1"]), failed, numbers


def _column_index(letters: str) -> int:
    return sum((ord(each) % 32) * 26**power for power, each in enumerate(letters[::-1])) - 1


def _load(book: fastexcel.ExcelReader, sheet: str, xml: bytes, name: str) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row."""
    places, failed, stored = _survey(xml)
    letters = max(places.str.strip_chars_end(string.digits).unique(), key=_column_index)
    rows = places.str.strip_chars_start(string.ascii_letters).cast(pl.UInt32).sort()[-1]
    # A sheet is loaded as one rectangle, so a stray value far away could take all memory.
    if rows * (_column_index(letters) + 1) > MOST_CELLS:
        raise TableError(
            f"{name}, sheet '{sheet}' reaches to {letters}{rows}, which is over {MOST_CELLS:,} "
            "cells. Clear any stray values, or save the table as CSV."
        )
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    frame = loaded.to_polars()
    if (stored != stored.round(9)).any():
        # As text, a number is rounded to nine places, which would tie a model's smallest scores.
        exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
        frame = pl.DataFrame(
            text.zip_with(
                (text.cast(pl.Float64, strict=False) == number).fill_null(True),
                number.round_sig_figs(15).cast(pl.String),
            )
            for text, number in zip(frame, exact, strict=True)
        )
    # A failed formula is kept as it shows (#DIV/0!), so that it never passes for a blank.
    errors: dict[int, dict[int, str]] = {}
    for place, text in failed.items():
        letters = place.rstrip(string.digits)
        errors.setdefault(_column_index(letters), {})[int(place[len(letters) :]) - 1] = text
    for column in loaded.available_columns():
        if cells := errors.get(column.absolute_index):
            frame = frame.with_columns(frame[column.name].scatter(list(cells), [*cells.values()]))
    return frame.select(pl.all().str.replace_all("_x000D_", "", literal=True))
