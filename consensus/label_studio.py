"""Label Studio's exports (JSON, JSON-MIN, CSV and TSV) as tables of votes.

An annotation is a read. Each control of the labelling screen, such as a set of tick boxes, gives a
column of answers.
"""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from consensus.columns import is_yes_or_no, spelling_key
from consensus.json_cells import choices_in, choices_in_cell, holds_json, unpacked
from radquorum.tables.errors import TableError
from radquorum.tables.header import shown
from radquorum.tables.names import called, is_known
from radquorum.tables.records import as_text
from radquorum.tables.spelling import FALSE, fold
from radquorum.tables.table import Table

#: A table that has one of these columns is an export.
SIGNS = ("annotation_id", "annotations")
_ITS_OWN = {"annotationid", "createdat", "updatedat", "leadtime", "agreement", "history"}
_ADDRESSES = ("url", "imageurl", "dicom", "dicomurl", "scan", "ct", "img", "video")
# What it puts before an uploaded or a local file's name, and a signed address's query.
_AROUND_FILE_NAME = r"^.*/upload/\d+/[0-9a-f]{8}-|^.*/local-files/?\?d=|\?X-(Amz|Goog)-.*$"


def is_export(table: Table) -> bool:
    if "annotations" in table:
        return "data" in table and "reader" not in table
    ours = ("label" in table or "findings" in table) and not _column(table, "leadtime")
    return "annotation_id" in table and "reader" in table and not ours


def _column(table: Table, folded: str) -> str | None:
    return next((column for column in table.columns if fold(column) == folded), None)


def as_votes(table: Table, *, findings: bool) -> Table:
    """With `findings`, even a single control is about findings, and is not one question."""
    facts, answers = _from_tasks(table) if "annotations" in table else _from_rows(table)
    if not answers.columns:
        raise TableError(
            f"{table.name} is from Label Studio, but has no annotation with choices, labels or a "
            "rating. Export it again once there are some."
        )
    cells = pl.DataFrame([unpacked(answers, column) for column in answers.columns])
    parts = [facts.hstack(votes) for votes in _votes(cells, findings)]
    return Table(table.name, pl.concat(parts), pl.concat([answers.rows] * len(parts)))


def _from_tasks(table: Table) -> tuple[pl.DataFrame, Table]:
    """The full JSON export. A skipped annotation, a draft and a prediction are not reads."""
    rows, tasks, readers, fields, answers = [], [], [], [], []
    for index, (row, task) in enumerate(table.records()):
        try:
            data = {key: as_text(value) for key, value in json.loads(task["data"] or "{}").items()}
            for annotation in json.loads(task["annotations"] or "[]"):
                if not (annotation.get("was_cancelled") or annotation.get("skipped")):
                    who = annotation["completed_by"]
                    who = who.get("email") or who["id"] if isinstance(who, dict) else who
                    rows.append(row)
                    tasks.append(task.get("case") or str(row))
                    readers.append(as_text(who))
                    fields.append(data)
                    answers.append(_answers(annotation["result"]))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            why = "is not a list of annotations, each with `completed_by` and `result`."
            raise table.error(index, "annotations", why) from error
    data_frame = _frame(fields)
    facts = _facts(
        data_frame, pl.Series(tasks, dtype=pl.String), pl.Series(readers, dtype=pl.String)
    )
    return facts, Table(table.name, _frame(answers), pl.Series("row", rows, pl.Int64))


def _answers(results: list[dict[str, Any]] | None) -> dict[str, str | None]:
    chosen: dict[str, list[str]] = {}
    for result in results or ():
        if (names := choices_in(result.get("value"))) is not None:
            chosen.setdefault(result["from_name"], []).extend(names)
    return {control: json.dumps(names) for control, names in chosen.items()}


def _frame(records: list[dict[str, str | None]]) -> pl.DataFrame:
    keys = dict.fromkeys(key for record in records for key in record)
    return pl.DataFrame(
        {key: [each.get(key) for each in records] for key in keys}, dict.fromkeys(keys, pl.String)
    )


