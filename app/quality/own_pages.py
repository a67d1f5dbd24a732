"""A labeller's own work, with its feedback."""

from flask import g, render_template, url_for
from flask.typing import ResponseReturnValue

from app.core import db
from app.core.access import May, allow
from app.core.api import from_query
from app.core.errors import NotFoundError
from app.core.web import page_blueprint
from app.gate import marks, practice, tally
from app.projects.models import Project
from app.projects.ontologies import versions
from app.quality import feedback, statements
from app.reading.models import AnswerKey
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
    assignment, note = db.session().get(Assignment, number), ""
    compared: tally.Marked | None = None
    if assignment and assignment.member_id == g.member.id:
        if assignment.purpose != Purpose.PRACTICE:
            closed = {each.assignment: each.comparison for each in feedback.recent(g.member)}
            compared = closed.get(number)
        elif (key := db.session().get(AnswerKey, assignment.case_id)) and practice.is_shown(key):
            compared, note = marks.of_assignment(assignment), key.note
    if assignment is None or compared is None:
        raise NotFoundError("There is no feedback on this case for you.")
    disclosures.record(g.user.id, [assignment.case_id])
    return render_template(
        "quality/own_case.html",
        case=work.describe(assignment)["case"],
        feedback={**tally.named(compared), "note": note},
        version=assignment.ontology_version,
        back_url=url_for("qualify.review" if assignment.purpose == Purpose.PRACTICE else ".index"),
    )
