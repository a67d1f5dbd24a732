"""Batches, in the JSON API."""

from datetime import date

from pydantic import Field

from app.core.access import May, allow
from app.core.api import Input, Operations
from app.projects.models import Project
from app.scheduling import batch_progress, batches
from app.scheduling.batch_progress import BatchRecord

api = Operations("scheduling", __name__)


class BatchTerms(Input):
    readers: list[str] = Field(default_factory=list)
    """Only these labellers are offered its cases. With none, all are."""
    due: date | None = None


class NewBatch(BatchTerms):
    name: str
    cases: list[str] = Field(default_factory=list)
    """They are offered in this order."""
    site: str | None = None
    """All of its cases, after those that are named."""


@api.get("/projects/<project>/batches")
@allow(May.VIEW_CASES)
def batch_list(project: Project) -> list[BatchRecord]:
    """The batches and their progress, the first in line first."""
    return batch_progress.records(project)


@api.post("/projects/<project>/batches", status=201)
@allow(May.VIEW_CASES)
def prioritise(project: Project, body: NewBatch) -> BatchRecord:
    """Send some cases, or all of a site's, to the front of the queue."""
    return batches.prioritise(project, **body.model_dump())


@api.patch("/projects/<project>/batches/<path:name>")
@allow(May.VIEW_CASES)
def change_terms(project: Project, name: str, body: BatchTerms) -> BatchRecord:
    """Replace a batch's named readers, its due date, or both."""
    return batches.change(project, name, **body.model_dump(exclude_unset=True))


@api.delete("/projects/<project>/batches/<path:name>", status=204)
@allow(May.VIEW_CASES)
def dissolve(project: Project, name: str) -> None:
    """Return a batch's cases to their places in the queue."""
    batches.dissolve(project, name)
