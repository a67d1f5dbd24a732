"""What an erasure would do or has done, for pages, the API and the command."""

from collections.abc import Collection, Iterable
from typing import Any, NotRequired

from sqlalchemy import select
from typing_extensions import TypedDict

from app.assistance import weights
from app.cases import duplicates, patients
from app.cases.models import Case, Origin, Patient
from app.core import db
from app.core.api import Moment
from app.erasure import copies, finding, urgent
from app.erasure.models import Erasure
from app.projects.models import Project


class Elsewhere(TypedDict):
    """Only an administrator is told the project and the patient."""

    same_pixels: bool
    project: NotRequired[str]
    patient: NotRequired[str]


class Remaining(TypedDict):
    same_pixels_elsewhere: list[str]
    possible_duplicates: list[str]
    other_projects: list[Elsewhere]


class Preview(Remaining):
    patient: str
    cases: list[str]
    is_erased: bool
    #: Why they cannot be erased yet, if that is so.
    obstacle: str | None
    copies: list[str]


class ErasureRecord(Remaining):
    patient: str
    cases: list[str]
    erased_at: Moment
    erased_by: str
    finished: bool
    releases: list[str]
    analyses: int
    #: Those whose weights have learnt from an erased patient, and so no longer leave.
    models: list[str]
    copies: list[str]


def _case_names(patient: Patient) -> list[str]:
    query = select(Case.name).filter_by(patient_id=patient.id).order_by(Case.id)
    return list(db.session().scalars(query))


def _others(
    patient: Patient,
    matches: Iterable[Collection[int]],
    pairs: Iterable[duplicates.Pair] | None,
    *,
    named: bool,
) -> Remaining:
    """Only an administrator may learn which other projects there are, so only if `named`."""
    session, left = db.session(), finding.remaining(matches)
    here = [other for other in left if other.project_id == patient.project_id]
    elsewhere = [
        Elsewhere(
            same_pixels=same_pixels,
            project=session.get_one(Project, other.project_id).name,
            patient=other.name,
        )
        if named
        else Elsewhere(same_pixels=same_pixels)
        for other, same_pixels in left.items()
        if other not in here
    ]
    pairs = duplicates.open_pairs(patient.project_id) if pairs is None else pairs
    similar = (
        session.get_one(Patient, sum(two) - patient.id) for two in pairs if patient.id in two
    )
    return {
        "same_pixels_elsewhere": [name for other in here for name in _case_names(other)],
        "possible_duplicates": [other.name for other in similar],
        "other_projects": elsewhere,
    }


def preview(patient: Patient, given: str, *, named: bool) -> Preview:
    session, names = db.session(), _case_names(patient)
    project = session.get_one(Project, patient.project_id)
    matches: list[Any] = finding.matches(patient, finding.with_id_elsewhere(project, given))
    if earlier := session.get(Erasure, patient.id):
        matches += earlier.matches
    hashes = select(Origin.study_hash).join(Origin.case).where(Case.patient_id == patient.id)
    held = copies.holding(project.id, names, list(filter(None, session.scalars(hashes))))
    return {
        "patient": patient.name,
        "cases": names,
        "is_erased": patients.is_erased(patient),
        "obstacle": urgent.obstacle(patient),
        "copies": [path.name for path in held],
        **_others(patient, matches, None, named=named),
    }


def as_record(
    erasure: Erasure, pairs: Iterable[duplicates.Pair] | None = None, *, named: bool = False
) -> ErasureRecord:
    """`pairs` are the project's possible duplicates, where the caller has them."""
    return {
        "patient": erasure.patient.name,
        "cases": erasure.cases,
        "erased_at": erasure.created_at.isoformat("T", "seconds"),
        "erased_by": erasure.actor,
        "finished": erasure.finished_at is not None,
        "releases": erasure.releases,
        "analyses": erasure.analyses,
        "models": weights.learnt_from_erased(erasure.project_id, erasure.releases),
        "copies": erasure.copies,
        **_others(erasure.patient, erasure.matches, pairs, named=named),
    }


def _places(others: list[Elsewhere]) -> str:
    if "project" in others[0]:
        return ", ".join(f"{each['project']} (as {each['patient']})" for each in others)
    return "another project" if len(others) == 1 else "other projects"


def cautions(record: Remaining) -> list[str]:
    """Where the same person is, or may be, that this erasure does not reach."""
    said = []
    if names := ", ".join(record["possible_duplicates"]):
        said.append(
            f"{names} may be the same person, and is not erased. Answer that under "
            "Possible duplicates; until then, new releases leave them out."
        )
    if names := ", ".join(record["same_pixels_elsewhere"]):
        said.append(f"The same pixels remain under another patient in {names}.")
    if same := [each for each in record["other_projects"] if each["same_pixels"]]:
        said.append(
            f"The same study remains in {_places(same)}. An administrator can erase it everywhere."
        )
    if similar := [each for each in record["other_projects"] if not each["same_pixels"]]:
        said.append(
            f"The same patient id or study UID is in {_places(similar)}, with other images. "
            "If that is the same person, they must be erased there too."
        )
    return said


def describe(record: ErasureRecord) -> str:
    text = f"Erased {record['patient']}: {', '.join(record['cases'])}."
    if record["releases"]:
        text += f" Marked the releases {', '.join(record['releases'])}; replace exported copies."
    if record["analyses"]:
        text += f" Analyses of masks that described them, now deleted: {record['analyses']}."
    if record["models"]:
        text += (
            f" The weights of {', '.join(record['models'])} have learnt from an erased patient, "
            "and can no longer be downloaded; train again to be rid of that."
        )
    if record["copies"]:
        text += f" Deleted {', '.join(record['copies'])}, which held them."
    if not record["finished"]:
        text += (
            " Nothing shows them now, but the disk still has traces, perhaps because a backup is "
            "reading the database. A worker will remove those."
        )
    return text
