"""A labeller's own work, with its feedback."""

from flask import g, render_template, url_for
from flask.typing import ResponseReturnValue

from app.core import db
from app.core.access import May, allow
from app.core.api import from_query
from app.core.errors import NotFoundError
from app.core.web import page_blueprint
from app.gate import practice, tally
from app.projects.models import Project
from app.projects.ontologies import versions
from app.quality import feedback, statements
from app.work import disclosures
from app.work import routes as work
from app.work.models import Assignment, Purpose

pages = page_blueprint("own_work", __name__)


@pages.get("/projects/<project>/my-work")
@allow(May.LABEL)
def index(project: Project) -> ResponseReturnValue:
    period = from_query(statements.Periods).period
    return render_template(
        "quality/own_work.html",
        period=period,
        statement=statements.of_member(g.member, period),
        tree=versions.tree(project),
        **feedback.own_figures(g.member),
    )


@pages.get("/projects/<project>/my-work/<int:number>")
@allow(May.LABEL)
def own_case(project: Project, number: int) -> ResponseReturnValue:
    """A closed case or a practice case again, with its feedback beside the images."""
    assignment, shown, is_practice = db.session().get(Assignment, number), None, False
    if assignment and assignment.member_id == g.member.id:
        is_practice = (shown := practice.feedback_on(assignment)) is not None
        for each in () if is_practice else feedback.recent(g.member):
            if each.assignment == number:
                shown = practice.Feedback(**tally.named(each.comparison), note="")
    if assignment is None or shown is None:
        raise NotFoundError("There is no feedback on this case for you.")
    disclosures.record(g.user.id, [assignment.case_id])
    return render_template(
        "quality/own_case.html",
        case=work.describe(assignment)["case"],
        feedback=shown,
        is_read=assignment.purpose != Purpose.LOCALISATION,
        version=assignment.ontology_version,
        back_url=url_for("qualify.review" if is_practice else ".index"),
    )
