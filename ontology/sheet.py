"""A tree as a table, with a row for each finding."""

from collections.abc import Callable
from difflib import get_close_matches

import polars as pl

from ontology.fields import OntologyError, id_from
from ontology.finding import FIELDS
from ontology.tree import MOST_FINDINGS, Ontology
from ontology.yaml_text import Entry, dump
from radquorum.tables.header import shown
from radquorum.tables.reader import read_table
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

# These describe the whole tree, and are filled in on the first row only.
ABOUT = {"tree_name": "name", "tree_description": "description"}
ALIASES = {
    "id": ["finding id"],
    "name": ["finding", "finding name", "label"],
    "parent": ["parent id", "parent name", "parent finding", "group"],
    "definition": ["description"],
    "synonyms": ["synonym", "abbreviations"],
    "side": ["takes side", "laterality"],
    "mask": ["takes mask", "segmentation"],
    "codes": ["code"],
}


def to_frame(tree: Ontology) -> pl.DataFrame:
    def cell(value: object) -> object:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return dump(value, flow=True).strip()
        return ("; ".join(value) if isinstance(value, list) else value) or None

    rows = [{key: cell(value) for key, value in f.to_entry().items()} for f in tree.findings]
    rows[0] |= {column: getattr(tree, field) or None for column, field in ABOUT.items()}
    return pl.DataFrame(
        rows, dict.fromkeys((*FIELDS, *ABOUT), pl.String) | {"criticality": pl.Int64}
    )


def _without_others(table: Table, tell: Callable[[str], object]) -> Table:
    """A column that is nearly a field's name is a slip. Any other is ignored, and that is said."""
    others = [column for column in table.columns if column not in (*FIELDS, *ABOUT)]
    filled = [column for column in others if table.frame[column].is_not_null().any()]
    absent = {
        fold(text): field
        for field in FIELDS
        for text in (field, *ALIASES.get(field, ()))
        if field not in table
    }
    for column in filled:
        if near := get_close_matches(fold(column.partition("(")[0]), absent, 1, 0.8):
            raise OntologyError(
                f"The column '{shown(column)}' is not a field. Did you mean '{absent[near[0]]}'? "
                "Rename or remove it."
            )
    if filled:
        tell(
            f"{table.name}: these columns are not fields, and were ignored: "
            f"{shown(', '.join(filled), 300)}. The fields are {', '.join(FIELDS)}."
        )
    kept = table.frame.drop(others)
    in_use = kept.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return Table(table.name, kept, table.rows).filter(in_use)


def parse(
    content: bytes, name: str, default: dict[str, str], tell: Callable[[str], object]
) -> Ontology:
    """A row with no id takes one from its name, and a parent may be given by its name."""
    optional = [column for column in (*FIELDS, *ABOUT) if column != "name"]
    table = read_table(content, ["name"], optional, aliases=ALIASES, others=True, name=name)
    table = _without_others(table, tell)
    if len(table) > MOST_FINDINGS:
        raise OntologyError(f"There are {len(table):,} findings; the most is {MOST_FINDINGS:,}.")
    about, entries = {}, []
    for row, record in table.records():
        for column, field in ABOUT.items():
            if text := record.pop(column, None):
                about[field] = text
        entry = Entry(record)
        entry.place, entry["id"] = f"row {row}", entry.get("id") or id_from(entry["name"] or "")
        entries.append(entry)
    ids = {entry["id"] for entry in entries}
    spelt = {fold(entry[key] or ""): entry["id"] for key in ("name", "id") for entry in entries}
    for entry in entries:
        if (parent := entry.get("parent")) and parent not in ids:
            entry["parent"] = spelt.get(fold(parent), parent)
    return Ontology.from_dict(default | about | {"findings": entries})
