"""Browsing the findings and their history."""

from typing import Any

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.core.access import May, allow
from app.core.api import from_query
from app.core.web import back, page_blueprint
from app.projects import guard
from app.projects.models import Project
from app.projects.ontologies import acknowledgements, drafts, versions
from app.projects.ontologies.api import Since, WhichVersion, examples_of

pages = page_blueprint("ontology", __name__)


class _Comparison(WhichVersion, Since):
    pass


def news(project: Project) -> dict[str, Any] | None:
    """What the signed-in labeller has yet to acknowledge."""
    unseen = acknowledgements.unseen(g.member) if guard.may(May.LABEL) else []
    return {"unseen": unseen, "due": acknowledgements.is_due(g.member)} if unseen else None


def to_do(project: Project) -> dict[str, Any] | None:
    version, draft = versions.find(project), drafts.pending(project)
    return {"version": version, "draft": draft} if draft or not version.signed_off_by else None


@pages.get("/projects/<project>/ontology")
@allow(May.VIEW_PROJECT)
def browse(project: Project) -> ResponseReturnValue:
    version = versions.find(project, from_query(WhichVersion).version)
    return render_template(
        "ontology/browse.html",
        version=version,
        tree=versions.tree(project, version.number),
        examples=examples_of(project),
        news=news(project),
    )


@pages.get("/projects/<project>/ontology/versions")
@allow(May.VIEW_PROJECT)
def history(project: Project) -> ResponseReturnValue:
    query = from_query(_Comparison)
    version = versions.find(project, query.version)
    since = query.since or max(version.number - 1, 1)
    return render_template(
        "ontology/history.html",
        versions=versions.history(project),
        version=version,
        since=since,
        changes=versions.difference(project, version.number, since),
        waiting=acknowledgements.waiting(project) if guard.may(May.MANAGE) else [],
    )


@pages.post("/projects/<project>/ontology/versions/<int:number>/sign-off")
@allow(May.MANAGE)
def sign_off(project: Project, number: int) -> ResponseReturnValue:
    versions.sign_off(versions.find(project, number), request.form["signed_off_by"])
    return back(f"Version {number} is signed off.")


@pages.post("/projects/<project>/ontology/versions/<int:number>/acknowledgement")
@allow(May.LABEL)
def acknowledge(project: Project, number: int) -> ResponseReturnValue:
    acknowledgements.acknowledge(g.member, number)
    flash(f"You have acknowledged version {number} of the findings.", "good")
    return redirect(url_for("projects.home"), 303)
