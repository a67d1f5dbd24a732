"""Opening a table of votes, and bringing other programs' layouts into one of our shapes."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from consensus import label_studio
from consensus.columns import spelling_key
from consensus.json_cells import holds_json, unpacked
from radquorum.tables.errors import TableError
from radquorum.tables.header import shown
from radquorum.tables.names import is_known, spellings_of
from radquorum.tables.reader import Source, read_table
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

_COLUMNS = ("case", "reader", "label", "finding", "findings", "asked_set", "patient")
_READER = re.compile(rf"({'|'.join(spellings_of('reader'))}|expert|rad|dr|r)(\d+|[a-z])")
# What a table that has a column for each reader may have beside them.
_SUMMARIES = {"consensus", "majority", "majorityvote", "final", "mean", "median", "sum", "total"}
_SUMMARIES |= {"agreement", "reference", "split", "fold", "column1", "unnamed:0", "index"}
# Words in the name of a column that says something of a case, and so is nobody's name.
_OF_THE_CASE = re.compile(
    r"^(is|has|had|was|no|non|with|any|iv|ct|mri?)\b|\?$"
    r"|\b(contrast|enhanc|motion|art[ie]fact|quality|trauma|urgent|emergen|follow|prior\b|previous"
    r"|surg|post ?op|anticoag|smok|diabet|hypertens|outcome|died|dead|death|surviv|inpatient"
    r"|p(ae|e)diatric|(fe)?male\b|(in|ex)clu|flag|reviewed|checked|done\b|complete|valid"
    r"|train(ing)?\b|test\b|(ab)?normal|positive|negative|difficult|hard\b|easy)"
)


def open_votes(source: Source, name: str | None = None, *, findings: bool = False) -> Table:
    """A table in one of the shapes of `tables`. `findings` says that findings are expected."""
    optional = (*_COLUMNS, *label_studio.SIGNS)
    table = read_table(source, optional=optional, others=_needs_others, name=name)
    if label_studio.is_export(table):
        return label_studio.as_votes(table, findings=findings)
    if "reader" not in table:
        table, stated = _with_case(table), "case" in table
        if any(map(is_pair, table.columns)):
            return table
        table = _stacked(table, _reader_columns(table, stated), findings)
    if "finding" in table and "findings" in table and "label" not in table:
        # Beside a column `finding`, one called `labels` or `answers` holds the votes.
        table = replace(table, frame=table.frame.rename({"findings": "label"}))
    return _without_json(table)


def is_pair(column: str) -> bool:
    """Whether a column is named as READER:FINDING. pandas' `Unnamed: 0` is not."""
    return ":" in column and not re.fullmatch(r"Unnamed: \d+", column)


def _needs_others(found: Collection[str]) -> bool:
    complete = "reader" in found and ("label" in found or "findings" in found)
    return not complete or "annotation_id" in found


def _with_case(table: Table) -> Table:
    """With no column of cases, the first is taken for one, unless it is a reader's."""
    first = table.columns[0]
    if "case" in table or first in ("label", "finding", "findings") or is_pair(first):
        return table
    if _READER.fullmatch(fold(first)):
        numbers = pl.int_range(1, len(table) + 1).cast(pl.String)
        return replace(table, frame=table.frame.with_columns(case=numbers))
    return replace(table, frame=table.frame.rename({first: "case"}))


def _reader_columns(table: Table, case_is_stated: bool) -> list[str]:
    """Those named like `rater_1`; failing that, those that share their answers with another."""
    keys = [column for column in ("case", "finding") if column in table]
    # Where a case has several rows, the table is more likely to be of another layout.
    once = "case" in table and not table.frame.select(keys).is_duplicated().any()
    others = [each for each in table.columns if not is_known(each) and fold(each) not in _SUMMARIES]
    named = [column for column in others if _READER.fullmatch(fold(column))]
    if len(named) > 1:
        if not (once or case_is_stated):
            raise TableError(f"{table.name} has no column called 'case'. Add or rename one.")
        return named
    words = {
        column: {spelling_key(text) for text in table.frame[column].drop_nulls().unique()}
        for column in others
    }
    uses = Counter(word for each in words.values() for word in each)
    sharing = [column for column in others if any(uses[word] > 1 for word in words[column])]
    if not (sharing and once) or "label" in table or "findings" in table:
        raise TableError(
            f"{table.name} has no column called 'reader'. Its columns are: "
            f"{shown(', '.join(table.columns), 200)}. Give case, reader and label (or findings), "
            "or name each reader's columns as rater_1, or as READER:FINDING."
        )
    if odd := _unlike_readers(sharing):
        raise TableError(
            f"{table.name} has no column called 'reader', and {shown(', '.join(odd), 200)} may not "
            "be a reader's name. If each reader has a column, call those rater_1, rater_2 and so "
            "on, and the rest are ignored. Otherwise add a column called 'reader'."
        )
    return sharing


def _unlike_readers(columns: list[str]) -> list[str]:
    """Those named for something about a case, or in lower case where others have a capital."""
    capitals = any(column.istitle() for column in columns)
    return [
        column
        for column in columns
        if _OF_THE_CASE.search(re.sub(r"[_.-]", " ", column).lower())
        or (capitals and column.islower())
        or _is_finding(column)
    ]


def _is_finding(column: str) -> bool:
    from ontology import OntologyError, head_ct  # The tree is slow to load.

    try:
        return bool(head_ct().resolve(column))
    except OntologyError:
        return False


def _stacked(table: Table, readers: list[str], findings: bool) -> Table:
    """A row for each filled cell of the readers' columns."""
    kept = [column for column in ("case", "finding", "patient", "asked_set") if column in table]
    parts = [
        table.frame.select(*kept, reader=pl.lit(reader), label=pl.nth(table.columns.index(reader)))
        for reader in readers
    ]
    table = Table(table.name, pl.concat(parts), pl.concat([table.rows] * len(readers)))
    table = table.filter(table.frame["label"].is_not_null())
    if "finding" not in table and (findings or table.frame["label"].str.contains(";").any()):
        return replace(table, frame=table.frame.rename({"label": "findings"}))
    return table


def _without_json(table: Table) -> Table:
    """JSON cells give their choices, and labels that choose several are lists of findings."""
    for column in ("findings", "finding", "label"):
        if column in table and (packed := holds_json(table.frame[column])).any():
            cells = unpacked(table, column)
            several = packed & cells.str.contains(";")
            if (
                column == "label"
                and several.any()
                and not {"finding", "findings"} & {*table.columns}
            ):
                return replace(table, frame=table.frame.drop("label").with_columns(findings=cells))
            if column != "findings" or "label" in table:
                table.refuse(several, column, "has several choices. Give each its own row.")
            table = replace(table, frame=table.frame.with_columns(cells))
    return table
