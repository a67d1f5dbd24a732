"""The shapes of a table of votes.

    long     case, reader, label, and optionally finding
    reads    case, reader, findings: the positives, joined by `;`
    columns  case, reader, and a yes-or-no column for each finding
    wide     case, and a column such as `R1:ICH` for each reader and finding

Except in the reads shape an empty cell, like a missing row, is not asked.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from consensus.columns import (
    Resolver,
    commonest_spellings,
    encode,
    identify,
    identify_readers,
    is_yes_or_no,
    read_labels,
    resolve_findings,
    spelling_key,
)
from consensus.layouts import is_pair
from consensus.layouts import open_votes as open_votes
from consensus.names import look_up, positions
from consensus.reads import Reads, distinct_rows
from consensus.votes import Votes
from radquorum.errors import InputError
from radquorum.tables.errors import TableError
from radquorum.tables.header import shown
from radquorum.tables.names import is_known
from radquorum.tables.reader import read_table
from radquorum.tables.table import Table

Shape = Literal["question", "long", "reads", "columns", "wide"]
#: What every read was asked, or what each value of a column `asked_set` stands for.
Asked = Sequence[str] | Mapping[str, Sequence[str]]

MOST_FINDINGS = 5000
MOST_SCORES = 500_000_000
# What people and programs write in place of an empty list of positives.
_NOTHING = r"^(?i:none|nil|null|na|n/a|nan|-|–|\[\])$"


def shape_of(table: Table) -> Shape:
    if "reader" not in table and any(map(is_pair, table.columns)):
        return "wide"
    table.require("case", "reader")
    if "label" in table:
        return "long" if "finding" in table or "findings" in table else "question"
    if "findings" in table:
        return "reads"
    if "finding" in table or not any(_finding_columns(table)):
        table.require("label")
    return "columns"


def _finding_columns(table: Table) -> Iterator[str]:
    return (each.name for each in table.frame if not is_known(each.name) and is_yes_or_no(each))


def question_votes(table: Table, labels: Sequence[str] | None = None) -> Votes:
    """`labels` lists those that are allowed. By default they are those that are used."""
    (cases, case), (readers, reader) = identify(table.text("case")), identify_readers(table)
    labels, label = read_labels(table, labels)
    voted = label >= 0
    return Votes.from_arrays(
        cases=cases,
        readers=readers,
        labels=labels,
        case=case[voted],
        reader=reader[voted],
        label=label[voted],
    )


def findings_reads(
    table: Table, resolve: Resolver | None = None, asked: Asked | None = None
) -> Reads:
    """`asked` is for the reads shape, where by default it is every finding that the table names."""
    shape = shape_of(table)
    if shape == "question":
        table.require("finding")
    of_votes = {"long": _from_long, "columns": _from_columns, "wide": _from_wide}.get(shape)
    reads = of_votes(table, resolve) if of_votes else _from_positives(table, resolve, asked)
    if not reads.findings or not len(reads.case):
        raise TableError(f"{table.name} has no vote on any finding. Add some.")
    return reads


def read_asked(content: bytes, name: str) -> Asked:
    """A list of findings, one to a line or in a column `finding`; or a release's asked sets."""
    try:
        aliases = {"finding": ("findings", "id")}
        table = read_table(content, ["finding"], ["asked_set"], aliases=aliases, name=name)
    except TableError:
        lines = re.split(r"[\r\n;]+", content.decode("utf-8-sig", "replace").strip())
        return [text.strip() for text in (lines[0].split(",") if len(lines) == 1 else lines)]
    lists = table.lists("finding").to_list()
    if "asked_set" in table:
        return dict(zip(table.text("asked_set"), lists, strict=True))
    return [finding for each in lists for finding in each]


def read_asked_file(path: str) -> Asked:
    if not Path(path).is_file():
        raise InputError(f"There is no file '{path}'. Give --asked all, or a file of findings.")
    return read_asked(Path(path).read_bytes(), Path(path).name)


def _check_size(table: Table, rows: int, findings: int) -> None:
    if findings > MOST_FINDINGS or rows * findings > MOST_SCORES:
        raise TableError(
            f"{table.name} has {findings:,} findings for {rows:,} cases or reads. The most is "
            f"{MOST_FINDINGS:,} findings and {MOST_SCORES:,} scores: split the table."
        )


