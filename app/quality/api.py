"""Readers' figures, the dashboard and exclusion, in the JSON API."""

from typing import Any

from flask import Response, g

from app.core import table_downloads
from app.core.access import May, allow
from app.core.api import Input, Operations, Started, started
from app.core.table_downloads import CSV, Tabular
from app.projects import members
from app.projects.models import Project
from app.quality import exclusion, feedback, statements
from app.quality.dashboard import store
from app.quality.dashboard.rows import Row

api = Operations("quality", __name__)


class ExclusionBody(Input):
    reason: str


class StatementQuery(statements.Periods, Tabular):
    pass


@api.get("/projects/<project>/my/figures")
@allow(May.LABEL)
def own_figures(project: Project) -> feedback.OwnFigures:
    """The caller's figures, and feedback on their latest closed cases."""
    return feedback.own_figures(g.member)


@api.get("/projects/<project>/my/statement", gives=CSV)
@allow(May.LABEL)
def own_statement(project: Project, query: StatementQuery) -> list[statements.Statement] | Response:
    """The caller's work in each period."""
    records = statements.of_member(g.member, query.period)
    return query.answer("statement", records, statements.COLUMNS)


@api.get("/projects/<project>/dashboard/<table>", gives=CSV)
@allow(May.VIEW_ANSWERS)
def dashboard(project: Project, table: str, query: Tabular) -> list[Row] | Response:
    """`summary`, `progress`, `readers`, `weeks`, `findings`, `statements`, and for questions
    `questions`, `agreement` and `habits`."""
    store.refresh(project)
    stored: list[Any] = table_downloads.public(store.rows(project, table))
    return query.answer(table, stored, store.TABLES[table])


@api.put("/projects/<project>/readers/<reader>/exclusion", status=202)
@allow(May.MANAGE)
def exclude(project: Project, reader: str, body: ExclusionBody) -> Started:
    """Stop counting a reader's reads. A job has their cases read again."""
    return started(exclusion.order(members.find(project, reader), body.reason))


@api.delete("/projects/<project>/readers/<reader>/exclusion", status=202)
@allow(May.MANAGE)
def reinstate(project: Project, reader: str) -> Started:
    """Count an excluded reader's reads again."""
    return started(exclusion.order(members.find(project, reader), None))
