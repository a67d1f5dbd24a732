"""Releases and the test set in the browser."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from app.core import db, jobs, table_downloads
from app.core.access import May, allow
from app.core.api import checked, from_form
from app.core.errors import about
from app.core.paging import paginate
from app.core.web import back, page_blueprint
from app.projects.models import Project
from app.projects.ontologies import versions
from app.releases import (
    api,
    cohort,
    compare,
    downloads,
    files,
    releases,
    splits,
    testset,
    truth,
)
from app.releases.models import Download
from app.releases.settings import SplitSettings
from app.releases.withheld import withheld_from

pages = page_blueprint("releases", __name__)


@pages.get("/projects/<project>/releases")
@allow(May.EXPORT)
def index(project: Project) -> ResponseReturnValue:
    return render_template(
        "releases/index.html",
        releases=releases.everything(project),
        job=next(iter(jobs.latest("freeze", project.id)), None),
        next_name=releases.free_name(project, None),
        test_set=testset.status(project),
        splits=cohort.SPLITS,
    )


@pages.post("/projects/<project>/releases")
@allow(May.EXPORT)
def freeze(project: Project) -> ResponseReturnValue:
    with db.writing(), about("name"):
        if any(not job.is_finished for job in jobs.latest("freeze", project.id)):
            return back("A release is being frozen already.", "warn")
        api.start_freeze(project, request.form.get("name"))
    return redirect(url_for(".index"), 303)


@pages.get("/projects/<project>/releases/named/<name>")
@allow(May.EXPORT)
def show(project: Project, name: str) -> ResponseReturnValue:
    release = releases.find(project, name)
    withheld = withheld_from(release)
    packed = select(Download).filter_by(release_id=release.id).order_by(Download.id.desc())
    mine = (
        job
        for job in jobs.latest("pack-release", project.id, 20)
        if job.arguments["release"] == release.id
    )
    return render_template(
        "releases/release.html",
        release=release,
        warning=truth.warning(release),
        files=files.exported(release),
        withheld=withheld,
        downloads=[
            each for each in db.session().scalars(packed) if downloads.is_current(each, withheld)
        ],
        job=next(mine, None),
        formats=downloads.FORMATS,
        others=[other for other in releases.everything(project) if other is not release],
    )


@pages.post("/projects/<project>/releases/named/<name>")
@allow(May.EXPORT)
def pack(project: Project, name: str) -> ResponseReturnValue:
    formats, source_uids = request.form.getlist("format"), "source_uids" in request.form
    keep_faces = request.form.get("reason", "") if "keep_faces" in request.form else None
    formats += ["dicom-seg"] * source_uids
    sent = {"formats": formats, "source_uids": source_uids, "keep_faces": keep_faces}
    api.start_download(project, name, checked(downloads.Contents, sent, "form"))
    return redirect(url_for(".show", name=name), 303)


@pages.get("/projects/<project>/releases/named/<name>/changes")
@allow(May.EXPORT)
def changes(project: Project, name: str) -> ResponseReturnValue:
    old, new = releases.find(project, request.args.get("since", "")), releases.find(project, name)
    tree = versions.tree(project)
    return render_template("releases/changes.html", changes=compare.summary(old, new), tree=tree)


@pages.get("/projects/<project>/releases/test-set")
@allow(May.EXPORT)
def test_set(project: Project) -> ResponseReturnValue:
    return render_template(
        "releases/test_set.html",
        status=testset.status(project),
        job=next(iter(jobs.latest("choose-test-set", project.id)), None),
        page=paginate(testset.chosen_cases(project)),
        settings=SplitSettings.of(project),
        tree=versions.tree(project),
    )


@pages.get("/projects/<project>/releases/reserve")
@allow(May.VIEW_CASES)
def reserve(project: Project) -> ResponseReturnValue:
    """With `?format=csv`, all of it as a file."""
    if "format" in request.args:
        rows = [row._asdict() for row in db.session().execute(splits.reserved(project))]
        return table_downloads.as_csv("reserve", rows, ["case", "patient", "site"])
    return render_template("releases/reserve.html", page=paginate(splits.reserved(project)))


@pages.post("/projects/<project>/releases/test-set")
@allow(May.MANAGE_ANSWERS)
def choose(project: Project) -> ResponseReturnValue:
    jobs.submit("choose-test-set", project.id, **dict(from_form(testset.Wanted)))
    return back()
