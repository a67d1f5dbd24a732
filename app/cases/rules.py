"""A case's primary series and its status, as they follow from its series and the rules."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import exists, func, select

from app.cases import cases
from app.cases.models import Case, Origin, Series, Status
from app.cases.primary import Candidate, best, thickness_of
from app.cases.settings import InclusionSettings, PrimarySettings
from app.core import audit, db, jobs
from app.core.chunks import in_chunks
from app.core.errors import ConflictError, NotFoundError
from app.imaging.geometry import Geometry
from app.projects.models import Project
from app.projects.settings import Section

BATCH = 20
#: A project of up to this many cases follows a change of rules at once, and a larger one by a job.
FOLLOWS_AT_ONCE = 300
INCOMPLETE = "Its best series did not come in whole. Import that again, or choose another."


def verdict(case: Any, rules: InclusionSettings, modalities: Collection[str]) -> tuple[Status, str]:
    """The status and its reason, for a case whose patient has studies of `modalities`."""
    wanted = rules.preferred_modality
    if case.modality != wanted and wanted in modalities and (rules.modality or not case.frozen):
        return Status.RELATED, f"{case.modality}, shown beside the patient's {wanted}."
    reasons = []
    if rules.modality and case.modality != rules.modality:
        reasons.append(f"The modality is {case.modality}, not {rules.modality}.")
    if rules.min_age and (case.age is None or case.age < rules.min_age):
        age = "not known" if case.age is None else case.age
        reasons.append(f"The age is {age}, and the minimum is {rules.min_age}.")
    if rules.max_thickness and (case.thickness or 0) > rules.max_thickness:
        reasons.append(
            f"Slices are {case.thickness:g} mm thick, and the maximum is {rules.max_thickness:g}."
        )
    if rules.no_contrast and case.contrast:
        reasons.append("It was scanned with contrast.")
    return (Status.EXCLUDED if reasons else Status.READY), " ".join(reasons)


def _make_primary(case: Case, series: Series) -> None:
    case.primary_series_id, case.pixel_digest = series.id, series.digest
    case.modality = series.modality
    case.thickness = thickness_of(Geometry.from_dict(series.index["geometry"]))
    if series.traits:
        case.contrast, case.scanner = series.traits["rank"]["contrast"], series.traits["scanner"]


def choose_primary(case: Case) -> bool:
    """Pick the series to read, unless it is fixed. False if a better one did not come in whole."""
    if case.frozen or case.primary_chosen:
        return True
    session = db.session()
    query = select(Series.id, Series.traits).filter_by(case_id=case.id, superseded=False)
    rows = [row for row in session.execute(query.order_by(Series.id)) if row.traits]
    if not rows:
        return True
    modality = InclusionSettings.of(case.project).preferred_modality
    wanted = PrimarySettings.of(case.project)
    whole = [Candidate(**row.traits["rank"]) for row in rows]
    if (chosen := rows[best(whole, modality, wanted)].id) != case.primary_series_id:
        _make_primary(case, session.get_one(Series, chosen))
    missing = session.scalar(select(Origin.missing).filter_by(case_id=case.id)) or {}
    broken = [Candidate(**each) for each in missing.values()]
    return best([*whole, *broken], modality, wanted) < len(whole)


def refresh(case: Case) -> None:
    """Bring a case up to date, and any of its patient's studies that it bears on.

    It ends the case's import.
    """
    with db.writing() as session:
        if case.primary_series_id is None:
            return
        rules, whole = InclusionSettings.of(case.project), choose_primary(case)
        theirs = Case.patient_id == case.patient_id, Case.primary_series_id.is_not(None)
        modalities = set(map(str, session.scalars(select(Case.modality).where(*theirs).distinct())))
        _settle(case, whole, rules, modalities)
        # One study bears on another only by making it related imaging, or by ceasing to.
        changing = Case.status == Status.RELATED
        if rules.preferred_modality in modalities:
            changing = ~changing & (Case.modality != rules.preferred_modality)
        others = select(Case).where(*theirs, changing, Case.status != Status.IMPORTING)
        for other in session.scalars(others.where(~Case.status_chosen)).all():
            _settle(other, choose_primary(other), rules, modalities)


def _settle(case: Case, whole: bool, rules: InclusionSettings, modalities: set[str]) -> None:
    doubt = db.session().scalar(select(Series.doubt).filter_by(id=case.primary_series_id))
    if doubt and case.status == Status.READY:
        case.status_chosen = False
    if case.status_chosen:
        return
    status, note = verdict(case, rules, modalities)
    if doubt:
        status, note = Status.HELD, doubt
    elif not whole and status != Status.RELATED:
        status, note = Status.INCOMPLETE, INCOMPLETE
    if (status, note) != (case.status, case.status_note):
        case.status, case.status_note = status, note
        cases.note_change(case)


def refresh_all(ids: Iterable[int]) -> Iterable[int]:
    """Refresh cases in short transactions, yielding how many are done after each."""
    done = 0
    for chunk in in_chunks(ids, BATCH):
        with db.writing() as session:
            for case in session.scalars(select(Case).where(Case.id.in_(chunk))).all():
                refresh(case)
        yield (done := done + len(chunk))


def _out_of_date(project: Project) -> list[int]:
    rules = InclusionSettings.of(project)
    mixed = exists().where(Series.case_id == Case.id, Series.modality != Case.modality)
    fields = (Case.id, Case.patient_id, Case.modality, Case.age, Case.thickness, Case.contrast)
    query = select(
        *fields,
        *(Case.status, Case.status_note, Case.status_chosen),
        Case.frozen.is_not(None).label("frozen"),
        mixed.label("mixed"),
    ).where(Case.project_id == project.id, Case.primary_series_id.is_not(None))
    rows = db.session().execute(query).all()
    modalities = defaultdict(set)
    for row in rows:
        modalities[row.patient_id].add(row.modality)
    return [
        row.id
        for row in rows
        if not row.status_chosen and row.status not in (Status.IMPORTING, Status.HELD)
        if row.mixed
        or verdict(row, rules, modalities[row.patient_id]) != (row.status, row.status_note)
    ]


@jobs.handler("inclusion")
def apply_rules(run: jobs.Run) -> int:
    ids = _out_of_date(db.session().get_one(Project, run.project_id))
    for done in refresh_all(ids):
        run.progress(done, len(ids), "Applying the inclusion rules")
    return len(ids)


def follow_settings(project: Project, section: Section) -> None:
    count = db.session().scalar(select(func.count()).where(Case.project_id == project.id)) or 0
    if count > FOLLOWS_AT_ONCE:
        jobs.submit("inclusion", project.id)
    else:
        list(refresh_all(_out_of_date(project)))


def set_primary(case: Case, series_id: int) -> None:
    with db.writing() as session:
        series = session.get(Series, series_id)
        if series is None or series.case_id != case.id or series.superseded:
            raise NotFoundError(f"{case.name} has no series {series_id}.")
        if series.doubt:
            raise ConflictError("This series is held. Look at it and release it first.")
        if case.frozen and series_id != case.primary_series_id:
            raise ConflictError(
                "A reader has been given this case, so its primary series is fixed. If it cannot "
                "be read as it is, exclude the case."
            )
        _make_primary(case, series)
        case.primary_chosen = True
        audit.record("case.primary", case.name, case.project_id, series=series_id)
        if case.status != Status.IMPORTING:
            refresh(case)