def _from_rows(table: Table) -> tuple[pl.DataFrame, Table]:
    """The flat exports, which do not say which columns are a task's data and which are answers."""
    table = table.filter(table.frame["annotation_id"].is_not_null())
    task = table.text(_column(table, "id") or "case")
    reader = table.text(_column(table, "annotator") or "reader")
    data = table.frame.drop(task.name)
    named = [column for column in ("findings", "finding", "label") if column in table]
    unknown = [
        column
        for column in table.columns
        if not (is_known(column) or fold(column) in (*_ITS_OWN, *_ADDRESSES))
    ]
    chosen = [each for each in named + unknown if _shows_answers(table.frame[each], task)]
    # With one annotator for each task, any column of a few words could be the answers.
    alone = task.is_unique().all()
    doubtful = [each for each in unknown if not chosen or (alone and _repeats(table.frame[each]))]
    if named and (alone or not chosen):
        chosen = list(dict.fromkeys([named[0], *chosen]))
    elif len(chosen := list(dict.fromkeys(chosen + doubtful))) > 1 and not all(
        _shows_answers(table.frame[each], task) for each in doubtful
    ):
        raise TableError(
            f"{table.name} does not show which column has the answers: {shown(', '.join(chosen))}. "
            "Call it 'label' or 'findings', or export from Label Studio as JSON."
        )
    return _facts(data.drop(chosen), task, reader), replace(table, frame=table.frame.select(chosen))


def _shows_answers(cells: pl.Series, task: pl.Series) -> bool:
    """Packed choices, yes and no, or a few words on which a task's annotators differ."""
    if (packed := holds_json(cells)).any():
        return any(map(choices_in_cell, cells.filter(packed).unique()))
    pairs = pl.DataFrame({"task": task, "cell": cells}).unique()
    differ = pairs["task"].is_duplicated().any()
    return cells.name == "findings" or is_yes_or_no(cells) or (differ and _repeats(cells))


def _repeats(cells: pl.Series) -> bool:
    words = cells.drop_nulls()
    return 2 * words.is_duplicated().sum() > len(words)


def _facts(data: pl.DataFrame, task: pl.Series, reader: pl.Series) -> pl.DataFrame:
    """Each read's case, reader and patient. The case is named by the task's data if it can be."""
    facts = pl.DataFrame({"case": task, "reader": reader})
    addresses = [column for column in data.columns if fold(column) in _ADDRESSES]
    for column in called("case", data.columns) + addresses:
        # A name that one reader met on two tasks, such as a trial's, does not name a case.
        reads = facts.with_columns(name=data[column]).unique()
        if not (data[column].has_nulls() or reads.select("name", "reader").is_duplicated().any()):
            short = data[column].str.replace_all(_AROUND_FILE_NAME, "")
            apart = short.n_unique() == data[column].n_unique()
            facts = facts.with_columns(case=short if apart else data[column])
            break
    patients = called("patient", data.columns)
    return facts.with_columns(patient=data[patients[0]]) if patients else facts


def _votes(cells: pl.DataFrame, findings: bool) -> list[pl.DataFrame]:
    """One question's `label`, a list of `findings`, or `finding` and `label` for each finding."""
    first = cells.to_series()
    ticks = first.str.contains(";").any() or fold(first.name) in ("finding", "findings")
    if cells.width == 1 and not (findings or ticks):
        return [first.alias("label").to_frame()]
    votes = [_box_or_pair(column) for column in cells if is_yes_or_no(column)]
    lists = {
        column.name: column.fill_null("").str.split(";")
        for column in cells.drop(each.name for each in votes)
    }
    choices = {
        control: [name for name in each.explode().unique(maintain_order=True) if name]
        for control, each in lists.items()
    }
    uses = Counter(
        [*(name for names in choices.values() for name in names), *(v.name for v in votes)]
    )
    if not votes and max(uses.values(), default=1) == 1:
        return [cells.select(findings=pl.concat_str(pl.all(), separator=";", ignore_nulls=True))]
    # Where controls share a choice, such as `mild`, it is named with its control.
    ticked = (
        lists[control]
        .list.contains(name)
        .cast(pl.String)
        .alias(name if uses[name] == 1 else f"{control} {name}")
        for control, names in choices.items()
        for name in names
    )
    return [pl.select(finding=pl.lit(each.name), label=each) for each in (*votes, *ticked)]


def _box_or_pair(answers: pl.Series) -> pl.Series:
    """A control on which nobody says no is a lone tick box, so leaving it alone is the no."""
    denied = any(spelling_key(text) in FALSE for text in answers.drop_nulls().unique())
    return answers if denied else answers.fill_null("no")
