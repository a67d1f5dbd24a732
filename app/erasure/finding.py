"""Which patient is meant, and who else, in any project, is or may be the same person."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import select

from app.cases import aliases, matching, patients
from app.cases.models import Case, Origin, Patient, Series
from app.core import db
from app.core.errors import ConflictError, NotFoundError
from app.projects.models import Project


class Match(NamedTuple):
    patient_id: int
    #: They have the same images. An equal id or UID may be another hospital's, or an anonymiser's.
    same_pixels: bool


def find(project: Project, name: str) -> Patient:
    """By their pseudonym or hospital id, or by a case's id, study UID or accession number."""
    session, name = db.session(), name.strip()
    case_ids = matching.candidates(project, [name]).get(name, [])
    ids = set(session.scalars(select(Case.patient_id).where(Case.id.in_(case_ids[:1000]))))
    ids.update(patients.with_id(project.id, name))
    found = [session.get_one(Patient, id_) for id_ in sorted(ids)[:20]]
    if not found:
        raise NotFoundError(
            f"{project} has no such patient. Give their hospital id, their or a case's id as "
            "the list of cases shows it, or a study's UID or accession number."
        )
    if len(found) > 1 and not all(map(patients.is_erased, found)):
        listed = ", ".join(each.name + " (erased)" * patients.is_erased(each) for each in found)
        raise ConflictError(
            f"That fits more than one patient: {listed}. Name one of these, or if they are one "
            "person, join them under Possible duplicates."
        )
    if not patients.cases_of(found[0].id):
        raise ConflictError(
            f"{found[0].name} was joined to another patient, and has no studies. Give their "
            "hospital id, or one of their cases."
        )
    return found[0]


def _other_projects(project_id: int) -> Collection[int]:
    return db.session().scalars(select(Project.id).where(Project.id != project_id)).all()


def with_id_elsewhere(project: Project, name: str) -> list[int]:
    """Hashes differ from project to project, so this takes the id as it was typed."""
    others = _other_projects(project.id)
    return [id_ for other in others for id_ in patients.with_id(other, name)]


def matches(patient: Patient, same_id: Iterable[int] = ()) -> list[Match]:
    """To be asked before the erasure, which destroys what it goes by."""
    session, theirs = db.session(), Case.patient_id == patient.id
    primary = list(session.scalars(select(Case.pixel_digest).where(theirs)))
    every = list(session.scalars(select(Series.digest).join(Series.case).where(theirs)))
    # Localizers may be alike, so the pixels must be a primary series on one side.
    same = select(Case.patient_id).select_from(Series).join(Series.case)
    same = same.where(Series.digest.in_(every), ~theirs)
    same = same.where(Series.digest.in_(primary) | (Series.digest == Case.pixel_digest))
    sources = session.scalars(select(Origin.source).join(Origin.case).where(theirs))
    uids = [uid for source in sources if (uid := (source or {}).get("study_uid"))]
    others = map(aliases.AliasKeys, _other_projects(patient.project_id))
    by_uid = aliases.cases_with(keys.uid(uid) for keys in others for uid in uids)
    case_ids = [case_id for ids in by_uid.values() for case_id in ids]
    similar = {*session.scalars(select(Case.patient_id).where(Case.id.in_(case_ids))), *same_id}
    found = dict.fromkeys(similar, False) | dict.fromkeys(session.scalars(same), True)
    return [Match(*each) for each in sorted(found.items())]


def remaining(found: Iterable[Collection[int]]) -> dict[Patient, bool]:
    """Those who are not erased, each with whether they have the same pixels."""
    left: dict[Patient, bool] = {}
    for patient_id, same_pixels in found:
        patient = patients.successor(db.session().get_one(Patient, patient_id))
        if not patients.is_erased(patient):
            left[patient] = left.get(patient, False) or bool(same_pixels)
    return left
