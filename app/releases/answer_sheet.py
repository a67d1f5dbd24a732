"""The data sheet's account of the questions: how they were answered, how well, and how far."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from app.questions import naming
from ontology import Ontology
from radquorum.reporting.document import Block, Facts, Section, Table, format_interval

#: The tables that it is made from, where a release has them.
TABLES = ("answers", "lesions", "answer_agreement")

_METHODS = {
    "Choices and sides": "Dawid–Skene, with each reader's confusions. Several choices are "
    "combined one option at a time.",
    "Grades": "An ordinal model, with each reader's lean and spread.",
    "Numbers": "A robust estimate that allows for each reader's bias and spread. Its 95% interval "
    "is in answers.csv.",
    "Key slices": "The middle one of the readers' slices.",
    "Lesions": "Marks are matched across readers, one from each at most, if they are close for "
    "their size and for the slices' spacing. Each group is scored for being real, with everyone "
    "who did not mark it as a vote against. Places are in patient mm, as in DICOM (LPS).",
    "Disputes": "An adjudicator saw each reader's answers by pseudonym, with their marks on the "
    "images. An answer that is still in dispute is unfinished, and is empty in answers.csv.",
    "Test cases": "An adjudicator decides a test case's answers even where its readers agree. "
    "Until then they are unfinished.",
}


def _progress(tree: Ontology, answers: pl.DataFrame, cases: pl.DataFrame) -> Table:
    state, source = pl.col("state"), pl.col("source")
    counts = {
        "Positive cases": pl.len(),
        "Agreed": ((state == "finished") & (source == "consensus")).sum(),
        "Adjudicated": ((state == "finished") & (source == "decision")).sum(),
        "No answer possible": (~state.is_in(["finished", "unfinished"])).sum(),
        "Unfinished": (state == "unfinished").sum(),
        "Unfinished in the test set": ((state == "unfinished") & (pl.col("split") == "test")).sum(),
    }
    asked = answers.filter(pl.col("lesion").is_null()).join(cases["case", "split"], "case")
    rows = asked.group_by("finding", "question").agg(**counts).sort("finding", "question").rows()
    return Table(
        ["Question", *counts],
        [[naming.title(tree, finding, question), *rest] for finding, question, *rest in rows],
        "No answer is possible where readers could not tell, the question did not apply, or the "
        "case lacks its series",
    )


def _agreement(tree: Ontology, measures: pl.DataFrame) -> list[Block]:
    rows = [
        [naming.title(tree, finding, question), name, format_interval(value, ends), cases]
        for finding, question, name, value, *ends, cases in measures.iter_rows()
    ]
    caption = "Agreement among readers, before adjudication, on all the project's answers"
    table = Table(["Question", "Measure", "Value (95% interval or limits)", "Cases"], rows, caption)
    return [table] if rows else []


def _lesions(lesions: pl.DataFrame) -> list[Block]:
    found = lesions.drop_nulls("lesion")
    facts: dict[str, Any] = {
        "Lesions": len(found),
        "Cases with a lesion": found["case"].n_unique(),
        "Lesions of cases that an adjudicator settled": int((found["source"] == "decision").sum()),
        "Lesions that no reader marked": int((found["readers"] == 0).sum()),
    }
    if found["diameter_mm"].count():
        facts["Median diameter in mm"] = found["diameter_mm"].median()
    return [Facts(facts)] if len(found) else []


def describe(tree: Ontology, tables: Mapping[str, pl.DataFrame]) -> list[Section]:
    if "answers" not in tables or tables["answers"].is_empty():
        return []
    gates = tables["readers"].filter(pl.col("answers") > 0)["question_gate"].fill_null("untested")
    tested = ", ".join(f"{n:,} {gate}" for gate, n in gates.value_counts().sort(gates.name).rows())
    gate = {"Readers, by their test on questions": f"{tested}."} if tested else {}
    blocks = [
        _progress(tree, tables["answers"], tables["cases"]),
        *_lesions(tables["lesions"]),
        *_agreement(tree, tables["answer_agreement"]),
        Facts({**_METHODS, **gate}),
    ]
    return [Section("Answers and lesions", blocks)]
