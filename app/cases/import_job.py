"""The import job, for files on this machine, an upload or a PACS.

The imaging and table libraries are slow to load, so only a job that needs them loads them.
"""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from werkzeug.datastructures import FileStorage

from app.cases import report, uploads
from app.core import db, jobs
from app.core.models import Job
from app.imaging.notices import Notice
from app.projects.models import Project
from radquorum.errors import InputError

if TYPE_CHECKING:
    from app.cases.case_table import CaseTable
    from app.imaging.pacs import Pacs

PACS_URL, PACS_TOKEN = "RADQUORUM_PACS_URL", "RADQUORUM_PACS_TOKEN"
#: What the page searches by, beside dates.
PACS_FIELDS = ("ModalitiesInStudy", "StudyDescription", "AccessionNumber")


def has_pacs() -> bool:
    return bool(os.environ.get(PACS_URL))


def _pacs() -> "Pacs":
    """Only whoever runs the server names the PACS, so no page or call can aim it elsewhere."""
    from app.imaging.pacs import Pacs

    if not has_pacs():
        raise InputError(f"No PACS is set. Put its DICOMweb address in {PACS_URL}.")
    return Pacs(os.environ[PACS_URL], os.environ.get(PACS_TOKEN, ""))


def submit_pacs(project: Project, filters: dict[str, str], table: FileStorage | None = None) -> Job:
    """Queue an import of the studies that match the filters, or that the table lists."""
    _pacs()
    filters = {keyword: value.strip() for keyword, value in filters.items() if value.strip()}
    if table:
        return uploads.import_at_once(project, [], table, pacs=filters)
    if not filters:
        raise InputError("Say which studies to take: give a search term or a case table.")
    return jobs.submit(report.JOB, project.id, pacs=filters)


def _searches(filters: dict[str, str], table: "CaseTable | None") -> list[dict[str, str]]:
    """One search for each row of the table, or else the one that the filters give."""
    if table is None:
        return [filters]
    keywords = {"study_uid": "StudyInstanceUID", "accession": "AccessionNumber"}
    wanted = {
        next(((keywords[key], row[key]) for key in keywords if row[key]), None): None
        for row in table.rows
    }
    if not any(wanted):
        raise InputError(f"{table.name} needs a study_uid or accession column to search a PACS by.")
    # A wild card in a cell would fetch other patients' studies.
    return [filters | dict([pair]) for pair in wanted if pair and not set(pair[1]) & set("*?,\\")]


@jobs.handler(report.JOB)
def run_import(run: jobs.Run) -> dict[str, Any]:
    """Takes any of `paths`, `table`, `upload`, `pacs` (its filters) and `workers`."""
    from app.cases.importing import Import
    from app.imaging.pool import Pool
    from app.imaging.sources import as_roots

    given, table = run.arguments, None
    with ExitStack() as stack:
        roots = as_roots(given.get("paths", ()))
        table_file: Any = (given["table"], None) if given.get("table") else None
        if given.get("upload"):
            roots, table_file = uploads.opened(given["upload"])
            run.afterwards(lambda: uploads.discard(given["upload"]))
        if table_file:
            from app.cases.case_table import CaseTable

            table = CaseTable.of(db.session().get_one(Project, run.project_id), *table_file)
        work = Import(run, stack.enter_context(Pool(given.get("workers"))))
        if roots:
            work.take(work.survey(roots))
        if given.get("pacs") is not None:
            pacs, searches = _pacs(), _searches(given["pacs"], table)
            found: dict[object, Any] = {}
            notices: dict[Notice, None] = {}
            for done, filters in enumerate(searches):
                run.progress(done, len(searches), "Searching the PACS")
                studies, said = pacs.search(filters)
                found |= {files.key: files for files in studies}
                notices |= dict.fromkeys(said)
            work.report.add(notices)
            work.take(list(found.values()), pacs.fetch)
        if table:
            work.fill_in(table)
        return work.finish()
