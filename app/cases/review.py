"""What a manager can do about a case: hold, exclude or release it, and strike words."""

from typing import Any

from sqlalchemy import select

from app.cases import cases, identity, patients, rescrubbing, rules
from app.cases.models import Case, Status
from app.cases.text_models import WithheldText
from app.core import audit, db
from app.core.errors import ConflictError
from radquorum.errors import InputError

MAX_REASON = 500


def _require_not_erased(case: Case) -> None:
    if case.status == Status.ERASED:
        raise ConflictError("This case was erased, and cannot be changed.")


def withhold(case: Case, status: Status, reason: str) -> None:
    """Hold or exclude a case. It is then shown to no reader, not even as a related study."""
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise InputError(f"Give a reason, of up to {MAX_REASON} characters.")
    with db.writing():
        _require_not_erased(case)
        cases.set_status(case, status, identity.scrub(case, reason.strip()))


def release(case: Case) -> None:
    """Undo a person's choice, so that the rules decide again; or else overrule the rules."""
    with db.writing():
        _require_not_erased(case)
        if case.status_chosen:
            case.status_chosen = False
            audit.record("case.released", case.name, case.project_id)
            if case.primary_series_id is None:
                case.status, case.status_note = Status.NO_IMAGES, ""
                cases.note_change(case)
            rules.refresh(case)
        elif case.status in (Status.NO_IMAGES, Status.IMPORTING):
            raise ConflictError("This case's images are not in yet. Import them first.")
        elif case.status != Status.READY:
            cases.set_status(case, Status.READY, "Included by a manager, against the rules.")


def _strike_marks(case: Case, marks: set[str], action: str) -> None:
    if not marks:
        raise InputError("Type the names or numbers to strike, of two characters or more.")
    with db.writing():
        _require_not_erased(case)
        identity.add_marks(case, marks)
        rescrubbing.at_once(patients.cases_of(case.patient_id))
        audit.record(action, case.name, case.project_id)


def _typed(words: str) -> list[str]:
    if len(words) > MAX_REASON:
        raise InputError(f"Strike up to {MAX_REASON} characters at a time.")
    return [words]


def strike(case: Case, words: str) -> None:
    """Take names or numbers out of every text and note of a case's patient, now and later."""
    _strike_marks(case, identity.scrubber().marks(names=_typed(words)), "case.struck")


def name_patient(case: Case, name: str) -> list[str]:
    """Strike the patient's own name, so that texts in its script can be shown.

    Returns the scripts of the case's texts that are still withheld.
    """
    _strike_marks(case, identity.scrubber().marks(patients=_typed(name)), "case.patient-named")
    waiting = select(WithheldText.script).filter_by(case_id=case.id).distinct()
    return sorted(db.session().scalars(waiting))


def change(case: Case, **changes: Any) -> None:
    """Make any of the changes `primary`, `strike`, `hold`, `exclude` and `release`, all or none."""
    if sum(changes.get(name) not in (None, False) for name in ("hold", "exclude", "release")) > 1:
        raise InputError("Choose one of hold, exclude and release.")
    with db.writing():
        if changes.get("primary") is not None:
            rules.set_primary(case, changes["primary"])
        if changes.get("strike") is not None:
            strike(case, changes["strike"])
        for name, status in (("hold", Status.HELD), ("exclude", Status.EXCLUDED)):
            if changes.get(name) is not None:
                withhold(case, status, changes[name])
        if changes.get("release"):
            release(case)
