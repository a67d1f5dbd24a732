"""The consensus run, a case's scores and importing reads, as pages and in the API."""

from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, TypeAdapter
from sqlalchemy import select
from typing_extensions import TypedDict

from app.cases import cases
from app.cases.models import Case
from app.core.access import May, allow
from app.core.api import (
    Input,
    Operations,
    Started,
    Upload,
    from_form,
    started,
)
from app.core.errors import NotFoundError
from app.core.models import Job
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.projects import members
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading import reads
from app.scoring import importing, runs, scores
from app.scoring.models import CaseSummary
from app.work import disclosures
from ontology import Ontology

pages = page_blueprint("scoring", __name__)
api = Operations("scoring", __name__)


class ReadsUpload(Input):
    table: Upload = Field(description="CSV, Excel or Parquet.")
    asked: str | None = Field(None, description="`all`, or findings joined by `;`.")
    asked_file: Upload | None = Field(None, description="Findings, one to a line.")
    skip_unknown: bool = False


class LatestRun(TypedDict):
    run: int
    at: datetime
    seconds: float
    method: str
    ontology_version: int
    cases: int
    reads: int
    readers: int
    sweeps: int
    converged: bool
    is_behind: bool


class CaseScores(TypedDict):
    run: int | None
    reads: int
    findings: dict[str, scores.FindingScore]


@pages.get("/projects/<project>/consensus")
@allow(May.VIEW_ANSWERS)
def overview(project: Project) -> ResponseReturnValue:
    if name := request.args.get("case", "").strip():
        return redirect(url_for(".case_page", case=cases.find(project, name).name))
    run, tree = runs.latest(project), versions.tree(project)
    figures = runs.figures(run) if run and run.reads else None
    ranked = (
        select(Case.name, CaseSummary)
        .join(Case, Case.id == CaseSummary.case_id)
        .where(CaseSummary.project_id == project.id)
        .order_by(CaseSummary.worst_error.desc(), CaseSummary.case_id.desc())
    )
    view = request.args.get("view", "cases")
    if page := paginate(ranked) if view == "cases" else None:
        disclosures.record(g.user.id, [summary.case_id for _, summary in page.rows])
    return render_template(
        "scoring/overview.html",
        view=view,
        run=run,
        is_behind=runs.is_behind(project, run),
        job=runs.last_job(project),
        tree=tree,
        most_specific=partial(_most_specific, tree),
        figures=figures,
        commonest=[] if figures is None else _commonest(figures.prevalence),
        pseudonyms={member.id: member.pseudonym for member in members.everyone(project)},
        page=page,
    )


def _most_specific(tree: Ontology, findings: tuple[str, ...]) -> list[str]:
    known = [id_ for id_ in findings if id_ in tree]
    implied = {above for id_ in known for above in tree.ancestors(id_)}
    return [id_ for id_ in known if id_ not in implied]


def _commonest(prevalence: np.ndarray) -> list[int]:
    return [at for at in np.argsort(-prevalence, kind="stable").tolist() if prevalence[at] >= 0]


@pages.post("/projects/<project>/consensus")
@allow(May.MANAGE_ANSWERS)
def refit(project: Project) -> ResponseReturnValue:
    runs.ask_for_refit(project)
    return back()


@pages.get("/projects/<project>/consensus/cases/<path:case>")
@allow(May.VIEW_ANSWERS)
def case_page(project: Project, case: str) -> ResponseReturnValue:
    found, tree = disclosures.viewed(project, case, "reads.viewed"), versions.tree(project)
    row, show_all = scores.of_case(found).row(), "all" in request.args
    given = sorted(reads.of_case(found), key=lambda read: read.member.pseudonym)
    columns = [
        (read, tree.present(read.findings), tree.answered(read.asked.findings)) for read in given
    ]
    ticked = {finding for _, present, _ in columns for finding in present}
    notable = tree.present(id_ for id_ in row if id_ in ticked or row[id_].positive)
    return render_template(
        "scoring/case.html",
        case=found,
        tree=tree,
        columns=columns,
        show_all=show_all,
        rows={id_: score for id_, score in row.items() if show_all or id_ in notable},
    )


def _submit_upload(project: Project, form: ReadsUpload) -> Job:
    from consensus.tables import read_asked

    asked: Any = form.asked
    if form.asked_file or asked not in (None, "all"):
        content = form.asked_file.read() if form.asked_file else asked.encode() + b";"
        asked = read_asked(content, "The list of findings")
    table, name = form.table.read(), form.table.filename or "The table"
    return importing.submit(project, table, name, asked=asked, skip_unknown=form.skip_unknown)


@pages.route("/projects/<project>/consensus/import", methods=["GET", "POST"])
@allow(May.MANAGE_ANSWERS, max_bytes=importing.MOST_BYTES)
def import_page(project: Project) -> ResponseReturnValue:
    if request.method == "POST":
        _submit_upload(project, from_form(ReadsUpload))
        return redirect(url_for(".import_page"), 303)
    job = runs.last_job(project, importing.KIND)
    outcome = importing.describe(job.result) if job and job.result else None
    return render_template("scoring/import.html", job=job, outcome=outcome)


@api.get("/projects/<project>/consensus")
@allow(May.VIEW_ANSWERS)
def latest_run(project: Project) -> LatestRun:
    """The latest consensus run, and whether reads or decisions have arrived since."""
    if (run := runs.latest(project)) is None:
        raise NotFoundError(f"{project} has no consensus run yet. POST to this address for one.")
    record = runs.as_record(run) | {"is_behind": runs.is_behind(project, run)}
    return TypeAdapter(LatestRun).validate_python(record)


@api.post("/projects/<project>/consensus", status=202)
@allow(May.MANAGE_ANSWERS)
def start_refit(project: Project) -> Started:
    """Refit now."""
    return started(runs.ask_for_refit(project))


@api.get("/projects/<project>/cases/<path:case>/scores")
@allow(May.VIEW_ANSWERS)
def case_scores(project: Project, case: str) -> CaseScores:
    """A case's score for each finding: null if it was not asked, or is indeterminate."""
    found = scores.of_case(disclosures.viewed(project, case, "reads.viewed"))
    return {"run": found.run_id or None, "reads": int(found.reads[0]), "findings": found.row()}


@api.post("/projects/<project>/reads", status=202)
@allow(May.MANAGE_ANSWERS, max_bytes=importing.MOST_BYTES)
def import_reads(project: Project, form: ReadsUpload) -> Started:
    """Import earlier reads."""
    return started(_submit_upload(project, form))
