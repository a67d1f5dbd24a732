import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from argon2 import PasswordHasher
from sqlalchemy import select, update

from app.accounts import credentials, passwords, sessions, users
from app.accounts.models import Credential, Kind
from app.core import db
from app.core.access import Role
from app.core.columns import now
from app.projects import members
from tests.databases import opened
from tests.world import Client

PASSWORD = "a long enough password"


@pytest.fixture
def browser(app):
    return Client(app, app.response_class)


def send(client, url, page=None, **form):
    token = re.search(r'name="csrf-token" content="(.*?)"', client.get(page or url).text)[1]
    return client.post(url, data=form | {"csrf_token": token})


def sign_in(client, password=PASSWORD, url="/sign-in"):
    return send(client, url, name="Reader", password=password)


def is_signed_in(client, **options):
    return client.get("/api/v1/me", **options).status_code == 200


@pytest.fixture
def user(app):
    passwords.set_password(user := users.add("reader"), PASSWORD)
    return user


def test_an_invitation_sets_a_password_once(cli, browser):
    link = cli("user", "add", "reader").stdout.strip().removeprefix("http://127.0.0.1:8000")
    assert sign_in(browser, "").status_code == 422
    assert send(browser, link, password="short", again="short").status_code == 422
    assert send(browser, link, password=PASSWORD, again=PASSWORD).status_code == 303
    assert is_signed_in(browser)
    assert browser.get(link).status_code == 404


def test_a_token_is_stored_hashed_and_can_be_revoked(user, cli, browser):
    token = cli("user", "token", "reader").stdout.strip()
    bearer = {"headers": {"Authorization": f"Bearer {token}"}}
    assert is_signed_in(browser, **bearer)
    stored = db.session().scalars(select(Credential).filter_by(kind="token")).one()
    assert token not in str(vars(stored))
    cli("user", "revoke", "reader", stored.id)
    assert not is_signed_in(browser, **bearer)


@pytest.mark.parametrize("ending", ["sign out", "revoke", "disable", "expire", "link"])
def test_a_copied_cookie_dies_with_its_session(user, app, cli, browser, ending):
    sign_in(browser)
    name, copy = app.config["SESSION_COOKIE_NAME"], Client(app, app.response_class)
    copy.set_cookie(name, browser.get_cookie(name).value)
    assert is_signed_in(copy)
    if ending == "sign out":
        send(browser, "/sign-out", "/account")
    elif ending == "expire":
        with db.writing() as session:
            session.execute(update(Credential).values(expires_at=now() - timedelta(seconds=1)))
    else:
        cli("user", ending, "reader")
    assert not is_signed_in(copy)


@pytest.mark.parametrize("way", ["change", "command", "administrator"])
def test_a_new_password_ends_all_that_the_old_one_opened(user, world, cli, browser, way):
    members.add(world.project, user, Role.LABELLER)
    bearer = {"Authorization": f"Bearer {credentials.issue(user, Kind.TOKEN)}"}
    sign_in(browser)
    assert is_signed_in(browser, headers=bearer)
    admin = world.client(members.add(world.project, users.add("root", admin=True), Role.ANALYST))
    if way == "change":
        sign_in(own := Client(world.app, world.app.response_class))
        new = {"password": "another long password", "again": "another long password"}
        send(own, "/account/password", "/account", current=PASSWORD, **new)
        assert is_signed_in(own)
    elif way == "command":
        cli("user", "link", "reader")
    else:
        shown = admin.post("/users", data={"name": "reader", "renew": 1}, follow_redirects=True)
        assert "/invitation/" in shown.text
    assert not is_signed_in(browser)
    assert not is_signed_in(browser, headers=bearer)
    assert sign_in(browser).status_code == 422
    newest = admin.get(f"{world.api}/audit?subject=reader").json["events"][0]
    assert newest["action"] == ("password.set" if way == "change" else "password.reset")


def test_a_first_password_keeps_a_token_from_the_command_line(cli, browser):
    link = cli("user", "add", "reader").stdout.strip().removeprefix("http://127.0.0.1:8000")
    bearer = {"Authorization": f"Bearer {cli('user', 'token', 'reader').stdout.strip()}"}
    assert send(browser, link, password=PASSWORD, again=PASSWORD).status_code == 303
    assert is_signed_in(browser, headers=bearer)


@pytest.mark.parametrize("step", ["sign in", "use a link", "make a token"])
def test_a_reset_overtakes_a_request_that_is_under_way(user, app, browser, monkeypatch, step):
    def reset_after(owner, name):
        def interrupted(*arguments):
            result = original(*arguments)
            with app.app_context():
                users.reset(users.find("reader"))
            return result

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, interrupted)

    if step == "sign in":
        reset_after(PasswordHasher, "verify")
        assert sign_in(browser).status_code == 422
    elif step == "use a link":
        link = urlsplit(users.reset(user)).path
        reset_after(PasswordHasher, "hash")
        assert send(browser, link, password=PASSWORD, again=PASSWORD).status_code == 404
    else:
        sign_in(browser)
        token = re.search(r'name="csrf-token" content="(.*?)"', browser.get("/account").text)[1]
        reset_after(sessions, "check_forgery")
        assert browser.post("/account", data={"csrf_token": token}).location == "/sign-in"
    assert not users.can_sign_in(user)


def test_guesses_are_throttled(user, browser, monkeypatch):
    monkeypatch.setattr(passwords, "MAX_ATTEMPTS", 2)
    assert [sign_in(browser, "wrong").status_code for _ in range(3)] == [422, 422, 429]
    assert sign_in(browser).status_code == 429


def test_a_change_needs_the_page_s_token(user, browser):
    sign_in(browser)
    assert browser.post("/account", data={"label": "forged"}).status_code == 403
    assert send(browser, "/account", label="mine").status_code == 303


def test_signing_in_never_leads_off_the_site(user, app):
    for wanted, given in (("/account", "/account"), ("//other.example", "/"), ("/\\x", "/")):
        response = sign_in(Client(app, app.response_class), url=f"/sign-in?next={wanted}")
        assert response.location == given


def test_cookies_and_headers_are_strict(tmp_path):
    with opened(tmp_path, RADQUORUM_URL="https://labels.example") as app:
        headers = app.test_client().get("/sign-in").headers
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(headers["Set-Cookie"].split("; "))
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
