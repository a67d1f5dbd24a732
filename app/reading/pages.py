"""The reading page, and a manager's lists of flagged and skipped cases."""

from typing import Any

from flask import g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from app.cases.models import Status
from app.core import db
from app.core.access import May, allow
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.projects.models import Project
from app.reading import flags
from app.reading.models import Flag

pages = page_blueprint("reading", __name__)


def reading_page(
    next_url: str,
    *,
    title: str = "Read",
    done_url: str | None = None,
    done_label: str = "Go to the project's page",
    may_skip: bool = True,
    may_amend: bool = False,
    may_ask: bool = True,
) -> str:
    """The page for any queue of reads. `done_url` is offered when the queue has nothing to give."""
    return render_template(
        "reading/read.html",
        next_url=next_url,
        title=title,
        done_url=done_url or url_for("projects.home"),
        done_label=done_label,
        may_skip=may_skip,
        may_amend=may_amend,
        may_ask=may_ask,
    )


@pages.get("/projects/<project>/read")
@allow(May.LABEL)
def read(project: Project) -> ResponseReturnValue:
    return reading_page(url_for("workflow_api.next_case"), may_amend=True)


@pages.get("/projects/<project>/flags")
@allow(May.MANAGE)
def flag_list(project: Project) -> ResponseReturnValue:
    page = paginate(flags.holding(project))
    return render_template("reading/flags.html", page=page, reasons=flags.REASONS)


@pages.get("/projects/<project>/flags/skips")
@allow(May.MANAGE)
def skip_list(project: Project) -> ResponseReturnValue:
    return render_template("reading/skips.html", page=paginate(flags.skips(project)))


@pages.post("/projects/<project>/flags/<int:flag_id>")
@allow(May.MANAGE)
def answer_flag(project: Project, flag_id: int) -> ResponseReturnValue:
    returned = request.form["returned"] == "True"
    case = flags.answer(project, flag_id, returned=returned)
    if case.status != Status.HELD:
        return back(f"{case.name} is no longer held.")
    return back(f"{case.name} stays held{' for another reason' if returned else ''}.")


def read_card(project: Project) -> dict[str, Any] | None:
    return {} if g.member.is_qualified else None


def flag_card(project: Project) -> dict[str, Any] | None:
    waiting = flags.holding(project).where(Flag.returned.is_(None)).order_by(None).subquery()
    count = db.session().scalar(select(func.count()).select_from(waiting))
    return {"count": count} if count else None
