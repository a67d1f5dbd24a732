"""What stays of an erased patient: pseudonyms and keyed hashes, enough to erase them again.

The database has them, and so has the store, since a restore replaces the database.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import sqlalchemy as sa
from cryptography.fernet import InvalidToken

from app.cases import aliases, cases, identity, patients
from app.cases.models import Alias, Case, Origin, Patient, Status
from app.core import db
from app.core.installation import current
from app.core.keys import Keys
from app.core.storage import Store
from app.erasure.rows import KEPT_OF_ORIGIN
from app.projects.models import Project

FOLDER = "erasures"


class Tombstone(NamedTuple):
    project_id: int
    project: str
    patient: str
    #: By each case's name: its `origin`, and its `aliases`.
    cases: dict[str, dict[str, Any]]

    @property
    def key(self) -> str:
        return f"{FOLDER}/{self.project_id}-{self.patient}"

    @property
    def study_hashes(self) -> list[str]:
        hashes = (case["origin"].get("study_hash") for case in self.cases.values())
        return list(filter(None, hashes))


def in_database(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Tombstone]:
    """The database may be a backup's, with an earlier schema."""
    erased = sa.select(Case.id).where(Case.project_id.in_(sa.select(Project.id)))
    erased = erased.where(Case.status == Status.ERASED, *conditions)
    every_column = sa.select(sa.text("*")).select_from(Origin).where(Origin.case_id.in_(erased))
    origins = {
        row["case_id"]: {name: row[name] for name in KEPT_OF_ORIGIN if row.get(name) is not None}
        for row in connection.execute(every_column).mappings()
    }
    found_by = defaultdict(list)
    known_as = sa.select(Alias.case_id, Alias.hash).where(Alias.case_id.in_(erased))
    for case_id, key in connection.execute(known_as):
        found_by[case_id].append(key)
    named = sa.select(Case.id, Case.name, Project.id, Project.name, Patient.name).select_from(Case)
    named = named.join(Case.project).join(Case.patient).where(Case.id.in_(erased))
    theirs: dict[tuple[int, str, str], dict[str, Any]] = defaultdict(dict)
    for id_, name, project_id, project, patient in connection.execute(named.order_by(Case.id)):
        case = {"origin": origins.get(id_, {}), "aliases": found_by[id_]}
        theirs[project_id, project, patient][name] = case
    return [Tombstone(*owner, listed) for owner, listed in theirs.items()]


def put(stone: Tombstone) -> None:
    current().store.put(stone.key, current().keys.encrypt(json.dumps(stone).encode()).encode())


def in_store(store: Store, keys: Keys) -> list[Tombstone]:
    """Those that these keys open. Any other is damaged, or another installation's."""
    found = []
    for key, _ in store.sizes(FOLDER):
        with suppress(InvalidToken, UnicodeDecodeError):
            found.append(Tombstone(*json.loads(keys.decrypt(store.get(key).decode()))))
    return found


def _case(project: Project, name: str, study_hash: str | None) -> Case | None:
    session, query = db.session(), sa.select(Case).filter_by(project_id=project.id)
    same_study = query.join(Origin).where(Origin.study_hash == study_hash)
    found = session.scalar(same_study) if study_hash else None
    return found or session.scalar(query.filter_by(name=name))


def _patient(project: Project, name: str, theirs: set[Case | None]) -> Patient:
    """One with no other cases: a case that was moved away before the erasure is not erased."""
    session = db.session()
    patient = session.scalar(sa.select(Patient).filter_by(project_id=project.id, name=name))
    if patient is None or not theirs.issuperset(patients.cases_of(patient.id)):
        name = cases.pseudonym("P") if patient else name
        session.add(patient := Patient(project_id=project.id, name=name))
    patient.joined_to = None
    session.flush()
    return patient


def _apply(project: Project, stone: Tombstone) -> bool:
    found = {
        name: _case(project, name, kept["origin"].get("study_hash"))
        for name, kept in stone.cases.items()
    }
    if all(case and case.status == Status.ERASED for case in found.values()):
        return False
    patient = _patient(project, stone.patient, set(found.values()))
    for name, kept in stone.cases.items():
        case = found[name] or Case(project_id=project.id, name=name, status=Status.ERASED)
        earlier, case.patient = case.patient, patient
        db.session().add(case)
        db.session().flush()
        if earlier and not patients.cases_of(earlier.id):
            earlier.joined_to = patient.id
        origin = identity.origin_of(case)
        for column, value in kept["origin"].items():
            setattr(origin, column, bool(value) if column == "has_issuer" else value)
        aliases.add(case.id, kept["aliases"])
        cases.set_status(case, Status.ERASED)
    return True


def apply(stones: Iterable[Tombstone]) -> list[str]:
    """Close these patients' cases, which makes their erasure due. Returns those who needed it."""
    with db.writing() as session:
        return [
            stone.patient
            for stone in stones
            if (project := session.get(Project, stone.project_id))
            if project.name == stone.project and _apply(project, stone)
        ]
