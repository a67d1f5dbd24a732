"""An assignment's unsubmitted masks, each of which is changed a stroke or a tool at a time."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NotRequired

from pydantic import JsonValue
from sqlalchemy import delete, select
from typing_extensions import TypedDict

from app.cases.models import Series
from app.core import db
from app.core.errors import ConflictError, NotFoundError
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, Shape
from app.projects.ontologies import versions
from app.questions import asking, kinds, objects, targets
from app.questions.context import Context
from app.questions.models import Answer, MaskDraft
from app.reading import reads
from app.reading.api import READING
from app.work import leases
from app.work.drafts import scrubbed
from app.work.models import Assignment, Purpose, State
from ontology import Question
from ontology.question import MASK
from radquorum.errors import InputError

MOST_MASKS = 500

Tool = Callable[[Mask, Geometry], Mask]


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


class DraftMask(TypedDict):
    finding: str
    question: str
    lesion: str
    revision: int
    mask: list[int]


class Slot(NamedTuple):
    """Where one of an assignment's masks is kept."""

    finding: str
    question: str
    #: The page's own name for a lesion, or empty for the question's one mask.
    lesion: str
    series: Series
    #: Every target has a slot for `mask`, whose revision also guards the draft's other fields.
    takes_mask: bool = True

    @property
    def shape(self) -> Shape:
        geometry = self.series.index["geometry"]
        return len(geometry["positions"]), geometry["rows"], geometry["columns"]


def questions_of(assignment: Assignment, context: Context) -> dict[str, list[Question]]:
    """What an assignment of any kind asks, by finding."""
    if assignment.purpose in READING:
        return asking.with_read(assignment, context)
    if (target := targets.of_assignment(assignment)) is None:
        raise NotFoundError(f"Assignment {assignment.id} is another kind of work.")
    is_current = assignment.purpose == Purpose.ADJUDICATION
    version = None if is_current else assignment.ontology_version
    return {target.finding: asking.of_target(target, version)}


def slot(
    assignment: Assignment, finding: str = "", question: str = MASK.id, lesion: str = ""
) -> Slot:
    """Only a read needs the `finding` named."""
    context, is_read = Context(assignment.case), assignment.purpose in READING
    if is_read and not finding:
        raise NotFoundError(f"Assignment {assignment.id} is a read. Name the finding to paint.")
    asked = questions_of(assignment, context)
    finding = finding or next(iter(asked))
    found = next((each for each in asked.get(finding, ()) if each.id == question), None)
    takes_mask = found is not None and kinds.of(found).takes_mask(of_lesion=bool(lesion))
    if not takes_mask and (is_read or finding not in asked or (question, lesion) != (MASK.id, "")):
        raise InputError(f"{question[:100]!r} takes no such mask in this assignment.")
    series = db.session().get_one(Series, context.series_id(found or MASK))
    return Slot(finding, question, lesion, series, takes_mask)


def _own(assignment: Assignment) -> dict[tuple[str, str, str], str]:
    """The keys of the masks that it has submitted, by the names of their slots."""
    if assignment.state != State.SUBMITTED:
        return {}
    given = db.session().scalars(select(Answer).filter_by(assignment_id=assignment.id)).all()
    read = reads.current(assignment) if given else None
    newest = read.revision if read else max((each.revision for each in given), default=0)
    tree = versions.tree(assignment.member.project)
    return {
        (answer.finding, question.id, lesion): key
        for answer in given
        if answer.revision == newest
        for question in asking.named(tree[answer.finding], answer.contents)
        if answer.contents[question.id] is not None
        for lesion, key in kinds.of(question).masks(answer.contents[question.id]).items()
    }


def start(assignment: Assignment, slot: Slot) -> Mask:
    """What a draft is before its first stroke: empty or, for an amendment, what was submitted."""
    key = _own(assignment).get((slot.finding, slot.question, slot.lesion))
    return objects.mask_at(key) if key else Mask.empty(slot.shape)


def _row(assignment: Assignment, slot: Slot) -> MaskDraft | None:
    return db.session().get(MaskDraft, (assignment.id, slot.finding, slot.question, slot.lesion))


def current(assignment: Assignment, slot: Slot, first: Mask | None = None) -> tuple[int, Mask]:
    """Its revision and its mask. Inside a transaction, give its `start` as `first`."""
    if draft := _row(assignment, slot):
        return draft.revision, Mask.decode(draft.data)
    return 0, start(assignment, slot) if first is None else first


