"""Masks from other programs' files, as readers' answers."""

import io
from contextlib import suppress
from pathlib import Path

from sqlalchemy import func, select
from typing_extensions import TypedDict

from app.cases.matching import match_cases
from app.cases.models import Case, Series, Status
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.imaging.masks.mask import Mask
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions import answers, asking, objects, plans, sides, targets
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.models import FIXED, Answer, Laterality, Stage, Target
from app.work import leases, offers
from app.work.models import Assignment
from consensus.masks.segments import Label
from ontology import Finding, OntologyError
from ontology.question import MASK, SIDE
from radquorum.errors import InputError
from radquorum.voxels.contents import Beside
from radquorum.voxels.reader import beside_path

MAX_FILE_BYTES = 512 << 20


class ImportedMask(TypedDict):
    case: str
    finding: str
    reader: str
    revision: int
    side: Laterality | None
    volume_ml: float | None
    unused_because: str | None


def find_case(project: Project, name: str) -> Case:
    """By its id, or by a study UID, accession number or file name of its source."""
    found = match_cases(project, [name]).get(name)
    if found is None:
        raise InputError(f"{project} has no case {name[:100]!r}. Import its images first.")
    return db.session().get_one(Case, found)


def read_mask(
    data: bytes,
    series: Series,
    finding: str,
    label: Label | None = None,
    beside: Beside | None = None,
) -> Mask:
    """The mask of one finding: that of the `label`, or the only one, or the one named after it."""
    from app.imaging.masks import reading  # nibabel and pydicom's decoders are slow to load.

    def is_wanted(name: str) -> bool:
        with suppress(OntologyError):
            return versions.tree(series.case.project).resolve(name) == finding
        return False

    source = (series.source or {}).get("series_uid")
    mask = reading.read_mask(
        io.BytesIO(data),
        objects.geometry_of(series),
        label=label,
        is_wanted=is_wanted,
        beside=beside,
        series_uids={source, objects.public_series_uid(series)} if source else (),
    )
    if not mask:
        raise InputError("The mask is empty. Check the file, and the label if you gave one.")
    mask.require_fusable()
    return mask


def import_file(
    case: Case,
    finding: str,
    reader: str,
    path: Path,
    *,
    side: Laterality | None = None,
    label: Label | None = None,
) -> ImportedMask:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over {MAX_FILE_BYTES >> 20} MB. Compress it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return import_mask(
        case, finding, reader, data, side=side, label=label, beside=beside_path(path)
    )


def import_mask(
    case: Case,
    finding: str,
    reader: str,
    data: bytes,
    *,
    side: Laterality | None = None,
    label: Label | None = None,
    beside: Beside | None = None,
) -> ImportedMask:
    """Store a file as a reader's answer. The same file again changes nothing; another amends."""
    project = case.project
    finding = plans.resolve(project, finding)
    if case.status != Status.READY or case.primary_series_id is None:
        raise ConflictError(f"Case {case.name} is {case.status}, so it takes no masks.")
    entry, context = versions.tree(project)[finding], Context(case)
    if MASK.id not in (each.id for each in entry.asked):
        raise InputError(f"{entry.name} takes no mask. Give it one in the ontology first.")
    if not 0 < len(reader := reader.strip()) <= 200:
        raise InputError("Name the reader whose work this is, in up to 200 characters.")
    series = db.session().get_one(Series, case.primary_series_id)
    mask = read_mask(data, series, finding, label, beside)
    questions = asking.named(entry, _questions(case, entry))
    given: dict[str, object] = {MASK.id: mask}
    if len(questions) > 1 and (shown := side or sides.shares_of(series, mask).side):
        given[SIDE.id] = shown
    contents = together.check(questions, given, context, whole=False)
    if side:
        sides.query(contents, context, "Check the file, or give no side to take the mask's.")
    answer = _earlier(case, finding, reader)
    # A side that was only read off the same mask never replaces the one that the reader gave.
    is_new_side = side and answer and contents.get(SIDE.id) != answer.side
    if not answer or answers.mask_of(answer) != mask or is_new_side:
        replaces = answer.revision if answer else None
        # The reader's answers to the target's other questions stay.
        others = answer.contents.keys() - {SIDE.id, MASK.id} if answer else ()
        contents |= {id_: answer.contents[id_] for id_ in others if answer}
        with context.storing(), db.writing():
            target = _target(case, entry)
            answer = Answer(questions=target.questions, contents=contents, is_imported=True)
            assignment = _assignment(target, _member(project, reader))
            answers.record(assignment, target, answer, replaces, context)
            audit.record("masks.imported", case.name, project.id)
    return {
        "case": case.name,
        "finding": finding,
        "reader": answer.member.name,
        "revision": answer.revision,
        "side": answer.side,
        "volume_ml": answer.volume_ml,
        "unused_because": _unused_because(answer, entry.name),
    }


def _unused_because(answer: Answer, finding: str) -> str | None:
    if not (answer.target and answer.target.is_positive):
        return (
            f"{finding} is not positive on this case. The mask is kept, and is fused and released "
            "only if the case's reads or a decision make the finding positive."
        )
    if not answer.counted:
        return "This reader's work does not count. The mask is kept, but is not fused or released."
    return None


def _earlier(case: Case, finding: str, reader: str) -> Answer | None:
    try:
        member = members.find(case.project, reader)
    except NotFoundError:
        return None
    if (target := targets.find(case.id, finding, MASK.id)) is None:
        return None
    query = select(Answer).filter_by(target_id=target.id, member_id=member.id)
    return db.session().scalar(query.order_by(Answer.revision.desc()).limit(1))


def _questions(case: Case, entry: Finding) -> tuple[str, ...]:
    """The mask, and the side if that goes with it."""
    fixed = [each.questions for each in targets.of_case(case.id, entry.id) if each.stage in FIXED]
    free = [q.id for q in entry.asked if not any(q.id in each for each in fixed)]
    with_mask = next((each for each in fixed if MASK.id in each), free)
    return tuple(id_ for id_ in (SIDE.id, MASK.id) if id_ in with_mask)


def _target(case: Case, entry: Finding) -> Target:
    """The one with the mask. A new one has no other questions, since a file cannot answer them."""
    target = targets.find(case.id, entry.id, MASK.id)
    if target is None or target.stage == Stage.WAITING:
        last = select(func.max(Target.round)).filter_by(case_id=case.id, finding=entry.id)
        number = max(db.session().scalar(last) or 0, 0) + 1
        questions = _questions(case, entry)
        target = target or Target(
            project_id=case.project_id, case=case, finding=entry.id, round=number, is_positive=False
        )
        target.questions, target.stage = questions, Stage.WAITING
        db.session().add(target)
        db.session().flush()
    return target


def _member(project: Project, name: str) -> Member:
    try:
        return members.find(project, name)
    except NotFoundError:
        return members.imported(project, *members.as_imported_before(project, [name]))


def _assignment(target: Target, member: Member) -> Assignment:
    """The reader's own, or a new one."""
    task = targets.task_of(target)
    held = db.session().scalar(select(Assignment).filter_by(task_id=task.id, member_id=member.id))
    if held is not None:
        return held
    person = offers.Person.of(member)
    if not db.session().scalar(select(offers.keeps_one_role(person, task.purpose, task.case_id))):
        raise ConflictError(
            f"{member.name} has met this patient in another role. Name another reader."
        )
    return leases.claim(task, member, by_manager=True)
