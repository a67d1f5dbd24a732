"""Adjudication in the JSON API."""

from datetime import datetime
from typing import NotRequired

from flask import g
from pydantic import Field
from typing_extensions import TypedDict

from app.adjudication import accuracy, auditing, backlog, opinions, queues, reviews, sheets
from app.adjudication.models import Queue
from app.cases import cases
from app.core import audit
from app.core.access import May, allow
from app.core.api import Input, Operations
from app.decisions import decisions
from app.decisions.models import Verdict
from app.projects import guard
from app.projects.models import Member, Project
from app.questions.work_api import MAX_BODY_BYTES
from app.work import disclosures
from app.work import routes as work
from app.work.models import Assignment

api = Operations("adjudication", __name__)


class BlindAnswerBody(work.Submission):
    findings: list[str] = Field(max_length=5000, description="The leaves that are present.")
    indeterminate: list[str] = Field([], max_length=5000)
    ontology_version: int | None = Field(None, ge=1, le=10**9, description="The one on screen.")


class Remark(Input):
    note: opinions.Note = ""


class Referral(Remark):
    findings: list[str] = Field(max_length=5000, description="Ids, names or synonyms.")


class QueueChoice(work.Prefetch):
    queue: Queue = Queue.CONTESTED


class AdjudicationReport(TypedDict):
    backlog: backlog.Backlog
    audit: accuracy.AuditResult
    double: accuracy.DoubleAgreement


class NextSheet(sheets.Sheet):
    upcoming: NotRequired[work.Work | None]


class StoredOpinion(TypedDict):
    revision: int
    counted: bool


class Deferral(TypedDict):
    until: datetime | None


class CaseDecisions(TypedDict):
    verdicts: dict[str, Verdict]
    decisions: list[decisions.DecisionRecord]


def adjudicator() -> Member | None:
    """The caller, if they are one. The queues' counts are then their own."""
    return g.member if guard.may(May.ADJUDICATE) else None


def report(project: Project, member: Member | None = None) -> AdjudicationReport:
    return {
        "backlog": backlog.of(project, member),
        "audit": accuracy.measure(project),
        "double": accuracy.agreement(project),
    }


@api.get("/projects/<project>/adjudication")
@allow(May.FOLLOW_ADJUDICATION)
def overview(project: Project) -> AdjudicationReport:
    """The backlog, the errors expected to remain, and what the audit has measured."""
    return report(project, adjudicator())


@api.post("/projects/<project>/adjudication/next")
@allow(May.ADJUDICATE)
def next_case(project: Project, query: QueueChoice) -> NextSheet | None:
    """The caller's open case of a queue, or a new one. `upcoming` comes without its votes."""
    given = queues.next_for(g.member, query.queue, query.number)
    return {**sheets.describe(given[0]), **query.upcoming(given, work.describe)} if given else None


@api.get("/assignments/<int:assignment>/adjudication")
@work.own_assignment()
def sheet(assignment: Assignment) -> sheets.Sheet:
    """One of the caller's cases as it stands today, to resume or to revise."""
    described = sheets.describe(assignment)
    audit.record("case.viewed", assignment.case.name, g.project.id, role="adjudicator")
    return described


@api.put("/assignments/<int:assignment>/blind-answer")
@work.own_assignment()
def answer_blind(assignment: Assignment, body: BlindAnswerBody) -> sheets.Sheet:
    """An audit's first step. It cannot be changed, and its reply has the votes."""
    work.require_viewable(assignment)
    auditing.answer(assignment, **body.checked(assignment))
    return sheets.describe(assignment)


@api.put("/assignments/<int:assignment>/decision")
@work.own_assignment(MAX_BODY_BYTES)
def decide(assignment: Assignment, body: opinions.Verdicts) -> StoredOpinion:
    """Decide findings and disputed answers, or revise. Answers once it is durable, and is safe to
    repeat.

    428 queries a side that contradicts the mask.
    """
    body.require_current(assignment)
    opinion = opinions.submit(assignment, body)
    return {"revision": opinion.revision, "counted": opinion.counted}


@api.post("/assignments/<int:assignment>/defer")
@work.own_assignment()
def defer(assignment: Assignment, body: Remark) -> Deferral:
    """Put a case aside. It returns later, unless another adjudicator takes it."""
    queues.defer(assignment, body.note)
    return {"until": assignment.deferred_until}


@api.get("/projects/<project>/cases/<path:case>/decisions")
@allow(May.VIEW_ANSWERS)
def case_decisions(project: Project, case: str) -> CaseDecisions:
    """What is decided of a case today, and every decision that led there."""
    found = disclosures.viewed(project, case, "decisions.viewed")
    history = [decisions.as_record(each) for each in decisions.history(found)]
    return {"verdicts": decisions.of_case(found), "decisions": history}


@api.post("/projects/<project>/cases/<path:case>/referrals")
@allow(May.MANAGE_ANSWERS)
def refer(project: Project, case: str, body: Referral) -> None:
    """Send findings of a case to an adjudicator, whether or not they are contested or decided."""
    reviews.refer(cases.find(project, case), body.findings, body.note)
