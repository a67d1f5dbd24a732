"""Localising and settling, in the JSON API. docs/masks.md specifies runs."""

from functools import partial
from typing import Annotated, NotRequired

from flask import g
from flask.typing import ResponseReturnValue
from pydantic import Field, JsonValue, StrictInt
from typing_extensions import TypedDict

from app.cases.material import Material
from app.core.access import May, allow
from app.core.api import Input, Operations
from app.core.errors import NotFoundError
from app.imaging.masks import interpolation, regions
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import (
    answers,
    disputes,
    drafts,
    importing,
    objects,
    queue,
    results,
    sides,
    targets,
)
from app.questions.forms import MaskFile
from app.questions.models import Laterality, Target
from app.work import disclosures
from app.work import routes as work
from app.work.models import Assignment, Purpose
from consensus.masks.segments import as_label

MAX_BODY_BYTES = 32 << 20
Runs = Annotated[
    list[StrictInt], Field(fail_fast=True, description="Voxels to skip, then to mark, in turn.")
]
Seconds = Annotated[float | None, Field(ge=0, le=1e6)]

api = Operations("localisation", __name__)


class DraftFields(Input):
    side: Laterality | None = None
    not_seen: bool = False
    comment: str = Field("", max_length=4000)
    active_seconds: Seconds = None


class Stroke(Input):
    base: int | None = Field(None, description="The revision of the draft that the caller has.")
    paint: Runs = Field([])
    erase: Runs = Field([])
    fields: DraftFields | None = None


class Growth(Input):
    seed: list[int] = Field(min_length=3, max_length=3, description="Slice, row and column.")
    low: float
    high: float
    radius_mm: float = Field(60, gt=0, le=300)


class Interpolation(Input):
    axis: int = Field(0, ge=0, le=2, description="0 between slices, 1 rows and 2 columns.")


class Islands(Input):
    smaller_than_ml: float | None = Field(None, gt=0, description="Null keeps only the largest.")


class _Result(work.Submission):
    side: Laterality | None = None
    mask: Runs | None = Field(None, description="By default, the draft.")
    draft_revision: int | None = None
    confirmed: bool = Field(False, description="Keep a side that contradicts the mask.")


class Localisation(_Result):
    not_seen: bool = False
    replaces: int | None = Field(None, description="The revision that an amendment replaces.")
    comment: str = Field("", max_length=4000)
    active_seconds: Seconds = None


class Settlement(_Result):
    choice: disputes.Choice
    reader: str | None = Field(None, description="For the choice `reader`, their pseudonym.")
    note: str = Field("", max_length=4000)


class MaskDraftRecord(TypedDict):
    revision: int
    mask: list[int]
    fields: dict[str, JsonValue] | None


class TargetWork(TypedDict):
    """One finding to localise. Only an adjudicator is given `outcome` and `readers`."""

    assignment: int
    finding: str
    name: str
    definition: str
    needs_side: bool
    needs_mask: bool
    series: int
    draft: MaskDraftRecord
    outcome: NotRequired[results.DrawnOutcome | None]
    readers: NotRequired[list[results.DrawnAnswer]]


class MaskWork(TypedDict):
    assignment: int
    case: Material
    targets: list[TargetWork]


class StrokeReply(drafts.SavedStroke):
    lost: NotRequired[str]


class StoredLocalisation(TypedDict):
    revision: int
    volume_ml: float | None
    counted: bool


@api.errorhandler(sides.SideQueryError)
def _query_side(error: sides.SideQueryError) -> ResponseReturnValue:
    return {"message": str(error), "detail": {}}, 428


def _target(assignment: Assignment, *purposes: Purpose) -> Target:
    target = targets.of_assignment(assignment)
    if target is None or (purposes and assignment.purpose not in purposes):
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")
    work.require_viewable(assignment)
    return target


def _describe(assignment: Assignment) -> TargetWork:
    target = _target(assignment)
    finding = versions.tree(assignment.member.project)[target.finding]
    revision, mask = drafts.current(assignment, target)
    described: TargetWork = {
        "assignment": assignment.id,
        "finding": finding.id,
        "name": finding.name,
        "definition": finding.definition,
        "needs_side": target.needs_side,
        "needs_mask": target.needs_mask,
        "series": work.shown_id(assignment, target.series.id),
        "draft": {"revision": revision, "mask": mask.runs.tolist(), "fields": assignment.draft},
    }
    if assignment.purpose == Purpose.ADJUDICATION:
        disclosures.record(g.user.id, [assignment.case_id])
        return {**described, **results.overlaid(target, disputes.disputed_by(assignment))}
    return described


