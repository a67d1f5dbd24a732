"""The gate and its keys, in the JSON API."""

from typing import NotRequired

from flask import Response, g
from pydantic import Field
from typing_extensions import TypedDict

from app.cases import cases, material
from app.cases.models import Series
from app.core import audit, db
from app.core.access import May, allow
from app.core.api import (
    Input,
    Operations,
    Upload,
)
from app.core.errors import NotFoundError
from app.core.table_downloads import CSV, Tabular
from app.gate import assessment, coverage, key_tables, keys, practice, results, status, suggestions
from app.projects import guard, members
from app.projects.models import Project
from app.questions.showing import Answers
from app.work import routes as work
from app.work.models import Assignment, Purpose

MAX_TABLE_BYTES = 32 << 20

api = Operations("gate", __name__)


class KeyBody(Input):
    use: keys.KeyUse
    findings: list[str] = Field(max_length=5000, description="Empty for no findings.")
    note: str | None = Field(None, description="The teaching note. Left as it is if not given.")
    answers: dict[str, Answers] = Field(
        {},
        description="By finding, as readers give them. A finding that is left out keeps its own.",
    )


class KeyTable(Input):
    table: Upload = Field(description="case and findings, and perhaps use and note.")
    use: keys.KeyUse | None = Field(None, description="For rows that give none.")


class SuggestionQuery(suggestions.Sought, Tabular):
    pass


class TrainingWork(work.Work):
    progress: str


class NextTraining(TrainingWork):
    upcoming: NotRequired[TrainingWork | None]


class KeysImported(status.Supply):
    keys: int


class Retired(TypedDict):
    is_live_again: bool


class AttemptsLeft(TypedDict):
    attempts_left: int


def _numbered(
    query: work.Prefetch, given: list[Assignment], done: int, total: int
) -> NextTraining | None:
    def describe(assignment: Assignment) -> TrainingWork:
        position = done + given.index(assignment) + 1
        return {**work.describe(assignment), "progress": f"{position} of {total}"}

    return {**describe(given[0]), **query.upcoming(given, describe)} if given else None


@api.get("/projects/<project>/qualification")
@allow(May.LABEL)
def gate(project: Project) -> status.Standing:
    """The caller's way to the gate: definitions, practice, and attempts with their results."""
    return status.at_gate(g.member)


@api.post("/projects/<project>/qualification/definitions")
@allow(May.LABEL)
def definitions(project: Project) -> status.Standing:
    """Confirm that the caller has gone through the definitions."""
    practice.acknowledge_definitions(g.member)
    return status.at_gate(g.member)


@api.post("/projects/<project>/practice/next")
@allow(May.LABEL)
def next_practice(project: Project, query: work.Prefetch) -> NextTraining | None:
    """A practice case, as `next` gives a live one. The answer to its read holds `feedback`."""
    given, progress = practice.next_for(g.member, query.number), practice.progress(g.member)
    return _numbered(query, given, progress.done, progress.done + progress.left)


@api.post("/projects/<project>/assessment/attempts")
@allow(May.LABEL)
def begin_attempt(project: Project) -> results.AttemptResult:
    """Begin an attempt, unless one is open."""
    return results.as_record(assessment.begin(g.member))


@api.post("/projects/<project>/assessment/next")
@allow(May.LABEL)
def next_assessment(project: Project, query: work.Prefetch) -> NextTraining | None:
    """The open attempt's next case; 204 once it has ended. A first attempt begins by itself."""
    given = assessment.next_for(g.member, query.number)
    attempt = results.in_progress(g.member)
    if attempt is None:
        return None
    return _numbered(query, given, assessment.position(attempt), attempt.cases)


@api.get("/projects/<project>/keys", gives=CSV)
@allow(May.CURATE)
def key_list(project: Project, query: Tabular) -> list[keys.KeyRecord] | Response:
    """The training and gold cases with their answers."""
    audit.record("keys.viewed", project.name, project.id)
    return query.answer("keys", key_tables.records(project, g.user.id), key_tables.COLUMNS)


