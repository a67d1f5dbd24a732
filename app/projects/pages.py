"""The list of projects, and a project's home, people, settings and audit trail."""

from typing import Any

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlalchemy import Select, select

from app.accounts import users
from app.core import navigation
from app.core.access import May, Role, allow
from app.core.errors import ForbiddenError
from app.core.models import AuditEvent
from app.core.paging import paginate
from app.core.web import CONTENT_SECURITY_POLICY, back, page_blueprint
from app.projects import guard, invitations, members, projects, settings
from app.projects.models import Project
from ontology import parse_yaml
from radquorum.errors import InputError

pages = page_blueprint("projects", __name__)


def _chosen_role() -> Role:
    if request.form["role"] not in list(Role):
        raise InputError(f"Choose a role: {', '.join(Role)}.")
    return Role(request.form["role"])


@pages.get("/")
@allow(May.SIGNED_IN)
def index() -> ResponseReturnValue:
    mine = projects.open_to(g.user)
    if len(mine) == 1 and not guard.may(May.CREATE_PROJECTS):
        return redirect(url_for(".home", project=mine[0][0].name))
    return render_template("projects/index.html", projects=mine)


@pages.post("/projects")
@allow(May.CREATE_PROJECTS)
def create() -> ResponseReturnValue:
    upload = request.files.get("ontology")
    ontology = parse_yaml(upload.read()) if upload else None
    project = invitations.create_managed(request.form["name"], ontology, g.user)
    return redirect(url_for(".home", project=project.name), 303)


@pages.get("/projects/<project>")
@allow(May.VIEW_PROJECT)
def home(project: Project) -> ResponseReturnValue:
    cards = [
        Markup(render_template(card.template, **context))
        for card in navigation.cards()
        if guard.may(card.permission) and (context := card.context(project)) is not None
    ]
    return render_template("projects/home.html", cards=cards)


def people_card(project: Project) -> dict[str, Any]:
    everyone = members.everyone(project)
    labellers = [member for member in everyone if Role.LABELLER in member.roles]
    return {
        "labellers": len(labellers),
        "qualified": sum(member.is_qualified for member in labellers),
        "has_adjudicator": any(Role.ADJUDICATOR in member.roles for member in everyone),
    }


@pages.route("/projects/<project>/people", methods=["GET", "POST"])
@allow(May.MANAGE)
def people(project: Project) -> ResponseReturnValue:
    invited = link = None
    if request.method == "POST":
        invited, link = invitations.invite(
            project,
            request.form["name"],
            _chosen_role(),
            waive_gate=request.form.get("waive_gate") or None,
            exception=request.form.get("exception"),
        )
        if link is None:
            return back(f"{invited.name} has the role of {request.form['role']}.")
    everyone = members.everyone(project)
    return render_template(
        "projects/people.html", members=everyone, roles=list(Role), invited=invited, link=link
    )


@pages.route("/projects/<project>/people/<int:member_id>", methods=["GET", "POST"])
@allow(May.MANAGE)
def person(project: Project, member_id: int) -> ResponseReturnValue:
    member, link = members.by_id(project, member_id), None
    renewable = invitations.may_renew(g.user, member)
    match request.form.get("do"):
        case "describe":
            years = request.form.get("years", type=int)
            members.describe(member, request.form["qualifications"], years)
            return back("Saved.")
        case "waive":
            members.waive(member, request.form["reason"])
            return back(f"The waiver is recorded, and {member.name} can read live cases.")
        case "remove":
            members.remove_role(member, _chosen_role())
            return back("The role is removed. Work already done is kept.")
        case "link":
            if not (renewable and member.user):
                raise ForbiddenError("Only an administrator may issue a link for this account.")
            link = users.invitation_link(member.user)
    return render_template(
        "projects/person.html", member=member, roles=list(Role), renewable=renewable, link=link
    )


@pages.get("/projects/<project>/settings")
@allow(May.MANAGE)
def settings_page(project: Project) -> ResponseReturnValue:
    sections = [kind.of(project) for kind in settings.SECTIONS.values()]
    return render_template("projects/settings.html", sections=sections)


@pages.post("/projects/<project>/settings/<key>")
@allow(May.MANAGE)
def save_settings(project: Project, key: str) -> ResponseReturnValue:
    section = settings.section(key)
    # A ticked box follows its hidden "false", so the last value is the one that is meant.
    values = {name: given[-1] for name, given in request.form.lists() if name != "csrf_token"}
    section.change(project, values)
    return back(f"{section.heading}: saved.")


def trail_query(project_id: int | None) -> Select[AuditEvent]:
    query = select(AuditEvent).filter_by(project_id=project_id).order_by(AuditEvent.id.desc())
    for field in ("actor", "subject", "action"):
        if wanted := request.args.get(field, "").strip():
            query = query.filter_by(**{field: wanted})
    return query


@pages.get("/projects/<project>/audit")
@allow(May.MANAGE)
def trail(project: Project) -> ResponseReturnValue:
    return render_template("projects/trail.html", page=paginate(trail_query(project.id)))


@pages.get("/audit")
@allow(May.ADMINISTER)
def installation_trail() -> ResponseReturnValue:
    return render_template("projects/trail.html", page=paginate(trail_query(None)))


@pages.get("/api/docs")
@allow(May.SIGNED_IN)
def api_docs() -> ResponseReturnValue:
    policy = f"{CONTENT_SECURITY_POLICY}; style-src 'self' 'unsafe-inline'"  # Swagger UI needs it.
    return render_template("projects/api_docs.html"), {"Content-Security-Policy": policy}
