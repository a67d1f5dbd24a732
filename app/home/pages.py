"""What a project's home shows of the whole programme."""

from typing import Any

from flask import render_template, request
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.cases import duplicates
from app.core.access import May, allow
from app.core.api import Input, from_form
from app.core.web import back, page_blueprint
from app.home import checklist, programme
from app.projects.guard import may
from app.projects.models import Project
from app.quality.dashboard import store
from app.releases import releases
from app.releases.settings import SplitSettings
from app.search import stages
from app.search.askers import Asker
from app.workflow import routes

pages = page_blueprint("home", __name__)


class _Reserve(Input):
    percent: float = Field(gt=0, le=100)


def steps(project: Project) -> dict[str, Any] | None:
    return found._asdict() if (found := checklist.of(project)) else None


@pages.app_template_global()
def is_setting_up(project: Project) -> bool:
    """Whether the home page shows its checklist, which a card then need not repeat."""
    return may(May.MANAGE) and checklist.of(project) is not None


def picture(project: Project) -> dict[str, Any] | None:
    counts = programme.counts(project, Asker.of_request())
    release = next(iter(releases.everything(project)), None)
    shown = {"counts": counts, "titles": stages.TITLES, "release": release}
    return shown if counts["imported"] else None


@pages.get("/projects/<project>/outlook")
@allow(May.VIEW_ANSWERS)
def outlook(project: Project) -> ResponseReturnValue:
    """The part that takes seconds in a large project, which the page fetches once it is shown."""
    fresh, shown = store.refresh(project), dict[str, Any]()
    if may(May.MANAGE_ANSWERS):
        shown = {"stuck": routes.linked(project), "pairs": len(duplicates.open_pairs(project.id))}
        if checklist.of(project) is None:
            shown["advice"] = programme.advice(project, programme.counts(project, Asker()))
    totals = store.rows(project, "summary")[0] if fresh.computed_at else None
    return render_template("home/outlook.html", totals=totals, at=fresh.computed_at, **shown)


@pages.post("/projects/<project>/checklist/reserve")
@allow(May.MANAGE)
def reserve(project: Project) -> ResponseReturnValue:
    percent = from_form(_Reserve).percent
    SplitSettings.change(project, {"reserved_share": round(percent / 100, 8)})
    return back(f"{percent:g}% of patients are reserved for testing, now and in later imports.")


@pages.post("/projects/<project>/checklist/skip")
@allow(May.MANAGE)
def skip(project: Project) -> ResponseReturnValue:
    checklist.skip(project, request.form["step"])
    return back()
