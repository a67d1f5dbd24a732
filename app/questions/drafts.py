"""An assignment's unsubmitted mask, which is changed a stroke or a tool at a time."""

from collections.abc import Callable, Mapping
from typing import Any, NotRequired

from pydantic import JsonValue
from sqlalchemy import delete, select
from typing_extensions import TypedDict

from app.core import db
from app.core.errors import ConflictError
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, Shape
from app.questions import objects, targets
from app.questions.models import MaskDraft, Target
from app.work import leases
from app.work.drafts import scrubbed
from app.work.models import Assignment
from radquorum.errors import InputError


class SavedStroke(TypedDict):
    revision: int
    #: The stored mask, for a caller whose own is stale.
    mask: NotRequired[list[int]]
    #: The stale call would have changed the draft, whose stored `fields` these are.
    refused: NotRequired[bool]
    fields: NotRequired[dict[str, JsonValue] | None]


class MaskChange(TypedDict):
    revision: int
    paint: list[int]
    erase: list[int]
    volume_ml: float


def shape_of(target: Target) -> Shape:
    geometry = target.series.index["geometry"]
    return len(geometry["positions"]), geometry["rows"], geometry["columns"]


def current(assignment: Assignment, target: Target) -> tuple[int, Mask]:
    draft = db.session().get(MaskDraft, assignment.id)
    return (draft.revision, Mask.decode(draft.data)) if draft else (0, Mask.empty(shape_of(target)))


def _store(assignment: Assignment, revision: int, mask: Mask) -> None:
    db.session().merge(
        MaskDraft(assignment_id=assignment.id, revision=revision, data=mask.encode())
    )


def _renew(assignment: Assignment) -> None:
    """Painting one finding of a case keeps the leases on its others."""
    for each in (assignment, *targets.siblings(assignment)):
        leases.renew(each)


def _require_mask(target: Target) -> None:
    if not target.needs_mask:
        raise InputError("This finding takes a side only, and no mask.")


def _said(fields: Mapping[str, Any] | None) -> list[Any]:
    return [(fields or {}).get(name) or None for name in ("side", "not_seen", "comment")]


def save(
    assignment: Assignment,
    target: Target,
    *,
    base: int | None,
    paint: list[int],
    erase: list[int],
    fields: dict[str, Any] | None,
) -> SavedStroke:
    """Apply a stroke; a repeat does no harm. A stale caller changes nothing, and gets the draft."""
    painted, erased = (Mask.from_runs(runs, shape_of(target)) for runs in (paint, erase))
    fields = fields and scrubbed(assignment, fields)

    def apply() -> SavedStroke:
        _renew(assignment)
        revision, before = current(assignment, target)
        after, stored = (before - erased) | painted, assignment.draft
        is_change = after != before or (fields is not None and _said(fields) != _said(stored))
        if base not in (None, revision):
            stale: SavedStroke = {"revision": revision, "mask": before.runs.tolist()}
            return {**stale, "refused": True, "fields": stored} if is_change else stale
        if after != before:
            _require_mask(target)
        if fields is not None:
            assignment.draft = fields
        if is_change:
            _store(assignment, revision + 1, after)
        return {"revision": revision + is_change}

    return leases.holding(assignment, apply)


def transform(
    assignment: Assignment, target: Target, tool: Callable[[Mask, Geometry], Mask]
) -> MaskChange:
    """Run a tool on the draft, before it takes any lock. Answers with what it changed."""
    _require_mask(target)
    geometry = objects.geometry_of(target.series)
    base, before = current(assignment, target)
    after = tool(before, geometry)

    def store() -> None:
        _renew(assignment)
        require_revision(assignment, base)
        _store(assignment, base + 1, after)

    leases.holding(assignment, store)
    return {
        "revision": base + 1,
        "paint": (after - before).runs.tolist(),
        "erase": (before - after).runs.tolist(),
        "volume_ml": after.volume_ml(geometry),
    }


def require_revision(assignment: Assignment, revision: int | None) -> None:
    stored = db.session().scalar(select(MaskDraft.revision).filter_by(assignment_id=assignment.id))
    if revision not in (None, stored or 0):
        raise ConflictError("The mask has changed in another window. Reload the page to see it.")


def discard(assignment: Assignment) -> None:
    db.require_held(Assignment, [assignment.id])
    db.session().connection().execute(delete(MaskDraft).filter_by(assignment_id=assignment.id))
