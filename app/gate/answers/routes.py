"""Practice, the test and keys for answers, as pages and in the JSON API."""

from typing import NotRequired

from flask import Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.core.access import May, allow
from app.core.api import Input, Operations, Upload, from_form
from app.core.table_downloads import CSV, Tabular
from app.core.web import back, page_blueprint
from app.gate import status
from app.gate.answers import coverage, standing, tables, work
from app.gate.api import MAX_TABLE_BYTES, KeysImported
from app.projects import members
from app.projects.models import Project
from app.questions import work_api
from app.work.models import Assignment
from radquorum.wording import counted

api = Operations("answer_gate", __name__)
pages = page_blueprint("answer_gate", __name__)


class Sitting(Input):
    after: int = Field(
        description="How many `steps` the caller's standing had as the attempt began."
    )


class AnswerTable(Input):
    table: Upload = Field(description="case, finding, question and answer.")


class QuestionWaiver(Input):
    reason: str


class TeachingWork(work_api.MaskWork):
    progress: str
    #: For practice: the page that shows the key's answers, once these are in.
    feedback_url: NotRequired[str]


def _numbered(given: list[Assignment], title: str, done: int, total: int) -> TeachingWork | None:
    if not given:
        return None
    return {
        **work_api.describe_all(given),
        "progress": f"{title}: {done + 1} of {max(total, done + 1)}",
    }


@api.post("/projects/<project>/practice/questions/next")
@allow(May.LABEL)
def next_practice(project: Project) -> TeachingWork | None:
    """A practice case for the questions that are asked afterwards, as `localisation/next` gives."""
    given, progress = work.next_practice(g.member), work.practised(g.member)
    found = _numbered(given, "Practice", progress.done, progress.done + progress.left)
    return found and {**found, "feedback_url": url_for("own_work.own_case", number=given[0].id)}


@api.post("/projects/<project>/assessment/questions/next")
@allow(May.LABEL)
def next_test(project: Project, query: Sitting) -> TeachingWork | None:
    """The next case of the test on those questions; 204 once the attempt has ended."""
    return _numbered(work.next_test(g.member, query.after), "Test", *work.tested(g.member))


@api.get("/projects/<project>/question-coverage", gives=CSV)
@allow(May.CURATE)
def covered(project: Project, query: Tabular) -> list[coverage.QuestionCoverage] | Response:
    """Each question, with the number of keys that answer it."""
    columns = list(coverage.QuestionCoverage.__annotations__)
    return query.answer("question-coverage", coverage.records(project), columns)


def _read(project: Project, form: AnswerTable) -> int:
    return tables.read(project, form.table.stream, form.table.filename, user_id=g.user.id)


@api.post("/projects/<project>/key-answers")
@allow(May.CURATE, max_bytes=MAX_TABLE_BYTES)
def import_answers(project: Project, form: AnswerTable) -> KeysImported:
    """Add or correct keys' sides, choices, grades, numbers and key slices from a table."""
    return {"keys": _read(project, form), **status.supply(project)}


@api.post("/projects/<project>/readers/<reader>/question-waiver")
@allow(May.MANAGE)
def waive(project: Project, reader: str, body: QuestionWaiver) -> status.QuestionStanding:
    """Let a labeller answer questions without passing their test."""
    standing.waive(member := members.find(project, reader), body.reason)
    return status.on_questions(member)


def _workbench(title: str, next_url: str, done_label: str) -> str:
    return render_template(
        "localisation/workbench.html",
        title=title,
        next_url=next_url,
        done_url=url_for("qualify.overview"),
        done_label=done_label,
    )


@pages.get("/projects/<project>/qualify/questions/practice")
@allow(May.LABEL)
def practise(project: Project) -> ResponseReturnValue:
    return _workbench("Practice", url_for("answer_gate_api.next_practice"), "See your next step")


@pages.get("/projects/<project>/qualify/questions/test")
@allow(May.LABEL)
def sit(project: Project) -> ResponseReturnValue:
    if (after := request.args.get("after", type=int)) is None:
        return redirect(url_for(".sit", after=len(standing.steps(g.member))), 303)
    return _workbench("Test", url_for("answer_gate_api.next_test", after=after), "See your result")


@pages.post("/projects/<project>/training/answers")
@allow(May.CURATE, max_bytes=MAX_TABLE_BYTES)
def upload(project: Project) -> ResponseReturnValue:
    return back(f"Saved answers in {counted(_read(project, from_form(AnswerTable)), 'key')}.")
