"""An account of what labellers were shown, for a release's data sheet."""

from sqlalchemy import func, select

from app.cases.material import Part
from app.core import db
from app.projects.models import Project
from app.reading.models import Read
from app.work.models import Assignment, Purpose
from radquorum import wording

_NAMES = {Part.REPORTS: "Reports", Part.PRIORS: "The patient's related studies"}


def account(project: Project) -> str:
    """From each read's own record, since the manager's choice can change on the way."""
    session = db.session()
    made = (
        select(Read).join(Read.assignment).where(Read.project_id == project.id, ~Read.is_imported)
    )
    votes = made.where(Read.counted)
    said, kinds = [], {}
    for name, reads in (
        ("live read", votes),
        ("assessment read", made.where(Read.purpose == Purpose.ASSESSMENT)),
    ):
        grouped = reads.with_only_columns(Assignment.withheld, func.count())
        rows = kinds[name] = session.execute(grouped.group_by(Assignment.withheld)).all()
        total = sum(number for _, number in rows)
        for part in Part if total else ():
            shown = sum(number for withheld, number in rows if part not in (withheld or ()))
            share = {0: "none of the", total: "all"}.get(shown, f"{shown:,} of the")
            said.append(
                f"{_NAMES[part]} were open to labellers in {share} {wording.counted(total, name)}."
            )
            if shown and part == Part.REPORTS:
                is_live = reads is votes
                said.append(
                    "Those votes are not independent of the reports."
                    if is_live
                    else "A pass on those could rest on copying them."
                )
    if len(kinds["live read"]) > 1:
        differ = func.count(func.coalesce(Assignment.withheld, "").distinct()) > 1
        mixed = votes.with_only_columns(Read.case_id).group_by(Read.case_id).having(differ)
        if number := session.scalar(select(func.count()).select_from(mixed.subquery())):
            said.append(f"Cases whose readers were not all shown the same: {number:,}.")
    return " ".join(said)
