import csv
import datetime
import io

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radquorum.errors import InputError
from radquorum.tables.reader import read_table
from radquorum.tables.writer import MEDIA_TYPES, table_bytes, write_table

RISKY = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "{=1}", "-5", "007", "'tis"]


def test_no_cell_or_header_is_a_formula():
    frame = pl.DataFrame({"=h": RISKY}).cast(pl.Categorical)
    cells = [row[0] for row in csv.reader(io.StringIO(table_bytes(frame).decode()))]
    assert cells == ["'=h", *(f"'{text}" for text in RISKY[:5]), *RISKY[5:]]
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(frame, "xlsx"))).active
    assert [(c.data_type, c.value) for c in sheet["A"]] == [("s", t) for t in ["=h", *RISKY]]


@pytest.mark.parametrize("kind", MEDIA_TYPES)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.text("=+-@'\",;\t\n 07aé.", max_size=7).map(str.strip), min_size=1, max_size=30))
def test_text_is_read_back_unchanged(kind, texts):
    frame = pl.DataFrame({"key": "k", "-text": [text or None for text in texts]})
    assert read_table(table_bytes(frame, kind), ["key"], others=True).frame.equals(frame)


@pytest.mark.parametrize(
    ("ending", "read"),
    [("csv", pd.read_csv), ("XLSX", pd.read_excel), ("parquet", pd.read_parquet)],
)
def test_pandas_reads_what_is_written(ending, read, tmp_path):
    frame = pl.DataFrame(
        {"n": [-0.25, float("nan")], "d": datetime.date(2024, 1, 31), "l": [["a"], []]}
    )
    write_table(frame.lazy(), path := tmp_path / "new" / f"t.{ending}")
    found = read(path)
    assert (found["n"][0], pd.isna(found["n"][1]), str(found["d"][0])[:10]) == (
        -0.25,
        True,
        "2024-01-31",
    )
    assert read_table(path).lists("l").to_list() == [["a"], []]


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match="CSV or Parquet"):
        write_table(pl.DataFrame({"a": ["x" * 40_000]}), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    with pytest.raises(InputError, match="End the name"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.json")
    with pytest.raises(InputError, match="Cannot write"):
        write_table(pl.DataFrame({"a": [1]}), path / "t.csv")
