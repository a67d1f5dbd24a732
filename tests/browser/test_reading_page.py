"""Whole reads, by keyboard alone, and every way in which one could be lost."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete, select

from app.accounts import passwords
from app.accounts.models import Credential
from app.cases.models import Status
from app.core import db
from app.gate import keys, practice
from app.projects.ontologies import versions
from app.reading import rereads
from app.reading.models import Read
from app.work.models import Assignment, Purpose
from ontology import parse_yaml
from tests.browser.screens import wait_for_case
from tests.world import World, refresh

TREE = b"""
name: Small
findings:
- id: bleed
  name: Haemorrhage
  children:
  - {id: sdh, name: Subdural haematoma, synonyms: [SDH], definition: A <b>crescent</b>.}
  - {id: edh, name: Epidural haematoma, synonyms: [extradural]}
- {id: oedema, name: Cerebral oedema}
"""


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def reader(world):
    return world.member("labeller")


@pytest.fixture
def cases(world):
    return [world.case(age=71, sex="F", report=f"<i>Report</i> {n}") for n in range(3)]


@pytest.fixture
def page(world, visit, reader, cases):
    page = visit(reader, f"{world.pages}/read")
    wait_for_case(page, cases[0])
    return page


def stored(model):
    refresh()
    return db.session().scalars(select(model).order_by(model.id)).all()


def ticked(page):
    return expect(page.locator(".ticked li"))


def saved(page):
    return expect(page.locator("#saved"))


def test_a_session_of_reads_needs_no_mouse(page, cases):
    press, problem = page.keyboard.press, expect(page.locator("#problem"))
    expect(page.locator("#patient")).to_have_text("71 years, female")
    expect(page.locator("#history")).to_contain_text("<i>Report</i> 0")
    press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Ctrl+Enter")
    press("Escape")
    press("Control+Enter")
    problem.to_contain_text("Tick what you found")

    page.keyboard.type("sdh")
    expect(page.locator(".definition")).to_contain_text("A <b>crescent</b>.")
    page.keyboard.type("\nextrad\nedema")
    press("Control+Enter")
    problem.to_contain_text("typed but not ticked")
    page.keyboard.type("\nepidural hematoma\n")
    press("Alt+0")
    ticked(page).to_have_text(["Subdural haematoma", "Cerebral oedema"])
    press("ArrowUp")
    expect(page.locator("#viewed")).to_contain_text("50%")
    press("Alt+c")
    page.keyboard.type("Thin? 1 mm")
    press("Control+Enter")

    wait_for_case(page, cases[1])
    ticked(page).to_have_count(0)
    (read,) = stored(Read)
    assert (read.findings, read.comment, read.share_viewed) == (
        ("oedema", "sdh"),
        "Thin? 1 mm",
        0.5,
    )
    assert read.active_seconds > 0

    # An amendment, across a reload, leaves the case in hand as it was.
    for key in ("/", *["ArrowDown"] * 4, "Enter", "Alt+a"):
        press(key)
    wait_for_case(page, cases[0])
    page.keyboard.type("oedema\n")
    saved(page).to_have_text("✓ Saved")
    page.evaluate("localStorage.clear()")
    page.reload()
    wait_for_case(page, cases[0])
    ticked(page).to_have_text(["Subdural haematoma"])
    press("Control+Enter")
    wait_for_case(page, cases[1])
    ticked(page).to_have_text(["Epidural haematoma"])
    assert [(r.revision, r.findings, r.counted) for r in stored(Read)][1:] == [(2, ("sdh",), True)]

    press("Alt+s")
    page.keyboard.type("My own patient\n")
    wait_for_case(page, cases[2])
    for key in ("Alt+g", "ArrowDown", "Tab"):
        press(key)
    page.keyboard.type("Name on slice 2\n")
    expect(page.locator("#reading-empty")).to_contain_text("No case is waiting")
    notes = [each.note for each in stored(Assignment)]
    assert notes == [None, "My own patient", None]
    assert [case.status for case in cases] == [Status.READY, Status.READY, Status.HELD]


def test_a_draft_survives_a_reload_and_a_dropped_connection(world, visit, reader, page, cases):
    page.keyboard.type("sdh\n")
    saved(page).to_have_text("✓ Saved")
    page.context.set_offline(True)
    page.keyboard.type("oedema\n")
    saved(page).to_contain_text("Not saved")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Not submitted")
    assert stored(Assignment)[0].draft["findings"] == ["sdh"]
    page.context.set_offline(False)
    saved(page).to_have_text("✓ Saved")
    assert stored(Assignment)[0].draft["findings"] == ["sdh", "oedema"]

    page.route("**/assignments/*/draft*", lambda route: route.abort())
    page.keyboard.type("extradural\n")
    saved(page).to_contain_text("Not saved")
    page.reload()
    ticked(page).to_have_count(3)
    page.unroute("**/assignments/*/draft*")
    saved(page).to_have_text("✓ Saved")
    elsewhere = visit(reader, f"{world.pages}/read")
    ticked(elsewhere).to_have_count(3)

    # The first browser, forgotten, takes up the work done in the second and does not undo it.
    elsewhere.keyboard.type("sdh\n")
    ticked(elsewhere).to_have_count(2)
    saved(elsewhere).to_have_text("✓ Saved")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    ticked(page).to_have_count(2)
    assert stored(Assignment)[0].draft["findings"] == ["oedema", "edh"]

    # Time that passes in one does not wipe what is being typed in the other.
    page.keyboard.type("subd")
    for each in (elsewhere, elsewhere, page):
        with each.expect_request_finished(lambda request: "/draft" in request.url):
            each.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.keyboard.type("\n")
    ticked(page).to_have_count(3)


def test_a_draft_survives_an_expired_session(page, reader, cases):
    passwords.set_password(reader.user, "a long enough pass phrase")
    with db.writing() as session:
        session.execute(delete(Credential))
    page.keyboard.type("sdh\n")
    saved(page).to_contain_text("Your session has ended")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    opened.value.fill("[name=name]", reader.name)
    opened.value.fill("[name=password]", "a long enough pass phrase")
    opened.value.keyboard.press("Enter")
    saved(page).to_have_text("✓ Saved")
    page.keyboard.press("Control+Enter")
    wait_for_case(page, cases[1])
    assert [read.findings for read in stored(Read)] == [("sdh",)]


def test_an_answer_changed_after_a_lost_reply_becomes_an_amendment(page, cases):
    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/read", lose_reply, times=1)
    page.keyboard.type("sdh\n")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Not submitted")
    page.keyboard.type("oedema\n")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("(submitted)")
    page.get_by_role("button", name="Keep this window's").click()
    expect(page.locator("#submit")).to_contain_text("Submit amendment")
    wait_for_case(page, cases[0])
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Control+Enter")
    wait_for_case(page, cases[1])
    assert [read.findings for read in stored(Read) if read.counted] == [("oedema", "sdh")]


def test_time_away_from_the_page_is_not_reading_time(world, visit, reader, cases):
    page = visit(reader, world.pages)
    page.clock.install()
    page.goto(f"{world.pages}/read")
    wait_for_case(page)
    for seconds in (20, 3000, 20):
        page.clock.fast_forward(seconds * 1000)
        page.keyboard.press("ArrowUp")
    page.keyboard.press("Alt+0")
    page.keyboard.press("Control+Enter")
    wait_for_case(page, cases[1])
    assert 70 <= stored(Read)[0].active_seconds < 130


def test_a_re_read_asks_its_few_findings_alone(world, visit, reader, cases):
    for member in (reader, world.member("labeller"), world.member("labeller")):
        world.read(member, cases[2])
    wider = TREE.replace(b"- {id: oedema", b"  - {id: ivh, name: Intraventricular}\n- {id: oedema")
    versions.publish(world.project, parse_yaml(wider))
    rereads.start(rereads.order(world.project))
    world.run_jobs()
    page = visit(reader, f"{world.pages}/read")
    wait_for_case(page, cases[2])
    rows = page.locator("[role=treeitem] > span")
    expect(rows).to_have_text(["None of these", "Haemorrhage", "Intraventricular"])
    rows.first.click()
    page.locator("#submit").click()
    wait_for_case(page, cases[0])
    assert stored(Read)[-1].asked.findings == ("ivh",)


def test_feedback_waits_for_enter(world, visit, reader, cases):
    for case in cases[:2]:
        keys.curate(case, Purpose.PRACTICE, ["edh"], "Look under the fracture.")
    practice.acknowledge_definitions(reader)
    page = visit(reader, f"{world.pages}/qualify/practice")
    wait_for_case(page, cases[0])
    page.keyboard.press("Alt+0")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#feedback")).to_contain_text("MissedEpidural haematoma")
    expect(page.locator("#feedback")).to_contain_text("Look under the fracture.")
    page.keyboard.press("Enter")
    wait_for_case(page, cases[1])
