"""Cases as records, for pages, the API and commands. `app.search` chooses among them."""

from collections.abc import Collection, Iterator
from typing import Any, cast

from sqlalchemy import Select, func, null, select
from typing_extensions import TypedDict

from app.cases import fields, holding, material, texts
from app.cases.models import Case, Origin, Patient, Series, Status, Use
from app.cases.primary import thickness_of
from app.core import db
from app.core.columns import later_table
from app.imaging.geometry import Geometry
from app.projects.models import Project

SOURCE_COLUMNS = ("case", "patient", "study_uid", "file", "name_in_reads")
NOT_CASES = (Status.RELATED, Status.ERASED)


class CaseRecord(TypedDict):
    """`reads` and `use` are null for someone who may not see answers."""

    id: str
    patient: str
    reads: int | None
    status: Status
    reason: str
    use: Use | None
    modality: str | None
    age: int | None
    sex: str | None
    site: str | None
    scanner: str | None
    thickness: float | None
    contrast: bool
    patient_known: bool


class SeriesRecord(TypedDict):
    id: int
    description: str
    modality: str
    plane: str
    slices: int
    thickness: float
    regular: bool
    bytes: int
    primary: bool
    held: str


class RelatedCase(TypedDict):
    id: str
    modality: str | None
    offset_days: int | None


class CaseDetails(CaseRecord):
    fields: dict[str, str | float]
    question: str
    report: str
    frozen: bool
    series: list[SeriesRecord]
    related: list[RelatedCase]


def rows(*, blind: bool = False) -> Select[*tuple[Any, ...]]:
    """Of `CaseRecord`. Extra reads give a doubtful case away, and the use a hidden test."""
    tasks = later_table("tasks").c
    panel = select(tasks.done).where(tasks.case_id == Case.id, tasks.kind == "panel")
    reads, use = (
        (null(), null()) if blind else (func.coalesce(panel.scalar_subquery(), 0), Case.use)
    )
    return select(
        Case.name.label("id"),
        Patient.name.label("patient"),
        reads.label("reads"),
        Case.status,
        Case.status_note.label("reason"),
        use.label("use"),
        *(Case.modality, Case.age, Case.sex, Case.site, Case.scanner),
        *(Case.thickness, Case.contrast),
        Patient.identity_hash.is_not(None).label("patient_known"),
    ).join(Case.patient)


def count_with_held_series(project: Project) -> int:
    # With the sum, SQLite starts from the few held series, and not from every case.
    held = holding.case_ids().join(Series.case).where(Case.project_id + 0 == project.id)
    return db.session().scalar(select(func.count()).select_from(held.distinct().subquery())) or 0


def counts(project: Project) -> dict[Status, int]:
    """How many cases have each status that any has."""
    query = select(Case.status, func.count()).filter_by(project_id=project.id).group_by(Case.status)
    found = dict(db.session().execute(query).all())
    return {status: found[status] for status in Status if status in found}


def sources(project: Project, among: Collection[int] | None = None) -> Iterator[dict[str, str]]:
    """The table that links cases to their sources. It can identify patients: for managers only."""
    query = (
        select(Case.id, Case.name, Patient.name, Origin.source)
        .join(Case.patient)
        .outerjoin(Origin)
        .where(Case.project_id == project.id, Case.status != Status.ERASED)
        .order_by(Case.id)
    )
    for case_id, case, patient, source in db.session().execute(query):
        if among is not None and case_id not in among:
            continue
        source = source or {}
        file = next(iter(source.get("files", ())), "")
        values = case, patient, source.get("study_uid", ""), file, source.get("tabled", "")
        yield dict(zip(SOURCE_COLUMNS, values, strict=True))


def details(case: Case, *, blind: bool = False) -> CaseDetails:
    """A case as a manager sees it, with its series and its patient's other studies."""
    row = db.session().execute(rows(blind=blind).where(Case.id == case.id)).one()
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
    more = {
        "fields": fields.of_cases([case.id]).get(case.id, {}),
        "question": shown(case.question),
        "report": shown(case.report),
        "frozen": case.frozen is not None,
        "series": series,
        "related": related,
    }
    return cast(CaseDetails, row._asdict() | more)
