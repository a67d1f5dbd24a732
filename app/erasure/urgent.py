"""An erasure takes a patient's threads with it, so it waits for their urgent findings."""

from collections.abc import Sequence

from sqlalchemy import select

from app.accounts import notices
from app.cases import patients
from app.cases.models import Case, Patient
from app.core import audit, db
from app.core.errors import ConflictError
from app.threads import audience
from app.threads.models import Thread, Topic

_FIRST = (
    "An urgent finding on this patient waits for a manager, and erasing them would lose it. "
    "Record what was done first, under Threads."
)


def _waiting(patient: Patient) -> Sequence[Thread]:
    query = select(Thread).filter_by(topic=Topic.URGENT, is_waiting=True).join(Thread.case)
    return db.session().scalars(query.where(Case.patient_id == patient.id)).all()


def obstacle(patient: Patient) -> str | None:
    """An erasure that has begun, by closing a case, is never held up."""
    return _FIRST if _waiting(patient) and not patients.is_erased(patient) else None


def require_none(patient: Patient) -> None:
    if reason := obstacle(patient):
        raise ConflictError(reason)


def tell_of_loss(patient: Patient) -> None:
    """For a patient whose cases a restore or an import has closed, with nobody there to refuse."""
    for thread in _waiting(patient):
        project = thread.project
        audit.record("urgent.erased", f"thread {thread.id}", project.id)
        text = (
            f"A patient in {project} was erased with an urgent finding that had no record of "
            f"what was done. Ask {thread.member.name}, who reported it, what they saw."
        )
        path = notices.project_path(project, "/releases/erasure")
        notices.send(audience.told_of_urgent(project), "Urgent finding", text, path)
