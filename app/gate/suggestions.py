"""Live cases that, given keys, would cover more of the tree.

A case's findings are taken from its labels or, before it has any, from its report. A model's output
is never used, since a curator may be an adjudicator.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from pydantic import Field
from sqlalchemy import exists, select
from typing_extensions import TypedDict

from app.cases import splits
from app.cases.models import Case, Status, Use
from app.core import db
from app.core.api import (
    Input,
)
from app.gate import coverage
from app.gate.keys import KeyUse
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions.proposals import IS_PREFILLED
from app.reading.models import AnswerKey
from app.scoring.models import CaseSummary
from app.work import disclosures
from app.work.models import Purpose
from ontology import Ontology

COLUMNS = ("case", "adds", "source")
#: How many of the newest labelled cases are looked through, and how many of the newest reports.
SEARCHED = 10_000
_DENIAL = r"\b(no|not|nor|without|negative|absent|absence|excluded?|rule out|resolved)\b"


class Sought(Input):
    use: KeyUse = Field("assessment", description="The set that they would join.")
    number: int = Field(10, ge=1, le=200, description="The most cases to suggest.")


class Suggestion(TypedDict):
    case: str
    adds: list[str]
    source: str


class _Candidate(NamedTuple):
    case_id: int
    name: str
    source: str
    findings: set[str]


def mentioned(tree: Ontology, reports: Collection[str]) -> list[set[str]]:
    """The leaves that each report names in a sentence with no English word of denial."""
    import polars as pl

    def words(text: pl.Expr) -> pl.Expr:
        """With a space on both sides of each, so that only whole ones match."""
        return (" " + text + " ").str.replace_all(r"\W+", " ")

    named = [(id_, each) for id_ in tree.leaves for each in (tree[id_].name, *tree[id_].synonyms)]
    terms = pl.DataFrame(named, ["finding", "term"], orient="row")
    terms = terms.with_columns(term=words(pl.col("term").str.to_lowercase()))
    text = pl.col("text")
    rows = (
        pl.DataFrame({"text": pl.Series(reports, dtype=pl.String)})
        .with_row_index()
        .with_columns(text.str.to_lowercase().str.extract_all(r"[^.;]+"))
        .explode("text")
        .filter(~text.str.contains(_DENIAL))
        .select("index", term=words(text).str.extract_many(list(terms["term"]), overlapping=True))
        .explode("term")
        .join(terms, "term")
    )
    found: list[set[str]] = [set() for _ in reports]
    for index, finding in rows.select("index", "finding").iter_rows():
        found[index].add(finding)
    return found


def _candidates(project: Project, by_labels: bool) -> Iterator[_Candidate]:
    query = (
        select(Case.id, Case.name)
        .filter_by(project_id=project.id, status=Status.READY, use=Use.LIVE)
        .join(Case.patient)
        .where(splits.OUTSIDE_TEST_SET, ~exists().where(AnswerKey.case_id == Case.id))
        .where(~IS_PREFILLED)
        .order_by(Case.id.desc())
        .limit(SEARCHED)
    )
    if by_labels:
        is_labelled = (CaseSummary.case_id == Case.id) & CaseSummary.is_ready
        labelled = query.join(CaseSummary, is_labelled).add_columns(CaseSummary.positives)
        for case_id, name, positives in db.session().execute(labelled):
            yield _Candidate(case_id, name, "labels", set(positives))
        query = query.where(~exists().where(is_labelled))
    rows = db.session().execute(query.add_columns(Case.report).where(Case.report != "")).all()
    named = mentioned(versions.tree(project), [row.report for row in rows])
    for row, findings in zip(rows, named, strict=True):
        yield _Candidate(row.id, row.name, "report", findings)


def suggest(
    project: Project,
    sought: Sought,
    *,
    by_labels: bool = True,
    user_id: int | None = None,
) -> list[Suggestion]:
    """Each case in turn is the one that adds most, weighted by criticality, to those before it.

    `by_labels` is off for someone who may not see labels. `user_id` is who will be shown them.
    """
    tree, use, number = versions.tree(project), Purpose(sought.use), sought.number
    lacking = set(tree.leaves).difference(coverage.of_keys(project, use))
    weight = {id_: tree.weight(id_) for id_ in lacking}
    left = list(_candidates(project, by_labels)) if lacking else []
    chosen: list[_Candidate] = []
    while len(chosen) < number and (left := [each for each in left if each.findings & lacking]):
        best = max(left, key=lambda each: sum(weight[id_] for id_ in each.findings & lacking))
        chosen.append(best._replace(findings=best.findings & lacking))
        lacking -= best.findings
    if user_id is not None:
        disclosures.record(user_id, [each.case_id for each in chosen if each.source == "labels"])
    return [
        {"case": each.name, "adds": sorted(each.findings), "source": each.source} for each in chosen
    ]
