"""The gate and its keys, in the JSON API."""

from typing import Any, Literal

from flask import g, request
from flask.typing import ResponseReturnValue
from pydantic import Field

from app.cases import cases, material
from app.cases.models import Series
from app.core import audit, db, table_downloads
from app.core.access import May, allow
from app.core.errors import NotFoundError
from app.core.web import Body, api_blueprint
from app.gate import assessment, coverage, key_tables, keys, practice, results, status, suggestions
from app.projects import guard, members
from app.projects.models import Project
from app.work import routes as work
from app.work.models import Assignment, Purpose
from radquorum.errors import InputError

MAX_TABLE_BYTES = 32 << 20

api = api_blueprint("gate", __name__)


class KeyBody(Body):
    use: Literal["practice", "assessment", "gold"]
    findings: list[str] = Field(max_length=5000, description="Empty for no findings.")
    note: str | None = Field(None, description="The teaching note. Left as it is if not given.")


def _numbered(given: list[Assignment], done: int, total: int) -> ResponseReturnValue:
    def describe(assignment: Assignment) -> dict[str, Any]:
        position = done + given.index(assignment) + 1
        return work.describe(assignment) | {"progress": f"{position} of {total}"}

    return work.handed_out(given, describe)


@api.get("/projects/<project>/qualification")
@allow(May.LABEL)
def gate(project: Project) -> ResponseReturnValue:
    """The caller's way to the gate: definitions, practice, and attempts with their results."""
    return status.at_gate(g.member)


@api.post("/projects/<project>/qualification/definitions")
@allow(May.LABEL)
def definitions(project: Project) -> ResponseReturnValue:
    """Confirm that the caller has gone through the definitions."""
    practice.acknowledge_definitions(g.member)
    return status.at_gate(g.member)


@api.post("/projects/<project>/practice/next")
@allow(May.LABEL)
def next_practice(project: Project) -> ResponseReturnValue:
    """A practice case, as `next` gives a live one. The answer to its read holds `feedback`."""
    given, progress = practice.next_for(g.member, work.how_many()), practice.progress(g.member)
    return _numbered(given, progress.done, progress.done + progress.left)


@api.post("/projects/<project>/assessment/attempts")
@allow(May.LABEL)
def begin_attempt(project: Project) -> ResponseReturnValue:
    """Begin an attempt, unless one is open."""
    return results.as_record(assessment.begin(g.member))


@api.post("/projects/<project>/assessment/next")
@allow(May.LABEL)
def next_assessment(project: Project) -> ResponseReturnValue:
    """The open attempt's next case; 204 once it has ended. A first attempt begins by itself."""
    given = assessment.next_for(g.member, work.how_many())
    attempt = results.in_progress(g.member)
    if attempt is None:
        return "", 204
    return _numbered(given, assessment.position(attempt), attempt.cases)


@api.get("/projects/<project>/keys")
@allow(May.CURATE)
def key_list(project: Project) -> ResponseReturnValue:
    """The training and gold cases with their answers. Takes `?format=csv`."""
    audit.record("keys.viewed", project.name, project.id)
    return table_downloads.answer(
        "keys", key_tables.records(project, g.user.id), key_tables.COLUMNS
    )


@api.post("/projects/<project>/keys")
@allow(May.CURATE, max_bytes=MAX_TABLE_BYTES)
def import_keys(project: Project) -> ResponseReturnValue:
    """Add or correct keys from a form's file `table`. Its `use` is for rows that give none."""
    return {"keys": keys_from_form(project)} | status.supply(project)


def keys_from_form(project: Project) -> int:
    if not (upload := request.files.get("table")):
        raise InputError("Choose a table, with the columns case and findings.")
    use = keys.use_named(request.form["use"]) if request.form.get("use") else None
    return key_tables.read(project, upload.stream, upload.filename, use=use, user_id=g.user.id)


@api.get("/projects/<project>/key-coverage")
@allow(May.CURATE)
def covered(project: Project) -> ResponseReturnValue:
    """Each finding, with the number of keys in which it is present. Takes `?format=csv`."""
    return table_downloads.answer("key-coverage", coverage.records(project), coverage.COLUMNS)


@api.get("/projects/<project>/key-suggestions")
@allow(May.CURATE)
def suggested(project: Project) -> ResponseReturnValue:
    """Live cases that would cover more findings for a `?use`. Takes `?format=csv`."""
    found = suggestions_for_caller(project, use_in_query())
    return table_downloads.answer("key-suggestions", found, suggestions.COLUMNS)


def use_in_query() -> Purpose:
    return keys.use_named(request.args.get("use", Purpose.ASSESSMENT))


def suggestions_for_caller(project: Project, use: Purpose) -> list[dict[str, Any]]:
    by_labels = guard.may(May.VIEW_ANSWERS)
    return suggestions.suggest(project, use, by_labels=by_labels, user_id=g.user.id)


@api.put("/projects/<project>/keys/<path:case>")
@allow(May.CURATE)
@api.input(KeyBody)
def save_key(project: Project, case: str, json_data: KeyBody) -> ResponseReturnValue:
    """Give a case an answer, or correct it, which rescores everyone who has met it."""
    found = cases.find(project, case)
    key = keys.curate(found, Purpose(json_data.use), json_data.findings, json_data.note)
    return keys.shown_to(g.user.id, key)


@api.delete("/projects/<project>/keys/<path:case>")
@allow(May.CURATE)
def retire_key(project: Project, case: str) -> ResponseReturnValue:
    """Stop using a key."""
    return {"is_live_again": keys.retire(keys.of_case(cases.find(project, case)))}


@api.post("/projects/<project>/upheld-keys/<path:case>")
@allow(May.CURATE)
def uphold_key(project: Project, case: str) -> ResponseReturnValue:
    """Clear a key's flag, because it is right."""
    keys.uphold(key := keys.of_case(cases.find(project, case)))
    return keys.shown_to(g.user.id, key)


@api.get("/projects/<project>/key-images/<int:case_id>/<int:series_id>")
@allow(May.CURATE)
def key_images(project: Project, case_id: int, series_id: int) -> ResponseReturnValue:
    """The slices of a case that has a key or could be given one, for its curator."""
    case = keys.curatable_case(project, case_id)
    if series_id not in material.series_ids(case, material.View.FROZEN):
        raise NotFoundError("This case has no such series.")
    return material.slices_response(db.session().get_one(Series, series_id))


@api.get("/projects/<project>/attempts")
@allow(May.VIEW_ANSWERS)
def attempts(project: Project) -> ResponseReturnValue:
    """Everyone's attempts at the assessment. Takes `?format=csv`."""
    return table_downloads.answer("attempts", status.all_attempts(project), status.ATTEMPT_COLUMNS)


@api.post("/projects/<project>/readers/<reader>/attempts")
@allow(May.MANAGE)
def allow_attempt(project: Project, reader: str) -> ResponseReturnValue:
    """Allow a labeller one more attempt."""
    results.allow_another(member := members.find(project, reader))
    return {"attempts_left": results.attempts_left(member)}
