"""Batches, in the JSON API."""

from flask.typing import ResponseReturnValue
from pydantic import Field

from app.core.access import May, allow
from app.core.web import Body, api_blueprint
from app.projects.models import Project
from app.scheduling import batches

api = api_blueprint("scheduling", __name__)


class BatchBody(Body):
    name: str
    cases: list[str] = Field(default_factory=list)
    site: str | None = None


@api.get("/projects/<project>/batches")
@allow(May.MANAGE)
def batch_list(project: Project) -> ResponseReturnValue:
    """The prioritised batches, the first in line first."""
    return batches.records(project)


@api.post("/projects/<project>/batches")
@allow(May.MANAGE)
@api.input(BatchBody)
def prioritise(project: Project, json_data: BatchBody) -> ResponseReturnValue:
    """Send some cases, or all of a site's, to the front of the queue."""
    batch = batches.prioritise(project, json_data.name, json_data.cases, json_data.site)
    return {"batch": batch.name, "cases": batch.cases}, 201


@api.delete("/projects/<project>/batches/<path:name>")
@allow(May.MANAGE)
def dissolve(project: Project, name: str) -> ResponseReturnValue:
    """Return a batch's cases to their places in the queue."""
    batches.dissolve(project, name)
    return "", 204
