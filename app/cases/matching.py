"""Match a table's case column to cases, by id, study UID, accession number, file or folder."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import select

from app.cases import aliases, identity, patients
from app.cases.aliases import AliasKeys
from app.cases.cases import pseudonym
from app.cases.models import Alias, Case, Origin, Patient, Status
from app.core import bulk, db
from app.core.chunks import in_chunks
from app.core.columns import Sealed
from app.core.turns import Turns
from app.projects.models import Project
from radquorum.errors import InputError

_SERIAL = re.compile(r"(?!.*(\d{7}|acc|mrn))[a-z0-9][a-z0-9_-]{0,39}", re.I)
_BATCH = 500


def candidates(project: Project, values: Iterable[str]) -> dict[str, list[int]]:
    """The ids of the cases that each value may name. Values that name none are left out."""
    keys, session = AliasKeys(project.id), db.session()
    found: dict[str, list[int]] = {}
    if session.scalar(select(Case.id).filter_by(project_id=project.id).limit(1)) is None:
        return found
    for chunk in in_chunks(dict.fromkeys(values), 5000):
        names = [value for value in chunk if "\0" not in value]
        named = select(Case.name, Case.id).filter_by(project_id=project.id)
        found |= {name: [id_] for name, id_ in session.execute(named.where(Case.name.in_(names)))}
        wanted = {value: keys.of_value(value) for value in chunk if value not in found}
        known = aliases.cases_with(key for options in wanted.values() for key in options)
        for value, options in wanted.items():
            if ids := next((known[key] for key in options if key in known), None):
                found[value] = ids if len(ids) == 1 else _without_related(ids)
    return found


def _without_related(ids: list[int]) -> list[int]:
    """A patient's folder holds their case and its related studies, and names the case."""
    query = select(Case.id).where(Case.id.in_(ids[:1000]), Case.status != Status.RELATED)
    return list(db.session().scalars(query)) or ids


def match_cases(project: Project, values: Iterable[str]) -> dict[str, int]:
    """The row id of the case that each value names, unless it names none or an erased one."""
    erased = _erased(project)
    return {value: id_ for value, id_ in _match(project, values).items() if id_ not in erased}


def _erased(project: Project) -> set[int]:
    query = select(Case.id).filter_by(project_id=project.id, status=Status.ERASED)
    return set(db.session().scalars(query))


def _refuse_erased(theirs: list[str]) -> None:
    if theirs:
        listed = ", ".join(repr(value[:100]) for value in theirs[:20])
        raise InputError(
            f"These cases are of a patient who was erased: {listed}. Remove their rows."
        )


def _of_erased(hash_of: Mapping[str, str | None]) -> list[str]:
    """The values whose patient id, by its hash, is that of an erased patient."""
    ids: set[str | None] = set()
    for chunk in in_chunks(set(filter(None, hash_of.values())), 5000):
        for column in (Origin.header_id, Origin.table_id):
            query = select(column, Case.status).join(Origin.case).where(column.in_(chunk))
            ids |= {key for key, status in db.session().execute(query) if status == Status.ERASED}
    return [value for value, key in hash_of.items() if key in ids]


def _id_hashes(
    project_id: int, values: Iterable[str], patient_of: Mapping[str, str]
) -> dict[str, str | None]:
    given = ((value, patient_of.get(value)) for value in values)
    return {value: patients.id_hash(project_id, id_) for value, id_ in given if id_}


def _match(project: Project, values: Iterable[str]) -> dict[str, int]:
    found = candidates(project, values)
    for value, ids in found.items():
        if len(ids) > 1:
            raise InputError(
                f"{value[:100]!r} names more than one case. Use the case's id or its study UID."
            )
    return {value: ids[0] for value, ids in found.items()}


def are_serial_numbers(values: list[str]) -> bool:
    """Whether a table numbered its cases itself, as `CQ500-CT-12`, so that its ids tell nothing.

    Names differ in their letters, and accession numbers, UIDs and paths are longer.
    """
    forms = {re.sub(r"\d+", "0", value) for value in values}
    alike = (len(forms) == 1 and "0" in min(forms)) or all(len(form) <= 2 for form in forms)
    return alike and all(map(_SERIAL.fullmatch, values))


