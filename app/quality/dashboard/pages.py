"""The dashboard's pages, and what a manager does from them."""

import re
from typing import Any

from flask import Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from app.core import db
from app.core.access import May, allow
from app.core.api import Upload, from_form
from app.core.web import back, page_blueprint
from app.gate import marks, results, status, tally
from app.gate.answers import standing
from app.gate.api import MAX_TABLE_BYTES
from app.gate.models import Mark
from app.gate.settings import GateSettings
from app.projects import members
from app.projects.models import Gate, Member, Project
from app.projects.ontologies import versions
from app.quality import exclusion, pausing, statements
from app.quality.dashboard import charts, store
from app.quality.gold import can_be_given
from app.quality.settings import GoldSettings
from app.scheduling import batch_progress, batches
from app.scheduling.api import BatchTerms
from app.scheduling.settings import ExtraReadSettings
from app.work.models import Purpose

# An image can run no script; its styles are matplotlib's own.
_PLOT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox"

pages = page_blueprint("dashboard", __name__)


def _page(project: Project, name: str, *parts: str, **context: Any) -> str:
    fresh = store.refresh(project)
    tables = {part: store.rows(project, part) if fresh.computed_at else [] for part in parts}
    if (column := request.args.get("sort", "")) and (rows := tables[parts[0]]):
        field = column.removeprefix("-")
        known = [row for row in rows if row.get(field) is not None]
        known.sort(key=lambda row: row[field], reverse=column.startswith("-"))
        tables[parts[0]] = known + [row for row in rows if row.get(field) is None]
    return render_template(
        f"quality/{name}.html", fresh=fresh, charts=charts.CHARTS, **tables, **context
    )


@pages.get("/projects/<project>/dashboard")
@allow(May.VIEW_ANSWERS)
def progress(project: Project) -> ResponseReturnValue:
    return _page(project, "progress", "summary", extra=ExtraReadSettings.of(project))


@pages.get("/projects/<project>/dashboard/readers")
@allow(May.VIEW_ANSWERS)
def readers(project: Project) -> ResponseReturnValue:
    leaves = len(versions.tree(project).leaves)
    return _page(project, "readers", "readers", rules=GateSettings.of(project), leaves=leaves)


@pages.get("/projects/<project>/dashboard/findings")
@allow(May.VIEW_ANSWERS)
def findings(project: Project) -> ResponseReturnValue:
    return _page(project, "findings", "findings", tree=versions.tree(project))


@pages.get("/projects/<project>/dashboard/questions")
@allow(May.VIEW_ANSWERS)
def questions(project: Project) -> ResponseReturnValue:
    return _page(project, "questions", "questions", "agreement", "habits")


@pages.get("/projects/<project>/dashboard/readers/<int:member_id>")
@allow(May.VIEW_ANSWERS)
def reader(project: Project, member_id: int) -> ResponseReturnValue:
    member = members.by_id(project, member_id)
    gold = marks.in_force(Purpose.GOLD).where(Mark.member_id == member.id).limit(200)
    return _page(
        project,
        "reader",
        "readers",
        "habits",
        member=member,
        attempts=[results.as_record(each) for each in results.attempts(member)],
        pauses=results.pauses(member),
        attempts_left=results.attempts_left(member),
        on_questions=status.on_questions(member) if member.user else None,
        weakest=tally.weakest(versions.tree(project), db.session().scalars(gold)),
        statement=statements.of_member(member),
        gold=GoldSettings.of(project),
        is_given_gold=can_be_given(member),
        is_in_doubt=member in pausing.in_doubt(project),
    )


@pages.get("/projects/<project>/dashboard/plots/<name>.svg")
@allow(May.VIEW_ANSWERS)
def plot(project: Project, name: str) -> ResponseReturnValue:
    drawn = charts.svg(project, name, request.args.get("member", type=int))
    headers = {"Content-Security-Policy": _PLOT_POLICY}
    return Response(drawn, mimetype="image/svg+xml", headers=headers)


@pages.post("/projects/<project>/dashboard")
@allow(May.VIEW_ANSWERS)
def refresh(project: Project) -> ResponseReturnValue:
    store.refresh(project, at_once=True)
    return back()


@pages.post("/projects/<project>/dashboard/readers/<int:member_id>")
@allow(May.MANAGE)
def manage_reader(project: Project, member_id: int) -> ResponseReturnValue:
    member, action = members.by_id(project, member_id), request.form["do"]
    if action == "allow":
        results.allow_another(member)
        return back(f"{member.name} has another attempt.")
    if action == "allow-questions":
        standing.allow_again(member)
        return back(f"{member.name} may sit the test on questions again.")
    if action == "waive-questions":
        standing.waive(member, request.form["reason"])
        return back(f"{member.name} may now answer questions.")
    if action == "reinstate":
        exclusion.order(member, None)
        return back(f"{member.name}'s reads will count again.")
    exclusion.order(member, request.form["reason"])
    return back(f"{member.name}'s reads no longer count, and their cases will be read again.")


class BatchForm(BatchTerms):
    """It makes a batch, unless it names one to `change` or `dissolve`."""

    name: str = ""
    listed: str = ""
    table: Upload | None = None
    site: str = ""
    change: str | None = None
    dissolve: str | None = None


@pages.route("/projects/<project>/dashboard/batches", methods=["GET", "POST"])
@allow(May.VIEW_CASES, max_bytes=MAX_TABLE_BYTES)
def batch_list(project: Project) -> ResponseReturnValue:
    if request.method == "GET":
        labellers = [m.name for m in members.everyone(project) if m.user and "labeller" in m.roles]
        records = batch_progress.records(project)
        return render_template("quality/batches.html", batches=records, labellers=labellers)
    form = from_form(BatchForm)
    if form.dissolve:
        batches.dissolve(project, form.dissolve)
        return back("Its cases are back in their places in the queue.")
    if form.change:
        batches.change(project, form.change, readers=form.readers, due=form.due)
        flash("Saved.", "good")
        return redirect(url_for(".batch_list"), 303)
    names = [name.strip() for name in re.split(r"[\n,;\t]", form.listed) if name.strip()]
    if form.table:
        names += batches.cases_in_table(form.table.stream, form.table.filename)
    made = batches.prioritise(project, form.name, names, form.site.strip(), form.readers, form.due)
    return back(f"Cases now first in the queue: {made['cases']:,}.")


def card(project: Project) -> dict[str, Any] | None:
    stopped = select(Member).where(Member.gate.in_((Gate.PAUSED, Gate.FAILED)))
    found = db.session().scalars(stopped.filter_by(project_id=project.id, excluded_because=None))
    shown = {
        "stopped": [member for member in found if "labeller" in member.roles],
        "in_doubt": pausing.in_doubt(project),
        "off_questions": standing.stopped(project),
    }
    return shown if any(shown.values()) else None