def listed(assignment: Assignment) -> list[DraftMask]:
    """Each that has been painted, or that starts from a submitted mask."""
    found = {name: (0, objects.mask_at(key)) for name, key in _own(assignment).items()}
    for row in db.session().scalars(select(MaskDraft).filter_by(assignment_id=assignment.id)):
        found[row.finding, row.question, row.lesion] = row.revision, Mask.decode(row.data)
    return [
        DraftMask(finding=f, question=q, lesion=lesion, revision=revision, mask=mask.runs.tolist())
        for (f, q, lesion), (revision, mask) in sorted(found.items())
    ]


def store(assignment: Assignment, slot: Slot, revision: int, mask: Mask) -> None:
    if (row := _row(assignment, slot)) is None:
        if db.count(select(MaskDraft).filter_by(assignment_id=assignment.id)) >= MOST_MASKS:
            raise InputError(f"A draft may have up to {MOST_MASKS} masks.")
        row = MaskDraft(assignment_id=assignment.id, finding=slot.finding, question=slot.question)
        row.lesion = slot.lesion
    row.revision, row.data = revision, mask.encode()
    db.session().add(row)


def _renew(assignment: Assignment, amending: bool) -> None:
    """Painting one finding of a case keeps the leases on its others."""
    if not (amending and assignment.state == State.SUBMITTED):
        for each in (assignment, *targets.siblings(assignment)):
            leases.renew(each)


def _require_mask(slot: Slot) -> None:
    if not slot.takes_mask:
        raise InputError("This finding takes no mask.")


def _said(fields: Mapping[str, Any] | None) -> list[Any]:
    return [(fields or {}).get(name) or None for name in ("side", "not_seen", "comment", "answers")]


def save(
    assignment: Assignment,
    slot: Slot,
    *,
    base: int | None,
    paint: list[int],
    erase: list[int],
    fields: dict[str, Any] | None,
    amending: bool = False,
) -> SavedStroke:
    """Apply a stroke; a repeat does no harm. A stale caller changes nothing, and gets the draft."""
    if fields is not None and assignment.purpose in READING:
        raise InputError("A read's other fields are saved with its own draft. Leave them out.")
    painted, erased = (Mask.from_runs(runs, slot.shape) for runs in (paint, erase))
    fields, first = fields and scrubbed(assignment, fields), start(assignment, slot)

    def apply() -> SavedStroke:
        _renew(assignment, amending)
        revision, before = current(assignment, slot, first)
        after, stored = (before - erased) | painted, assignment.draft
        is_change = after != before or (fields is not None and _said(fields) != _said(stored))
        if base not in (None, revision):
            stale: SavedStroke = {"revision": revision, "mask": before.runs.tolist()}
            return {**stale, "refused": True, "fields": stored} if is_change else stale
        if after != before:
            _require_mask(slot)
        if fields is not None:
            assignment.draft = fields
        if is_change:
            store(assignment, slot, revision + 1, after)
        return {"revision": revision + is_change}

    return leases.holding(assignment, apply)


def transform(
    assignment: Assignment,
    slot: Slot,
    tool: Tool,
    *,
    amending: bool = False,
) -> MaskChange:
    """Run a tool on the draft, before it takes any lock. Answers with what it changed."""
    _require_mask(slot)
    geometry = objects.geometry_of(slot.series)
    base, before = current(assignment, slot)
    after = tool(before, geometry)

    def apply() -> None:
        _renew(assignment, amending)
        require_revision(assignment, slot, base)
        store(assignment, slot, base + 1, after)

    leases.holding(assignment, apply)
    return {
        "revision": base + 1,
        "paint": (after - before).runs.tolist(),
        "erase": (before - after).runs.tolist(),
        "volume_ml": after.volume_ml(geometry),
    }


def require_revision(assignment: Assignment, slot: Slot, revision: int | None) -> None:
    if revision is not None and revision != getattr(_row(assignment, slot), "revision", 0):
        raise ConflictError("The mask has changed in another window. Reload the page to see it.")


def discard(assignment: Assignment) -> None:
    db.require_held(Assignment, [assignment.id])
    db.session().connection().execute(delete(MaskDraft).filter_by(assignment_id=assignment.id))
