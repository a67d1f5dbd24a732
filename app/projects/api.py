"""Projects, members, settings, jobs and the audit trail in the JSON API."""

from typing import Any, cast

from apiflask import APIFlask
from flask import current_app, g, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict

from app.core import db
from app.core.access import May, Role, allow
from app.core.errors import NotFoundError
from app.core.models import Job
from app.core.paging import paginate
from app.core.web import api_blueprint
from app.projects import guard, invitations, members, projects, settings
from app.projects.models import Project
from app.projects.pages import trail_query
from ontology import parse_yaml
from radquorum.errors import InputError

api = api_blueprint("projects", __name__)


class NewProject(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    ontology_yaml: str | None = None


class NewMember(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    role: Role
    existing: bool = False
    waive_gate: str | None = None
    exception: str | None = None


@api.get("/openapi.json")
@allow(May.ANYONE)
def description() -> ResponseReturnValue:
    """This API's OpenAPI description."""
    return cast(APIFlask, current_app).spec


@api.get("/projects")
@allow(May.SIGNED_IN)
def index() -> ResponseReturnValue:
    """The caller's projects, and their roles in each."""
    return [{"name": project.name, "roles": roles} for project, roles in projects.open_to(g.user)]


@api.post("/projects")
@allow(May.CREATE_PROJECTS)
@api.input(NewProject)
def create(json_data: NewProject) -> ResponseReturnValue:
    """Make a project that the caller manages."""
    ontology = None if json_data.ontology_yaml is None else parse_yaml(json_data.ontology_yaml)
    return {"name": invitations.create_managed(json_data.name, ontology, g.user).name}, 201


@api.get("/projects/<project>/members")
@allow(May.MANAGE)
def member_list(project: Project) -> ResponseReturnValue:
    """The project's members."""
    return [members.as_record(member) for member in members.everyone(project)]


@api.post("/projects/<project>/members")
@allow(May.MANAGE)
@api.input(NewMember)
def invite(project: Project, json_data: NewMember) -> ResponseReturnValue:
    """Give someone a role. For a new account, `link` sets its password.

    A name that belongs to someone outside the project is refused with 409, unless `existing` says
    that this is the person whom you mean.
    """
    member, link = invitations.invite(project, g.user, **json_data.model_dump())
    return members.as_record(member) | {"link": link}


@api.delete("/projects/<project>/members/<name>")
@allow(May.MANAGE)
def remove_member(project: Project, name: str) -> ResponseReturnValue:
    """Remove someone from the project. Their work is kept."""
    members.remove(member := members.find(project, name))
    return members.as_record(member)


@api.delete("/projects/<project>/members/<name>/roles/<role>")
@allow(May.MANAGE)
def remove_role(project: Project, name: str, role: str) -> ResponseReturnValue:
    """Take one role away."""
    members.remove_role(member := members.find(project, name), members.role_named(role))
    return members.as_record(member)


@api.post("/projects/<project>/members/<name>/reset")
@allow(May.MANAGE)
def reset_password(project: Project, name: str) -> ResponseReturnValue:
    """End a member's password, sessions and tokens. `link` sets a new password.

    Where only an administrator may do that, one is asked, nothing ends, and `link` is null.
    """
    link = invitations.reset(g.user, member := members.find(project, name))
    return members.as_record(member) | {"link": link}


@api.get("/projects/<project>/settings")
@allow(May.MANAGE)
def get_settings(project: Project) -> ResponseReturnValue:
    """The project's settings, by section."""
    return settings.everything(project)


@api.patch("/projects/<project>/settings/<key>")
@allow(May.MANAGE)
def change_settings(project: Project, key: str) -> ResponseReturnValue:
    """Change the settings of one section that the body names."""
    values: Any = request.get_json()
    if not isinstance(values, dict):
        raise InputError("Send a JSON object of settings and their values.")
    return settings.section(key).change(project, values).model_dump(mode="json")


@api.get("/projects/<project>/jobs/<int:job_id>")
@allow(May.VIEW_PROJECT)
def job(project: Project, job_id: int) -> ResponseReturnValue:
    """A job's progress, and for whoever started it, its result or error."""
    found = db.session().get(Job, job_id)
    mine = found is not None and found.actor == g.user.name
    if found is None or found.project_id != project.id or not (mine or guard.may(May.VIEW_CASES)):
        raise NotFoundError(f"{project} has no job {job_id} that you may see.")
    fields = ("id", "kind", "state", "done", "total", "stage", *(("result", "error") * mine))
    return {field: getattr(found, field) for field in fields}


@api.get("/projects/<project>/audit")
@allow(May.MANAGE)
def trail(project: Project) -> ResponseReturnValue:
    """The audit trail, newest first, 1,000 a `?page=`. Filter by `actor`, `action` or `subject`."""
    page = paginate(trail_query(project.id), 1000)
    fields = ("actor", "action", "subject", "details")
    events = [
        {"at": event.at.isoformat()} | {field: getattr(event, field) for field in fields}
        for event in page.rows
    ]
    return {"events": events, "has_next": page.has_next}
