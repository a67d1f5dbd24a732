"""The Fields page, and the same in the API."""

from flask import Flask, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.cases import fields, uploads
from app.cases.fields import FieldRecord
from app.core import navigation
from app.core.access import May, allow
from app.core.api import Input, Operations, Upload, from_form
from app.core.navigation import Menu, Tab
from app.core.web import back, page_blueprint
from app.projects.models import Project
from radquorum.errors import InputError

pages, api = page_blueprint("fields", __name__), Operations("fields", __name__)


class KeptColumns(Input):
    columns: list[str] = Field(min_length=1, max_length=fields.MAX_FIELDS)
    """As case tables name them, in any letter case."""


class KeepForm(Input):
    ticked: list[str] = Field(default_factory=list)
    #: Joined by commas.
    typed: str = ""
    cases: Upload | None = None


@pages.get("/projects/<project>/fields")
@allow(May.MANAGE)
def index(project: Project) -> ResponseReturnValue:
    return render_template("cases/fields.html", fields=fields.records(project))


@pages.post("/projects/<project>/fields")
@allow(May.MANAGE, max_bytes=uploads.MAX_TABLE_BYTES)
def keep(project: Project) -> ResponseReturnValue:
    from app.cases.case_table import keep_columns

    form = from_form(KeepForm)
    if not (columns := [*form.ticked, *filter(str.strip, form.typed.split(","))]):
        raise InputError("Choose a column to keep.")
    if not form.cases:
        fields.keep(project, columns)
        return back("Case tables that you import from now on will fill these fields.")
    keep_columns(project, columns, form.cases.read(), form.cases.filename)
    form.cases.seek(0)
    job = uploads.import_at_once(project, [], form.cases)
    return redirect(url_for("cases.show_import", job_id=job.id), 303)


@pages.post("/projects/<project>/fields/<name>/drop")
@allow(May.MANAGE)
def drop(project: Project, name: str) -> ResponseReturnValue:
    fields.drop(project, name)
    return back("The field and its values are deleted.")


@api.get("/projects/<project>/fields")
@allow(May.VIEW_CASES)
def listing(project: Project) -> list[FieldRecord]:
    """The project's own fields, with their commonest values or their range."""
    return fields.records(project)


@api.post("/projects/<project>/fields")
@allow(May.MANAGE)
def keep_named(project: Project, body: KeptColumns) -> list[FieldRecord]:
    """Keep these columns of the case tables that are imported from now on. Safe to repeat."""
    fields.keep(project, body.columns)
    return fields.records(project)


@api.delete("/projects/<project>/fields/<name>", status=204)
@allow(May.MANAGE)
def drop_named(project: Project, name: str) -> None:
    """Delete a field and its values. Releases that were frozen with it keep it."""
    fields.drop(project, name)


def install(app: Flask) -> None:
    app.register_blueprint(api)
    app.register_blueprint(pages)
    navigation.add(app, Tab(86, "Fields", "fields.index", May.MANAGE, Menu.CASES))
