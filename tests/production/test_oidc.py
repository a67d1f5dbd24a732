"""Signing in through pyop, an OpenID Connect provider from another project."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from app.accounts import passwords, users
from config import Config
from radquorum.errors import InputError
from tests.databases import opened
from tests.production.processes import free_port
from tests.production.provider import Provider, new_key
from tests.world import Client


@pytest.fixture
def provider():
    with Provider() as started:
        yield started


@pytest.fixture
def more():
    return {}


@pytest.fixture
def app(provider, more, sqlite_template, tmp_path):
    home = shutil.copytree(sqlite_template, tmp_path / "home")
    with opened(home, **provider.settings | more) as app, app.app_context():
        yield app


class Browser:
    def __init__(self, app):
        self.client = Client(app, app.response_class)

    def authorise(self, page, **form):
        """Follows the page's link, answers the provider's form, and returns the way back."""
        link = re.search(r'href="([^"]+)">Sign in with Hospital', self.client.get(page).text)[1]
        self.asked = self.client.get(link).location
        return requests.post(self.asked, form, allow_redirects=False).headers["Location"]

    def sign_in(self, subject, page="/sign-in"):
        return self.client.get(self.authorise(page, sub=subject))

    @property
    def name(self):
        return self.client.get("/api/v1/me").json.get("name")


def link_of(user):
    return urlsplit(users.invitation_link(user)).path


def test_an_invitation_joins_an_account_to_an_identity(app):
    link, first, later = link_of(users.add("ann")), Browser(app), Browser(app)
    assert first.sign_in("subject-1").status_code == 403
    assert (first.sign_in("subject-1", link).location, first.name) == ("/", "ann")
    assert parse_qs(urlsplit(first.asked).query)["code_challenge_method"] == ["S256"]
    assert "You sign in with Hospital" in first.client.get("/account").text
    assert later.client.get(link).status_code == 404
    assert later.sign_in("subject-1", "/sign-in?next=/account").location == "/account"
    assert later.sign_in("subject-1", "/sign-in?next=//elsewhere.example").location == "/"
    assert Browser(app).sign_in("subject-1", link_of(users.add("bo"))).status_code == 409
    users.set_disabled(users.find("ann"), True)
    assert (later.sign_in("subject-1").status_code, later.name) == (403, None)


@pytest.mark.parametrize("kind", ["in the ID token", "only in UserInfo", "as Entra"])
def test_a_verified_address_takes_up_only_an_open_first_invitation(app, provider, kind):
    claim = "xms_edov" if kind == "as Entra" else "email_verified"

    def arrives(subject, email, verified=True):
        claims = provider.people[subject] if kind == "only in UserInfo" else provider.id_token
        claims.update({"email": email, claim: verified})
        (browser := Browser(app)).sign_in(subject)
        return browser.name

    invited, settled = users.add("ann@example.org"), users.add("bo@example.org")
    assert arrives("a", invited.name) is None
    passwords.set_password(settled, "a long password")
    link_of(invited), users.reset(settled)
    assert arrives("a", invited.name, verified=False) is None
    assert arrives("b", settled.name) is None
    assert arrives("a", "Ann@Example.org") == invited.name
    assert arrives("successor", invited.name) is None
    assert arrives("a", "married.name@example.org") == invited.name


def test_an_address_that_nobody_vouches_for_needs_the_link(app, provider):
    link, browser = link_of(users.add("ann@example.org")), Browser(app)
    for claims in ({}, {"email_verified": False, "xms_edov": True}):
        provider.id_token = {"email": "ann@example.org"} | claims
        assert "no verified e-mail address" in browser.sign_in("a").text
    # One source's word for its own address says nothing about the other's.
    provider.id_token = {"email": "ann@example.org"}
    provider.people["a"] = {"email": "other@example.org", "email_verified": True}
    assert browser.sign_in("a").status_code == 403
    browser.sign_in("a", link)
    assert browser.name == "ann@example.org"


def test_a_provider_need_not_have_userinfo(app, provider):
    del provider.description["userinfo_endpoint"]
    assert "no account here" in Browser(app).sign_in("a").text


def test_userinfo_about_another_subject_is_refused(app, provider):
    link_of(users.add("ann@example.org"))
    provider.people["a"] = {"email": "ann@example.org", "email_verified": True}
    provider.id_token = {"sub": "b"}
    assert "did not confirm" in Browser(app).sign_in("a").text
    assert not users.find("ann@example.org").has_joined


def test_only_an_administrator_parts_an_account_from_its_identity(app, world, cli):
    manager, browser = world.client(world.member("manager")), Browser(app)
    link = manager.post(f"{world.api}/members", json={"name": "ann", "role": "analyst"}).json[
        "link"
    ]
    browser.sign_in("subject-2", urlsplit(link).path)
    assert manager.post(f"{world.api}/members/ann/reset").json["link"] is None
    assert browser.name == "ann"
    link = urlsplit(cli("user", "link", "ann").stdout.strip()).path
    assert (browser.name, browser.sign_in("subject-2").status_code) == (None, 403)
    browser.sign_in("subject-2", link)
    assert browser.name == "ann"


def test_an_answer_counts_once_and_in_the_browser_that_asked(app):
    Browser(app).sign_in("subject-3", link_of(users.add("ann")))
    asker, other = Browser(app), Browser(app)
    back = asker.authorise("/sign-in", sub="subject-3")
    other.authorise("/sign-in", sub="nobody")
    assert (other.client.get(back).status_code, other.name) == (403, None)
    assert asker.client.get(back).status_code == 303
    assert asker.client.get(back).status_code == 403
    denied = other.client.get(other.authorise("/sign-in"))
    assert "access_denied" in denied.text


def test_a_token_that_is_not_this_provider_s_for_this_sign_in_is_refused(app, provider):
    assert Browser(app).sign_in("subject-4", link_of(users.add("ann"))).status_code == 303
    for claims in ({"aud": "other"}, {"iss": "https://other.example"}, {"nonce": "x"}, {"exp": 9}):
        provider.id_token = claims
        assert "did not confirm" in Browser(app).sign_in("subject-4").text
    provider.id_token, provider.signing_key = {}, new_key()
    assert "did not confirm" in Browser(app).sign_in("subject-4").text


@pytest.mark.parametrize("more", [{"RADQUORUM_OIDC_ONLY": "true"}])
def test_passwords_can_be_turned_off(app, world):
    member = world.member("analyst")
    passwords.set_password(member.user, "a long password")
    client, form = world.client(member), {"name": member.name, "password": "a long password"}
    for page in ("/sign-in", link_of(member.user)):
        assert 'type="password"' not in client.get(page).text
        assert "turned off" in client.post(page, data=form).text


def test_with_no_provider_listening_the_page_says_so(tmp_path):
    settings = {"RADQUORUM_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}"}
    with pytest.raises(InputError, match="CLIENT_ID"):
        Config.from_environment(settings)
    settings |= {"RADQUORUM_OIDC_CLIENT_ID": "a", "RADQUORUM_OIDC_CLIENT_SECRET": "b"}
    with opened(tmp_path, **settings) as app:
        assert "is not answering" in app.test_client().get("/sign-in/oidc").text
