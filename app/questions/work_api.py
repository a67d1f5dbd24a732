"""Answering and painting, in the JSON API. docs/questions.md has the form of each answer."""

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
    asking,
    drafts,
    importing,
    objects,
    proposals,
    results,
    showing,
    sides,
    targets,
    with_reads,
)
from app.questions.context import Context
from app.questions.forms import MaskFile
from app.questions.kinds import together
from app.questions.kinds.records import AskedQuestion
from app.questions.models import Laterality, Target
from app.reading import reads
from app.reading.api import READING
from app.work import disclosures
from app.work import routes as work
from app.work.drafts import DraftAnswers
from app.work.models import Assignment, Purpose, State
from consensus.masks.segments import as_label
from ontology.question import MASK, SIDE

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
    answers: DraftAnswers = Field({})


class Painted(Input):
    """Which of an assignment's masks."""

    question: str = Field(MASK.id, max_length=200)
    lesion: str = Field("", pattern=r"^[\w-]{0,40}$", description="The caller's own name for it.")
    finding: str = Field("", max_length=200, description="Needed only in a read.")
    amending: bool = Field(False, description="The assignment is submitted, and being amended.")

    def of(self, assignment: Assignment) -> drafts.Slot:
        slot = drafts.slot(assignment, self.finding, self.question, self.lesion)
        work.require_viewable(assignment)
        return slot

    def transform(self, assignment: Assignment, tool: drafts.Tool) -> drafts.MaskChange:
        return drafts.transform(assignment, self.of(assignment), tool, amending=self.amending)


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


class SideAndMask(work.Submission):
    side: Laterality | None = None
    mask: Runs | None = Field(None, description="By default, the draft.")
    draft_revision: int | None = None
    confirmed: bool = Field(False, description="Keep a side that contradicts the mask.")


class Localisation(SideAndMask):
    answers: showing.Answers = Field({}, description="By question id. Null is “cannot tell”.")
    not_seen: bool = False
    replaces: int | None = Field(None, description="The revision that an amendment replaces.")
    comment: str = Field("", max_length=4000)
    active_seconds: Seconds = None


class MaskDraftRecord(TypedDict):
    revision: int
    mask: list[int]
    fields: dict[str, JsonValue] | None


class OwnAnswers(TypedDict):
    revision: int
    answers: showing.Answers
    not_seen: bool
    comment: str


class TargetWork(TypedDict):
    """Some questions about one finding. Only an adjudicator is given `outcome` and `readers`."""

    assignment: int
    finding: str
    name: str
    definition: str
    needs_side: bool
    needs_mask: bool
    series: int
    questions: list[AskedQuestion]
    draft: MaskDraftRecord
    masks: list[drafts.DraftMask]
    #: Its mask began as a model's proposal.
    is_proposed: bool
    #: What its holder has submitted.
    own: OwnAnswers | None
    outcome: NotRequired[results.DrawnOutcome | None]
    readers: NotRequired[list[results.DrawnAnswer]]


class MaskWork(TypedDict):
    assignment: int
    case: Material
    targets: list[TargetWork]


class ReadQuestions(TypedDict):
    """What a read asks about a finding when that, or any kind of it, is ticked."""

    findings: dict[str, list[AskedQuestion]]
    #: The answers that were submitted, by finding.
    own: dict[str, showing.Answers]
    masks: list[drafts.DraftMask]


class StrokeReply(drafts.SavedStroke):
    lost: NotRequired[str]


class StoredLocalisation(TypedDict):
    revision: int
    volume_ml: float | None
    counted: bool


@api.app_errorhandler(sides.SideQueryError)
def _query_side(error: sides.SideQueryError) -> ResponseReturnValue:
    return {"message": str(error), "detail": {}}, 428


def target_of(assignment: Assignment, *purposes: Purpose) -> Target:
    target = targets.of_assignment(assignment)
    if target is None or (purposes and assignment.purpose not in purposes):
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")
    work.require_viewable(assignment)
    return target


def _describe(assignment: Assignment) -> TargetWork:
    target, context = target_of(assignment), Context(assignment.case)
    finding = versions.tree(assignment.member.project)[target.finding]
    questions = drafts.questions_of(assignment, context)[finding.id]
    ids, shown_id = {each.id for each in questions}, partial(work.shown_id, assignment)
    proposals.offer(assignment, target)
    revision, mask = drafts.current(assignment, drafts.slot(assignment))
    described: TargetWork = {
        "assignment": assignment.id,
        "finding": finding.id,
        "name": finding.name,
        "definition": finding.definition,
        "needs_side": SIDE.id in ids,
        "needs_mask": MASK.id in ids,
        "series": shown_id(target.series.id),
        "questions": asking.described(questions, context, shown_id),
        "draft": {"revision": revision, "mask": mask.runs.tolist(), "fields": assignment.draft},
        "masks": drafts.listed(assignment),
        "is_proposed": proposals.started_from(assignment) is not None,
        "own": None,
    }
    if assignment.state == State.SUBMITTED and (own := answers.latest(assignment)):
        described["own"] = {
            "revision": own.revision,
            "answers": together.shown(questions, own.contents, context),
            "not_seen": own.not_seen,
            "comment": own.comment,
        }
    if assignment.purpose == Purpose.ADJUDICATION:
        disclosures.record(g.user.id, [assignment.case_id])
        return {**described, **results.overlaid(target, targets.disputed_by(assignment))}
    return described


