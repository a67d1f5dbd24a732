"""Series of which the import is unsure. Only managers see one, until they release it."""

from typing import Any

from sqlalchemy import Select, select

from app.cases import review, rules
from app.cases.models import Case, Series, Status
from app.core import audit, db
from app.core.errors import ConflictError, NotFoundError


def case_ids() -> Select[int]:
    """The cases that have a series which waits for a manager."""
    return select(Series.case_id).where(Series.doubt.is_not(None), ~Series.superseded)


def _series(case: Case, series_id: int | None) -> Series:
    series = db.session().get(Series, series_id) if series_id else None
    if series is None or series.case_id != case.id:
        raise NotFoundError(f"{case.name} has no series {series_id}.")
    return series


def _follow(case: Case, action: str, series: Series) -> None:
    audit.record(action, case.name, case.project_id, series=series.id)
    db.session().flush()
    if case.status != Status.IMPORTING:
        rules.refresh(case)


def release(case: Case, series_id: int | None) -> None:
    """Let a held series be shown and exported like any other."""
    with db.writing():
        series = _series(case, series_id)
        if series.superseded:
            raise ConflictError("This series has been left out, or a fuller one has replaced it.")
        if series.doubt:
            series.doubt = None
            _follow(case, "series.released", series)


def leave_out(case: Case, series_id: int) -> None:
    """Keep a held series from everyone for good. Importing it again does not bring it back."""
    with db.writing() as session:
        series = _series(case, series_id)
        if not series.doubt:
            raise ConflictError("This series is not held. To keep it from readers, hold the case.")
        if series.superseded:
            return
        kept = select(Series.id).filter_by(case_id=case.id, superseded=False)
        if not session.scalar(kept.where(Series.id != series.id).limit(1)):
            raise ConflictError("This is the case's only series. Exclude the case instead.")
        series.superseded = True
        _follow(case, "series.left_out", series)


def change(
    case: Case, release_series: int | None, leave_out_series: int | None, **changes: Any
) -> None:
    """Decide on held series, and then make the changes of `review.change`, all or none."""
    with db.writing():
        if leave_out_series is not None:
            leave_out(case, leave_out_series)
        if release_series is not None:
            release(case, release_series)
        if changes.get("release") and case.status == Status.HELD and not case.status_chosen:
            # Nobody chose this hold: it is the primary series'.
            changes["release"] = False
            release(case, case.primary_series_id)
        review.change(case, **changes)
