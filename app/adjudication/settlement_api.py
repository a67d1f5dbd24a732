"""A short way through the reviews of a disputed side and mask, a whole case at a time."""

from datetime import timedelta
from typing import Any, Literal

from flask import g
from pydantic import Field
from sqlalchemy import exists

from app.adjudication import opinions, reviews
from app.adjudication.models import Review
from app.core import db
from app.core.access import May, allow
from app.core.api import Operations
from app.core.errors import ConflictError
from app.decisions.models import Verdict
from app.projects.models import Project
from app.questions import answers, asking, drafts, queue, targets, work_api
from app.questions.context import Context
from app.questions.kinds import together
from app.work import leases
from app.work import routes as work
from app.work.models import Assignment, Kind, Purpose, State, Task
from ontology.question import MASK, SIDE
from radquorum.errors import InputError

api = Operations("settlement", __name__)

_IS_DISPUTE = exists().where(Review.id == Task.review_id, Review.findings == ())
_CHANGED = "This dispute has changed, or has gone to someone else. Reload the page."


class Settlement(work_api.SideAndMask):
    choice: Literal["fusion", "reader", "edit", "absent"]
    reader: str | None = Field(None, description="For the choice `reader`, their pseudonym.")
    note: opinions.Note = ""


@api.post("/projects/<project>/localisation/disputes/next")
@allow(May.ADJUDICATE)
def next_dispute(project: Project) -> work_api.MaskWork | None:
    """A case, and in `targets` its disputed findings, with every reader's side and mask."""
    with db.writing():
        if given := leases.hand_out(g.member, [Kind.REVIEW], where=[_IS_DISPUTE]):
            where = [_IS_DISPUTE, Task.case_id == given[0].case_id]
            given = leases.hand_out(g.member, [Kind.REVIEW], queue.MOST_AT_ONCE, where=where)
    return work_api.describe_all(given) if given else None


def _chosen(assignment: Assignment, body: Settlement) -> dict[str, Any]:
    review = reviews.of(assignment)
    assert review.target is not None
    assert review.outcome is not None
    questions, context = asking.of_target(review.target), Context(review.case)
    values = {id_: each for id_, each in review.outcome.contents.items() if id_ == MASK.id}
    if body.choice == "reader":
        theirs = {each.member.pseudonym: each for each in answers.behind(review.outcome)}
        if body.reader not in theirs:
            raise InputError("Name one of this finding's readers, by their pseudonym.")
        values = theirs[body.reader].contents
    chosen = together.shown(questions, values, context)
    if body.choice == "edit" and (body.mask or MASK.id in (each.id for each in questions)):
        chosen[MASK.id] = body.mask if body.mask is not None else _drawn(assignment, body, context)
    return chosen | ({SIDE.id: body.side.value} if body.side else {})


def _drawn(assignment: Assignment, body: Settlement, context: Context) -> Any:
    """The draft or, for a repeat, what was made of it."""
    if (own := opinions.current(assignment)) and (drawn := (own.answers or {}).get(MASK.id)):
        return context.mask(drawn["key"]).runs.tolist()
    slot = drafts.slot(assignment)
    drafts.require_revision(assignment, slot, body.draft_revision)
    return drafts.current(assignment, slot)[1].runs.tolist()


@api.put("/assignments/<int:assignment>/settlement")
@work.own_assignment(work_api.MAX_BODY_BYTES)
def record_settlement(assignment: Assignment, body: Settlement) -> work.Finished:
    """Accept the fusion, pick a reader's mask, store an edit, or decide the finding absent."""
    target = work_api.target_of(assignment, Purpose.ADJUDICATION)
    body.require_current(assignment)
    if assignment.state != State.SUBMITTED and not reviews.of(assignment).is_pending:
        raise ConflictError(_CHANGED)
    said = opinions.Verdicts(note=body.note, confirmed=body.confirmed)
    if body.choice == "absent":
        said.verdicts = {target.finding: Verdict.ABSENT}
    else:
        said.answers = _chosen(assignment, body)
    if not opinions.submit(assignment, said).counted:
        raise ConflictError(_CHANGED)
    return {"state": assignment.state}


@api.post("/assignments/<int:assignment>/settlement/skip")
@work.own_assignment()
def skip(assignment: Assignment) -> None:
    """Leave a case's disputes to another adjudicator. If none takes them, they come back."""
    work_api.target_of(assignment, Purpose.ADJUDICATION)
    with db.writing():
        wait = timedelta(minutes=leases.LeaseSettings.of(assignment.case.project).minutes)
        for each in (*filter(targets.disputed_by, targets.siblings(assignment)), assignment):
            leases.defer(each, wait)
