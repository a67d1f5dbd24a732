"""What an import did, kept with its job."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, func, insert, select
from typing_extensions import TypedDict

from app.cases.models import ImportNotice
from app.core import db
from app.core.chunks import in_chunks
from app.core.errors import NotFoundError
from app.core.models import Job
from app.imaging.notices import Notice
from app.projects.models import Project

JOB = "import"
HEADINGS = {
    "failed": "Problems",
    "unmatched": "Rows that match nothing",
    "held": "Held for a manager",
    "note": "Notes",
    "left_out": "Left out",
}


class Report:
    def __init__(self, job_id: int) -> None:
        self.job_id = job_id
        self.counts: Counter[str] = Counter(dict.fromkeys(("new", "updated", "unchanged"), 0))
        # A job that runs again says nothing twice.
        self._said = {(row.name, row.message) for row in db.session().scalars(notices_of(job_id))}

    def add(self, notices: Iterable[Notice]) -> None:
        rows = (
            {"job_id": self.job_id, **notice._replace(name=_printable(notice.name))._asdict()}
            for notice in notices
            if (_printable(notice.name), notice.message) not in self._said
        )
        for chunk in in_chunks(rows, 200):
            with db.writing() as session:
                session.execute(insert(ImportNotice), chunk)


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in name[-1000:])


def notices_of(job_id: int, kind: str | None = None) -> Select[ImportNotice]:
    query = select(ImportNotice).filter_by(job_id=job_id)
    if kind:
        query = query.filter_by(kind=kind)
    return query.order_by(ImportNotice.kind, ImportNotice.id)


def count_notices(job_id: int) -> dict[str, int]:
    kind = ImportNotice.kind
    query = select(kind, func.count()).filter_by(job_id=job_id).group_by(kind)
    return dict.fromkeys(HEADINGS, 0) | dict(db.session().execute(query).all())


class NoticeRecord(TypedDict):
    kind: str
    name: str
    message: str


def as_record(notice: ImportNotice) -> NoticeRecord:
    return {"kind": notice.kind, "name": notice.name, "message": notice.message}


def imports_of(project: Project) -> Select[Job]:
    return select(Job).filter_by(project_id=project.id, kind=JOB).order_by(Job.id.desc())


def find(project: Project, job_id: int) -> Job:
    job = db.session().scalar(imports_of(project).filter_by(id=job_id))
    if job is None:
        raise NotFoundError(f"{project} has no import {job_id}.")
    return job


def in_words(summary: dict[str, Any]) -> str:
    counts = {
        "new": "new",
        "updated": "with more series",
        "unchanged": "already there",
    }
    studies = [f"{summary[key]:,} {words}" for key, words in counts.items() if summary[key]]
    statuses = [f"{count:,} {status}" for status, count in summary["statuses"].items()]
    parts = {
        "Studies": ", ".join(studies) or ("" if "rows" in summary else "none"),
        "Rows used": f"{summary['rows']:,}" if "rows" in summary else "",
        "Fields kept": ", ".join(summary.get("fields", ())),
        "Columns left out": ", ".join(summary.get("columns_left_out", ())),
        "Cases": ", ".join(statuses),
        **{
            HEADINGS[kind]: f"{summary[kind]:,}"
            for kind in ("failed", "unmatched", "held")
            if summary.get(kind)
        },
    }
    return " ".join(f"{name}: {value}." for name, value in parts.items() if value)
