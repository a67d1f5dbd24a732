"""Signing in, a user's own account, and an administrator's list of accounts."""

import re
from urllib.parse import quote

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from typing_extensions import TypedDict

from app.accounts import credentials, passwords, sessions, users
from app.accounts.models import User
from app.core import db
from app.core.access import May, allow
from app.core.api import Operations
from app.core.errors import ConflictError, about
from app.core.web import back, page_blueprint, show_once
from radquorum.errors import InputError

pages = page_blueprint("accounts", __name__)
api = Operations("accounts", __name__)

_LOCAL_PATH = re.compile(r"/(?![/\\])[^\s\\]*")


def next_page() -> str:
    wanted = request.args.get("next", "")
    return wanted if _LOCAL_PATH.fullmatch(wanted) else "/"


@pages.route("/sign-in", methods=["GET", "POST"])
@allow(May.ANYONE)
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        anyone = db.session().scalar(select(User.id).limit(1))
        return render_template("accounts/sign_in.html", has_users=anyone is not None)
    name, password = request.form["name"], request.form["password"]
    with about("password"), passwords.verified(name, password) as user:
        sessions.start(user)
    return redirect(next_page(), 303)


@pages.post("/sign-out")
@allow(May.SIGNED_IN)
def sign_out() -> ResponseReturnValue:
    sessions.end()
    return redirect(url_for(".sign_in"), 303)


def _chosen_password_hash() -> str:
    if request.form["password"] != request.form["again"]:
        with about("again"):
            raise InputError("The two passwords differ. Type them again.")
    with about("password"):
        return passwords.hash_new(request.form["password"])


@pages.route("/invitation/<secret>", methods=["GET", "POST"])
@allow(May.ANYONE)
def invitation(secret: str) -> ResponseReturnValue:
    user = credentials.invited(secret)
    if request.method == "GET":
        return render_template("accounts/invitation.html", invited=user)
    password_hash = _chosen_password_hash()
    with db.writing():
        g.actor = credentials.invited(secret).name  # The link may have ended during the hashing.
        passwords.store(user, password_hash)
        sessions.start(user)
    return redirect("/", 303)


@pages.route("/account", methods=["GET", "POST"])
@allow(May.SIGNED_IN)
def account() -> ResponseReturnValue:
    if request.method == "POST":
        token = sessions.issue_token(request.form.get("label", ""))
        return show_once("Your new token", token, url_for(".account"))
    return render_template("accounts/account.html", tokens=credentials.tokens(g.user))


@pages.post("/account/password")
@allow(May.SIGNED_IN)
def change_password() -> ResponseReturnValue:
    password_hash = _chosen_password_hash()
    with about("current"), passwords.verified(g.user.name, request.form["current"]) as user:
        passwords.store(user, password_hash)
        sessions.start(user)
    return back("Your password is changed. Your other sessions and your API tokens have ended.")


@pages.post("/account/tokens/<int:token_id>/revoke")
@allow(May.SIGNED_IN)
def revoke_token(token_id: int) -> ResponseReturnValue:
    credentials.revoke_token(g.user, token_id)
    return back("The token is revoked.")


def show_link(name: str, link: str) -> ResponseReturnValue:
    label = f"Send this link to {name}. It sets a password once, within 7 days."
    if address := users.link_address(users.find(name)):
        label = f"This link is being e-mailed to {address}. It sets a password once, within 7 days."
    return show_once(label, link, quote(request.path))


@pages.route("/users", methods=["GET", "POST"])
@allow(May.ADMINISTER)
def user_list() -> ResponseReturnValue:
    if "renew" in request.form:
        user = users.find(request.form["name"])
        return show_link(user.name, users.reset(user))
    if "dismiss" in request.form:
        users.dismiss_request(users.find(request.form["name"]))
        return back("The request is dismissed, and the account is unchanged.")
    if request.method == "POST":
        with about("name"):
            user = users.add(request.form["name"], admin="admin" in request.form)
        return show_link(user.name, users.invitation_link(user))
    everyone = db.session().scalars(select(User).order_by(User.name)).all()
    return render_template("accounts/users.html", users=everyone)


@pages.post("/users/disable")
@allow(May.ADMINISTER)
def disable_user() -> ResponseReturnValue:
    user = users.find(request.form["name"])
    if user.id == g.user.id:
        raise ConflictError("You cannot disable your own account. Ask another administrator.")
    users.set_disabled(user, request.form["disabled"] == "True")
    return back(f"{user.name} is {'disabled' if user.is_disabled else 'enabled'}.")


class Account(TypedDict):
    name: str
    admin: bool


@api.get("/me")
@allow(May.SIGNED_IN)
def me() -> Account:
    """The caller's account."""
    return {"name": g.user.name, "admin": g.user.is_admin}
