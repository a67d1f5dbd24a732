"""Which studies are one patient's. Call these inside `db.writing()`."""

from sqlalchemy import ColumnElement, Select, func, select

from app.cases import identity, rescrubbing
from app.cases.cases import note_changes, pseudonym, set_status
from app.cases.models import Case, Origin, Patient, Split, Status
from app.cases.scrubbing import is_placeholder
from app.core import db, jobs, lanes
from app.core.errors import NotFoundError
from app.imaging.study_header import StudyHeader
from app.projects.models import Project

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
    "Another patient has this patient id too, and may be the same person. Answer that "
    "under Possible duplicates. Until then, a release keeps both in one split."
)
STAYS_OUT = "This is a study of a patient who was erased from the project, and it stays out."
ERASED_TOO = "This is a patient who was erased from the project, so these studies are erased too."
MAY_BE_ERASED = (
    "A patient who was erased had this patient id. Say under Possible duplicates whether this is "
    "the same person, and if not, release the case."
)


def new_patient(project_id: int, *, known: bool) -> Patient:
    patient = Patient(project_id=project_id, name=pseudonym("P"))
    if known:
        mark_known(patient)
    db.session().add(patient)
    db.session().flush()
    return patient


def successor(patient: Patient) -> Patient:
    """The patient, or whoever they have since been joined to."""
    while patient.joined_to:
        patient = db.session().get_one(Patient, patient.joined_to)
    return patient


def with_pseudonym(project_id: int, name: str) -> Patient | None:
    query = select(Patient).filter_by(project_id=project_id, name=name.strip().upper())
    patient = db.session().scalar(query)
    return successor(patient) if patient else None


def named(project: Project, name: str) -> Patient:
    patient = with_pseudonym(project.id, name)
    if patient is None or not cases_of(patient.id):
        raise NotFoundError(f"{project} has no patient {name[:100]!r}.")
    return patient


def with_id(project_id: int, patient_id: str) -> list[int]:
    """The row ids of the patients who have this pseudonym, or else this hospital id."""
    if patient := with_pseudonym(project_id, patient_id):
        return [patient.id]
    if (key := id_hash(project_id, patient_id)) is None:
        return []
    studies = _studies((Origin.header_id == key) | (Origin.table_id == key))
    return sorted({id_ for _, id_ in studies})


def erased_ids(project_id: int) -> Select[int]:
    return select(Case.patient_id).filter_by(project_id=project_id, status=Status.ERASED)


def is_erased(patient: Patient) -> bool:
    query = select(Case.status).filter_by(patient_id=patient.id)
    return Status.ERASED in db.session().scalars(query).all()


def known_mark(name: str) -> str:
    """The `identity_hash` of a known patient, who may have several ids."""
    return identity.hashed(0, "known", name)


def mark_known(patient: Patient) -> None:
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
        "has_issuer": bool(header.issuer),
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


def may_be_same(one: Origin, other: Origin) -> bool:
    """Of two studies that share a patient id. One mistyped detail does not make two people."""
    if one.table_id and other.table_id and one.table_id != other.table_id:
        return False
    names, others = set(one.name_marks), set(other.name_marks)
    if (one.birth and one.birth == other.birth) or (names and names == others):
        return True
    if one.birth and other.birth:
        return False
    two_issuers = one.has_issuer and other.has_issuer and one.authority != other.authority
    return not two_issuers and (not names.isdisjoint(others) or not _conflict(one, other))


def possible_matches(origin: Origin) -> list[Origin]:
    """For a study that is not filed yet, the studies whose patient may be its own."""
    if (key := origin.header_id) is None:
        return []
    same_id = (Origin.header_id == key) | (Origin.table_id == key)
    studies = _headers(key) + _studies(Origin.table_id == key, Origin.header_id.is_(None))
    studies += _studies(same_id, Case.status == Status.ERASED)
    return [other for other, _ in studies if may_be_same(other, origin)]


