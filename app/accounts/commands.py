"""`radquorum user …`"""

import click
from sqlalchemy import select

from app.accounts import addresses, credentials, mail, users
from app.accounts.models import Kind, User
from app.core import db
from app.core.terminal import json_option, on_platform, print_records


@click.group()
def user() -> None:
    """Invite people and issue API tokens."""


def _print_link(invited: User, address: str) -> None:
    click.echo(
        f"This link sets {invited.name}'s password, once. Open it while `radquorum serve` runs. "
        "If the server has another address, put that in the link, and in RADQUORUM_URL.",
        err=True,
    )
    if mailed_to := users.link_address(invited):
        click.echo(f"A worker will also e-mail it to {mailed_to}.", err=True)
    click.echo(address)


@user.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="May manage every project and account.")
@click.option("--email", help="Where their links and notices go, if the name is not an address.")
@on_platform
def add(name: str, admin: bool, email: str | None) -> None:
    """Make an account, and print a one-time link that sets its password."""
    with db.writing():
        invited = users.add(name, admin=admin)
        if email:
            addresses.change(invited, email, is_vouched=True)
    _print_link(invited, users.invitation_link(invited))


@user.command("email")
@click.argument("name")
@click.argument("address")
@on_platform
def set_email(name: str, address: str) -> None:
    """Say where a user's links and notices go. An empty address removes it."""
    addresses.change(users.find(name), address, is_vouched=True)


@user.command()
@json_option
@on_platform
def outbox(as_json: bool) -> None:
    """List the e-mails that have not been sent, and why."""
    records = [
        {"to": each.address, "subject": each.subject, "attempts": each.attempts}
        | {"given_up": each.due_at is None, "error": each.error}
        for each in mail.outbox()
    ]
    is_off = "" if mail.is_on() else " E-mail is off, as RADQUORUM_SMTP_URL is not set."
    print_records(records, as_json, f"No e-mail is waiting.{is_off}")


@user.command()
@click.argument("name")
@on_platform
def link(name: str) -> None:
    """Reset an account, and print a one-time link that sets a password.

    The old password, every session and every API token stop working at once.
    """
    found = users.find(name)
    _print_link(found, users.reset(found))


@user.command()
@click.argument("name")
@click.option("--label", default="", help="What the token is for.")
@on_platform
def token(name: str, label: str) -> None:
    """Print a new API token."""
    users.require_enabled(found := users.find(name))
    click.echo(credentials.issue(found, Kind.TOKEN, label))


@user.command()
@click.argument("name")
@json_option
@on_platform
def tokens(name: str, as_json: bool) -> None:
    """List a user's API tokens."""
    records = [
        {"id": each.id, "label": each.label, "created": each.created_at.isoformat("T", "seconds")}
        for each in credentials.tokens(users.find(name))
    ]
    print_records(records, as_json, "No tokens. `radquorum user token` issues one.")


@user.command()
@click.argument("name")
@click.argument("token_id", type=int, required=False)
@on_platform
def revoke(name: str, token_id: int | None) -> None:
    """Revoke one API token or, with no id, every token, session and link."""
    found = users.find(name)
    if token_id is None:
        users.sign_out_everywhere(found)
    else:
        credentials.revoke_token(found, token_id)


@user.command()
@click.argument("name")
@on_platform
def disable(name: str) -> None:
    """Shut an account out. Its work is kept."""
    users.set_disabled(users.find(name), True)


@user.command()
@click.argument("name")
@on_platform
def enable(name: str) -> None:
    """Let a disabled account in again."""
    users.set_disabled(users.find(name), False)


@user.command("list")
@json_option
@on_platform
def list_(as_json: bool) -> None:
    """List the accounts."""
    records = [
        {"name": each.name, "admin": each.is_admin, "disabled": each.is_disabled}
        | {"state": users.state(each), "reset_asked_by": each.reset_asked_by}
        for each in db.session().scalars(select(User).order_by(User.name))
    ]
    print_records(records, as_json, "No accounts. `radquorum user add` makes one.")
