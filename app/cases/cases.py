"""Making and finding cases, and changing whether they are offered."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from app.cases.models import Case, Patient, Series, Status, Use
from app.cases.primary import thickness_of
from app.core import audit, db, events
from app.core.chunks import in_chunks
from app.core.errors import NotFoundError
from app.core.installation import current
from app.imaging.stored import SeriesIndex, decode_series, encode_series, pixel_digest
from app.imaging.volume import Volume
from app.projects.models import Project

_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"


@dataclass(frozen=True)
class Changed:
    """Something that these cases' work depends on has changed."""

    project_id: int
    case_ids: tuple[int, ...]


def note_changes(project_id: int, case_ids: Iterable[int]) -> None:
    """Have these cases' work brought into line, before the enclosing `writing` block commits."""
    events.announce(Changed(project_id, tuple(case_ids)))


def note_change(case: Case) -> None:
    note_changes(case.project_id, [case.id])


def pseudonym(prefix: str) -> str:
    """Random, so that it tells nothing of a case's source or of when it came."""
    number = secrets.randbits(96)
    return prefix + "".join(_LETTERS[number // 30**place % 30] for place in range(11))


def find(project: Project, name: str) -> Case:
    case = db.session().scalar(select(Case).filter_by(project_id=project.id, name=name))
    if case is None:
        raise NotFoundError(f"{project} has no case {name[:100]!r}.")
    return case


def still_there(case_ids: Iterable[int]) -> list[int]:
    """Those that are not erased, in their order. An erased case keeps its own row, so no foreign
    key stops a new row from naming it: ask this in the `writing` block that adds one."""
    found: list[int] = []
    for some in in_chunks(case_ids, 5000):
        query = select(Case.id).where(Case.id.in_(some), Case.status != Status.ERASED)
        kept = set(db.session().scalars(query))
        found += (id_ for id_ in some if id_ in kept)
    return found


def patient_of(project: Project, identity: str | None) -> Patient:
    """The patient with this source id, made on first use. With no id, a patient of their own."""
    hashed = current().keys.hash("patient", identity) if identity else None
    with db.writing() as session:
        known = select(Patient).filter_by(project_id=project.id, identity_hash=hashed)
        if hashed is None or (patient := session.scalar(known)) is None:
            patient = Patient(project_id=project.id, name=pseudonym("P"), identity_hash=hashed)
            session.add(patient)
            session.flush()
    return patient


def add(project: Project, volume: Volume, *, patient: str | None = None, **fields: Any) -> Case:
    """A ready case of one CT series that is already in memory, such as a phantom."""
    data, index = encode_series(volume)
    token = secrets.token_hex(16)
    key = f"series/{token[:2]}/{token}"
    current().store.put(key, data)
    defaults = {"name": pseudonym("C"), "status": Status.READY, "modality": "CT"}
    with db.writing() as session:
        case = Case(project=project, patient=patient_of(project, patient), **(defaults | fields))
        series = Series(
            case=case, description="Axial", modality=case.modality, key=key, index=index.to_dict()
        )
        session.add_all([case, series])
        session.flush()
        series.digest = case.pixel_digest = pixel_digest(data, index)
        case.primary_series_id, case.thickness = series.id, thickness_of(volume.geometry)
        note_change(case)
    return case


def volume_of(series: Series) -> Volume:
    return decode_series(current().store.get(series.key), SeriesIndex.from_dict(series.index))


def set_status(case: Case, status: Status, note: str = "") -> None:
    """Imports and inclusion rules then leave the case alone, unless it is plainly back in use."""
    with db.writing():
        case.status, case.status_note = status, note
        case.status_chosen = status != Status.RELATED and (status != Status.READY or bool(note))
        audit.record(f"case.{status}", case.name, case.project_id)
        note_change(case)


def set_use(case: Case, use: Use) -> None:
    with db.writing():
        case.use = use
        audit.record("case.use", case.name, case.project_id, use=use)
        note_change(case)
