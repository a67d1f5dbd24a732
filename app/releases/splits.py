"""Recording which split each patient is in."""

from collections.abc import Collection

import polars as pl
from sqlalchemy import Select, exists, func, or_, select, update

from app.cases.listing import NOT_CASES
from app.cases.models import Case, Patient, Split, Use
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.projects.models import Project
from app.questions import targets
from app.releases import cohort
from app.releases.models import ChosenCase
from app.releases.settings import SplitSettings

RESERVE = "reserve"
_BATCH = 5000
_HAS_TEST_CASE = exists(
    select(ChosenCase.case_id).join(Case).where(Case.patient_id == Patient.id).correlate(Patient)
)
#: Free, or merely reserved: the reserve follows its setting until a case is chosen.
_MOVABLE = or_(Patient.split.is_(None), (Patient.split == Split.TEST) & ~_HAS_TEST_CASE)


def place(patient_ids: pl.Series, split: Split | None, fold: int | None = None) -> None:
    """Put patients in a split. Fails if a release or a choice has put one elsewhere meanwhile."""
    for batch in in_chunks(patient_ids.unique().sort().to_list(), _BATCH):
        change = update(Patient).where(Patient.id.in_(batch), _MOVABLE | (Patient.split == split))
        with db.writing() as session:
            done = session.connection().execute(change.values(split=split, fold=fold))
            if done.rowcount != len(batch):
                raise ConflictError(
                    "Another release or choice of test cases was made at the same time. Try again."
                )


def follow_reserve(project: Project, cases: pl.DataFrame) -> None:
    """Mark the reserved patients, so that gold cases and feedback leave them alone."""
    stored = pl.col("stored_split")
    due = pl.col("due").is_in([Split.TEST.value, Split.EXTERNAL.value]).fill_null(False)
    marked = stored.eq_missing(Split.TEST.value)
    place(cases.filter(due & stored.is_null())["patient_id"], Split.TEST)
    place(cases.filter(marked & ~due)["patient_id"], None)
    targets.follow_splits(project)


def reserve_new(project: Project, case_ids: Collection[int]) -> None:
    """Mark those whom the reserve takes among new cases' patients, before anyone reads them."""
    settings = SplitSettings.of(project)
    if not (settings.reserved_share or settings.held_out):
        return
    free = select(Patient, Case.site).join(Case).where(Case.id.in_(case_ids), Case.use == Use.LIVE)
    for patient, site in db.session().execute(free.where(Patient.split.is_(None))).all():
        if settings.reserves(patient.name) or (site or "").lower() in settings.held_out:
            patient.split = Split.TEST


def reserved(project: Project) -> Select[str, str, str | None]:
    """The cases of those who are reserved or held out, and have no test case yet."""
    query = select(Case.name.label("case"), Patient.name.label("patient"), Case.site).join(Patient)
    kept = (Patient.split == Split.EXTERNAL) | ((Patient.split == Split.TEST) & ~_HAS_TEST_CASE)
    query = query.where(Case.project_id == project.id, kept, Case.status.not_in(NOT_CASES))
    return query.order_by(Case.id)


def too_late(project: Project) -> int:
    """How many cases of held-out sites cannot be tested on, as their patients are in training."""
    held_out = func.lower(Case.site).in_(SplitSettings.of(project).held_out)
    query = select(Case).join(Patient).where(Case.project_id == project.id, held_out)
    return db.count(query.where(Patient.split == Split.TRAINING))


@jobs.handler(RESERVE)
def _reserve(run: jobs.Run) -> None:
    project = db.session().get_one(Project, run.project_id)
    follow_reserve(project, cohort.load(project))
