"""Recording which split each patient is in."""

import polars as pl
from sqlalchemy import exists, or_, select, update

from app.cases.models import Case, Patient, Split
from app.core import db, jobs
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.localisation import targets
from app.projects.models import Project
from app.projects.settings import Section
from app.releases import cohort
from app.releases.models import ChosenCase
from app.releases.settings import SplitSettings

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
    due, marked = (each.eq_missing(Split.TEST.value) for each in (pl.col("due"), stored))
    place(cases.filter(due & stored.is_null())["patient_id"], Split.TEST)
    place(cases.filter(marked & ~due)["patient_id"], None)
    targets.follow_splits(project)


@jobs.handler("reserve")
def _reserve(run: jobs.Run) -> None:
    project = db.session().get_one(Project, run.project_id)
    follow_reserve(project, cohort.load(project))


def follow_settings(project: Project, section: Section) -> None:
    if isinstance(section, SplitSettings):
        jobs.submit("reserve", project.id)
