"""Holds every request to the table in `app.core.access`, before its view runs."""

import json
import re
from typing import Any

from flask import Flask, current_app, g, request

from app.accounts import sessions
from app.core import access, navigation
from app.core.access import May, Role
from app.core.errors import ForbiddenError, NotFoundError, NotSignedInError
from app.projects import members, projects
from app.projects.models import Member, Project
from radquorum.errors import InputError

_UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")


def enter(project: Project, member: Member | None) -> None:
    """Set `g.project`, `g.member` and `g.roles`. An administrator manages every project."""
    g.project, g.member = project, member
    g.roles = {*(member.roles if member else ()), *([Role.MANAGER] if g.user.is_admin else [])}


def _refusal(permission: May) -> str | None:
    if permission is May.ADMINISTER:
        return None if g.user.is_admin else "Only an administrator may do this."
    if permission is May.CREATE_PROJECTS:
        manages = any(Role.MANAGER in roles for _, roles in projects.open_to(g.user))
        return None if g.user.is_admin or manages else "Only a manager may make a project."
    return access.refusal(g.get("roles", ()), permission)


def may(permission: May) -> bool:
    return _refusal(permission) is None


def require(permission: May) -> None:
    if reason := _refusal(permission):
        raise ForbiddenError(reason)


def _check() -> None:
    if request.endpoint == "asset":
        return  # Public and cached, so it must not touch the session.
    sessions.identify()
    if request.endpoint is None:
        return  # No route matched, and Flask will say so.
    view = current_app.view_functions[request.endpoint]
    permission = getattr(view, "permission", None)
    arguments = request.view_args or {}
    if permission is None:
        raise ForbiddenError("This route declares no permission, so nobody may use it.")
    if permission is not May.ANYONE and g.user is None:
        raise NotSignedInError("Sign in, or send `Authorization: Bearer TOKEN` with a valid token.")
    if "\0" in request.path or any("\0" in value for value in request.args.values()):
        raise InputError("The address holds a NUL character.")
    if admit := getattr(view, "admit", None):
        admit(arguments)
    elif permission not in (May.ANYONE, May.SIGNED_IN):
        if "project" in arguments:
            arguments["project"] = _enter_named(arguments["project"])
        require(permission)
    if limit := getattr(view, "max_bytes", None):
        request.max_content_length = limit
    if request.mimetype == "application/x-www-form-urlencoded":
        # curl calls any body a form. Reading it as one would leave the API an empty body.
        request.get_data()
    sessions.check_forgery()
    if _has_unstorable_text():
        raise InputError("The text holds a NUL or half of a character. Take it out.")


def _has_unstorable_text() -> bool:
    """JSON and forms can carry these, and a database cannot."""
    if request.mimetype == "multipart/form-data":
        return False
    if any("\0" in value for _, value in request.form.items(multi=True)):
        return True
    if b"\\u" not in request.get_data():
        return False
    try:
        text = json.dumps(request.get_json(force=True, silent=True), ensure_ascii=False)
    except RecursionError:
        return False  # The view refuses it.
    return bool(_UNSTORABLE.search(text.replace("\\\\", "")))


def _enter_named(name: str) -> Project:
    project = projects.named(name)
    member = members.of(project, g.user) if project else None
    if project is None or not (g.user.is_admin or (member and member.roles)):
        # The same answer for both, so that a stranger does not learn which projects exist.
        raise NotFoundError(f"You are in no project {name!r}. Ask its manager to add you.")
    enter(project, member)
    return project


def _fill_in_project(endpoint: str, values: dict[str, Any]) -> None:
    if "project" in g and current_app.url_map.is_endpoint_expecting(endpoint, "project"):
        values.setdefault("project", g.project.name)


def install(app: Flask) -> None:
    app.before_request(_check)
    app.url_defaults(_fill_in_project)
    app.jinja_env.globals.update(
        may=may,
        May=May,
        entries=lambda: navigation.entries(may),
        banners=lambda: navigation.rendered(navigation.Banner, g.project, may),
    )
