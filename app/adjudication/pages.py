"""The adjudicator's screen, the overview, and the list of decisions."""

from typing import Any

from flask import g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import exists, select
from sqlalchemy.orm import aliased, joinedload

from app.adjudication import api, backlog, concluding, disputes, queues, reviews
from app.adjudication.models import Opinion, Queue, Reason, Review
from app.cases import cases
from app.core import audit, db
from app.core.access import May, allow
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.decisions.models import Decision
from app.projects import guard
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import asking
from app.questions.kinds import together
from app.questions.models import Outcome
from app.work import disclosures
from app.work.models import Assignment

pages = page_blueprint("adjudication", __name__)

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


def _answers(opinion: Opinion) -> list[tuple[str, str]]:
    target = opinion.review.target
    return together.texts(asking.of_target(target), opinion.answers or {}) if target else []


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
        .options(
            joinedload(Opinion.assignment).joinedload(Assignment.case),
            joinedload(Opinion.review).joinedload(Review.outcome).joinedload(Outcome.target),
        )
        .order_by(Opinion.id.desc())
    )
    if name := request.args.get("case", "").strip():
        query = query.join(Opinion.assignment).where(Assignment.case.has(name=name))
    page = paginate(query)
    conflicts = select(Review.origin, Review.findings).filter_by(
        project_id=project.id, is_pending=True, reason=Reason.CONFLICT
    )
    return render_template(
        "adjudication/mine.html",
        page=page,
        tree=versions.tree(project),
        overruled=concluding.overruled(project, page.rows),
        conflicts=dict(db.session().execute(conflicts).all()),
        answers=_answers,
        has_say=disputes.has_say,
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
        query = query.where(Decision.case.has(name=name))
    page = paginate(query)
    # What was typed and found no case may be anything, even a patient's name.
    audit.record("decisions.viewed", name if name and page.rows else "all cases", project.id)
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
