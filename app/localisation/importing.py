"""Masks from other programs' files: NIfTI and DICOM SEG."""

import io
from typing import Any

from sqlalchemy import select

from app.cases.matching import match_cases
from app.cases.models import Case, Series, Status
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError
from app.imaging.masks.mask import Mask
from app.localisation import answers, objects, plans, sides, targets
from app.localisation.models import Laterality, Target
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.work import leases, offers
from app.work.models import Assignment
from radquorum.errors import InputError

MAX_FILE_BYTES = 512 << 20


def find_case(project: Project, name: str) -> Case:
    """By its id, or by a study UID, accession number or file name of its source."""
    found = match_cases(project, [name]).get(name)
    if found is None:
        raise InputError(f"{project} has no case {name[:100]!r}. Import its images first.")
    return db.session().get_one(Case, found)


def read_mask(data: bytes, series: Series, finding: str, label: int | None = None) -> Mask:
    """The mask of one finding. `label` is a NIfTI file's value, or the number of a segment."""
    # nibabel and pydicom's decoders are slow to load.
    from app.imaging.masks.nifti import read_nifti_mask

    if data[128:132] == b"DICM":
        mask = _read_segment(data, series, finding, label)
    else:
        compressed = data.startswith(b"\x1f\x8b")
        geometry = objects.geometry_of(series)
        mask = read_nifti_mask(io.BytesIO(data), geometry, compressed=compressed, label=label)
    if not mask:
        raise InputError("The mask is empty. Check the file, and the label if you gave one.")
    return mask


def _read_segment(data: bytes, series: Series, finding: str, label: int | None) -> Mask:
    from app.imaging.masks.seg import read_seg

    found = read_seg(data, objects.geometry_of(series))
    source = (series.source or {}).get("series_uid")
    ours = {source, objects.public_series_uid(series)}
    if source and found.series_uids and found.series_uids.isdisjoint(ours):
        raise InputError("The segmentation was drawn on another series. Check the case.")
    segments = found.segments
    if label is None:
        names = {finding.lower(), versions.tree(series.case.project)[finding].name.lower()}
        named = [
            number
            for number, each in segments.items()
            if len(segments) == 1 or names & {each.label.lower(), each.name.lower()}
        ]
        label = named[0] if len(named) == 1 else None
    if label not in segments:
        listed = ", ".join(
            f"{number} ({each.label})" for number, each in list(segments.items())[:20]
        )
        raise InputError(
            f"The file has the segments {listed}. Give the number of one as the label."
        )
    return segments[label].mask


def import_mask(
    case: Case,
    finding: str,
    reader: str,
    data: bytes,
    *,
    side: Laterality | None = None,
    label: int | None = None,
) -> dict[str, Any]:
    """Store a file as a reader's answer. The same file again changes nothing; another amends."""
    project = case.project
    finding = plans.resolve(project, finding)
    target = targets.find(case.id, finding)
    if case.status != Status.READY or case.primary_series_id is None:
        raise ConflictError(f"Case {case.name} is {case.status}, so it takes no masks.")
    started = target is not None and target.series_id is not None
    entry = versions.tree(project)[finding]
    needs_side, needs_mask = (
        (target.needs_side, target.needs_mask) if target and started else (entry.side, entry.mask)
    )
    if not needs_mask:
        raise InputError(f"{entry.name} takes a side only. Give it a mask in the ontology first.")
    if not 0 < len(reader := reader.strip()) <= 200:
        raise InputError("Name the reader whose work this is, in up to 200 characters.")
    series = db.session().get_one(
        Series, target.series_id if target and started else case.primary_series_id
    )
    mask = read_mask(data, series, finding, label)
    side = _side(series, mask, side) if needs_side else None
    with db.writing() as session:
        target = targets.find(case.id, finding)
        if target is None:
            session.add(
                target := Target(
                    project_id=project.id, case=case, finding=finding, is_positive=False
                )
            )
            session.flush()
        assignment = _assignment(target, _member(project, reader))
        answer = answers.latest(assignment)
        if answer is None or (answer.side, answers.mask_of(answer)) != (side, mask):
            given = answers.Given(side, mask, is_imported=True)
            answer = answers.store(assignment, target, given, answer.revision if answer else None)
            audit.record("masks.imported", case.name, project.id)
    return {
        "case": case.name,
        "finding": finding,
        "reader": answer.member.name,
        "revision": answer.revision,
        "side": answer.side,
        "volume_ml": answer.volume_ml,
    }


def _member(project: Project, name: str) -> Member:
    try:
        return members.find(project, name)
    except NotFoundError:
        return members.imported(project, name)


def _side(series: Series, mask: Mask, named: Laterality | None) -> Laterality | None:
    """The side that was named, or else the one that the mask plainly shows."""
    if named:
        sides.query(series, named, mask)
        return named
    shown = sides.shares_of(series, mask).side
    return Laterality(shown) if shown else None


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