def ensure_cases(
    project: Project, values: Iterable[str], patients: Mapping[str, str] | None = None
) -> dict[str, int]:
    """As `match_cases`, but a value that names no case gets a new one with no images.

    `patients` gives the patient id of each value, for new cases. No event is announced: the caller
    makes their panels in bulk.
    """
    values = list(dict.fromkeys(values))
    found = _match(project, values)
    unmatched, erased = [value for value in values if value not in found], _erased(project)
    hash_of = _id_hashes(project.id, unmatched, patients or {})
    theirs = [value for value, id_ in found.items() if id_ in erased]
    _refuse_erased(theirs + _of_erased(hash_of) if erased else [])
    keep_names = are_serial_numbers(unmatched)
    keys, turns = AliasKeys(project.id), Turns()
    for chunk in turns.batches(unmatched, _BATCH):
        tabled = {value: keys.tabled(value) for value in chunk}
        with turns.writing():
            # Meanwhile a patient may have been erased, or another import made some of the cases.
            _refuse_erased(_of_erased({value: hash_of.get(value) for value in chunk}))
            made = aliases.cases_with(tabled.values())
            found |= {value: made[key][0] for value, key in tabled.items() if key in made}
            if new := {value: key for value, key in tabled.items() if key not in made}:
                found |= _make(project.id, new, patients or {}, hash_of, keep_names)
    return found


def _patient_ids(project_id: int, hashes: list[str | None]) -> list[int]:
    """A patient for each hash of an id: a known one if there is one, and otherwise a new one."""
    wanted = set(filter(None, hashes))
    known: dict[Any, int] = {}
    for column in (Origin.header_id, Origin.table_id) if wanted else ():
        query = select(column, Case.patient_id).join(Origin.case).where(column.in_(wanted))
        known |= dict(db.session().execute(query).all())
    slots = [key or number for number, key in enumerate(hashes)]
    names = {slot: pseudonym("P") for slot in slots if slot not in known}
    rows = [
        (name, patients.known_mark(name) if isinstance(slot, str) else None)
        for slot, name in names.items()
    ]
    columns = "name", "identity_hash"
    made = dict(
        bulk.insert_rows(Patient, columns, rows, returning=("name", "id"), project_id=project_id)
    )
    return [known[slot] if slot in known else made[names[slot]] for slot in slots]


def _make(
    project_id: int,
    alias_of: Mapping[str, int],
    patient_of: Mapping[str, str],
    hash_of: Mapping[str, str | None],
    keep_names: bool,
) -> dict[str, int]:
    values, scrubber, seal = list(alias_of), identity.scrubber(), Sealed().process_bind_param
    hashes = [hash_of.get(value) for value in values]
    names = values if keep_names else [pseudonym("C") for _ in values]
    rows = zip(names, _patient_ids(project_id, hashes), strict=True)
    common = {"project_id": project_id, "status": Status.NO_IMAGES}
    made = dict(
        bulk.insert_rows(Case, ("name", "patient_id"), rows, returning=("name", "id"), **common)
    )
    ids = {value: made[name] for value, name in zip(values, names, strict=True)}
    origins = [
        (
            ids[value],
            key,
            ";".join(scrubber.marks(codes=[patient_of[value]])) if key else "",
            None if keep_names else seal({"tabled": value}, None),
        )
        for value, key in zip(values, hashes, strict=True)
    ]
    bulk.insert_rows(Origin, ("case_id", "table_id", "marks", "source"), origins)
    tabled = [(alias_of[value], id_) for value, id_ in ids.items()]
    bulk.insert_rows(Alias, ("hash", "case_id"), tabled)
    return ids


def is_accession(project: Project, values: Iterable[str]) -> bool:
    return bool(aliases.cases_with(map(AliasKeys(project.id).accession, values)))