def _answer(given: list[Assignment]) -> MaskWork | None:
    if not given:
        return None
    case = work.describe(given[0])["case"]
    return {"assignment": given[0].id, "case": case, "targets": list(map(_describe, given))}


@api.post("/projects/<project>/localisation/next")
@allow(May.LABEL)
def next_case(project: Project) -> MaskWork | None:
    """A case, and in `targets` an assignment for each finding to localise on it."""
    return _answer(queue.next_for(g.member))


@api.post("/projects/<project>/localisation/disputes/next")
@allow(May.ADJUDICATE)
def next_dispute(project: Project) -> MaskWork | None:
    """A case, and in `targets` its disputed findings, with every reader's side and mask."""
    return _answer(disputes.next_for(g.member))


@api.get("/assignments/<int:assignment>/localisation")
@work.own_assignment()
def show(assignment: Assignment) -> TargetWork:
    """What to localise, and the draft."""
    return _describe(assignment)


@api.patch("/assignments/<int:assignment>/mask")
@work.own_assignment(MAX_BODY_BYTES)
def stroke(assignment: Assignment, body: Stroke) -> StrokeReply:
    """Change the draft by what was painted and erased, and renew the lease.

    With a stale `base` nothing changes, and the answer has the stored `mask`. If the call would
    have changed it, the answer also has the stored `fields`, and `refused` is true.
    """
    saved = drafts.save(assignment, _target(assignment), **body.model_dump(mode="json"))
    lost = work.lease_of(assignment).get("lost")
    return {**saved, "lost": lost} if lost else {**saved}


@api.post("/assignments/<int:assignment>/mask/grow")
@work.own_assignment()
def grow(assignment: Assignment, body: Growth) -> drafts.MaskChange:
    """Add to the draft what joins a voxel, within a range of HU and a radius."""
    target = _target(assignment)
    values, options = objects.values_of(target.series), body.model_dump()
    return drafts.transform(
        assignment,
        target,
        lambda mask, geometry: mask | regions.grow_region(values, geometry, **options),
    )


@api.post("/assignments/<int:assignment>/mask/interpolate")
@work.own_assignment()
def interpolate(assignment: Assignment, body: Interpolation) -> drafts.MaskChange:
    """Fill the draft between its painted slices."""
    return drafts.transform(
        assignment, _target(assignment), partial(interpolation.interpolate, axis=body.axis)
    )


@api.post("/assignments/<int:assignment>/mask/islands")
@work.own_assignment()
def remove_islands(assignment: Assignment, body: Islands) -> drafts.MaskChange:
    """Remove the draft's small parts."""
    return drafts.transform(
        assignment, _target(assignment), partial(regions.remove_islands, **body.model_dump())
    )


@api.post("/assignments/<int:assignment>/mask/file")
@work.own_assignment(importing.MAX_FILE_BYTES)
def load_file(assignment: Assignment, form: MaskFile) -> drafts.MaskChange:
    """Replace the draft with a mask from a file."""
    target = _target(assignment)
    mask = importing.read_mask(
        form.file.read(), target.series, target.finding, as_label(form.label)
    )
    return drafts.transform(assignment, target, lambda *_: mask)


@api.put("/assignments/<int:assignment>/localisation")
@work.own_assignment(MAX_BODY_BYTES)
def submit(assignment: Assignment, body: Localisation) -> StoredLocalisation:
    """Store a side and a mask, or "not seen". 428 queries a side that contradicts the mask."""
    answer = answers.submit(
        assignment, _target(assignment, Purpose.LOCALISATION), **body.checked(assignment)
    )
    return {"revision": answer.revision, "volume_ml": answer.volume_ml, "counted": answer.counted}


@api.put("/assignments/<int:assignment>/settlement")
@work.own_assignment(MAX_BODY_BYTES)
def record_settlement(assignment: Assignment, body: Settlement) -> work.Finished:
    """Accept the fusion, pick a reader's mask, store an edit, or decide the finding absent."""
    disputes.settle(
        assignment, _target(assignment, Purpose.ADJUDICATION), **body.checked(assignment)
    )
    return {"state": assignment.state}


@api.post("/assignments/<int:assignment>/settlement/skip")
@work.own_assignment()
def skip(assignment: Assignment) -> None:
    """Leave a case's disputes to another adjudicator. If none takes them, they come back."""
    _target(assignment, Purpose.ADJUDICATION)
    disputes.put_aside(assignment)
