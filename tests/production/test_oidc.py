"""Signing in through an OpenID Connect provider, which the test starts."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from flask import g

from app.accounts import passwords, users
from app.core.access import Role
from app.projects import invitations
from config import Config
from radquorum.errors import InputError
from tests.databases import opened
from tests.production.processes import free_port
from tests.production.provider import Provider, new_key
from tests.world import Client


@pytest.fixture
def provider():
    yield (started := Provider())
    started.server.shutdown()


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


def test_a_verified_address_takes_up_only_an_open_first_invitation(app, provider):
    def arrives(subject, email, verified=True):
        provider.claims = {"email": email, "email_verified": verified}
        (browser := Browser(app)).sign_in(subject)
        return browser.name

    invited, settled = users.add("ann@example.org"), users.add("bo@example.org")
    assert arrives("a", invited.name) is None
    passwords.set_password(settled, "a long password")
    link_of(invited), link_of(settled)
    assert arrives("a", invited.name, verified=False) is None
    assert arrives("b", settled.name) is None
    assert arrives("a", "Ann@Example.org") == invited.name
    assert arrives("successor", invited.name) is None
    assert arrives("a", "married.name@example.org") == invited.name


def test_a_manager_cannot_renew_the_link_of_someone_who_has_joined(app, world):
    manager = world.member("manager").user
    g.actor = manager.name
    member, link = invitations.invite(
        world.project, "ann", Role.ANALYST, waive_gate=None, exception=None
    )
    assert invitations.may_renew(manager, member)
    Browser(app).sign_in("subject-2", urlsplit(link).path)
    assert not invitations.may_renew(manager, member)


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
        provider.claims = claims
        assert "did not confirm" in Browser(app).sign_in("subject-4").text
    provider.claims, provider.signing_key = {}, new_key()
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
