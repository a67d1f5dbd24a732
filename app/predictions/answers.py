"""A model's answers to questions, and its marks of lesions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlalchemy import delete, insert, select

from app.cases.cases import still_there
from app.core import db
from app.core.chunks import in_chunks
from app.predictions.matcher import Matcher
from app.predictions.models import Model, ModelAnswer
from app.projects.ontologies import versions
from radquorum.errors import InputError
from radquorum.tables.reader import Source, read_batches
from radquorum.tables.spelling import fold

#: In a folder or zip, where other tables may be a training run's logs.
TABLE_NAME = re.compile(r"(^|/)(answers|lesions|marks)\.(csv|tsv|xlsx|parquet)$", re.I)
#: Stands as the question of a finding's marks, each of which is x, y, z, diameter and score.
MARKS = ""

#: By finding and question, each case's value.
Given = dict[tuple[str, str], dict[int, Any]]


def read(source: Source, name: str | None, matcher: Matcher) -> Given | None:
    """None if it is some other table, such as one of scores."""
    first = next(read_batches(source, ["case"], others=True, name=name))
    headers = {fold(column) for column in first.columns}
    if headers & {"x", "xmm", "coordx"}:
        return _marks(source, name, matcher)
    if "question" in headers and headers & {"answer", "value", "prediction"}:
        return _answers(source, name, matcher)
    return None


def _marks(source: Source, name: str | None, matcher: Matcher) -> Given:
    from radquorum.evaluation.lesions.tables import AXES, marks_in, open_marks

    table = open_marks(source, name)
    rows = marks_in(table).with_columns(table.text("finding"))
    cases = matcher.cases(rows["case"].unique(maintain_order=True).to_list())
    findings = matcher.findings(rows["finding"].unique(maintain_order=True).to_list())
    given: Given = defaultdict(dict)
    known = rows.filter(pl.col("case").is_in(list(cases)), pl.col("finding").is_in(list(findings)))
    for case, finding, *mark in known["case", "finding", *AXES, "diameter", "score"].iter_rows():
        marks = given[findings[finding], MARKS].setdefault(cases[case], [])
        marks += [mark] if mark[0] is not None else []
    return given


def _answers(source: Source, name: str | None, matcher: Matcher) -> Given:
    from radquorum.evaluation.answers import tables
    from radquorum.evaluation.answers.analysis import SCALES

    table, tree = tables.open_answers(source, name), versions.tree(matcher.project)
    table.text("finding")
    cases = matcher.cases(table.text("case").unique(maintain_order=True).to_list())
    given: Given = {}
    for (finding, asked), rows in tables.by_question(table).items():
        if not (id_ := matcher.findings([finding]).get(finding)):
            continue
        question = tables.question_named(tree, id_, asked)
        if question is None or question.kind not in SCALES:
            matcher.receipt.unmatched_findings.append(f"{finding}: {asked}")
            continue
        values = given.setdefault((id_, question.id), {})
        for case, value in tables.values_of(rows, question).items():
            if case in cases and values.setdefault(cases[case], value) != value:
                raise InputError(f"{table.name} gives {case} two answers to {asked}. Keep one.")
    return {question: values for question, values in given.items() if values}


def store(model: Model, given: Given, matcher: Matcher) -> None:
    """A case's new answer, or its new marks of a finding, replace the earlier."""
    for (finding, question), values in given.items():
        about = {"model_id": model.id, "finding": finding, "question": question}
        for batch in in_chunks(values, 500):
            with db.writing() as session:
                rows = [about | {"case_id": c, "value": values[c]} for c in still_there(batch)]
                earlier = delete(ModelAnswer).filter_by(**about)
                session.connection().execute(earlier.where(ModelAnswer.case_id.in_(batch)))
                if rows:
                    session.connection().execute(insert(ModelAnswer), rows)
        if question == MARKS:
            matcher.receipt.marks += sum(map(len, values.values()))
        else:
            matcher.receipt.answers += len(values)


def of(model: Model, finding: str, question: str) -> dict[int, Any]:
    """By case id."""
    query = select(ModelAnswer.case_id, ModelAnswer.value)
    query = query.filter_by(model_id=model.id, finding=finding, question=question)
    return dict(db.session().execute(query).all())


def marked_findings(model: Model) -> Sequence[str]:
    query = select(ModelAnswer.finding).filter_by(model_id=model.id, question=MARKS).distinct()
    return db.session().scalars(query.order_by(ModelAnswer.finding)).all()
