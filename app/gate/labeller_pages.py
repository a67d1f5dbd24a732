"""A labeller's pages on the way to the gate."""

from typing import Any

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import joinedload

from app.core import db
from app.core.access import May, allow
from app.core.paging import paginate
from app.core.web import page_blueprint
from app.gate import assessment, marks, practice, results, status
from app.gate.answers import marks as answer_marks
from app.gate.answers import standing
from app.gate.models import AnswerMark, Mark
from app.projects.models import Project
from app.projects.ontologies import versions
from app.projects.ontologies.api import examples_of
from app.questions import asking
from app.reading.models import AnswerKey
from app.reading.pages import reading_page
from app.work import disclosures
from app.work.models import Purpose
from ontology import When

pages = page_blueprint("qualify", __name__)


@pages.get("/projects/<project>/qualify")
@allow(May.LABEL)
def overview(project: Project) -> ResponseReturnValue:
    tree = versions.tree(project)
    is_asked = any(q.when == When.AFTER for id_ in asking.findings(tree) for q in tree[id_].asked)
    return render_template(
        "gate/qualify.html",
        is_asked=is_asked,
        pauses=results.pauses(g.member),
        **status.at_gate(g.member),
    )


@pages.route("/projects/<project>/qualify/definitions", methods=["GET", "POST"])
@allow(May.LABEL)
def definitions(project: Project) -> ResponseReturnValue:
    if request.method == "POST":
        practice.acknowledge_definitions(g.member)
        return redirect(url_for(".overview"), 303)
    tree, shown = versions.tree(project), examples_of(project)
    return render_template("gate/definitions.html", tree=tree, examples=shown)


@pages.get("/projects/<project>/qualify/practice")
@allow(May.LABEL)
def practise(project: Project) -> ResponseReturnValue:
    return reading_page(
        url_for("gate_api.next_practice"),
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
        url_for("gate_api.next_assessment"),
        title="Assessment",
        done_url=url_for(".overview"),
        done_label="See your result",
        may_skip=False,
        may_ask=False,
    )


@pages.get("/projects/<project>/qualify/review")
@allow(May.LABEL)
def review(project: Project) -> ResponseReturnValue:
    query = marks.in_force(Purpose.PRACTICE).where(Mark.member_id == g.member.id)
    page = paginate(query.add_columns(AnswerKey).options(joinedload(Mark.case)))
    shown = [(mark, key) for mark, key in page.rows if practice.is_shown(key)]
    disclosures.record(g.user.id, [mark.case_id for mark, _ in shown])
    tree = versions.tree(project)
    query_answers = answer_marks.in_force(Purpose.PRACTICE).add_columns(AnswerKey)
    own = AnswerMark.member_id == g.member.id, AnswerMark.asked_when == When.AFTER
    answered = [
        m for m, key in db.session().execute(query_answers.where(*own)) if practice.is_shown(key)
    ]
    return render_template("gate/review.html", page=page, shown=shown, tree=tree, answered=answered)


def gate_card(project: Project) -> dict[str, Any] | None:
    return (
        None
        if g.member.is_qualified and not standing.is_barred(g.member)
        else {"member": g.member, "question_gate": standing.of(g.member)}
    )
