"""What every kind of assignment has: its material, its images and its draft."""

import json
from typing import Any

from flask import g, request, url_for
from flask.typing import ResponseReturnValue

from app.cases import material
from app.cases.models import Series, Status
from app.core import db
from app.core.access import May, allow
from app.core.errors import ForbiddenError, NotFoundError
from app.core.installation import current
from app.core.web import api_blueprint
from app.projects import guard
from app.work import leases
from app.work.models import Assignment, Purpose, State
from app.work.purposes import ROLE, VIEW
from radquorum.errors import InputError

MAX_DRAFT_BYTES = 256 << 10

api = api_blueprint("work", __name__)


def admit(arguments: dict[str, Any]) -> None:
    """Replace a route's `assignment` number with the assignment, if it is the caller's own."""
    assignment = leases.find(arguments["assignment"])
    if assignment is None or assignment.member.user_id != g.user.id:
        raise NotFoundError(f"You have no assignment {arguments['assignment']}.")
    member, role = assignment.member, ROLE[assignment.purpose]
    if role not in member.roles:
        raise ForbiddenError(f"You are no longer {role} in this project.")
    guard.enter(member.project, member)
    arguments["assignment"] = assignment


def require_purpose(assignment: Assignment, *purposes: Purpose) -> None:
    if assignment.purpose not in purposes:
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")


def require_viewable(assignment: Assignment) -> None:
    # A study reader who could look at a rated case again would have no wash-out.
    rated = assignment.purpose == Purpose.STUDY and assignment.state == State.SUBMITTED
    if rated or assignment.state == State.SKIPPED or assignment.case.status != Status.READY:
        raise ForbiddenError("This case is no longer open to you. Take the next one.")


def _shown_id(assignment: Assignment, series_id: int) -> int:
    """Series are numbered as they come, which would tell an old gold case from a live one."""
    if assignment.purpose in (Purpose.LIVE, Purpose.GOLD):
        return int(current().keys.hash("series", str(series_id)), 16) % 10**9
    return series_id


def shown_series(assignment: Assignment, shown_id: int) -> Series:
    """The series that `describe` gave under this id."""
    for series_id in material.series_ids(assignment.case, VIEW[assignment.purpose]):
        if _shown_id(assignment, series_id) == shown_id:
            return db.session().get_one(Series, series_id)
    raise NotFoundError("This assignment has no such series.")


def describe(assignment: Assignment) -> dict[str, Any]:
    """What a page needs to show an assignment. It never tells the purpose."""
    require_viewable(assignment)

    def url_of(series_id: int) -> str:
        shown = _shown_id(assignment, series_id)
        return url_for("work_api.images", assignment=assignment.id, series_id=shown)

    case = material.describe(assignment.case, VIEW[assignment.purpose], url_of)
    for series in (each for study in (case, *case["related"]) for each in study["series"]):
        series["id"] = _shown_id(assignment, series["id"])
    return {
        "assignment": assignment.id,
        "case": case,
        "ontology_version": assignment.ontology_version,
        "findings": assignment.task.findings,
        "draft": assignment.draft,
    }


def how_many() -> int:
    """Two when the caller asks for `?prefetch=true`."""
    return 2 if request.args.get("prefetch", "").lower() in ("true", "1") else 1


def answer(given: list[Assignment], describe: Any = describe) -> ResponseReturnValue:
    """The answer to a `next` call: the first assignment, with any second as `upcoming`."""
    if not given:
        return "", 204
    upcoming = {"upcoming": describe(given[1]) if given[1:] else None} if how_many() > 1 else {}
    body: dict[str, Any] = describe(given[0]) | upcoming
    return body


@api.get("/assignments/<int:assignment>")
@allow(May.WORK_ON_OWN_ASSIGNMENT)
def show(assignment: Assignment) -> ResponseReturnValue:
    """One of the caller's assignments, with its case and draft."""
    return describe(assignment) | {"state": assignment.state}


@api.get("/assignments/<int:assignment>/series/<int:series_id>")
@allow(May.WORK_ON_OWN_ASSIGNMENT)
def images(assignment: Assignment, series_id: int) -> ResponseReturnValue:
    """The compressed slices that `?slices=3,4,2` names, joined in that order."""
    require_viewable(assignment)
    return material.slices_response(shown_series(assignment, series_id))


def sent_draft() -> dict[str, Any]:
    draft = request.get_json()
    if not isinstance(draft, dict):
        raise InputError("A draft is a JSON object.")
    try:
        json.dumps(draft, allow_nan=False)
    except ValueError as error:
        raise InputError("A draft's numbers must be finite.") from error
    return draft


@api.put("/assignments/<int:assignment>/draft")
@allow(May.WORK_ON_OWN_ASSIGNMENT, max_bytes=MAX_DRAFT_BYTES)
def save_draft(assignment: Assignment) -> ResponseReturnValue:
    """Store unsubmitted work, as any JSON object, and renew the lease.

    With `?unless_after=N`, a stored draft whose `changed_at` is above N stays, and is given back.
    """
    draft, known = sent_draft(), request.args.get("unless_after", type=int)
    with db.writing():
        stored = (assignment.draft or {}).get("changed_at")
        if known is not None and isinstance(stored, int) and stored > known:
            leases.renew(assignment)
            return {"state": assignment.state, "newer": assignment.draft}
        leases.save_draft(assignment, draft)
    return {"state": assignment.state}
