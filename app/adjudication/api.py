"""Adjudication in the JSON API."""

from typing import Any

from flask import g, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field

from app.adjudication import accuracy, auditing, backlog, opinions, queues, reviews, sheets
from app.adjudication.models import Queue
from app.cases import cases
from app.core import audit
from app.core.access import May, allow
from app.core.web import api_blueprint
from app.decisions import decisions
from app.projects import guard
from app.projects.models import Member, Project
from app.work import routes as work
from app.work.models import Assignment
from radquorum.errors import InputError

api = api_blueprint("adjudication", __name__)


class BlindAnswerBody(work.Submission):
    findings: list[str] = Field(max_length=5000, description="The leaves that are present.")
    indeterminate: list[str] = Field([], max_length=5000)
    ontology_version: int | None = Field(None, ge=1, le=10**9, description="The one on screen.")


class Remark(BaseModel):
    model_config = ConfigDict(extra="forbid")

    note: opinions.Note = ""


class Referral(Remark):
    findings: list[str] = Field(max_length=5000, description="Ids, names or synonyms.")


def adjudicator() -> Member | None:
    """The caller, if they are one. The queues' counts are then their own."""
    return g.member if guard.may(May.ADJUDICATE) else None


def report(project: Project, member: Member | None = None) -> dict[str, Any]:
    return {
        "backlog": backlog.of(project, member),
        "audit": accuracy.measure(project),
        "double": accuracy.agreement(project),
    }


@api.get("/projects/<project>/adjudication")
@allow(May.FOLLOW_ADJUDICATION)
def overview(project: Project) -> ResponseReturnValue:
    """The backlog, the errors expected to remain, and what the audit has measured."""
    return report(project, adjudicator())


@api.post("/projects/<project>/adjudication/next")
@allow(May.ADJUDICATE)
def next_case(project: Project) -> ResponseReturnValue:
    """The caller's open case of `?queue=` contested (the default), test or audit, or a new one.

    With `?prefetch=true`, `upcoming` has the next case without its votes.
    """
    name = request.args.get("queue", Queue.CONTESTED)
    if name not in list(Queue):
        raise InputError(f"There is no queue {name[:100]!r}. Choose {', '.join(Queue)}.")
    return work.handed_out(
        queues.next_for(g.member, Queue(name), work.how_many()), sheets.describe, work.describe
    )


@api.get("/assignments/<int:assignment>/adjudication")
@work.own_assignment()
def sheet(assignment: Assignment) -> ResponseReturnValue:
    """One of the caller's cases as it stands today, to resume or to revise."""
    described = sheets.describe(assignment)
    audit.record("case.viewed", assignment.case.name, g.project.id, role="adjudicator")
    return described


@api.put("/assignments/<int:assignment>/blind-answer")
@work.own_assignment()
@api.input(BlindAnswerBody)
def answer_blind(assignment: Assignment, json_data: BlindAnswerBody) -> ResponseReturnValue:
    """An audit's first step. It cannot be changed, and its reply has the votes."""
    work.require_viewable(assignment)
    auditing.answer(assignment, **json_data.checked(assignment))
    return sheets.describe(assignment)


@api.put("/assignments/<int:assignment>/decision")
@work.own_assignment()
@api.input(opinions.Verdicts)
def decide(assignment: Assignment, json_data: opinions.Verdicts) -> ResponseReturnValue:
    """Decide findings, or revise. Answers once it is durable, and is safe to repeat."""
    json_data.require_current(assignment)
    opinion = opinions.submit(assignment, json_data)
    return {"revision": opinion.revision, "counted": opinion.counted}


@api.post("/assignments/<int:assignment>/defer")
@work.own_assignment()
@api.input(Remark)
def defer(assignment: Assignment, json_data: Remark) -> ResponseReturnValue:
    """Put a case aside. It returns later, unless another adjudicator takes it."""
    queues.defer(assignment, json_data.note)
    until = assignment.deferred_until
    return {"until": until and until.isoformat(timespec="seconds")}


@api.get("/projects/<project>/cases/<path:case>/decisions")
@allow(May.VIEW_ANSWERS)
def case_decisions(project: Project, case: str) -> ResponseReturnValue:
    """What is decided of a case today, and every decision that led there."""
    found = cases.find(project, case)
    audit.record("decisions.viewed", case, project.id)
    history = [decisions.as_record(each) for each in decisions.history(found)]
    return {"verdicts": decisions.of_case(found), "decisions": history}


@api.post("/projects/<project>/cases/<path:case>/referrals")
@allow(May.MANAGE_ANSWERS)
@api.input(Referral)
def refer(project: Project, case: str, json_data: Referral) -> ResponseReturnValue:
    """Send findings of a case to an adjudicator, whether or not they are contested or decided."""
    reviews.refer(cases.find(project, case), json_data.findings, json_data.note)
    return "", 204
