"""Tables of answers: `case,finding,question,answer`, or a `side` for each case and finding."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ontology import Ontology, OntologyError, Option, Question, QuestionKind
from ontology.question import SIDE
from radquorum.errors import InputError
from radquorum.evaluation.answers.analysis import SCALES, Answered, Scale
from radquorum.evaluation.scores import SIDE_SPELLINGS, SOLE_FINDING
from radquorum.tables.reader import Source, read_table
from radquorum.tables.spelling import fold
from radquorum.tables.table import Table

_ALIASES = {"answer": ["value", "prediction"], "question": ["question id"]}
_TREE_HINT = "Name the tree's file with --ontology."


def open_answers(source: Source, name: str | None = None) -> Table:
    """With a `question` and an `answer` on every row."""
    optional = ["finding", "question", "answer", "side", "kind", "lesion"]
    table = read_table(source, ["case"], optional, aliases=_ALIASES, name=name)
    if "side" in table and "answer" not in table:
        sides = table.frame.with_columns(question=pl.lit(SIDE.id), answer="side")
        table = replace(table, frame=sides)
    table.require("question", "answer")
    # A lesion's number means nothing to a model, so its own answers cannot be paired by it.
    return table.filter(table.text("lesion", required=False).is_null())


def by_question(table: Table) -> dict[tuple[str, str], Table]:
    """Its rows for each finding and question, as they are first spelt."""
    findings = table.text("finding", required=False).fill_null(SOLE_FINDING)
    names = pl.DataFrame([findings, table.text("question")]).with_row_index()
    groups = names.group_by("finding", "question", maintain_order=True).agg("index")
    first: dict[tuple[str, str], tuple[str, str]] = {}
    rows: dict[tuple[str, str], list[int]] = {}
    for finding, question, indices in groups.iter_rows():
        name = first.setdefault((fold(finding), fold(question)), (finding, question))
        rows.setdefault(name, []).extend(indices)
    return {
        name: Table(table.name, table.frame[sorted(at)], table.rows[sorted(at)])
        for name, at in rows.items()
    }


def question_named(tree: Ontology, finding: str, name: str) -> Question | None:
    named = (q for q in tree[finding].asked if fold(name) in (fold(q.id), fold(q.name)))
    return next(named, None)


def values_of(table: Table, question: Question) -> dict[str, str | float]:
    """Each case's answer, checked. Several choices are in the question's order, joined by `;`."""
    table.unique("case")
    spellings = {name: value for value, name in question.options} | {v: v for v in question.values}
    if SCALES[question.kind] == Scale.CONTINUOUS:
        values = table.numbers("answer", required=False).to_list()
    elif question.kind == QuestionKind.CHOICES:
        values = [None] * len(table)
        each = table.frame.select(answer=table.lists("answer")).with_row_index().explode("answer")
        parts = Table(table.name, each, table.rows.gather(each["index"]))
        each = each.with_columns(answer=parts.choices("answer", spellings, required=False))
        for at, chosen in each.drop_nulls().group_by("index").agg("answer").iter_rows():
            values[at] = ";".join(value for value in question.values if value in chosen)
    else:
        known = SIDE_SPELLINGS if question.kind == QuestionKind.SIDE else spellings
        values = table.choices("answer", known, required=False).to_list()
    return {case: v for case, v in zip(table.text("case"), values, strict=True) if v is not None}


def _implied(name: str, sides: list[Table]) -> Question:
    """A question that no tree describes, from the truth's `kind` and the answers themselves."""
    truth = sides[0]
    kinds = truth.choices("kind", map(str, QuestionKind), required=False).drop_nulls()
    if kinds.is_empty() and fold(name) != SIDE.id:
        raise InputError(
            f"{truth.name} does not say what kind of question {name[:100]!r} is. Give its tree, "
            "or a column 'kind' that holds choice, grade or number.",
            hint=_TREE_HINT,
        )
    question = Question(name, QuestionKind(kinds[0]) if len(kinds) else SIDE.kind, name)
    values: list[str] = []
    if question.kind == QuestionKind.GRADE:
        try:
            steps = pl.concat(
                each.integers("answer", low=0, high=100, required=False) for each in sides
            )
        except InputError as error:
            remedy = "Or give the tree that orders them."
            raise InputError(f"{error} {remedy}", hint=_TREE_HINT) from error
        values = [
            str(step)
            for step in range(
                min(steps.drop_nulls(), default=0), max(steps.drop_nulls(), default=0) + 1
            )
        ]
    elif SCALES.get(question.kind) == Scale.NOMINAL:
        given = pl.concat(each.lists("answer") for each in sides).explode().drop_nulls()
        values = sorted({each.casefold(): each for each in reversed(given.to_list())}.values())
    return replace(question, options=tuple(Option(value, value) for value in values))


def _in_tree(tree: Ontology | None, finding: str, name: str) -> tuple[str, Question | None]:
    try:
        finding = tree.resolve(finding) if tree else finding
    except OntologyError:
        return finding, None
    return finding, question_named(tree, finding, name) if tree else None


def read_answers(
    truth: Path, predicted: Path, tree: Ontology | None, cases: set[str] | None
) -> tuple[list[Answered], list[str]]:
    """The questions that both tables answer, with the true answers of `cases` or of all, and the
    names of those that only the model answers."""

    def load(path: Path) -> dict[tuple[str, str], tuple[str, str, Question | None, Table]]:
        found = {}
        for (finding, name), rows in by_question(open_answers(path)).items():
            finding, question = _in_tree(tree, finding, name)
            key = fold(finding), fold(question.id if question else name)
            if key in found:
                raise InputError(f"{rows.name} has two names for {finding}: {name}. Use one.")
            found[key] = finding, name, question, rows
        return found

    answered, given = [], load(predicted)
    for key, (finding, name, question, rows) in load(truth).items():
        if key not in given:
            continue
        theirs = given.pop(key)[-1]
        question = question or _implied(name, [rows, theirs])
        if question.kind in SCALES:
            true = {c: v for c, v in values_of(rows, question).items() if not cases or c in cases}
            title = tree[finding].name if tree and finding in tree else finding
            answered.append(Answered(finding, title, question, true, values_of(theirs, question)))
    return answered, [f"{finding}: {name}" for finding, name, *_ in given.values()]
