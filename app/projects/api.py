"""Projects, members, settings, jobs and the audit trail in the JSON API."""

from datetime import datetime
from typing import Annotated, Any, NotRequired

from flask import current_app, g
from pydantic import Field, JsonValue, RootModel
from typing_extensions import TypedDict

from app.core import db, openapi
from app.core.access import May, Role, allow
from app.core.api import Input, Operations
from app.core.errors import NotFoundError
from app.core.models import Job, JobState
from app.core.paging import Listed
from app.projects import guard, invitations, members, projects, settings
from app.projects.members import MemberRecord
from app.projects.models import Project
from app.projects.trail import TrailQuery
from ontology import parse_yaml, templates

api = Operations("projects", __name__)


class NewProject(Input):
    name: str
    ontology_yaml: str | None = None
    template: Annotated[str, Field(json_schema_extra={"enum": [*templates.NAMES]})] | None = None
    """It brings its findings and questions, its windows and its rule for the primary series."""


class NewMember(Input):
    name: str
    role: Role
    existing: bool = False
    waive_gate: str | None = None
    exception: str | None = None


class SettingValues(RootModel[dict[str, JsonValue]]):
    """Some of a section's settings, with their new values."""


class ProjectRecord(TypedDict):
    name: str
    roles: list[str]


class Invited(MemberRecord):
    link: str | None


class JobProgress(TypedDict):
    id: int
    kind: str
    state: JobState
    done: int
    total: int | None
    stage: str
    result: NotRequired[JsonValue]
    error: NotRequired[str | None]


class TrailEvent(TypedDict):
    at: datetime
    actor: str
    action: str
    subject: str
    details: dict[str, JsonValue] | None


class Trail(Listed):
    events: list[TrailEvent]


@api.get("/openapi.json")
@allow(May.ANYONE)
def description() -> dict[str, Any]:
    """This API's OpenAPI description."""
    return openapi.describe(current_app)


@api.get("/projects")
@allow(May.SIGNED_IN)
def index() -> list[ProjectRecord]:
    """The caller's projects, and their roles in each."""
    return [{"name": each.name, "roles": list(roles)} for each, roles in projects.open_to(g.user)]


@api.post("/projects", status=201)
@allow(May.CREATE_PROJECTS)
def create(body: NewProject) -> ProjectRecord:
    """Make a project that the caller manages."""
    ontology = None if body.ontology_yaml is None else parse_yaml(body.ontology_yaml)
    template = templates.find(body.template) if body.template else None
    project = invitations.create_managed(body.name, ontology, g.user, template)
    return {"name": project.name, "roles": [Role.MANAGER]}


@api.get("/projects/<project>/members")
@allow(May.MANAGE)
def member_list(project: Project) -> list[MemberRecord]:
    """The project's members."""
    return [members.as_record(member) for member in members.everyone(project)]


@api.post("/projects/<project>/members")
@allow(May.MANAGE)
def invite(project: Project, body: NewMember) -> Invited:
    """Give someone a role. For a new account, `link` sets its password.

    A name that belongs to someone outside the project is refused with 409, unless `existing` says
    that this is the person whom you mean.
    """
    member, link = invitations.invite(project, g.user, **body.model_dump())
    return {**members.as_record(member), "link": link}


@api.delete("/projects/<project>/members/<name>")
@allow(May.MANAGE)
def remove_member(project: Project, name: str) -> MemberRecord:
    """Remove someone from the project. Their work is kept."""
    members.remove(member := members.find(project, name))
    return members.as_record(member)


@api.delete("/projects/<project>/members/<name>/roles/<role>")
@allow(May.MANAGE)
def remove_role(project: Project, name: str, role: str) -> MemberRecord:
    """Take one role away."""
    members.remove_role(member := members.find(project, name), members.role_named(role))
    return members.as_record(member)


@api.post("/projects/<project>/members/<name>/reset")
@allow(May.MANAGE)
def reset_password(project: Project, name: str) -> Invited:
    """End a member's password, sessions and tokens. `link` sets a new password.

    Where only an administrator may do that, one is asked, nothing ends, and `link` is null.
    """
    link = invitations.reset(g.user, member := members.find(project, name))
    return {**members.as_record(member), "link": link}


@api.get("/projects/<project>/settings")
@allow(May.MANAGE)
def get_settings(project: Project) -> dict[str, dict[str, JsonValue]]:
    """The project's settings, by section."""
    return settings.everything(project)


@api.patch("/projects/<project>/settings/<key>")
@allow(May.MANAGE)
def change_settings(project: Project, key: str, body: SettingValues) -> dict[str, JsonValue]:
    """Change the settings of one section that the body names."""
    return settings.section(key).change(project, body.root).model_dump(mode="json")


@api.get("/projects/<project>/jobs/<int:job_id>")
@allow(May.VIEW_PROJECT)
def job(project: Project, job_id: int) -> JobProgress:
    """A job's progress, and for whoever started it, its result or error."""
    found = db.session().get(Job, job_id)
    mine = found is not None and found.actor == g.user.name
    if found is None or found.project_id != project.id or not (mine or guard.may(May.VIEW_CASES)):
        raise NotFoundError(f"{project} has no job {job_id} that you may see.")
    progress: JobProgress = {
        "id": found.id,
        "kind": found.kind,
        "state": found.state,
        "done": found.done,
        "total": found.total,
        "stage": found.stage,
    }
    return {**progress, "result": found.result, "error": found.error} if mine else progress


@api.get("/projects/<project>/audit")
@allow(May.MANAGE)
def trail(project: Project, query: TrailQuery) -> Trail:
    """The audit trail, newest first."""
    page = query.of(query.events(project.id))
    events = [
        TrailEvent(at=e.at, actor=e.actor, action=e.action, subject=e.subject, details=e.details)
        for e in page.rows
    ]
    return {"events": events, "has_next": page.has_next}
