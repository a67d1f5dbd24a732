"""Localising and settling, in the JSON API. docs/masks.md specifies runs."""

from functools import partial
from typing import Annotated, Any

from flask import g, request
from flask.typing import ResponseReturnValue
from pydantic import Field, StrictInt

from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.web import Body, api_blueprint
from app.imaging.masks import interpolation, regions
from app.localisation import (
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
from app.localisation.forms import uploaded
from app.localisation.models import Laterality, Target
from app.projects.models import Project
from app.projects.ontologies import versions
from app.work import disclosures
from app.work import routes as work
from app.work.models import Assignment, Purpose
from consensus.masks.segments import as_label

MAX_BODY_BYTES = 32 << 20
Runs = Annotated[
    list[StrictInt], Field(fail_fast=True, description="Voxels to skip, then to mark, in turn.")
]
Seconds = Annotated[float | None, Field(ge=0, le=1e6)]

api = api_blueprint("localisation", __name__)


class DraftFields(Body):
    side: Laterality | None = None
    not_seen: bool = False
    comment: str = Field("", max_length=4000)
    active_seconds: Seconds = None


class Stroke(Body):
    base: int | None = Field(None, description="The revision of the draft that the caller has.")
    paint: Runs = Field([])
    erase: Runs = Field([])
    fields: DraftFields | None = None


class Growth(Body):
    seed: list[int] = Field(min_length=3, max_length=3, description="Slice, row and column.")
    low: float
    high: float
    radius_mm: float = Field(60, gt=0, le=300)


class Interpolation(Body):
    axis: int = Field(0, ge=0, le=2, description="0 between slices, 1 rows and 2 columns.")


class Islands(Body):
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


@api.errorhandler(sides.SideQueryError)
def _query_side(error: sides.SideQueryError) -> ResponseReturnValue:
    return {"message": str(error), "detail": {}}, 428


def _target(assignment: Assignment, *purposes: Purpose) -> Target:
    target = targets.of_assignment(assignment)
    if target is None or (purposes and assignment.purpose not in purposes):
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")
    work.require_viewable(assignment)
    return target


def _describe(assignment: Assignment) -> dict[str, Any]:
    target = _target(assignment)
    finding = versions.tree(assignment.member.project)[target.finding]
    revision, mask = drafts.current(assignment, target)
    described = {
        "assignment": assignment.id,
        "finding": finding.id,
        "name": finding.name,
        "definition": finding.definition,
        "needs_side": target.needs_side,
        "needs_mask": target.needs_mask,
        "series": target.series_id,
        "draft": {"revision": revision, "mask": mask.runs.tolist(), "fields": assignment.draft},
    }
    if assignment.purpose == Purpose.ADJUDICATION:
        disclosures.record(g.user.id, [assignment.case_id])
        described |= results.overlaid(target, disputes.disputed_by(assignment))
    return described


def _answer(given: list[Assignment]) -> ResponseReturnValue:
    if not given:
        return "", 204
    case = work.describe(given[0])["case"]
    return {"assignment": given[0].id, "case": case, "targets": list(map(_describe, given))}


@api.post("/projects/<project>/localisation/next")
@allow(May.LABEL)
def next_case(project: Project) -> ResponseReturnValue:
    """A case, and in `targets` an assignment for each finding to localise on it."""
    return _answer(queue.next_for(g.member))


@api.post("/projects/<project>/localisation/disputes/next")
@allow(May.ADJUDICATE)
def next_dispute(project: Project) -> ResponseReturnValue:
    """A case, and in `targets` its disputed findings, with every reader's side and mask."""
    return _answer(disputes.next_for(g.member))


@api.get("/assignments/<int:assignment>/localisation")
@work.own_assignment()
def show(assignment: Assignment) -> ResponseReturnValue:
    """What to localise, and the draft."""
    return _describe(assignment)


@api.patch("/assignments/<int:assignment>/mask")
@work.own_assignment(MAX_BODY_BYTES)
@api.input(Stroke)
def stroke(assignment: Assignment, json_data: Stroke) -> ResponseReturnValue:
    """Change the draft by what was painted and erased, and renew the lease.

    With a stale `base` nothing changes, and the answer has the stored `mask`. If the call would
    have changed it, the answer also has the stored `fields`, and `refused` is true.
    """
    saved = drafts.save(assignment, _target(assignment), **json_data.model_dump(mode="json"))
    lost = work.lease_of(assignment).get("lost")
    return saved | ({"lost": lost} if lost else {})


@api.post("/assignments/<int:assignment>/mask/grow")
@work.own_assignment()
@api.input(Growth)
def grow(assignment: Assignment, json_data: Growth) -> ResponseReturnValue:
    """Add to the draft what joins a voxel, within a range of HU and a radius."""
    target = _target(assignment)
    values, options = objects.values_of(target.series), json_data.model_dump()
    return drafts.transform(
        assignment,
        target,
        lambda mask, geometry: mask | regions.grow_region(values, geometry, **options),
    )


@api.post("/assignments/<int:assignment>/mask/interpolate")
@work.own_assignment()
@api.input(Interpolation)
def interpolate(assignment: Assignment, json_data: Interpolation) -> ResponseReturnValue:
    """Fill the draft between its painted slices."""
    return drafts.transform(
        assignment, _target(assignment), partial(interpolation.interpolate, axis=json_data.axis)
    )


@api.post("/assignments/<int:assignment>/mask/islands")
@work.own_assignment()
@api.input(Islands)
def remove_islands(assignment: Assignment, json_data: Islands) -> ResponseReturnValue:
    """Remove the draft's small parts."""
    return drafts.transform(
        assignment, _target(assignment), partial(regions.remove_islands, **json_data.model_dump())
    )


@api.post("/assignments/<int:assignment>/mask/file")
@work.own_assignment(importing.MAX_FILE_BYTES)
def load_file(assignment: Assignment) -> ResponseReturnValue:
    """Replace the draft with the mask `file` of a form, or with its `label`."""
    target = _target(assignment)
    label = as_label(request.form.get("label"))
    mask = importing.read_mask(uploaded(), target.series, target.finding, label)
    return drafts.transform(assignment, target, lambda *_: mask)


@api.put("/assignments/<int:assignment>/localisation")
@work.own_assignment(MAX_BODY_BYTES)
@api.input(Localisation)
def submit(assignment: Assignment, json_data: Localisation) -> ResponseReturnValue:
    """Store a side and a mask, or "not seen". 428 queries a side that contradicts the mask."""
    answer = answers.submit(
        assignment, _target(assignment, Purpose.LOCALISATION), **json_data.checked(assignment)
    )
    return {"revision": answer.revision, "volume_ml": answer.volume_ml, "counted": answer.counted}


@api.put("/assignments/<int:assignment>/settlement")
@work.own_assignment(MAX_BODY_BYTES)
@api.input(Settlement)
def record_settlement(assignment: Assignment, json_data: Settlement) -> ResponseReturnValue:
    """Accept the fusion, pick a reader's mask, store an edit, or decide the finding absent."""
    disputes.settle(
        assignment, _target(assignment, Purpose.ADJUDICATION), **json_data.checked(assignment)
    )
    return {"state": assignment.state}


@api.post("/assignments/<int:assignment>/settlement/skip")
@work.own_assignment()
def skip(assignment: Assignment) -> ResponseReturnValue:
    """Leave a case's disputes to another adjudicator. If none takes them, they come back."""
    _target(assignment, Purpose.ADJUDICATION)
    disputes.put_aside(assignment)
    return "", 204
