"""Readers' figures, the dashboard and exclusion, in the JSON API."""

from flask import g, request
from flask.typing import ResponseReturnValue

from app.core import table_downloads
from app.core.access import May, allow
from app.core.web import Body, api_blueprint
from app.projects import members
from app.projects.models import Project
from app.quality import exclusion, feedback, statements
from app.quality.dashboard import store

api = api_blueprint("quality", __name__)


class ExclusionBody(Body):
    reason: str


@api.get("/projects/<project>/my/figures")
@allow(May.LABEL)
def own_figures(project: Project) -> ResponseReturnValue:
    """The caller's figures, and feedback on their latest closed cases."""
    return feedback.own_figures(g.member)


@api.get("/projects/<project>/my/statement")
@allow(May.LABEL)
def own_statement(project: Project) -> ResponseReturnValue:
    """The caller's work by `?period=month`, `week` or `day`. Takes `?format=csv`."""
    records = statements.of_member(g.member, request.args.get("period", "month"))
    return table_downloads.answer("statement", records, statements.COLUMNS)


@api.get("/projects/<project>/dashboard/<table>")
@allow(May.VIEW_ANSWERS)
def dashboard(project: Project, table: str) -> ResponseReturnValue:
    """`summary`, `progress`, `readers`, `weeks`, `findings` or `statements`. Takes `?format`."""
    store.refresh(project)
    return table_downloads.answer(table, store.rows(project, table), store.TABLES[table])


@api.put("/projects/<project>/readers/<reader>/exclusion")
@allow(May.MANAGE)
@api.input(ExclusionBody)
def exclude(project: Project, reader: str, json_data: ExclusionBody) -> ResponseReturnValue:
    """Stop counting a reader's reads. A job has their cases read again."""
    return {"job": exclusion.order(members.find(project, reader), json_data.reason).id}, 202


@api.delete("/projects/<project>/readers/<reader>/exclusion")
@allow(May.MANAGE)
def reinstate(project: Project, reader: str) -> ResponseReturnValue:
    """Count an excluded reader's reads again."""
    return {"job": exclusion.order(members.find(project, reader), None).id}, 202