def describe_all(given: list[Assignment]) -> MaskWork:
    """One case's assignments. It is called outside any transaction."""
    case = work.describe(given[0])["case"]
    return {"assignment": given[0].id, "case": case, "targets": list(map(_describe, given))}


@api.get("/projects/<project>/last-answers")
@allow(May.LABEL)
def last_answers(project: Project) -> MaskWork:
    """The case that the caller last answered about afterwards, while that can be amended."""
    return describe_all(answers.last_amendable(g.member))


@api.get("/assignments/<int:assignment>/questions")
@work.own_assignment()
def read_questions(assignment: Assignment) -> ReadQuestions:
    """The questions that come with a read."""
    work.require_purpose(assignment, *READING)
    work.require_viewable(assignment)
    context, shown_id = Context(assignment.case), partial(work.shown_id, assignment)
    asked = asking.with_read(assignment, context)
    read = reads.current(assignment) if assignment.state == State.SUBMITTED else None
    own = with_reads.of(read) if read else {}
    return {
        "findings": {id_: asking.described(each, context, shown_id) for id_, each in asked.items()},
        "own": {id_: together.shown(asked[id_], each, context) for id_, each in own.items()},
        "masks": drafts.listed(assignment),
    }


@api.get("/assignments/<int:assignment>/localisation")
@work.own_assignment()
def show(assignment: Assignment) -> TargetWork:
    """What to answer, and the draft."""
    return _describe(assignment)


@api.patch("/assignments/<int:assignment>/mask")
@work.own_assignment(MAX_BODY_BYTES)
def stroke(assignment: Assignment, body: Stroke, query: Painted) -> StrokeReply:
    """Change the draft by what was painted and erased, and renew the lease.

    With a stale `base` nothing changes, and the answer has the stored `mask`. If the call would
    have changed it, the answer also has the stored `fields`, and `refused` is true.
    """
    change = body.model_dump(mode="json")
    saved = drafts.save(assignment, query.of(assignment), amending=query.amending, **change)
    lost = work.lease_of(assignment).get("lost")
    return {**saved, "lost": lost} if lost else {**saved}


@api.post("/assignments/<int:assignment>/mask/grow")
@work.own_assignment()
def grow(assignment: Assignment, body: Growth, query: Painted) -> drafts.MaskChange:
    """Add to the draft what joins a voxel, within a range of HU and a radius."""
    values, options = objects.values_of(query.of(assignment).series), body.model_dump()
    return query.transform(
        assignment,
        lambda mask, geometry: mask | regions.grow_region(values, geometry, **options),
    )


@api.post("/assignments/<int:assignment>/mask/interpolate")
@work.own_assignment()
def interpolate(assignment: Assignment, body: Interpolation, query: Painted) -> drafts.MaskChange:
    """Fill the draft between its painted slices."""
    return query.transform(assignment, partial(interpolation.interpolate, axis=body.axis))


@api.post("/assignments/<int:assignment>/mask/islands")
@work.own_assignment()
def remove_islands(assignment: Assignment, body: Islands, query: Painted) -> drafts.MaskChange:
    """Remove the draft's small parts."""
    return query.transform(assignment, partial(regions.remove_islands, **body.model_dump()))


@api.post("/assignments/<int:assignment>/mask/file")
@work.own_assignment(importing.MAX_FILE_BYTES)
def load_file(assignment: Assignment, form: MaskFile, query: Painted) -> drafts.MaskChange:
    """Replace the draft with a mask from a file."""
    slot = query.of(assignment)
    mask = importing.read_mask(form.file.read(), slot.series, slot.finding, as_label(form.label))
    return query.transform(assignment, lambda *_: mask)


@api.put("/assignments/<int:assignment>/localisation")
@work.own_assignment(MAX_BODY_BYTES)
def submit(assignment: Assignment, body: Localisation) -> StoredLocalisation:
    """Store the answers, or "not seen". 428 queries a side that contradicts the mask."""
    target = target_of(assignment, Purpose.LOCALISATION)
    answer = answers.submit(assignment, target, **body.checked(assignment))
    # An answer that is marked against a key must look as if it counts.
    counted = assignment.place is not None
    return {"revision": answer.revision, "volume_ml": answer.volume_ml, "counted": counted}
