from playwright.sync_api import expect

from app.accounts import users
from app.core.access import Role
from app.projects import members
from tests.world import World


def test_a_manager_invites_resets_and_removes(app, world, visit):
    elsewhere = World(app, name="chest").member("labeller", name="ann")
    for member in (elsewhere, world.member("labeller", name="bo")):
        users.set_way_in(member.user, password_hash="a hash")
    page = visit(world.member("manager"), f"{world.pages}/people")
    page.on("dialog", lambda dialog: dialog.accept())

    page.get_by_label("Name or e-mail address").fill("ann")
    page.get_by_label("Reason to waive").fill("Known to us")
    page.get_by_role("button", name="Invite").click()
    expect(page.get_by_role("alert")).to_contain_text("is taken")
    page.get_by_role("button", name="It is the same person").click()
    expect(page.get_by_role("row", name="ann")).to_contain_text("Known to us")

    page.get_by_role("link", name="ann", exact=True).click()
    page.get_by_role("button", name="Ask for a reset").click()
    expect(page.get_by_role("heading", name="waiting for an administrator")).to_be_visible()

    page.goto(f"{world.pages}/people")
    page.get_by_role("link", name="bo", exact=True).click()
    page.get_by_role("button", name="Reset password").click()
    assert "/invitation/" in page.get_by_label("Send this link").input_value()
    page.get_by_role("button", name="Remove this person").click()
    expect(page.get_by_role("status")).to_contain_text("bo is removed")
    expect(page.get_by_role("heading", name="Removed")).to_be_visible()

    root = members.add(world.project, users.add("root", admin=True), Role.ANALYST)
    page = visit(root, "/")
    page.get_by_role("link", name="reset their password").click()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("row", name="ann")).to_contain_text("Active")
