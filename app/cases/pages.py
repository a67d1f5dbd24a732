"""A case's page, and the import pages."""

from typing import Any

from flask import Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.cases import cases, holding, import_job, listing, report, uploads
from app.core import audit
from app.core.access import May, allow
from app.core.models import Job
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.projects.guard import may
from app.projects.models import Project

pages = page_blueprint("cases", __name__)


@pages.get("/projects/<project>/case-sources.csv")
@allow(May.MANAGE)
def sources(project: Project) -> ResponseReturnValue:
    import polars as pl

    from radquorum.tables.writer import MEDIA_TYPES, table_bytes

    audit.record("sources.exported", project.name, project.id)
    frame = pl.DataFrame(list(listing.sources(project)), schema=listing.SOURCE_COLUMNS)
    headers = {"Content-Disposition": "attachment; filename=case-sources.csv"}
    return Response(table_bytes(frame, "csv"), mimetype=MEDIA_TYPES["csv"], headers=headers)


@pages.get("/projects/<project>/cases/<case>")
@allow(May.VIEW_CASES)
def show(project: Project, case: str) -> ResponseReturnValue:
    found = cases.find(project, case)
    details = listing.details(found, blind=not may(May.VIEW_ANSWERS))
    return render_template("cases/case.html", case=details, row=found)


@pages.post("/projects/<project>/cases/<case>")
@allow(May.MANAGE)
def change(project: Project, case: str) -> ResponseReturnValue:
    form, found = request.form, cases.find(project, case)
    holding.change(
        found,
        release_series=form.get("release_series", type=int),
        leave_out_series=form.get("leave_out_series", type=int),
        primary=form.get("primary", type=int),
        strike=form.get("strike"),
        release=form.get("do") == "release",
        **{name: form.get("reason", "") for name in ("hold", "exclude") if form.get("do") == name},
    )
    return back(f"Saved. The case is {found.status}.")


@pages.get("/projects/<project>/imports")
@allow(May.MANAGE)
def imports(project: Project) -> ResponseReturnValue:
    return render_template(
        "cases/imports.html",
        page=paginate(report.imports_of(project), 20),
        in_words=report.in_words,
        max_bytes=uploads.MAX_REQUEST_BYTES - uploads.FORM_BYTES,
        offers_pacs=import_job.has_pacs(),
    )


def _to_import(job: Job) -> ResponseReturnValue:
    return redirect(url_for(".show_import", job_id=job.id), 303)


@pages.post("/projects/<project>/imports/pacs")
@allow(May.ADMINISTER, max_bytes=uploads.MAX_TABLE_BYTES)
def import_from_pacs(project: Project) -> ResponseReturnValue:
    form = request.form
    days = "-".join(form.get(name, "").replace("-", "") for name in ("from", "to"))
    filters = {keyword: form.get(keyword, "") for keyword in import_job.PACS_FIELDS}
    filters["StudyDate"] = "" if days == "-" else days
    return _to_import(import_job.submit_pacs(project, filters, request.files.get("cases")))


@pages.get("/projects/<project>/imports/<int:job_id>")
@allow(May.MANAGE)
def show_import(project: Project, job_id: int) -> ResponseReturnValue:
    job, counts = report.find(project, job_id), report.count_notices(job_id)
    gravest = next((kind for kind, count in counts.items() if count), "failed")
    kind = request.args.get("kind", gravest)
    return render_template(
        "cases/import.html",
        job=job,
        kind=kind,
        counts=counts,
        headings=report.HEADINGS,
        page=paginate(report.notices_of(job_id, kind)),
    )


@pages.post("/projects/<project>/imports/<int:job_id>/again")
@allow(May.MANAGE)
def import_again(project: Project, job_id: int) -> ResponseReturnValue:
    upload_id = report.find(project, job_id).arguments.get("upload") or ""
    return _to_import(uploads.start(uploads.find(project, upload_id)))


def held_card(project: Project) -> dict[str, Any] | None:
    return {"held": held} if (held := listing.count_with_held_series(project)) else None
