"""A labeller's pages: the way to the gate, and their own work."""

from typing import Any

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import joinedload

from app.core import db
from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.paging import paginate
from app.core.web import page_blueprint
from app.projects.models import Project
from app.projects.ontologies import versions
from app.qualification import (
    assessment,
    feedback,
    marks,
    practice,
    sightings,
    statements,
    status,
    tally,
)
from app.qualification.models import Key, Mark
from app.reading import examples
from app.reading.pages import reading_page
from app.work import routes as work
from app.work.models import Assignment, Purpose

pages = page_blueprint("qualify", __name__)


@pages.get("/projects/<project>/qualify")
@allow(May.LABEL)
def overview(project: Project) -> ResponseReturnValue:
    return render_template("qualification/qualify.html", **status.at_gate(g.member))


@pages.route("/projects/<project>/qualify/definitions", methods=["GET", "POST"])
@allow(May.LABEL)
def definitions(project: Project) -> ResponseReturnValue:
    if request.method == "POST":
        practice.acknowledge_definitions(g.member)
        return redirect(url_for(".overview"), 303)
    tree, shown = versions.tree(project), examples.of_project(project)
    return render_template("qualification/definitions.html", tree=tree, examples=shown)


@pages.get("/projects/<project>/qualify/practice")
@allow(May.LABEL)
def practise(project: Project) -> ResponseReturnValue:
    return reading_page(
        url_for("qualification_api.next_practice"),
        title="Practice",
        done_url=url_for(".overview"),
        done_label="See your next step",
        may_skip=False,
    )


@pages.route("/projects/<project>/qualify/assessment", methods=["GET", "POST"])
@allow(May.LABEL)
def sit(project: Project) -> ResponseReturnValue:
    if request.method == "POST":
        assessment.begin(g.member)
        return redirect(request.path, 303)
    return reading_page(
        url_for("qualification_api.next_assessment"),
        title="Assessment",
        done_url=url_for(".overview"),
        done_label="See your result",
        may_skip=False,
    )


@pages.get("/projects/<project>/qualify/review")
@allow(May.LABEL)
def review(project: Project) -> ResponseReturnValue:
    query = marks.standing(Purpose.PRACTICE).where(Mark.member_id == g.member.id)
    page = paginate(query.add_columns(Key).options(joinedload(Mark.case)))
    shown = [(mark, key) for mark, key in page.rows if practice.is_shown(key)]
    sightings.record(g.user.id, [mark.case_id for mark, _ in shown])
    tree = versions.tree(project)
    return render_template("qualification/review.html", page=page, shown=shown, tree=tree)


@pages.get("/projects/<project>/my-work")
@allow(May.LABEL)
def own_work(project: Project) -> ResponseReturnValue:
    period = request.args.get("period", "month")
    return render_template(
        "qualification/own_work.html",
        period=period,
        statement=statements.of_member(g.member, period),
        tree=versions.tree(project),
        **status.own_figures(g.member),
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
        elif (key := db.session().get(Key, assignment.case_id)) and practice.is_shown(key):
            compared, note = marks.of_assignment(assignment), key.note
    if assignment is None or compared is None:
        raise NotFoundError("There is no feedback on this case for you.")
    sightings.record(g.user.id, [assignment.case_id])
    return render_template(
        "qualification/own_case.html",
        case=work.describe(assignment)["case"],
        feedback=tally.named(compared) | {"note": note},
        version=assignment.ontology_version,
        back_url=url_for(".review" if assignment.purpose == Purpose.PRACTICE else ".own_work"),
    )


def gate_card(project: Project) -> dict[str, Any] | None:
    return None if g.member.is_qualified else {"member": g.member}
