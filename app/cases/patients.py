"""Which studies are one patient's. Call these inside `db.writing()`."""

from sqlalchemy import ColumnElement, func, select

from app.cases import identity
from app.cases.cases import note_changes, pseudonym
from app.cases.models import Case, Origin, Patient, Split
from app.cases.scrubbing import is_placeholder
from app.core import db
from app.imaging.study_header import StudyHeader

#: An id that thousands of studies share is compared with only the latest of them.
MOST_COMPARED = 200

CONFLICT = (
    "Its patient id belongs to someone of another name, birth date or sex, so it is linked to "
    "nobody. A case table's patient column can link it."
)
BOTH_SPLITS = (
    "This joins a test patient to one who was released for training. They now count as training: "
    "choose the test set again."
)
OTHER_SITE = (
    "Another site has this patient id too, and they count as two people, whom a release may put in "
    "different splits. If they are one, import a table with no site that gives both a new id."
)


def new_patient(project_id: int, *, known: bool) -> Patient:
    patient = Patient(project_id=project_id, name=pseudonym("P"))
    if known:
        _mark_known(patient)
    db.session().add(patient)
    db.session().flush()
    return patient


def known_mark(name: str) -> str:
    """The `identity_hash` of a known patient, who may have several ids."""
    return identity.hashed(0, "known", name)


def _mark_known(patient: Patient) -> None:
    patient.identity_hash = patient.identity_hash or known_mark(patient.name)


def id_hash(project_id: int, patient_id: str) -> str | None:
    """None for a blank id, and for one that an anonymiser gives to everyone."""
    if is_placeholder(patient_id):
        return None
    return identity.hashed(project_id, "patient", identity.plain(patient_id))


def describe(project_id: int, header: StudyHeader) -> dict[str, object]:
    """The fields of `Origin` that say whose study this is."""
    authority, born = identity.plain(header.issuer or header.institution), header.birth_date
    return {
        "header_id": id_hash(project_id, header.patient_id),
        "authority": identity.hashed(project_id, "authority", authority) if authority else None,
        # Hashed with the id, so that equal hashes do not show which patients share a birthday.
        "birth": identity.hashed(project_id, "birth", identity.plain(header.patient_id), born)
        if born and born.year > 1900
        else None,
        "sex": header.sex if header.sex in ("F", "M") else None,
        "name_marks": tuple(sorted(identity.scrubber().name_marks([header.patient_name]))),
    }


def _conflict(one: Origin, other: Origin) -> bool:
    if any(a and b and a != b for a, b in ((one.birth, other.birth), (one.sex, other.sex))):
        return True
    names, others = set(one.name_marks), set(other.name_marks)
    if one.birth and other.birth:  # A surname can change.
        return bool(names and others) and names.isdisjoint(others)
    return not (names <= others or others <= names)


def _likeness(one: Origin, other: Origin) -> int:
    """How many of birth date and name agree, of two origins that do not conflict."""
    return bool(one.birth and other.birth) + bool(one.name_marks and other.name_marks)


def _studies(*conditions: ColumnElement[bool]) -> list[tuple[Origin, int]]:
    query = select(Origin, Case.patient_id).join(Origin.case).where(*conditions)
    rows = db.session().execute(query.order_by(Origin.case_id.desc()).limit(MOST_COMPARED))
    return [(origin, patient_id) for origin, patient_id in rows]


def _headers(header_id: str) -> list[tuple[Origin, int]]:
    """Of the studies with this id, the latest of those that say the same of the same patient."""
    latest = (
        select(Origin.case_id, Origin.authority, Origin.birth, Origin.sex, Origin.name_marks)
        .add_columns(Case.patient_id)
        .join(Origin.case)
        .where(Origin.header_id == header_id)
        .order_by(Origin.case_id.desc())
        .limit(MOST_COMPARED)
        .subquery()
    )
    case_id, *said = latest.c
    return _studies(Origin.case_id.in_(select(func.max(case_id)).group_by(*said)))


def _only(studies: list[tuple[Origin, int]]) -> Patient | None:
    ids = {patient_id for _, patient_id in studies}
    return db.session().get_one(Patient, ids.pop()) if len(ids) == 1 else None


def from_header(project_id: int, origin: Origin) -> tuple[Patient, bool]:
    """The patient of a study that is not filed yet, and whether its id is in conflict."""
    if origin.header_id is None:
        return new_patient(project_id, known=False), False
    earlier = _headers(origin.header_id)
    conflict = any(o.authority == origin.authority and _conflict(o, origin) for o, _ in earlier)
    for other, patient_id in earlier:
        # Across institutions an id proves nothing, unless the name and birth date go with it.
        needed = 0 if other.authority == origin.authority else 1
        needed += bool(needed and other.authority and origin.authority)
        if not _conflict(other, origin) and _likeness(other, origin) >= (2 if conflict else needed):
            patient = db.session().get_one(Patient, patient_id)
            _mark_known(patient)
            return patient, False
    tabled = _studies(Origin.table_id == origin.header_id, Origin.header_id.is_(None))
    if not earlier and (named := _only(tabled)):
        return named, False
    return new_patient(project_id, known=not conflict), conflict


def assign(case: Case, patient_id: str, site: str) -> str | None:
    """Give a case the patient whom a table names, whatever its header said. Returns any warning."""
    origin, key = identity.origin_of(case), id_hash(case.project_id, patient_id)
    scope = identity.hashed(case.project_id, "site", identity.plain(site)) if site else None
    if key is None or (origin.table_id == key and scope in (None, origin.table_site)):
        return None
    others = Origin.case_id != case.id
    named = _studies(Origin.table_id == key, others)
    here = [each for each in named if each[0].table_site == scope]
    target = _only(here[:1] or [each for each in named if not (scope and each[0].table_site)])
    if target is None and not named and origin.header_id is None:
        target = _only(_studies(Origin.header_id == key))
    siblings = _studies(Case.patient_id == case.patient_id, others)
    origin.table_id, origin.table_site = key, scope
    if any(sibling.table_id not in (None, key) for sibling, _ in siblings):
        return move([case], target or new_patient(case.project_id, known=True))
    _mark_known(target or case.patient)
    if target:
        return move(cases_of(case.patient_id), target)
    return OTHER_SITE if any(other != case.patient_id for _, other in named) else None


def join(case: Case, patient: Patient) -> str | None:
    """Join a case that a table made, and its patient's others, to the patient in its header."""
    tabled = identity.origin_of(case).table_id
    studies = _studies(Case.patient_id == patient.id)
    if tabled and any(origin.table_id not in (None, tabled) for origin, _ in studies):
        return None
    if not studies:
        _mark_known(case.patient)
        db.session().delete(patient)
        return None
    return move(cases_of(case.patient_id), patient)


def cases_of(patient_id: int) -> list[Case]:
    return list(db.session().scalars(select(Case).filter_by(patient_id=patient_id)))


def move(cases: list[Case], target: Patient) -> str | None:
    """Move one patient's cases to another, with their days and their split."""
    source = cases[0].patient
    if source is target:
        return None
    for case in cases:
        case.patient = target
        if case.day is not None:
            case.day += identity.shift_of(source) - identity.shift_of(target)
    splits = {source.split, target.split}
    if source.split and target.split != Split.TRAINING:
        target.split, target.fold = source.split, source.fold
    db.session().flush()
    note_changes(target.project_id, (case.id for case in cases_of(target.id)))
    return BOTH_SPLITS if Split.TRAINING in splits and splits - {None, Split.TRAINING} else None
