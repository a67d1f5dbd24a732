"""What every form does: it keeps what was typed, is sent once, and shows a refusal at its field."""

import re

from playwright.sync_api import expect

from app.accounts import credentials, passwords, users
from app.core import jobs
from tests.browser.top_bar import open_tab
from tests.world import refresh

PASSWORD = "a long enough password"


def test_typed_work_outlasts_a_neighbour_a_refusal_and_the_session(world, visit):
    manager, _ = world.member("manager"), world.case(site="North")
    page = visit(manager, world.pages)
    open_tab(page, "Settings")
    share, sites = page.locator("[name=reserved_share]"), page.locator("[name=external_sites]")
    sites.fill("North")
    page.locator("article:not(#splits)").get_by_role("button", name="Save").last.click()
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(sites).to_have_value("North")
    expect(page.locator(".unsaved")).to_have_count(1)

    share.fill("7")
    page.locator("#splits").get_by_role("button", name="Save").click()
    expect(share).to_have_accessible_description(re.compile("less than"))
    expect(share).to_be_focused()
    expect(sites).to_have_value("North")

    passwords.set_password(manager.user, PASSWORD)
    users.sign_out_everywhere(manager.user)
    share.fill("0.25")
    page.locator("#splits").get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Your session had ended")
    for password in ("a slip", PASSWORD):
        page.get_by_label("Name").fill(manager.name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
    expect(share).to_have_value("0.25")
    page.locator("#splits").get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    expect(page.locator(".unsaved")).to_have_count(0)
    refresh()
    assert {"reserved_share": 0.25, "external_sites": "North"}.items() <= (
        world.project.settings["splits"].items()
    )


def test_a_typo_stays_in_its_field_and_nothing_is_done_twice(world, visit):
    manager, case = world.member("manager"), world.case()
    page = visit(manager, world.pages)

    def mistype(path, label, typo):
        page.goto(f"{world.pages}/{path}")
        field = page.get_by_label(label).last
        field.fill(typo)
        with page.expect_navigation():
            page.get_by_role("button", name="Find").click()
        expect(field).to_have_value(typo)
        return field

    mistype("adjudication/decisions", "Case", "C-typo")
    expect(page.get_by_text("No case with that id")).to_be_visible()
    field = mistype("releases/erasure", "hospital id", "MRN-typo")
    expect(field).to_have_accessible_description(re.compile("has no"))
    page.goto(f"{world.pages}/releases/erasure")
    page.get_by_label("hospital id").fill(case.name)
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_role("button", name="Erase this patient")).to_be_visible()
    assert "MRN-typo" not in page.evaluate("JSON.stringify(sessionStorage)")
    assert page.reload().request.method == "GET"

    page.goto("/account")
    page.get_by_role("button", name="Make a token").dblclick(delay=40)
    expect(page.get_by_label("Your new token")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Your new token")).to_have_count(0)
    assert len(credentials.tokens(manager.user)) == 1


def test_a_job_that_fails_after_a_save_appears_by_itself(app, world, visit, monkeypatch):
    monkeypatch.setitem(jobs._handlers, "reserve", lambda run: 1 / 0)
    monkeypatch.setitem(app.extensions, "enqueue", lambda *_: None)
    page = visit(world.member("manager"), f"{world.pages}/settings")
    page.locator("[name=reserved_share]").fill("0.2")
    page.locator("#splits").get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    expect(page.get_by_role("alert")).to_have_count(0)
    (job,) = jobs.latest("reserve", world.project.id)
    jobs.run_logged(job.id)
    expect(page.get_by_role("alert")).to_contain_text("“Reserve patients for testing” failed")

    page.goto(f"{world.pages}/people")
    page.get_by_role("button", name="Run it again").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    jobs.run_logged(jobs.latest("reserve", world.project.id)[0].id)
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)