def _from_positives(table: Table, resolve: Resolver | None, asked: Asked | None) -> Reads:
    (cases, case), (readers, reader) = identify(table.text("case")), identify_readers(table)
    text = table.text("findings", required=False).fill_null("")
    lists = text.set(text.str.contains(_NOTHING), "").str.split(";")
    row = np.repeat(np.arange(len(table), dtype=np.int32), lists.list.len().to_numpy())
    sets, which = _asked_sets(table, asked)
    listed = [finding for each in sets for finding in each if finding]
    allowed = _among(listed, resolve) if sets else resolve
    ticked, finding = resolve_findings(table, "findings", lists.explode(), allowed, row)
    if allowed is None:
        _refuse_other_joins(table, text, ticked)
    ids = [[id_ for text in each if text and allowed and (id_ := allowed(text))] for each in sets]
    findings = list(dict.fromkeys(id_ for each in ids for id_ in each)) if sets else ticked
    _check_size(table, len(cases), len(findings))
    named = finding >= 0
    return Reads.from_arrays(
        cases=cases,
        readers=readers,
        findings=findings,
        case=case,
        reader=reader,
        tick_read=row[named],
        tick_finding=look_up(ticked, positions(findings))[finding[named]],
        asked=which,
        asked_sets=[np.isin(findings, each) for each in ids] or None,
    )


def _refuse_other_joins(table: Table, cells: pl.Series, findings: Sequence[str]) -> None:
    """With nothing to check names against, `ICH, SDH` would pass for a finding of its own."""
    uses = Counter(
        part for name in findings for part in {*map(spelling_key, re.split(r"[,|\n]", name))}
    )
    for name in findings:
        parts = [spelling_key(part) for part in re.split(r"[,|\n]", name)]
        if re.fullmatch(r"\[.*\]", name) or (len(parts) > 1 and all(uses[p] > 1 for p in parts)):
            why = (
                "looks like a list. Join findings with ; alone or, if it is one finding's name, "
                "list the findings with --asked FILE."
            )
            table.refuse(cells.str.contains(name, literal=True), "findings", why)


def _asked_sets(table: Table, asked: Asked | None) -> tuple[list[Sequence[str]], np.ndarray | None]:
    if isinstance(asked, Mapping):
        which = encode(table.text("asked_set"), list(asked), range(len(asked)))
        table.refuse(pl.Series(which < 0), "asked_set", "is not in the file of asked sets.")
        return list(asked.values()), which
    if table.text("asked_set", required=False).n_unique() > 1:
        raise TableError(
            f"The reads in {table.name} were asked different findings (column 'asked_set'). "
            "Give the file of asked sets that came with it, with --asked."
        )
    return ([] if asked is None else [asked]), None


def _among(listed: Sequence[str], resolve: Resolver | None) -> Resolver:
    """A resolver that refuses whatever was not asked."""
    spell = resolve or commonest_spellings(pl.Series(listed, dtype=pl.String))
    try:
        allowed = {spell(text) for text in listed}
    except InputError as error:
        raise InputError(f"Among the findings that were asked: {error}") from error

    def among(text: str) -> str | None:
        if (id_ := spell(text)) and id_ not in allowed:
            raise InputError(
                f"'{shown(text)}' is not among the findings that were asked. "
                "Correct it, or list it in the file of those that were."
            )
        return id_

    return among


def _from_long(table: Table, resolve: Resolver | None) -> Reads:
    column = "finding" if "finding" in table else "findings"
    findings, finding = resolve_findings(table, column, table.text(column), resolve)
    (cases, case), (readers, reader) = identify(table.text("case")), identify_readers(table)
    vote = _yes_or_no(table, "label")
    return _from_votes(table, (cases, readers, findings), case, reader, finding, vote)


