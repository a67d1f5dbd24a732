"""Erasing a withdrawn patient from the database, the store and the releases."""

import json
from typing import Any

import polars as pl
from sqlalchemy import Column, ColumnElement, Select, Table, delete, or_, select, update

from app.cases import cases, patients
from app.cases.matching import candidates
from app.cases.models import Case, Origin, Patient, Status
from app.core import audit, db, events, jobs
from app.core.columns import Base, now
from app.core.errors import ConflictError, NotFoundError
from app.core.installation import current
from app.projects.models import Project
from app.releases import downloads, files, leftovers, releases
from app.releases.models import Download, Release

_CASES = Base.metadata.tables["cases"]
#: The columns that stay: a pseudonym, and the keyed hashes that stop a study being imported again.
_KEPT = {
    "cases": {"id", "project_id", "patient_id", "name", "status", "use", "created_at"},
    "origins": {"case_id", "study_hash"},
    "aliases": {"case_id", "hash"},
}


def find_patient(project: Project, name: str) -> Patient:
    """By their pseudonym or hospital id, or by a case's id, study UID or accession number."""
    session, name = db.session(), name.strip()
    if patient := session.scalar(select(Patient).filter_by(project_id=project.id, name=name)):
        return patient
    theirs: ColumnElement[bool] = Case.id.in_(candidates(project, [name]).get(name, []))
    if key := patients.id_hash(project.id, name):
        by_id = select(Origin.case_id).where((Origin.header_id == key) | (Origin.table_id == key))
        theirs |= Case.id.in_(by_id)
    query = select(Patient).where(Patient.id.in_(select(Case.patient_id).where(theirs)))
    found = session.scalars(query.order_by(Patient.id).limit(20)).all()
    if len(found) > 1:
        listed = ", ".join(patient.name for patient in found)
        raise ConflictError(f"That fits more than one patient: {listed}. Name one of these.")
    if not found:
        raise NotFoundError(
            f"{project} has no such patient. Give their hospital id, their or a case's id as "
            "`radquorum cases` shows it, or a study's UID or accession number."
        )
    return found[0]


def _hanging_from(case_ids: list[int]) -> dict[Table, ColumnElement[bool]]:
    """For each table, its rows that lead to these cases by foreign keys. Parents come first."""
    rows: dict[Table, ColumnElement[bool]] = {_CASES: _CASES.c.id.in_(case_ids)}
    for table in Base.metadata.sorted_tables:
        links = [
            key.parent.in_(select(key.column).where(rows[key.column.table]))
            for key in table.foreign_keys
            if key.column.table in rows and key.column.table is not table
        ]
        if links and table is not _CASES:
            rows[table] = or_(*links)
    return rows


def _erase_rows(project: Project, case_ids: list[int]) -> None:
    with db.writing() as session:
        events.announce(cases.Erased(project))
        for table, rows in reversed(_hanging_from(case_ids).items()):
            # Objects go first: a row that outlives a crash lets the job find the rest again.
            for column in table.columns:
                if column.name == "key" or column.name.endswith("_key"):
                    for key in session.scalars(select(column).where(rows, column.is_not(None))):
                        current().store.delete(key)
            if table.name not in _KEPT:
                session.execute(delete(table).where(rows))
            elif wiped := [each for each in table.columns if each.name not in _KEPT[table.name]]:
                blank = {each: None if each.nullable else _empty(each) for each in wiped}
                session.execute(update(table).where(rows).values(blank))


def _empty(column: Column[Any]) -> Any:
    default = getattr(column.default, "arg", "")
    return default(None) if callable(default) else default


def _erase_from(release: Release, names: list[str]) -> None:
    """The files that it replaces become leftovers."""
    gone = files.table(release, "cases").filter(pl.col("case").is_in(names))
    # The reason for leaving a case out can give the patient's age.
    described = files.table(release, "left_out").drop_nulls("detail")["case"]
    erased = [name for name in names if name in gone["case"] or name in described]
    if not erased:
        return
    before, entries = release.files, dict(release.files)
    for name in (file.removesuffix(".parquet") for file in before if file.endswith(".parquet")):
        table = files.table(release, name)
        if "case" in table.columns and table["case"].is_in(names).any():
            entries |= files.store_table(name, table.filter(~pl.col("case").is_in(names)))
    facts = json.loads(files.content(release, files.MANIFEST))
    for split in gone["split"]:
        facts["summary"]["splits"][split] -= 1
    mark = {"at": now().isoformat("T", "seconds"), "cases": erased}
    facts["erasures"] = [*release.erasures, mark]
    entries = releases.seal(entries, facts)
    changed = [name for name, entry in entries.items() if entry != before[name]]
    with db.writing():
        swept = leftovers.any_swept(entries[name]["key"] for name in changed)
        if swept or release.files != before:  # Another erasure came between.
            _erase_from(release, names)
            return
        release.files, release.summary = entries, facts["summary"]
        release.erasures = facts["erasures"]


@jobs.handler("erase-patient")
def _erase(run: jobs.Run) -> dict[str, Any]:
    patient = db.session().get_one(Patient, run.arguments["patient"])
    project = db.session().get_one(Project, patient.project_id)
    with db.writing() as session:
        theirs = session.scalars(
            select(Case).filter_by(patient_id=patient.id).order_by(Case.id)
        ).all()
        case_ids, names = [case.id for case in theirs], [case.name for case in theirs]
        digests = [case.pixel_digest for case in theirs if case.pixel_digest]
        for case in theirs:
            cases.set_status(case, Status.ERASED)
    twins = select(Case.name).where(Case.pixel_digest.in_(digests), Case.id.not_in(case_ids))
    same_pixels = list(db.session().scalars(twins.filter_by(project_id=project.id)))
    run.progress(0, None, "Erasing images and labels")
    _erase_rows(project, case_ids)
    run.progress(0, None, "Erasing them from releases")
    frozen = releases.everything(project)
    for release in frozen:
        _erase_from(release, names)
    marked = [r for r in frozen if any(set(mark["cases"]) & set(names) for mark in r.erasures)]
    downloads.discard(Download.release_id.in_([release.id for release in marked]))
    leftovers.sweep()
    audit.record("patient.erased", patient.name, project.id, cases=len(names))
    db.flush_log()
    return {
        "patient": patient.name,
        "cases": names,
        "releases": [release.name for release in marked],
        "same_pixels_elsewhere": same_pixels,
    }


def case_names(patient: Patient) -> Select[str]:
    return select(Case.name).filter_by(patient_id=patient.id).order_by(Case.id)


def describe(result: dict[str, Any]) -> str:
    text = f"Erased {result['patient']}: {', '.join(result['cases'])}."
    if result["releases"]:
        text += f" Marked the releases {', '.join(result['releases'])}; replace exported copies."
    if twins := result["same_pixels_elsewhere"]:
        text += f" The same pixels remain under another patient in {', '.join(twins)}."
    return text
