"""`radquorum project …`"""

from pathlib import Path

import click
from sqlalchemy import select

from app.accounts import users
from app.accounts.users import AccountState
from app.core import db
from app.core.access import Role
from app.core.terminal import json_option, on_platform, print_json, print_records, print_table
from app.projects import members, projects, settings
from app.projects.models import Gate, Project
from ontology import load, templates

_ROLE = click.Choice([role.value for role in Role], case_sensitive=False)


@click.group()
def project() -> None:
    """Make projects, add members, change settings."""


@project.command()
@click.argument("name")
@click.option(
    "--ontology",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The tree of findings. Default: the template's, or else head CT with no questions.",
)
@click.option(
    "--template",
    type=click.Choice(templates.NAMES, case_sensitive=False),
    help="Start from its findings, questions, windows and rule for the primary series.",
)
@on_platform
def create(name: str, ontology: Path | None, template: str | None) -> None:
    """Make a project."""
    tree = load(ontology) if ontology else None
    made = projects.create(name, tree, template=templates.find(template) if template else None)
    click.echo(f"Made {made}.")
    if tree is None:
        click.echo("Its definitions are model-written. Have a specialist review them before use.")


@project.command("list")
@json_option
@on_platform
def list_(as_json: bool) -> None:
    """List the projects."""
    records = [
        {"name": each.name, "ontology_version": each.ontology_version}
        for each in db.session().scalars(select(Project).order_by(Project.name))
    ]
    print_records(records, as_json, "No projects. `radquorum project create` makes one.")


@project.command("add-member")
@click.argument("name", metavar="PROJECT")
@click.argument("user")
@click.option("--role", required=True, type=_ROLE, help="What they may do in the project.")
@click.option("--waive-gate", metavar="REASON", help="Let a labeller read without the assessment.")
@click.option("--exception", metavar="REASON", help="Let them join a second separate group.")
@on_platform
def add_member(name: str, user: str, role: str, **reasons: str | None) -> None:
    """Give a user a role, beside any that they have."""
    member = members.add(projects.find(name), users.find(user), Role(role), **reasons)
    click.echo(f"{member.name} is {' and '.join(member.roles)} in {member.project}.")
    if role == Role.LABELLER and member.gate == Gate.PENDING:
        click.echo("They get live cases once they pass the assessment, or with --waive-gate.")
    if member.user and users.state(member.user) == AccountState.NEEDS_LINK:
        click.echo(f"They have no way to sign in. Run `radquorum user link {member.name}`.")


@project.command("remove-member")
@click.argument("name", metavar="PROJECT")
@click.argument("user")
@click.option("--role", type=_ROLE, help="Take only this role away.")
@on_platform
def remove_member(name: str, user: str, role: str | None) -> None:
    """Remove someone from a project. Work already done is kept."""
    member = members.find(projects.find(name), user)
    if role:
        members.remove_role(member, Role(role))
    else:
        members.remove(member)
    click.echo(f"{member.name} is {' and '.join(member.roles) or 'no longer'} in {member.project}.")


@project.command("members")
@click.argument("name", metavar="PROJECT")
@json_option
@on_platform
def member_list(name: str, as_json: bool) -> None:
    """List a project's members."""
    records = [members.as_record(member) for member in members.everyone(projects.find(name))]
    print_records(records, as_json, "No members. `radquorum project add-member` adds one.")


@project.command("settings")
@click.argument("name", metavar="PROJECT")
@click.argument("changes", nargs=-1, metavar="[SECTION.NAME=VALUE]...")
@json_option
@on_platform
def change_settings(name: str, changes: tuple[str, ...], as_json: bool) -> None:
    """Show a project's settings, after making any changes. An empty value turns a rule off."""
    found = projects.find(name)
    sections: dict[str, dict[str, str]] = {}
    for change in changes:
        setting, equals, value = change.partition("=")
        key, dot, field = setting.partition(".")
        if not (equals and dot):
            raise click.UsageError(f"Write {change!r} as SECTION.NAME=VALUE.")
        sections.setdefault(key, {})[field] = value
    with db.writing():
        for key, values in sections.items():
            settings.section(key).change(found, values)
    current = settings.everything(found)
    if as_json:
        print_json(current)
        return
    rows = [(f"{key}.{field}", value) for key in current for field, value in current[key].items()]
    print_table(("setting", "value"), rows)
