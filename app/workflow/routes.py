"""What is stuck, as a page and in the JSON API."""

import zlib

from flask import render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from app.cases.models import Case
from app.core.access import May, allow
from app.core.api import Operations
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.projects.models import Project
from app.workflow import obstacles

pages = page_blueprint("obstacles", __name__)
api = Operations("obstacles", __name__)


class Remediable(obstacles.Stuck):
    url: str


def linked(project: Project) -> list[Remediable]:
    return [
        {**stuck, "url": url_for(endpoint) if endpoint else obstacle_cases(stuck)}
        for endpoint, stuck in obstacles.of(project)
    ]


@pages.get("/projects/<project>/stuck")
@allow(May.MANAGE_ANSWERS)
def index(project: Project) -> ResponseReturnValue:
    return render_template("workflow/stuck.html", obstacles=linked(project))


def _key(why: str) -> str:
    return f"{zlib.crc32(why.encode()):08x}"


@pages.app_template_global()
def obstacle_cases(stuck: obstacles.Stuck) -> str:
    return url_for("obstacles.held_up", reason=_key(stuck["why"]))


@pages.get("/projects/<project>/stuck/cases/<reason>")
@allow(May.MANAGE_ANSWERS)
def held_up(project: Project, reason: str) -> ResponseReturnValue:
    obstacle = next((each for each in obstacles.every(project) if _key(each.why) == reason), None)
    cases = select(Case.name, Case.status, Case.status_note, Case.site).order_by(Case.id)
    page = obstacle and paginate(cases.where(Case.id.in_(obstacle.cases.correlate(None))))
    return render_template("workflow/stuck_cases.html", obstacle=obstacle, page=page)


@pages.post("/projects/<project>/stuck/skips")
@allow(May.MANAGE_ANSWERS)
def offer_again(project: Project) -> ResponseReturnValue:
    obstacles.offer_skipped_again(project)
    return back("Those who skipped these cases will be offered them again.")


@pages.post("/projects/<project>/stuck/conflicts")
@allow(May.MANAGE_ANSWERS)
def send_back(project: Project) -> ResponseReturnValue:
    obstacles.send_back(project)
    return back("These findings are at the head of the contested queue, for any adjudicator.")


@api.get("/projects/<project>/stuck")
@allow(May.MANAGE_ANSWERS)
def listing(project: Project) -> list[Remediable]:
    """Why cases cannot be finished, each reason with its remedy and its first cases."""
    return linked(project)
