"""Inviting, resetting and removing people."""

from urllib.parse import urlsplit

import pytest

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.core import db
from app.core.access import Role
from app.projects import members
from app.work.models import Assignment
from tests.world import Client, World


class Team:
    """A project, and the calls of one of its managers."""

    def __init__(self, world):
        self.world, self.manager = world, joined(world.member("manager"))
        self.client = world.client(self.manager)

    def invite(self, name, role="labeller", **more):
        body = {"name": name, "role": role} | more
        return self.client.post(f"{self.world.api}/members", json=body)

    def reset(self, name):
        return self.client.post(f"{self.world.api}/members/{name}/reset")

    def remove(self, path):
        return self.client.delete(f"{self.world.api}/members/{path}")

    def trail(self, name):
        events = self.client.get(f"{self.world.api}/audit?subject={name}").json["events"]
        return [(event["actor"], event["action"]) for event in events]

    def opens(self, link):
        stranger = Client(self.world.app, self.world.app.response_class)
        return stranger.get(urlsplit(link).path).status_code == 200


def joined(member):
    users.set_way_in(member.user, password_hash="a hash")
    return member


@pytest.fixture
def head(world):
    return Team(world)


@pytest.fixture
def chest(app):
    return Team(World(app, name="chest"))


def test_a_manager_resets_a_labeller_and_the_trail_shows_it(head, world):
    ann = joined(world.member("labeller", name="ann"))
    browser, token = world.client(ann), credentials.issue(ann.user, Kind.TOKEN)
    first, second = (head.reset("ann").json for _ in range(2))
    assert browser.get("/api/v1/me").status_code == 401
    assert (credentials.holder(token, Kind.TOKEN), ann.user.password_hash) == (None, None)
    assert (head.opens(first["link"]), second["account"]) == (False, "link not used yet")
    form = {"password": "a long password", "again": "a long password"}
    assert browser.post(urlsplit(second["link"]).path, data=form).status_code == 303
    assert head.trail("ann")[:2] == [("ann", "password.set"), (head.manager.name, "password.reset")]


@pytest.mark.parametrize("rights", ["administrator", "manager", "elsewhere", "once elsewhere"])
def test_an_account_with_other_rights_is_left_to_an_administrator(head, chest, world, rights):
    ann = joined(members.add(world.project, users.add("ann"), Role.LABELLER))
    if rights == "administrator":
        with db.writing():
            ann.user.is_admin = True
    elif rights == "manager":
        members.add(world.project, ann.user, Role.MANAGER)
    else:
        chest.invite("ann", existing=True)
        if rights == "once elsewhere":
            chest.remove("ann")
    browser, answer = world.client(ann), head.reset("ann").json
    assert (answer["link"], answer["account"]) == (None, "waiting for an administrator")
    head.client.post(f"{world.pages}/people/{ann.id}", data={"do": "reset"})
    page = head.client.get(f"{world.pages}/people")
    assert ("see your request" in page.text, "/invitation/" in page.text) == (True, False)
    assert (browser.get("/api/v1/me").status_code, ann.user.password_hash) == (200, "a hash")

    root = world.client(members.add(world.project, users.add("root", admin=True), Role.ANALYST))
    assert "1 person is waiting" in root.get("/").text
    shown = root.post("/users", data={"name": "ann", "renew": 1}, follow_redirects=True)
    assert "/invitation/" in shown.text
    assert "waiting" not in root.get("/").text
    assert head.trail("ann")[:2] == [("root", "password.reset"), (head.manager.name, "reset.asked")]
    assert (("root", "password.reset") in chest.trail("ann")) == (rights == "elsewhere")


@pytest.mark.parametrize("is_reset", [False, True])
@pytest.mark.parametrize("change", ["other project", "manager leaves", "manager disabled"])
def test_a_link_ends_once_its_manager_could_not_make_it(head, chest, world, cli, change, is_reset):
    link = head.invite("ann").json["link"]
    if is_reset:
        joined(members.find(world.project, "ann"))
        link = head.reset("ann").json["link"]
    assert head.opens(link)
    if change == "other project":
        added = chest.invite("ann", "manager", existing=True).json
        assert (added["link"], added["account"]) == (None, "waiting for an administrator")
    elif change == "manager leaves":
        joined(world.member("manager"))
        assert head.remove(head.manager.name).status_code == 200
    else:
        cli("user", "disable", head.manager.name)
    assert not head.opens(link)


