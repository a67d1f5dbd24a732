from datetime import date

import pytest

from radquorum.tables.errors import TableError
from radquorum.tables.reader import read_table


def column(*values):
    lines = "".join(f"k{n}\t{value}\n" for n, value in enumerate(values))
    return read_table(f"key\tv\n{lines}".encode(), ["key", "v"], name="t.csv")


@pytest.mark.parametrize(
    ("method", "texts", "values"),
    [
        ("numbers", ["1e-3", "1.234", "", "NaN", "n/a"], [0.001, 1.234, None, None, None]),
        ("numbers", ["0,5", "1,234", "1.234,5", "−２"], [0.5, 1.234, 1234.5, -2]),
        ("numbers", ["0.5", "1,234", "1,234.5"], [0.5, 1234, 1234.5]),
        ("numbers", ["1\u00a0234,5", "2.000"], [1234.5, 2000]),
        ("numbers", ["", ""], [None, None]),
        ("integers", ["12.0", "007", "1,234,567"], [12, 7, 1234567]),
        (
            "booleans",
            ["YES", "0", "1.0", "False", "", "NA"],
            [True, False, True, False, None, None],
        ),
        ("booleans", [""], [None]),
        ("booleans", ["1.00", "0.000000e+00"], [True, False]),
        ("lists", ["a; b;", ""], [["a", "b"], []]),
        ("dates", ["31/01/2024", "1/2/2024"], [date(2024, 1, 31), date(2024, 2, 1)]),
        ("dates", ["1/31/2024", "1/2/2024"], [date(2024, 1, 31), date(2024, 1, 2)]),
        (
            "dates",
            ["20240131", "31 Jan 2024", "31.01.2024", "2024-01-31T10:00"],
            [date(2024, 1, 31)] * 4,
        ),
    ],
)
def test_values_are_read_as_people_write_them(method, texts, values):
    assert getattr(column(*texts), method)("v", required=False).to_list() == values


@pytest.mark.parametrize(
    ("method", "texts", "message"),
    [
        ("text", ["a", ""], "the cell is empty"),
        ("numbers", ["1", "about 2", "x"], "'about 2' is not a number.*1 more"),
        ("numbers", ["1", "NaN"], "'NaN' is not a number"),
        ("numbers", ["1", "inf"], "'inf' is not a finite"),
        ("numbers", ["1", "1,234"], "'1,234' could have decimals or thousands"),
        ("integers", ["1", "1.5"], "'1.5' is not a whole"),
        ("booleans", ["1", "-1"], "'-1' is not known"),
        ("dates", ["01/01/2024", "01/02/2024"], "'01/02/2024' could have the day or the month"),
        ("dates", ["2024-01-31", "31/01/24"], "'31/01/24' is not a date"),
    ],
)
def test_a_wrong_value_is_named_with_its_row(method, texts, message):
    with pytest.raises(TableError, match=f"^t.csv, row 3, column 'v': {message}"):
        getattr(column(*texts), method)("v")


def test_limits_choices_repeats_and_absent_columns():
    with pytest.raises(TableError, match=r"row 3.*'8' is above the highest allowed, 7"):
        column("7", "8").integers("v", low=1, high=7)
    with pytest.raises(TableError, match=r"row 2.*'0' is below"):
        column("0").numbers("v", low=1)
    assert list(column("m", "FEMALE").choices("v", {"M": "M", "female": "F"})) == ["M", "F"]
    with pytest.raises(TableError, match="one of: left, right"):
        column("up").choices("v", ["left", "right"])
    with pytest.raises(TableError, match="rows 3 and 5 both have v 'b'"):
        column("a", "b", "c", "b").unique("v")
    column("a", "a").unique("key", "v")
    for method in ("text", "numbers", "integers", "booleans", "dates"):
        assert list(getattr(column("a"), method)("absent", required=False)) == [None]
        with pytest.raises(TableError, match="no column called 'absent'"):
            getattr(column("a"), method)("absent")