@api.post("/projects/<project>/keys")
@allow(May.CURATE, max_bytes=MAX_TABLE_BYTES)
def import_keys(project: Project, form: KeyTable) -> KeysImported:
    """Add or correct keys from a table."""
    return {"keys": read_keys(project, form), **status.supply(project)}


def read_keys(project: Project, form: KeyTable) -> int:
    table, use = form.table, Purpose(form.use) if form.use else None
    return key_tables.read(project, table.stream, table.filename, use=use, user_id=g.user.id)


@api.get("/projects/<project>/key-coverage", gives=CSV)
@allow(May.CURATE)
def covered(project: Project, query: Tabular) -> list[coverage.FindingCoverage] | Response:
    """Each finding, with the number of keys in which it is present."""
    return query.answer("key-coverage", coverage.records(project), coverage.COLUMNS)


@api.get("/projects/<project>/key-suggestions", gives=CSV)
@allow(May.CURATE)
def suggested(project: Project, query: SuggestionQuery) -> list[suggestions.Suggestion] | Response:
    """Live cases that would cover more findings."""
    found = suggestions_for_caller(project, query)
    return query.answer("key-suggestions", found, suggestions.COLUMNS)


def suggestions_for_caller(
    project: Project, sought: suggestions.Sought
) -> list[suggestions.Suggestion]:
    by_labels = guard.may(May.VIEW_ANSWERS)
    return suggestions.suggest(project, sought, by_labels=by_labels, user_id=g.user.id)


@api.put("/projects/<project>/keys/<path:case>")
@allow(May.CURATE, max_bytes=MAX_TABLE_BYTES)
def save_key(project: Project, case: str, body: KeyBody) -> keys.KeyRecord:
    """Give a case an answer, or correct it, which rescores everyone who has met it."""
    found = cases.find(project, case)
    key = keys.curate(found, Purpose(body.use), body.findings, body.note, body.answers)
    return keys.shown_to(g.user.id, key)


@api.delete("/projects/<project>/keys/<path:case>")
@allow(May.CURATE)
def retire_key(project: Project, case: str) -> Retired:
    """Stop using a key."""
    return {"is_live_again": keys.retire(keys.of_case(cases.find(project, case)))}


@api.post("/projects/<project>/upheld-keys/<path:case>")
@allow(May.CURATE)
def uphold_key(project: Project, case: str) -> keys.KeyRecord:
    """Clear a key's flag, because it is right."""
    keys.uphold(key := keys.of_case(cases.find(project, case)))
    return keys.shown_to(g.user.id, key)


@api.get(
    "/projects/<project>/key-images/<int:case_id>/<int:series_id>", gives=[material.SLICES_TYPE]
)
@allow(May.CURATE)
def key_images(project: Project, case_id: int, series_id: int, query: material.Slices) -> Response:
    """The slices of a case that has a key or could be given one, for its curator."""
    case = keys.curatable_case(project, case_id)
    if series_id not in material.series_ids(case, material.View.FROZEN):
        raise NotFoundError("This case has no such series.")
    return material.slices_response(db.session().get_one(Series, series_id), query)


@api.get("/projects/<project>/attempts", gives=CSV)
@allow(May.VIEW_ANSWERS)
def attempts(project: Project, query: Tabular) -> list[status.ReaderAttempt] | Response:
    """Everyone's attempts at the assessment."""
    return query.answer("attempts", status.all_attempts(project), status.ATTEMPT_COLUMNS)


@api.post("/projects/<project>/readers/<reader>/attempts")
@allow(May.MANAGE)
def allow_attempt(project: Project, reader: str) -> AttemptsLeft:
    """Allow a labeller one more attempt."""
    results.allow_another(member := members.find(project, reader))
    return {"attempts_left": results.attempts_left(member)}
