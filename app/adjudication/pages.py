"""The adjudicator's screen, the overview, and the list of decisions."""

from typing import Any

from flask import g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import exists, select
from sqlalchemy.orm import aliased, joinedload

from app.adjudication import api, backlog, concluding, queues, reviews
from app.adjudication.models import Opinion, Queue, Reason, Review
from app.cases import cases
from app.cases.models import Case
from app.core import audit, db
from app.core.access import May, allow
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.decisions.models import Decision
from app.projects import guard
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import disputes
from app.work import disclosures
from app.work.models import Assignment

pages = page_blueprint("adjudication", __name__)

_MOST_RULED_OUT = 200
TITLES = {
    Queue.CONTESTED: "Contested findings",
    Queue.TEST: "Test cases",
    Queue.AUDIT: "Random audit",
}


def card(project: Project) -> dict[str, Any]:
    return {"backlog": backlog.of(project, api.adjudicator())}


@pages.get("/projects/<project>/adjudication")
@allow(May.FOLLOW_ADJUDICATION)
def overview(project: Project) -> ResponseReturnValue:
    deferred = queues.deferred_by(g.member) if guard.may(May.ADJUDICATE) else []
    return render_template(
        "adjudication/overview.html",
        **api.report(project, api.adjudicator()),
        deferred=deferred,
        titles=TITLES,
    )


@pages.get("/projects/<project>/adjudication/<any(contested, test, audit):queue>")
@allow(May.ADJUDICATE)
def screen(project: Project, queue: str) -> ResponseReturnValue:
    """With `?assignment=`, it opens on that case, to resume or revise it."""
    return render_template(
        "adjudication/screen.html",
        title=TITLES[Queue(queue)],
        next_url=url_for("adjudication_api.next_case", queue=queue),
    )


@pages.get("/projects/<project>/adjudication/mine")
@allow(May.ADJUDICATE)
def mine(project: Project) -> ResponseReturnValue:
    newer = aliased(Opinion)
    is_replaced = exists().where(
        newer.assignment_id == Opinion.assignment_id, newer.id > Opinion.id
    )
    query = (
        select(Opinion)
        .where(Opinion.member_id == g.member.id, ~is_replaced)
        .options(joinedload(Opinion.assignment).joinedload(Assignment.case))
        .order_by(Opinion.id.desc())
    )
    ruled_out = disputes.ruled_out_by(g.member)
    if name := request.args.get("case", "").strip():
        query = query.join(Opinion.assignment).where(Assignment.case.has(name=name))
        ruled_out = ruled_out.where(Case.name == name)
    page = paginate(query)
    conflicts = select(Review.origin, Review.findings).filter_by(
        project_id=project.id, is_pending=True, reason=Reason.CONFLICT
    )
    return render_template(
        "adjudication/mine.html",
        page=page,
        tree=versions.tree(project),
        overruled=concluding.overruled,
        conflicts=dict(db.session().execute(conflicts).all()),
        ruled_out=db.session().execute(ruled_out.limit(_MOST_RULED_OUT)).all(),
    )


@pages.get("/projects/<project>/adjudication/decisions")
@allow(May.VIEW_ANSWERS)
def decision_list(project: Project) -> ResponseReturnValue:
    query = (
        select(Decision)
        .options(joinedload(Decision.case))
        .where(Decision.project_id == project.id)
        .order_by(Decision.id.desc())
    )
    if name := request.args.get("case", "").strip():
        query = query.where(Decision.case_id == cases.find(project, name).id)
    audit.record("decisions.viewed", name or "all cases", project.id)
    page = paginate(query)
    disclosures.record(g.user.id, {each.case_id for each in page.rows})
    return render_template("adjudication/decisions.html", page=page, tree=versions.tree(project))


@pages.post("/projects/<project>/adjudication/referrals")
@allow(May.MANAGE_ANSWERS)
def refer(project: Project) -> ResponseReturnValue:
    case = cases.find(project, request.form["case"].strip())
    findings = [each.strip() for each in request.form["findings"].split(";") if each.strip()]
    note = request.form.get("note", "").replace("\0", "")[:4000]
    reviews.refer(case, findings, note)
    return back(f"Case {case.name} is at the head of the contested queue.")
