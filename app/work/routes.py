"""What every kind of assignment has: its material, its images and its draft."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Generic, NotRequired, TypeVar, cast

from flask import Response, g, url_for
from pydantic import Field, JsonValue
from typing_extensions import TypedDict

from app.cases import material
from app.cases.models import Series, Status
from app.core import db
from app.core.access import May, View, allow
from app.core.api import Input, Operations
from app.core.errors import ConflictError, ForbiddenError, NotFoundError
from app.core.installation import current
from app.projects import guard
from app.projects.models import Project
from app.work import drafts, leases, offers, shown
from app.work.models import Assignment, Purpose, State
from app.work.purposes import GATED, ROLE, VIEW
from radquorum.errors import InputError

api = Operations("work", __name__)

_Described = TypeVar("_Described")


class Work(TypedDict):
    """An assignment, with what a page needs to show it. It never tells the purpose."""

    assignment: int
    case: material.Material
    ontology_version: int
    #: Null when it asks about every leaf.
    findings: Sequence[str] | None
    draft: dict[str, JsonValue] | None


class OwnWork(Work):
    state: State


class Lease(TypedDict):
    state: State
    #: Why work on it would no longer count.
    lost: NotRequired[str]


class SavedDraft(Lease):
    newer: NotRequired[dict[str, JsonValue]]


class LostWork(TypedDict):
    assignment: int
    case: str
    lost: str


class Finished(TypedDict):
    state: State


class _Upcoming(TypedDict, Generic[_Described]):
    upcoming: NotRequired[_Described | None]


class Prefetch(Input):
    prefetch: bool = False
    """Reserve a second assignment too, and give it as `upcoming`."""

    @property
    def number(self) -> int:
        return 2 if self.prefetch else 1

    def upcoming(
        self, given: list[Assignment], describe: Callable[[Assignment], _Described]
    ) -> _Upcoming[_Described]:
        """What a `next` call adds to the first assignment that it gives."""
        return {"upcoming": describe(given[1]) if given[1:] else None} if self.prefetch else {}


class KnownDraft(Input):
    unless_after: int | None = None
    """A stored draft whose `changed_at` is above this stays, and is given back as `newer`."""


def _own(assignment_id: int) -> Assignment:
    assignment = leases.find(assignment_id)
    if assignment is None or assignment.member.user_id != g.user.id:
        raise NotFoundError(
            f"You have no assignment {assignment_id}. Its case may have been withdrawn."
        )
    return assignment


def _admit(arguments: dict[str, Any]) -> None:
    """Replace a route's `assignment` number with the assignment, if it is the caller's own."""
    assignment = _own(arguments["assignment"])
    member, role = assignment.member, ROLE[assignment.purpose]
    if role not in member.roles:
        raise ForbiddenError(f"You are no longer {role} in this project.")
    guard.enter(member.project, member)
    arguments["assignment"] = assignment


def own_assignment(max_bytes: int | None = None) -> Callable[[View], View]:
    """In place of `allow`, for a route whose `assignment` must be the caller's own."""

    def declare(view: View) -> View:
        @wraps(view)
        def call(assignment: Assignment, **arguments: Any) -> Any:
            assignment_id = assignment.id
            try:
                return view(assignment=assignment, **arguments)
            except InputError:
                _own(assignment_id)  # If it was erased meanwhile, that is the real reason.
                raise

        admitted = allow(May.WORK_ON_OWN_ASSIGNMENT, max_bytes=max_bytes, admit=_admit)
        return admitted(cast(View, call))

    return declare


class Submission(Input):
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


def shown_id(assignment: Assignment, series_id: int) -> int:
    """Series are numbered as they come, which would tell an old gold case from a live one."""
    if assignment.purpose in GATED:
        return int(current().keys.hash("series", str(series_id)), 16) % 10**9
    return series_id


def _withheld(assignment: Assignment) -> set[str]:
    """What is turned off goes at once, and what is turned on comes with the next assignment."""
    today = shown.withheld(assignment.member.project, assignment.purpose)
    return {*today, *(assignment.withheld or ())}


def shown_series(assignment: Assignment, given_id: int) -> Series:
    """The series that `describe` gave under this id."""
    view = VIEW[assignment.purpose]
    for series_id in material.series_ids(assignment.case, view, _withheld(assignment)):
        if shown_id(assignment, series_id) == given_id:
            return db.session().get_one(Series, series_id)
    raise NotFoundError("This assignment has no such series.")


def describe(assignment: Assignment) -> Work:
    require_viewable(assignment)
    return describe_given(assignment)


def describe_given(assignment: Assignment) -> Work:
    """`leases.hand_out` has only just found it fit."""

    def url_of(series_id: int) -> str:
        given_id = shown_id(assignment, series_id)
        return url_for("work_api.images", assignment=assignment.id, series_id=given_id)

    case = material.describe(
        assignment.case, VIEW[assignment.purpose], url_of, _withheld(assignment)
    )
    related = (each for study in case["related"] for each in study["series"])
    for series in (*case["series"], *related):
        series["id"] = shown_id(assignment, series["id"])
    return {
        "assignment": assignment.id,
        "case": case,
        "ontology_version": assignment.ontology_version,
        "findings": assignment.findings,
        "draft": assignment.draft,
    }


@api.get("/assignments/<int:assignment>")
@own_assignment()
def show(assignment: Assignment) -> OwnWork:
    """One of the caller's assignments, with its case and draft."""
    return {**describe(assignment), "state": assignment.state}


@api.get("/assignments/<int:assignment>/series/<int:series_id>", gives=[material.SLICES_TYPE])
@own_assignment()
def images(assignment: Assignment, series_id: int, query: material.Slices) -> Response:
    """A series' compressed slices, joined in the order asked."""
    require_viewable(assignment)
    series = shown_series(assignment, series_id)
    response = material.slices_response(series, query)
    if assignment.has_fetched_images is False and series.case_id == assignment.case_id:
        leases.holding(assignment, lambda: setattr(assignment, "has_fetched_images", True))
    return response


def lease_of(assignment: Assignment) -> Lease:
    in_doubt = assignment.state == State.LAPSED or assignment.case.status != Status.READY
    lost = leases.why_lost(assignment) if in_doubt else None
    return {"state": assignment.state, "lost": lost} if lost else {"state": assignment.state}


def store_draft(assignment: Assignment, draft: drafts.Draft, known: KnownDraft) -> SavedDraft:
    newer = drafts.save(assignment, draft.model_dump(exclude_unset=True), known.unless_after)
    saved: SavedDraft = {**lease_of(assignment)}
    return {**saved, "newer": newer} if newer else saved


@api.put("/assignments/<int:assignment>/draft")
@own_assignment(drafts.MAX_BYTES)
def save_draft(assignment: Assignment, body: drafts.Draft, query: KnownDraft) -> SavedDraft:
    """Store unsubmitted work, as a flat JSON object, and renew the lease."""
    leases.require_unfinished(assignment)
    return store_draft(assignment, body, query)


@api.get("/assignments/<int:assignment>/lease")
@own_assignment()
def lease(assignment: Assignment) -> Lease:
    """The assignment's `state`. If work on it would no longer count, `lost` says why."""
    return lease_of(assignment)


@api.get("/projects/<project>/my/lost-work")
@allow(May.VIEW_PROJECT)
def lost_work(project: Project) -> list[LostWork]:
    """The caller's latest drafts that they cannot go on with, and why."""
    return [
        {"assignment": assignment.id, "case": assignment.case.name, "lost": reason}
        for assignment, reason in (drafts.lost(g.member) if g.member else ())
    ]