def test_one_manager_invites_a_newcomer_to_two_projects(head, chest):
    members.add(chest.world.project, head.manager.user, Role.MANAGER)
    link, chest.client = head.invite("ann").json["link"], head.client
    assert chest.invite("ann", existing=True).json["link"] is None
    head.remove("ann")
    assert head.opens(link)
    chest.remove("ann")
    assert not head.opens(link)


def test_a_name_that_is_taken_gets_a_role_only_when_that_is_meant(head, chest, world):
    ann = joined(chest.world.member("labeller", name="ann"))
    assert head.invite(" Ann").status_code == 409
    page = head.client.post(f"{world.pages}/people", data={"name": "ann", "role": "analyst"})
    assert (page.status_code, "chest" in page.text) == (409, False)
    assert members.of(world.project, ann.user) is None
    assert head.invite("anne", existing=True).status_code == 404
    assert head.invite("ann", existing=True).json["link"] is None
    assert head.invite("ann", "analyst").json["roles"] == ["analyst", "labeller"]
    head.remove("ann")
    assert head.invite("ann").status_code == 409


def test_an_account_that_worked_by_token_never_passes_to_a_namesake(head, world, cli):
    world.member("labeller", name="robot")
    cli("user", "token", "robot"), cli("user", "revoke", "robot"), head.remove("robot")
    assert head.invite("robot").status_code == 409


def test_an_unused_invitation_ends_with_its_last_role(head, chest, cli):
    link = head.invite("ann").json["link"]
    assert head.invite("ann", "analyst").json["link"] is None
    head.remove("ann/roles/labeller")
    assert head.opens(link)
    head.remove("ann/roles/analyst")
    assert not head.opens(link)
    assert chest.opens(chest.invite("ann").json["link"])
    assert not head.opens(link)

    link = cli("user", "add", "bo").stdout.strip()
    cli("project", "add-member", "head", "bo", "--role", "manager")
    assert head.opens(link)
    cli("project", "remove-member", "head", "bo")
    assert not head.opens(link)
    assert "user link bo" in cli("project", "add-member", "head", "bo", "--role", "analyst").stdout


def test_a_removed_person_s_reads_stay_and_their_open_case_goes_to_another(head, world):
    ann = joined(world.member("labeller", "analyst", name="ann"))
    read = world.read(ann, world.case(), ["midline_shift"])
    world.case()
    browser, pseudonym = world.client(ann), ann.pseudonym
    held = browser.post(f"{world.api}/next").json["assignment"]
    assert head.remove("ann").json["roles"] == []
    assert browser.get(world.pages).status_code == 404
    late = browser.put(f"/api/v1/assignments/{held}/read", json={"findings": []})
    assert late.status_code in (403, 404)
    assert db.session().get(Assignment, held).place is None
    assert (read.counted, read.member_id) == (True, ann.id)
    assert head.trail("ann")[0] == (head.manager.name, "member.removed")
    assert (head.remove("ann").status_code, head.reset("ann").status_code) == (409, 409)
    assert head.invite("ann", existing=True).json["pseudonym"] == pseudonym


def test_the_only_manager_stays(head, world, cli):
    name = head.manager.name
    members.add(world.project, head.manager.user, Role.ANALYST)
    head.invite("invited", "manager")
    users.set_disabled(joined(world.member("manager")).user, True)
    for path in (name, f"{name}/roles/manager"):
        assert "only manager" in head.remove(path).json["message"]
    assert "only manager" in cli("project", "remove-member", "head", name, status=1).stderr
    assert head.manager.roles == ("analyst", "manager")
    joined(members.find(world.project, "invited"))
    left = head.client.post(f"{world.pages}/people/{head.manager.id}", data={"do": "remove-person"})
    assert (left.location, head.manager.roles) == ("/", ())
