"""What is stuck, as a page and in the JSON API."""

from typing import Any

from flask import render_template, url_for
from flask.typing import ResponseReturnValue

from app.core.access import May, allow
from app.core.web import api_blueprint, back, page_blueprint
from app.projects.models import Project
from app.workflow import obstacles

pages = page_blueprint("obstacles", __name__)
api = api_blueprint("obstacles", __name__)


def _linked(project: Project) -> list[dict[str, Any]]:
    found = obstacles.of(project)
    for each in found:
        each["url"] = url_for(each.pop("endpoint"))
    return found


@pages.get("/projects/<project>/stuck")
@allow(May.MANAGE_ANSWERS)
def index(project: Project) -> ResponseReturnValue:
    return render_template("workflow/stuck.html", obstacles=_linked(project))


@pages.post("/projects/<project>/stuck/skips")
@allow(May.MANAGE_ANSWERS)
def offer_again(project: Project) -> ResponseReturnValue:
    obstacles.offer_skipped_again(project)
    return back("Those who skipped these cases will be offered them again.")


@api.get("/projects/<project>/stuck")
@allow(May.MANAGE_ANSWERS)
def listing(project: Project) -> ResponseReturnValue:
    """Why cases cannot be finished, each reason with its remedy and its first cases."""
    return _linked(project)
