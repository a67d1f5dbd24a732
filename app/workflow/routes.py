"""What is stuck, as a page and in the JSON API."""

from flask import render_template, url_for
from flask.typing import ResponseReturnValue

from app.core.access import May, allow
from app.core.api import Operations
from app.core.web import back, page_blueprint
from app.projects.models import Project
from app.workflow import obstacles

pages = page_blueprint("obstacles", __name__)
api = Operations("obstacles", __name__)


class Remediable(obstacles.Stuck):
    url: str


def _linked(project: Project) -> list[Remediable]:
    return [{**stuck, "url": url_for(endpoint)} for endpoint, stuck in obstacles.of(project)]


@pages.get("/projects/<project>/stuck")
@allow(May.MANAGE_ANSWERS)
def index(project: Project) -> ResponseReturnValue:
    return render_template("workflow/stuck.html", obstacles=_linked(project))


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
    return _linked(project)
