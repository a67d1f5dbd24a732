"""Matching a table of marks."""

import polars as pl

from consensus.marks.matching import FURTHEST_MM, match_marks
from radquorum.tables.errors import TableError
from radquorum.tables.reader import Source, read_table
from radquorum.tables.spelling import fold

_AXES = ("x", "y", "z")
_OTHER_NAMES = {axis: [axis, f"coord {axis}"] for axis in _AXES} | {
    "diameter": ["diameter", "size"]
}
_ALIASES = {
    column: [name + unit for name in names for unit in ("", " mm", " (mm)", " [mm]")]
    for column, names in _OTHER_NAMES.items()
}


def match_table(source: Source) -> pl.DataFrame:
    """The table's rows, with their other columns as text, and then `lesion`."""
    columns = ["case", "reader", *_AXES, "diameter"]
    table = read_table(source, columns, aliases=_ALIASES, others=True)
    if taken := [column for column in table.columns if fold(column) == "lesion"]:
        raise TableError(f"{table.name} already has a column '{taken[0]}'. Rename or remove it.")
    centre = pl.DataFrame(table.numbers(a, low=-FURTHEST_MM, high=FURTHEST_MM) for a in _AXES)
    diameter = table.numbers("diameter", low=0, high=FURTHEST_MM, required=False)
    case, reader = (table.text(name).rank("dense").to_numpy() for name in ("case", "reader"))
    lesion = match_marks(case, reader, centre.to_numpy(), diameter.fill_null(0).to_numpy())
    return table.frame.with_columns(*centre, diameter, lesion=pl.Series(lesion))
