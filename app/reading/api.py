"""Taking a case and answering it, in the JSON API."""

from flask import g
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field

from app.cases import cases
from app.core import audit
from app.core.access import May, allow
from app.core.web import api_blueprint
from app.projects.models import Project
from app.reading import panels, reads
from app.work import routes as work
from app.work.models import Assignment, Purpose

READING = (Purpose.LIVE, Purpose.GOLD, Purpose.PRACTICE, Purpose.ASSESSMENT)

api = api_blueprint("reading", __name__)


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    findings: list[str] = Field(max_length=5000, description="Empty for no findings.")
    replaces: int | None = Field(None, description="The revision that an amendment replaces.")
    comment: str = Field("", max_length=4000)
    active_seconds: float | None = Field(None, ge=0, le=1e6)
    share_viewed: float | None = Field(None, ge=0, le=1)


@api.post("/projects/<project>/next")
@allow(May.LABEL)
def next_case(project: Project) -> ResponseReturnValue:
    """The caller's open assignment, or a new one. `?prefetch=true` reserves `upcoming` too."""
    return work.answer(panels.next_for(g.member, work.how_many()))


@api.put("/assignments/<int:assignment>/read")
@allow(May.WORK_ON_OWN_ASSIGNMENT)
@api.input(Answer)
def submit(assignment: Assignment, json_data: Answer) -> ResponseReturnValue:
    """Store a read. Answers once it is durable, and is safe to repeat."""
    work.require_purpose(assignment, *READING)
    return {"revision": reads.submit(assignment, **json_data.model_dump()).revision}


@api.get("/projects/<project>/cases/<path:case>/reads")
@allow(May.VIEW_ANSWERS)
def case_reads(project: Project, case: str) -> ResponseReturnValue:
    """Everyone's reads of a case, by pseudonym."""
    found = reads.of_case(cases.find(project, case))
    audit.record("reads.viewed", case, project.id)
    return [
        {
            "reader": read.member.pseudonym,
            "findings": read.findings,
            "revision": read.revision,
            "counted": read.counted,
            "comment": read.comment,
        }
        for read in found
    ]
