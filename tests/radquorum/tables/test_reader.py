import csv
import datetime
import io

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from radquorum.tables import delimited, parquet
from radquorum.tables.errors import TableError
from radquorum.tables.reader import read_batches, read_table

WANTED = ["case", "reader", "score"]
CLEAN = "case,reader,score\n007,Zoë,0.5\n7,NA,1\n"
ROWS = [("007", "Zoë", "0.5"), ("7", "NA", "1")]


def workbook(*sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace(",", "|").replace("\n", "\r").encode(),
        CLEAN.replace(",", " , ").replace("ë", "e\u0308").encode(),
        CLEAN.replace("\n", ",\n").encode(),
        CLEAN.replace("1\n", "1,,\n,,\n  \n").encode(),
        f"sep=,\nReads, by case\n# Exported today\n\n{CLEAN}".encode(),
        'Case ID, "READER ", Score, Notes\n"007", "Zoë" , 0.5, 5" scar\n7, NA, 1\n'.encode(),
        workbook(
            [["Read me"]], [["Title"], [], ["", *WANTED], ["", "007", "Zoë", 0.5], ["", 7, "NA", 1]]
        ),
        pd.DataFrame(
            {"case": ["007", "7"], "reader": ["Zoë", "NA"], "score": [0.5, 1]}
        ).to_parquet(),
    ],
    ids=range(12),
)
def test_a_file_reads_the_same_however_it_was_saved(content, tmp_path):
    (tmp_path / "t[1].dat").write_bytes(content)
    for source in (content, io.BytesIO(content), tmp_path / "t[1].dat"):
        table = read_table(source, WANTED, aliases={"case": ["case_id"]})
        assert (table.columns, table.frame.rows()) == (WANTED, ROWS)


@pytest.mark.parametrize("quote", ["x", '5" x'])
def test_rows_are_numbered_as_a_spreadsheet_shows_them(quote):
    table = read_table(f'Title\n\na,b\n1,"two\nlines"\n\n,\n2,{quote}\n'.encode(), ["a", "b"])
    assert list(table.records()) == [
        (4, {"a": "1", "b": "two\nlines"}),
        (7, {"a": "2", "b": quote}),
    ]
    assert list(read_table(workbook([[], ["a"], [], [1]]), ["a"]).rows) == [4]


def test_other_columns_keep_their_headers_and_a_name_beats_an_alias():
    content = b",name,Case,R1:ICH,\n0,x,c,1,\n"
    table = read_table(content, ["case"], aliases={"case": ["name"]}, others=True)
    assert table.frame.to_dicts() == [{"column 1": "0", "name": "x", "case": "c", "R1:ICH": "1"}]
    assert read_table(b"Title\na;b;c\n1;2,5;3\n").columns == ["a", "b", "c"]
    assert read_table(b"findings\na;b\nc;d\n", ["findings"]).frame.rows() == [("a;b",), ("c;d",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (workbook([]), "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,c\n1,2\n", "no column called 'b'. Its columns are: a, c"),
        (b"a,b,B\n1,2,3\n", "2 columns called 'b'"),
        (b"a,b\n1,2\n3,0,5\n", "row 3: '5' lies beyond"),
        (b'a,b\n1,2\n3,"x\n4,5\n', "row 3: a value opens with a quote"),
        (b"a,b\nx,2\nTotal,2\n", "row 3.*totals"),
        ("a,b\né,1\n".encode("cp1252"), "CSV UTF-8"),
        (b"PK\x03\x04 broken", "damaged"),
        (b"PAR1\x15 broken", "damaged"),
        (b"\xd0\xcf\x11\xe0", "password"),
        (b"a,b\n" + b"x" * 6_000_000, "a row of over"),
    ],
    ids=range(13),
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    with pytest.raises(TableError, match=f"^up.csv.*{message}"):
        read_table(content, ["a", "b"], name="up.csv")


def test_a_table_with_no_rows_can_be_allowed():
    for content in (b"a,b", workbook([["a", "b"]]), pd.DataFrame({"a": [], "b": []}).to_parquet()):
        assert read_table(content, ["a", "b"], empty=True).frame.shape == (0, 2)


def test_excel_keeps_small_numbers_dates_and_failed_formulas():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["n", "d", "e"], [1.25e-12, datetime.date(2024, 1, 31), "#DIV/0!"], [0.1 + 0.2]):
        book.active.append(row)
    book.save(file)
    table = read_table(file.getvalue())
    assert list(table.numbers("n")) == [1.25e-12, 0.3]
    assert list(table.dates("d", required=False)) == [datetime.date(2024, 1, 31), None]
    with pytest.raises(TableError, match="row 2, column 'e': '#DIV/0!'"):
        table.numbers("e", required=False)
    book.active["XFD1000000"] = "stray"
    book.save(file := io.BytesIO())
    with pytest.raises(TableError, match="XFD1000000"):
        read_table(file.getvalue())


def test_parquet_comes_in_batches_with_lists_joined(monkeypatch, tmp_path):
    monkeypatch.setattr(parquet, "CELLS_IN_BATCH", 4)
    pl.DataFrame({"a": [1, 2, 3], "b": [["x", "y"], [], ["z"]]}).write_parquet(tmp_path / "t")
    batches = list(read_batches(tmp_path / "t"))
    assert [list(batch.rows) for batch in batches] == [[1, 2], [3]]
    assert [row for b in batches for row in b.frame.rows()] == [
        ("1", "x;y"),
        ("2", None),
        ("3", "z"),
    ]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    rows=st.lists(
        st.lists(st.text('ab,;\t"\n é', max_size=6), min_size=2, max_size=2), max_size=12
    ),
    separator=st.sampled_from(",;\t|"),
    block=st.integers(1, 40),
)
def test_blocks_of_any_size_give_what_the_csv_module_wrote(rows, separator, block):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["one", "two"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "HEAD_CHARACTERS", 1)
        table = read_table(text.getvalue().encode(), ["one", "two"], empty=True)
    tidy = [(n, tuple(cell.strip() or None for cell in row)) for n, row in enumerate(rows, 2)]
    assert list(zip(table.rows, table.frame.rows(), strict=True)) == [t for t in tidy if any(t[1])]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text('a,"\n ', max_size=5), min_size=2, max_size=8), st.integers(1, 20))
def test_typed_quotes_are_read_as_the_csv_module_reads_them(cells, block):
    def typed(cell):
        bare = not set(cell) & set(",\n") and not cell.lstrip().startswith('"')
        return cell if bare else ' "' + cell.replace('"', '""') + '"'

    pairs = zip(cells[::2], cells[1::2], strict=False)
    text = '"Our" title\none,two\n' + "".join(f"{typed(a)},{typed(b)},\n" for a, b in pairs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "HEAD_CHARACTERS", 15)
        table = read_table(text.encode(), ["one", "two"], empty=True)
    rows = list(csv.reader(io.StringIO(text), skipinitialspace=True))[2:]
    tidy = [tuple(cell.strip() or None for cell in row[:2]) for row in rows]
    assert table.frame.rows() == [row for row in tidy if any(row)]


def test_every_table_knows_the_shared_names_and_an_alias_comes_before_them():
    content = b"Accession No,Annotator,name\n7,a,Ann\n"
    assert read_table(content, ["case", "reader"]).frame.rows() == [("7", "a")]
    table = read_table(b"name,age\nAnn,4\n", [], ["case", "who"], aliases={"who": ["name"]})
    assert table.columns == ["who"]
