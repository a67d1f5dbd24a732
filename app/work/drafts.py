"""Unsubmitted work: its shape, and keeping an older copy from overwriting a newer one."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, StrictBool, StrictInt
from sqlalchemy import exists, select
from sqlalchemy.orm import undefer

from app.cases import identity
from app.core import db
from app.core.columns import later_table
from app.core.errors import ConflictError
from app.projects.models import Member
from app.work import leases
from app.work.models import Assignment, State

MAX_BYTES = 256 << 10
_MOST_LOST = 5

_Id = Annotated[str, Field(max_length=200)]
_Text = Annotated[str, Field(max_length=4000)]
_Plain = StrictBool | StrictInt | float | _Text | None
#: These change while someone only looks.
_PASSING = {"changed_at", "seconds", "active_seconds", "viewed", "blind", "basis"}
_DEEPEST = 8


def _shallow(value: Any, levels: int = _DEEPEST) -> Any:
    if isinstance(value, dict | list):
        if not levels:
            raise ValueError(f"Nest these up to {_DEEPEST} deep")
        for each in value.values() if isinstance(value, dict) else value:
            _shallow(each, levels - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("Give only finite numbers")
    return value


#: Answers to questions as a page has them so far, which may be half given. Masks are kept apart.
DraftAnswers = Annotated[dict[_Id, JsonValue], AfterValidator(_shallow)]


class Draft(BaseModel):
    """The fields that the pages use. A program may add its own: plain values, or lists of them."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
    __pydantic_extra__: dict[str, _Plain | list[_Plain]]

    changed_at: int = Field(0, ge=0, le=2**53, description="Grows with each change.")
    seconds: float = Field(0, ge=0)
    findings: list[_Id] = []
    none: bool = False
    comment: _Text = ""
    viewed: list[int] = []
    replaces: int | None = None
    marks: dict[_Id, _Id] = {}
    rest: bool = False
    basis: _Id = ""
    note: _Text = ""
    blind: bool = False
    ratings: dict[_Id, int] = {}
    answers: DraftAnswers = {}


def scrubbed(assignment: Assignment, draft: dict[str, Any]) -> dict[str, Any]:
    typed = {name: draft[name] for name in ("comment", "note") if draft.get(name)}
    return draft | {name: identity.scrub(assignment.case, text) for name, text in typed.items()}


def newer_than(assignment: Assignment, known: int | None) -> dict[str, Any] | None:
    """The stored draft, if it has changed since the one whose `changed_at` a caller knows."""
    if known is None or assignment.draft is None:
        return None
    return assignment.draft if assignment.draft.get("changed_at", 0) > known else None


def save(assignment: Assignment, draft: dict[str, Any], known: int | None) -> dict[str, Any] | None:
    """Store it, unless a newer one is stored: then give that. A submitted read takes the draft of
    its amendment."""
    draft = scrubbed(assignment, draft)

    def store() -> dict[str, Any] | None:
        if assignment.state != State.SUBMITTED:
            leases.renew(assignment)
        if (newer := newer_than(assignment, known)) is None:
            assignment.draft = draft
        return newer

    return leases.holding(assignment, store)


def require_latest(assignment: Assignment, known: int | None) -> None:
    if newer_than(assignment, known):
        raise ConflictError("You have worked on this case in another window since.")


def lost(member: Member) -> list[tuple[Assignment, str]]:
    """The member's latest half-done work that they cannot go on with, and why."""
    is_painted = exists().where(later_table("mask_drafts").c.assignment_id == Assignment.id)
    query = select(Assignment, is_painted).filter_by(member_id=member.id, state=State.LAPSED)
    query = query.where(Assignment.draft.is_not(None) | is_painted)
    query = query.where(Assignment.deferred_until.is_(None))
    latest = query.options(undefer(Assignment.draft)).order_by(Assignment.id.desc())
    return [
        (assignment, reason)
        for assignment, painted in db.session().execute(latest.limit(_MOST_LOST)).all()
        if painted or _says_anything(assignment.draft or {})
        if (reason := leases.why_lost(assignment))
    ]


def _says_anything(draft: dict[str, Any]) -> bool:
    return any(value for name, value in draft.items() if name not in _PASSING)
