"""A release's tables of answers and lesions. The plain side and mask have tables of their own."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import agreement, finals, naming
from app.releases import files
from app.releases.labels import Labels
from app.releases.models import Release
from ontology import Ontology, QuestionKind

Row = dict[str, Any]


_WHOLE = {"lesion", "slice", "votes", "finished", "readers", "cases", "series_id"}
_REAL = {"number", "score", "low", "high", "value", "volume_ml", "diameter_mm"}
_REAL |= {axis + end for axis in "xyz" for end in ("", "1", "2")}
_ABOUT = "case finding question lesion"
_PLACE = "slice x y z volume_ml series"
_MARK = "mark x y z diameter_mm x1 y1 z1 x2 y2 z2 volume_ml series"
_COLUMNS = {
    "answers": f"{_ABOUT} kind state source answer number unit score low high votes {_PLACE}",
    "lesions": f"{_ABOUT} finished source {_MARK} score readers marked_by",
    "reader_answers": f"{_ABOUT} reader answer number unit {_PLACE}",
    "reader_lesions": f"{_ABOUT} reader {_MARK}",
    "answer_agreement": "finding question measure value low high cases",
    "private_answer_masks": f"{_ABOUT} reader series_id mask_key",
}
SCHEMAS: dict[str, dict[str, Any]] = {
    table: {
        name: pl.Int64 if name in _WHOLE else pl.Float64 if name in _REAL else pl.String
        for name in columns.split()
    }
    for table, columns in _COLUMNS.items()
}


def _about(given: finals.Final | finals.Given, case: str) -> Row:
    question = given.question
    about = {"case": case, "finding": given.finding, "question": question.id}
    return about | {"series": question.series or None}


def _answers(given: finals.Final | finals.Given, about: Row) -> Iterator[Row]:
    question = given.question
    kinds = {f"{question.id}/{each.id}": each.kind for each in question.questions}
    for row in [each._asdict() for each in given.rows()] or [{"question": question.id}]:
        kind = kinds.get(row["question"], question.kind)
        yield about | row | {"answer": row.get("value"), "kind": kind.value}


def _lesions(given: finals.Final | finals.Given, about: Row) -> list[Row]:
    return [
        about | e._asdict() | {"marked_by": ";".join(e.marked_by) or None} for e in given.lesions()
    ]


def _unlabelled(tree: Ontology, names: Mapping[int, str], labels: Labels) -> Iterator[Row]:
    """With no row, a case that may or may not have lesions would pass for a clear one."""
    for at, finding in enumerate(labels.findings):
        for question in tree[finding].asked:
            if question.kind == QuestionKind.LESIONS:
                about = {"finding": finding, "question": question.id, "finished": 0}
                case_ids = labels.case_ids[np.isnan(labels.score[:, at])].tolist()
                yield from (about | {"case": names[id_]} for id_ in case_ids)


def freeze(
    project: Project,
    names: Mapping[int, str],
    positives: Mapping[str, Collection[int]],
    labels: Labels,
) -> dict[str, pl.DataFrame]:
    """`names` has each released case's; `positives`, the ids of the positive cases by finding."""
    rows: dict[str, list[Row]] = {name: [] for name in SCHEMAS}
    findings = naming.with_own_questions(tree := versions.tree(project))
    rows["lesions"] += _unlabelled(tree, names, labels)

    def is_released(given: finals.Final | finals.Given) -> bool:
        is_positive = given.case_id in positives.get(given.finding, ())
        return is_positive and not naming.is_plain(given.question.id)

    for final in finals.of_project(project, findings):
        if is_released(final):
            about = _about(final, names[final.case_id]) | {"source": final.source}
            rows["answers"] += _answers(final, about | {"state": final.state})
            if final.question.kind == QuestionKind.LESIONS:
                about["finished"] = int(final.state in ("finished", "not-applicable"))
                rows["lesions"] += _lesions(final, about) or [about]
    for given in finals.readers_answers(project, findings):
        if is_released(given):
            about = _about(given, names[given.case_id]) | {"reader": given.reader}
            rows["reader_answers"] += _answers(given, about)
            rows["reader_lesions"] += _lesions(given, about)
    rows["private_answer_masks"] = [r for own in rows.values() for r in own if r.get("mask_key")]
    rows["answer_agreement"] = [
        each._asdict() | {"measure": each.name} for each in agreement.of_project(project, findings)
    ]
    tables = {name: _frame(rows[name], schema) for name, schema in SCHEMAS.items()}
    for whose in ("", "reader_"):
        lesions = f"{whose}lesions"
        tables[lesions] = _with_answers(tables[lesions], tables[f"{whose}answers"])
    return tables


def _frame(rows: list[Row], schema: dict[str, Any]) -> pl.DataFrame:
    frame = pl.DataFrame({name: [row.get(name) for row in rows] for name in schema}, schema)
    order = [name for name in ("case", "finding", "reader") if name in schema]
    return frame.sort(order, maintain_order=True)


def _with_answers(lesions: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """A column `answer_ID` for each question that is asked of a lesion."""
    keys = [name for name in (*_ABOUT.split(), "reader") if name in lesions.columns]
    parts = pl.col("question").str.split("/")
    own = answers.drop_nulls("lesion").with_columns(
        question=parts.list.first(), column=parts.list.last()
    )
    for (name,), rows in own.group_by("column", maintain_order=True):
        is_number = rows["number"].count() == rows["answer"].count()
        given = rows.select(
            *keys, pl.col("number" if is_number else "answer").alias(f"answer_{name}")
        )
        lesions = lesions.join(given, keys, "left", maintain_order="left")
    return lesions


def stored(release: Release, name: str) -> pl.DataFrame:
    """One of `SCHEMAS`. A release from before there were questions has none, so it has no rows."""
    if f"{name}.parquet" not in release.files:
        return pl.DataFrame(schema=SCHEMAS[name])
    return files.table(release, name)


def answers_of(release: Release) -> pl.DataFrame:
    """Its answers, and its sides as answers."""
    sides = files.table(release, "sides").rename({"side": "answer"})
    sides = sides.with_columns(question=pl.lit("side"))
    return pl.concat([stored(release, "answers"), sides], how="diagonal_relaxed")


def lesions_of(release: Release) -> pl.DataFrame:
    """With the `series_id` and `mask_key` of each one that is a mask."""
    masks = stored(release, "private_answer_masks").filter(pl.col("reader").is_null())
    return stored(release, "lesions").join(
        masks.drop("reader"), _ABOUT.split(), "left", maintain_order="left"
    )
