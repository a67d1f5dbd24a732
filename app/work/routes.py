"""What every kind of assignment has: its material, its images and its draft."""

from collections.abc import Callable
from typing import Any

from flask import g, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.cases import material
from app.cases.models import Series, Status
from app.core import db
from app.core.access import May, View, allow
from app.core.errors import ConflictError, ForbiddenError, NotFoundError
from app.core.installation import current
from app.core.web import Body, api_blueprint
from app.projects import guard
from app.projects.models import Project
from app.work import drafts, leases, offers
from app.work.models import Assignment, Purpose, State
from app.work.purposes import ROLE, VIEW
from radquorum.errors import InputError

api = api_blueprint("work", __name__)


def _admit(arguments: dict[str, Any]) -> None:
    """Replace a route's `assignment` number with the assignment, if it is the caller's own."""
    assignment = leases.find(arguments["assignment"])
    if assignment is None or assignment.member.user_id != g.user.id:
        raise NotFoundError(
            f"You have no assignment {arguments['assignment']}. Its case may have been withdrawn."
        )
    member, role = assignment.member, ROLE[assignment.purpose]
    if role not in member.roles:
        raise ForbiddenError(f"You are no longer {role} in this project.")
    guard.enter(member.project, member)
    arguments["assignment"] = assignment


def own_assignment(max_bytes: int | None = None) -> Callable[[View], View]:
    """In place of `allow`, for a route whose `assignment` must be the caller's own."""
    return allow(May.WORK_ON_OWN_ASSIGNMENT, max_bytes=max_bytes, admit=_admit)


class Submission(Body):
    """What every answer may say of what was on screen."""

    case: str | None = Field(default=None, description="The case's id. Another case's is refused.")
    draft_changed_at: int | None = Field(
        default=None,
        description="Of the last draft seen. Refused if a newer one is stored.",
    )

    def require_current(self, assignment: Assignment) -> None:
        if self.case is not None and self.case != assignment.case.name:
            raise ConflictError(
                f"This answer is for {self.case[:100]}, but assignment {assignment.id} is another "
                "case. Nothing was stored. Reload the page."
            )
        drafts.require_latest(assignment, self.draft_changed_at)

    def checked(self, assignment: Assignment) -> dict[str, Any]:
        """The answer's own fields, once it is known to be for this assignment as it stands."""
        self.require_current(assignment)
        return self.model_dump(exclude=set(Submission.model_fields))


def require_purpose(assignment: Assignment, *purposes: Purpose) -> None:
    if assignment.purpose not in purposes:
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")


def require_viewable(assignment: Assignment) -> None:
    # A study reader who could look at a rated case again would have no wash-out.
    rated = assignment.purpose == Purpose.STUDY and assignment.state == State.SUBMITTED
    if rated or assignment.state == State.SKIPPED or assignment.case.status != Status.READY:
        raise ForbiddenError("This case is no longer open to you. Take the next one.")
    if assignment.state != State.SUBMITTED or assignment.purpose == Purpose.ADJUDICATION:
        offers.require_fit(assignment)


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
    return _describe_given(assignment)


def _describe_given(assignment: Assignment) -> dict[str, Any]:
    """`leases.hand_out` has only just found it fit."""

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
        "findings": assignment.findings,
        "draft": assignment.draft,
    }


def how_many() -> int:
    """Two when the caller asks for `?prefetch=true`."""
    return 2 if request.args.get("prefetch", "").lower() in ("true", "1") else 1


def handed_out(
    given: list[Assignment], describe: Any = _describe_given, ahead: Any = None
) -> ResponseReturnValue:
    """The answer to a `next` call: the first assignment, with any second as `upcoming`.

    `ahead` describes that one, where it must show less.
    """
    if not given:
        return "", 204
    ahead = ahead or describe
    upcoming = {"upcoming": ahead(given[1]) if given[1:] else None} if how_many() > 1 else {}
    body: dict[str, Any] = describe(given[0]) | upcoming
    return body


@api.get("/assignments/<int:assignment>")
@own_assignment()
def show(assignment: Assignment) -> ResponseReturnValue:
    """One of the caller's assignments, with its case and draft."""
    return describe(assignment) | {"state": assignment.state}


@api.get("/assignments/<int:assignment>/series/<int:series_id>")
@own_assignment()
def images(assignment: Assignment, series_id: int) -> ResponseReturnValue:
    """The compressed slices that `?slices=3,4,2` names, joined in that order."""
    require_viewable(assignment)
    return material.slices_response(shown_series(assignment, series_id))


def lease_of(assignment: Assignment) -> dict[str, Any]:
    in_doubt = assignment.state == State.LAPSED or assignment.case.status != Status.READY
    lost = leases.why_lost(assignment) if in_doubt else None
    return {"state": assignment.state} | ({"lost": lost} if lost else {})


def store_draft(assignment: Assignment) -> ResponseReturnValue:
    try:
        sent = request.get_json()
    except RecursionError:
        raise InputError("A draft holds no nested objects.") from None
    newer = drafts.save(
        assignment, drafts.checked(sent), request.args.get("unless_after", type=int)
    )
    return lease_of(assignment) | ({"newer": newer} if newer else {})


@api.put("/assignments/<int:assignment>/draft")
@own_assignment(drafts.MAX_BYTES)
def save_draft(assignment: Assignment) -> ResponseReturnValue:
    """Store unsubmitted work, as a flat JSON object, and renew the lease.

    With `?unless_after=N`, a stored draft whose `changed_at` is above N stays, and is given back.
    """
    leases.require_unfinished(assignment)
    return store_draft(assignment)


@api.get("/assignments/<int:assignment>/lease")
@own_assignment()
def lease(assignment: Assignment) -> ResponseReturnValue:
    """The assignment's `state`. If work on it would no longer count, `lost` says why."""
    return lease_of(assignment)


@api.get("/projects/<project>/my/lost-work")
@allow(May.VIEW_PROJECT)
def lost_work(project: Project) -> ResponseReturnValue:
    """The caller's latest drafts that they cannot go on with, and why."""
    return [
        {"assignment": assignment.id, "case": assignment.case.name, "lost": reason}
        for assignment, reason in (drafts.lost(g.member) if g.member else ())
    ]
