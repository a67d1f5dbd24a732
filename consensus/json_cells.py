"""Cells that hold JSON, as Label Studio writes any answer but a single choice."""

import json
from typing import Any

import polars as pl

from radquorum.tables.table import Table

_JSON = r"""(?s)^(\{.*\}|\[\s*(["'\[{].*)?\]|[\[{]\s*["\[{].*)$"""


def holds_json(cells: pl.Series) -> pl.Series:
    opens = cells.str.starts_with("{") | cells.str.starts_with("[")
    return cells.str.contains(_JSON) if opens.any() else opens


def choices_in(value: Any) -> list[str] | None:
    """What a list of names or a Label Studio result chooses; None if it is neither."""
    if isinstance(value, list):
        parts = [[part] if isinstance(part, str) else choices_in(part) for part in value]
        if value and all(part is None for part in parts):
            return None
        return list(dict.fromkeys(name for part in parts for name in part or ()))
    if not isinstance(value, dict):
        return None
    for key, chosen in value.items():
        # A choice beside a shape describes that region, and not the case.
        of_case = len(value) == 1
        if key in ("rating", "number") and of_case:
            return [str(chosen)]
        ticks = key.endswith("labels") or (key in ("choices", "taxonomy") and of_case)
        if ticks and isinstance(chosen, list):
            # A nested choice is its path from the top.
            return [str(each[-1] if isinstance(each, list) else each) for each in chosen if each]
    return None


def choices_in_cell(text: str) -> list[str] | None:
    try:
        return choices_in(json.loads(text))
    except (ValueError, RecursionError):
        return None


def unpacked(table: Table, column: str) -> pl.Series:
    """The column with each JSON cell's choices joined by `;`."""
    cells = table.frame[column]
    if not (packed := holds_json(cells)).any():
        return cells
    found = {text: choices_in_cell(text) for text in cells.filter(packed).unique()}
    table.refuse(
        cells.is_in([text for text, names in found.items() if names is None]),
        column,
        "looks like a list or JSON, but names no choices. Write the names alone, joined by ;.",
    )
    joined = {
        text: ";".join(name.strip().replace(";", ",") for name in names or ()) or None
        for text, names in found.items()
    }
    return cells.replace(joined)