def _from_columns(table: Table, resolve: Resolver | None) -> Reads:
    columns: dict[str, str] = {}
    for header in _finding_columns(table):
        try:
            id_ = resolve(header) if resolve else header
            if id_ and (twin := columns.setdefault(id_, header)) != header:
                raise InputError(f"It holds the same votes as '{shown(twin)}'. Keep one.")
        except InputError as error:
            raise TableError(f"{table.name}, column '{shown(header)}': {error}") from error
    if not columns:
        raise TableError(f"{table.name} has no vote on any finding. Add some.")
    _check_size(table, len(table), len(columns))
    (cases, case), (readers, reader) = identify(table.text("case")), identify_readers(table)
    vote = np.column_stack([_yes_or_no(table, header) for header in columns.values()])
    if (vote < 0).any() and not (vote == 0).any():
        raise TableError(
            f"{table.name} has only ticks and empty cells, and an empty cell means not asked. "
            "Write 0 or no where a finding is absent."
        )
    read = (vote >= 0).any(1)
    tick_read, tick_finding = np.nonzero(vote[read] == 1)
    asked_sets, asked = distinct_rows(vote[read] >= 0)
    return Reads.from_arrays(
        cases=cases,
        readers=readers,
        findings=list(columns),
        case=case[read],
        reader=reader[read],
        tick_read=tick_read,
        tick_finding=tick_finding,
        asked=asked,
        asked_sets=asked_sets,
    )


def _from_wide(table: Table, resolve: Resolver | None) -> Reads:
    cases, case = identify(table.text("case"))
    headers = [column for column in table.columns if is_pair(column)]
    halves = (
        pl.Series(headers).str.splitn(":", 2).struct.unnest().select(pl.all().str.strip_chars())
    )
    spell_reader, spell = commonest_spellings(halves[:, 0]), commonest_spellings(halves[:, 1])
    columns: dict[tuple[str, str], str] = {}
    for header, (name, text) in zip(headers, halves.iter_rows(), strict=True):
        try:
            if not (name and spelling_key(text)):
                raise InputError("Name it as READER:FINDING, such as R1:ICH.")
            id_ = (resolve or spell)(text)
            if id_ and (twin := columns.setdefault((spell_reader(name), id_), header)) != header:
                raise InputError(f"It holds the same votes as '{shown(twin)}'. Keep one.")
        except InputError as error:
            raise TableError(f"{table.name}, column '{shown(header)}': {error}") from error
    readers = sorted({name for name, _ in columns})
    findings = list(dict.fromkeys(id_ for _, id_ in columns))
    reader = look_up((name for name, _ in columns), positions(readers))
    finding = look_up((id_ for _, id_ in columns), positions(findings))
    vote = np.array([_yes_or_no(table, header) for header in columns.values()], np.int8)
    column, row = np.nonzero(vote.reshape(len(columns), len(table)) >= 0)
    cells = case[row], reader[column], finding[column], vote.ravel()[vote.ravel() >= 0]
    return _from_votes(table, (cases, readers, findings), *cells)


def _yes_or_no(table: Table, column: str) -> np.ndarray:
    return table.booleans(column, required=False).cast(pl.Int8).fill_null(-1).to_numpy()


def _from_votes(
    table: Table,
    names: tuple[list[str], list[str], list[str]],
    case: np.ndarray,
    reader: np.ndarray,
    finding: np.ndarray,
    vote: np.ndarray,
) -> Reads:
    """Gather votes into reads. A reader's second vote on a finding belongs to a second read."""
    cases, readers, findings = names
    cell = (case.astype(np.int64) * len(readers) + reader) * len(findings) + finding
    cell, vote = np.divmod(np.sort((2 * cell + vote)[(vote >= 0) & (finding >= 0)]), 2)
    place = np.arange(len(cell))
    repeat = place - np.maximum.accumulate(np.where(np.diff(cell, prepend=-1) != 0, place, 0))
    pair, finding = np.divmod(cell, max(len(findings), 1))
    most = repeat.max(initial=0) + 1
    keys, read = np.unique(pair * most + repeat, return_inverse=True)
    _check_size(table, max(len(keys), len(cases)), len(findings))
    voted = np.zeros((len(keys), len(findings)), bool)
    voted[read, finding] = True
    asked_sets, asked = distinct_rows(voted) if voted.size else (None, None)
    return Reads.from_arrays(
        cases=cases,
        readers=readers,
        findings=findings,
        case=keys // most // max(len(readers), 1),
        reader=keys // most % max(len(readers), 1),
        tick_read=read[vote == 1],
        tick_finding=finding[vote == 1],
        asked=asked,
        asked_sets=asked_sets,
    )
