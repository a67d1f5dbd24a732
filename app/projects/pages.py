"""The list of projects, and a project's home, people, settings and audit trail."""

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import users
from app.accounts.routes import show_link
from app.core import navigation
from app.core.access import May, Role, allow
from app.core.api import from_query
from app.core.errors import about
from app.core.paging import Page, paginate
from app.core.web import CONTENT_SECURITY_POLICY, back, page_blueprint
from app.projects import guard, invitations, links, members, projects, settings
from app.projects.models import Member, Project
from app.projects.trail import TrailQuery, action_in_words, details, in_words
from ontology import parse_yaml, templates

pages = page_blueprint("projects", __name__)
pages.add_app_template_filter(in_words)
pages.add_app_template_filter(action_in_words)
pages.add_app_template_filter(details)


@pages.get("/")
@allow(May.SIGNED_IN)
def index() -> ResponseReturnValue:
    mine = projects.open_to(g.user)
    if len(mine) == 1 and not guard.may(May.CREATE_PROJECTS):
        return redirect(url_for(".home", project=mine[0][0].name))
    waiting = users.waiting_for_reset() if g.user.is_admin else ()
    offered = map(templates.find, templates.NAMES)
    return render_template("projects/index.html", projects=mine, waiting=waiting, templates=offered)


@pages.post("/projects")
@allow(May.CREATE_PROJECTS)
def create() -> ResponseReturnValue:
    upload = request.files.get("ontology")
    with about("ontology"):
        ontology = parse_yaml(upload.read()) if upload else None
    template = templates.find(name) if (name := request.form.get("template")) else None
    with about("name"):
        project = invitations.create_managed(request.form["name"], ontology, g.user, template)
    return redirect(url_for(".home", project=project.name), 303)


@pages.get("/projects/<project>")
@allow(May.VIEW_PROJECT)
def home(project: Project) -> ResponseReturnValue:
    return render_template(
        "projects/home.html",
        panels=navigation.rendered(navigation.Panel, project, guard.may),
        cards=navigation.rendered(navigation.Card, project, guard.may),
    )


def _invite(project: Project) -> tuple[Member, str | None]:
    return invitations.invite(
        project,
        g.user,
        request.form["name"],
        members.role_named(request.form["role"]),
        existing="existing" in request.form,
        waive_gate=request.form.get("waive_gate") or None,
        exception=request.form.get("exception"),
    )


def _people_page(project: Project, **shown: object) -> str:
    everyone = members.everyone(project)
    former = [member for member in everyone if member.user and not member.roles]
    present = [member for member in everyone if member not in former]
    return render_template(
        "projects/people.html", members=present, former=former, roles=list(Role), **shown
    )


@pages.route("/projects/<project>/people", methods=["GET", "POST"])
@allow(May.MANAGE)
def people(project: Project) -> ResponseReturnValue:
    if request.method != "POST":
        return _people_page(project)
    try:
        invited, link = _invite(project)
    except invitations.NameTakenError:
        return _people_page(project, taken=users.find(request.form["name"])), 409
    if link:
        return show_link(invited.name, link)
    done = f"{invited.name} has the role of {request.form['role']}."
    if invited.user and invited.user.reset_asked_by:
        return back(f"{done} They are waiting for an administrator to send them a link.", "warn")
    return back(done)


def _after_removal(project: Project, message: str) -> ResponseReturnValue:
    """Managers who have removed themselves can no longer open the page that they came from."""
    flash(f"{message} Work already done is kept.", "good")
    guard.enter(project, g.member)
    return redirect(url_for(".people") if guard.may(May.MANAGE) else "/", 303)


@pages.route("/projects/<project>/people/<int:member_id>", methods=["GET", "POST"])
@allow(May.MANAGE)
def person(project: Project, member_id: int) -> ResponseReturnValue:
    member = members.by_id(project, member_id)
    match request.form.get("do"):
        case "describe":
            years = request.form.get("years", type=int)
            members.describe(member, request.form["qualifications"], years)
            return back("Saved.")
        case "waive":
            members.waive(member, request.form["reason"])
            return back(f"The waiver is recorded, and {member.name} can read live cases.")
        case "remove":
            members.remove_role(member, role := members.role_named(request.form["role"]))
            return _after_removal(project, f"{member.name} is no longer {role}.")
        case "remove-person":
            members.remove(member)
            return _after_removal(project, f"{member.name} is removed from {project}.")
        case "reset":
            if (link := invitations.reset(g.user, member)) is None:
                return back(f"Administrators now see your request to reset {member.name}.")
            return show_link(member.name, link)
    obstacle = member.user and links.obstacle(g.user, member.user)
    return render_template(
        "projects/person.html", member=member, roles=list(Role), obstacle=obstacle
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


def _trail_page(project_id: int | None) -> Page:
    return paginate(from_query(TrailQuery).events(project_id))


@pages.get("/projects/<project>/audit")
@allow(May.MANAGE)
def trail(project: Project) -> ResponseReturnValue:
    return render_template("projects/trail.html", page=_trail_page(project.id))


@pages.get("/audit")
@allow(May.ADMINISTER)
def installation_trail() -> ResponseReturnValue:
    return render_template("projects/trail.html", page=_trail_page(None))


@pages.get("/api/docs")
@allow(May.SIGNED_IN)
def api_docs() -> ResponseReturnValue:
    policy = f"{CONTENT_SECURITY_POLICY}; style-src 'self' 'unsafe-inline'"  # Swagger UI needs it.
    return render_template("projects/api_docs.html"), {"Content-Security-Policy": policy}