def erased_as(origin: Origin) -> Case | None:
    """For a study that is not filed yet, an erased case that is surely of the same patient."""
    if (key := origin.header_id) is None:
        return None
    same_id = (Origin.header_id == key) | (Origin.table_id == key)
    for other, _ in _studies(same_id, Case.status == Status.ERASED):
        same_place = None in (other.authority, origin.authority)
        same_place |= other.authority == origin.authority
        if may_be_same(other, origin) and (same_place or (other.birth and origin.birth)):
            return other.case
    return None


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
        .where(Origin.header_id == header_id, Case.status != Status.ERASED)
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
            mark_known(patient)
            return patient, False
    tabled = _studies(Origin.table_id == origin.header_id, Origin.header_id.is_(None))
    if not earlier and (only := _only(tabled)):
        return only, False
    return new_patient(project_id, known=not conflict), conflict


def assign(case: Case, patient_id: str, site: str) -> str | None:
    """Give a case the patient whom a table names, whatever its header said. Returns any warning."""
    origin, key = identity.origin_of(case), id_hash(case.project_id, patient_id)
    scope = identity.hashed(case.project_id, "site", identity.plain(site)) if site else None
    if key is None or (origin.table_id == key and scope in (None, origin.table_site)):
        return None
    others = Origin.case_id != case.id
    tabled = _studies(Origin.table_id == key, others)
    here = [each for each in tabled if each[0].table_site == scope]
    target = _only(here[:1] or [each for each in tabled if not (scope and each[0].table_site)])
    if target is None and not tabled and origin.header_id is None:
        target = _only(_studies(Origin.header_id == key))
    siblings = _studies(Case.patient_id == case.patient_id, others)
    origin.table_id, origin.table_site = key, scope
    its_id = Origin.table_id == key
    if origin.header_id is None:
        its_id |= Origin.header_id == key
    erased = _studies(its_id, Case.status == Status.ERASED)
    if gone := [id_ for o, id_ in erased if scope is None or o.table_site in (None, scope)]:
        # One mistyped cell must not erase a case that was there before this import.
        if case.status == Status.IMPORTING:
            return move([case], db.session().get_one(Patient, gone[0]))
        set_status(case, Status.HELD, MAY_BE_ERASED)
        return MAY_BE_ERASED
    if any(sibling.table_id not in (None, key) for sibling, _ in siblings):
        return move([case], target or new_patient(case.project_id, known=True))
    mark_known(target or case.patient)
    if target:
        return move(cases_of(case.patient_id), target)
    return OTHER_SITE if any(other != case.patient_id for _, other in tabled) else None


def join(case: Case, patient: Patient) -> str | None:
    """Join a case that a table made, and its patient's others, to the patient in its header."""
    tabled = identity.origin_of(case).table_id
    studies = _studies(Case.patient_id == patient.id)
    if tabled and any(origin.table_id not in (None, tabled) for origin, _ in studies):
        return None
    if not studies:
        mark_known(case.patient)
        db.session().delete(patient)
        return None
    return move(cases_of(case.patient_id), patient)


def cases_of(patient_id: int) -> list[Case]:
    return list(db.session().scalars(select(Case).filter_by(patient_id=patient_id)))


def move(cases: list[Case], target: Patient) -> str | None:
    """Move one patient's cases to another, with their days, their split and their names.

    If the other was erased, these cases are closed at once, and a job erases them.
    """
    source = cases[0].patient
    if source is target:
        return None
    erases = is_erased(target)
    brought, known = identity.names_of(source.id), identity.names_of(target.id)
    behind = (cases if known - brought else []) + (cases_of(target.id) if brought - known else [])
    for case in cases:
        case.patient = target
        if case.day is not None:
            case.day += identity.shift_of(source) - identity.shift_of(target)
    splits = {source.split, target.split}
    if source.split and target.split != Split.TRAINING:
        target.split, target.fold = source.split, source.fold
    target.is_model_helped |= source.is_model_helped
    db.session().flush()
    if not cases_of(source.id):
        source.joined_to = target.id
    if erases:
        for case in cases:
            set_status(case, Status.ERASED)
        jobs.submit(lanes.ERASURE, target.project_id, patient=target.id)
        return ERASED_TOO
    rescrubbing.at_once(behind)
    note_changes(target.project_id, (case.id for case in cases_of(target.id)))
    return BOTH_SPLITS if Split.TRAINING in splits and splits - {None, Split.TRAINING} else None
