"""Lists of cases, for the page, the API and the command."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, func, select

from app.cases import holding, matching, material, patients, texts
from app.cases.models import Case, Origin, Patient, Series, Status
from app.cases.primary import thickness_of
from app.core import db
from app.core.columns import later_table
from app.imaging.geometry import Geometry
from app.projects.models import Project
from radquorum.errors import InputError

SOURCE_COLUMNS = ("case", "patient", "study_uid", "file", "name_in_reads")
NOT_CASES = (Status.RELATED, Status.ERASED)


def parse_status(text: str | None) -> Status | None:
    if text and text.lower() not in list(Status):
        raise InputError(f"There is no status {text[:40]!r}. There are: {', '.join(Status)}.")
    return Status(text.lower()) if text else None


def _rows() -> Select[*tuple[Any, ...]]:
    tasks = later_table("tasks").c
    panel = select(tasks.done).where(tasks.case_id == Case.id, tasks.kind == "panel")
    reads = func.coalesce(panel.scalar_subquery(), 0)
    return (
        select(
            Case.name.label("id"),
            Patient.name.label("patient"),
            reads.label("reads"),
            Case.status,
            Case.status_note.label("reason"),
            *(Case.use, Case.modality, Case.age, Case.sex, Case.site, Case.scanner),
            *(Case.thickness, Case.contrast),
            Patient.identity_hash.is_not(None).label("patient_known"),
        )
        .join(Case.patient)
        .order_by(Case.id)
    )


def rows(
    project: Project, status: Status | None = None, search: str = "", *, held_series: bool = False
) -> Select[*tuple[Any, ...]]:
    """Cases in the order that they came. `search` is a case, a patient or a source identifier."""
    query = _rows().where(Case.id.in_(holding.case_ids())) if held_series else _rows()
    if search := search.strip():
        named = patients.with_id(project.id, search)
        ids = list(db.session().scalars(select(Case.id).where(Case.patient_id.in_(named))))
        for found in matching.candidates(project, [search, search.upper()]).values():
            ids += found
        query = query.where(Case.id.in_(ids))
    else:
        query = query.where(Case.project_id == project.id)
    if status:
        return query.where(Case.status == status)
    return query if search or held_series else query.where(Case.status.not_in(NOT_CASES))


def records(
    project: Project, status: Status | None = None, search: str = "", *, held_series: bool = False
) -> list[dict[str, Any]]:
    query = rows(project, status, search, held_series=held_series)
    return [row._asdict() for row in db.session().execute(query)]


def count_with_held_series(project: Project) -> int:
    held = holding.case_ids().join(Series.case).where(Case.project_id == project.id)
    return db.session().scalar(select(func.count()).select_from(held.distinct().subquery())) or 0


def counts(project: Project) -> dict[Status, int]:
    """How many cases have each status that any has."""
    query = select(Case.status, func.count()).filter_by(project_id=project.id).group_by(Case.status)
    found = dict(db.session().execute(query).all())
    return {status: found[status] for status in Status if status in found}


def sources(project: Project) -> Iterator[dict[str, str]]:
    """The table that links cases to their sources. It can identify patients: for managers only."""
    query = (
        select(Case.name, Patient.name, Origin.source)
        .join(Case.patient)
        .outerjoin(Origin)
        .where(Case.project_id == project.id, Case.status != Status.ERASED)
        .order_by(Case.id)
    )
    for case, patient, source in db.session().execute(query):
        source = source or {}
        file = next(iter(source.get("files", ())), "")
        values = case, patient, source.get("study_uid", ""), file, source.get("tabled", "")
        yield dict(zip(SOURCE_COLUMNS, values, strict=True))


def details(case: Case) -> dict[str, Any]:
    """A case as a manager sees it, with its series and its patient's other studies."""
    row = db.session().execute(_rows().where(Case.id == case.id)).one()
    shown = texts.guard(case)
    query = select(Series).filter_by(case_id=case.id, superseded=False).order_by(Series.id)
    series = [
        {
            "id": each.id,
            "description": shown(each.description),
            "modality": each.modality,
            "plane": geometry.plane,
            "slices": geometry.shape[0],
            "thickness": thickness_of(geometry),
            "regular": geometry.regular,
            "bytes": each.index["offsets"][-1],
            "primary": each.id == case.primary_series_id,
            "held": each.doubt or "",
        }
        for each in db.session().scalars(query)
        for geometry in [Geometry.from_dict(each.index["geometry"])]
    ]
    related = [
        {"id": other.name, "modality": other.modality, "offset_days": offset}
        for other, offset in material.related_today(case)
    ]
    return row._asdict() | {
        "question": shown(case.question),
        "report": shown(case.report),
        "frozen": case.frozen is not None,
        "series": series,
        "related": related,
    }
