"""Which positive findings a labeller answers about next."""

from flask import g

from app.core.access import May, allow
from app.core.api import Operations
from app.projects.models import Project
from app.quality import answer_gold
from app.questions import queue, work_api

api = Operations("answering", __name__)


@api.post("/projects/<project>/localisation/next")
@allow(May.LABEL)
def next_case(project: Project) -> work_api.MaskWork | None:
    """A case, and in `targets` an assignment for each finding to answer about on it."""
    given = queue.next_for(g.member, answer_gold.offer)
    return work_api.describe_all(given) if given else None
