"""Pages that have fallen behind: offline, left open, or pressed twice."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from app.adjudication.models import Opinion
from app.cases import cases
from app.cases.models import Status
from app.core import db
from app.questions.models import MaskDraft
from app.reading.models import Read
from app.reading.panels import PanelSettings
from app.work import leases
from app.work.models import Assignment
from tests.adjudicating import TREE, Adjudicator, decided, read_by_three
from tests.browser.screens import submit_twice, wait_for_case
from tests.localising import CLOT, Team, block
from tests.world import World, expire_leases, refresh


@pytest.fixture
def world(app):
    return World(app, TREE)


@pytest.fixture
def reader(world):
    return world.member("labeller")


def stored(model):
    refresh()
    return db.session().scalars(select(model)).all()


def opened(world, visit, reader, case):
    page = visit(reader, f"{world.pages}/read")
    wait_for_case(page, case)
    return page


def wait_for(page, case, phase):
    expect(page.locator(f"[data-phase={phase}][data-case='{case.name}']")).to_be_visible()


def come_back(page):
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_an_old_offline_draft_never_overwrites_newer_work_unasked(world, visit, reader):
    case = world.case()
    old, new = (opened(world, visit, reader, case) for _ in range(2))
    old.context.set_offline(True)
    old.keyboard.press("Alt+0")
    expect(old.locator("#saved")).to_contain_text("Not saved")
    new.keyboard.type("fracture\natrophy\n")
    expect(new.locator("#saved")).to_have_text("✓ Saved")
    old.context.set_offline(False)

    question = old.get_by_role("dialog", name="Which work do you want?")
    expect(question).to_contain_text("Saved there: Fracture; Atrophy")
    expect(question).to_contain_text("Here: No findings")
    assert stored(Assignment)[0].draft["findings"] == ["fracture", "atrophy"]
    old.get_by_role("button", name="Take the saved work").click()
    expect(old.locator(".ticked li")).to_have_count(2)

    # Now the other is stale, and submits what it shows.
    old.keyboard.type("atrophy\n")
    expect(old.locator("#saved")).to_have_text("✓ Saved")
    new.keyboard.press("Control+Enter")
    expect(new.locator("#problem")).to_contain_text("in another window")
    expect(new.locator(".ticked li")).to_have_text(["Fracture"])
    assert stored(Read) == []

    old.keyboard.type("sah\n")
    expect(old.locator("#saved")).to_have_text("✓ Saved")
    new.keyboard.type("atrophy\n")
    new.get_by_role("button", name="Keep this").click()
    expect(new.locator("#saved")).to_have_text("✓ Saved")
    new.keyboard.press("Control+Enter")
    expect(new.locator("#reading-empty")).to_be_visible()
    assert [read.findings for read in stored(Read)] == [("atrophy", "fracture")]


@pytest.mark.parametrize("choice", ["Take the saved work", "Keep this window's"])
def test_an_offline_draft_meets_a_read_that_was_submitted_elsewhere(world, visit, reader, choice):
    case, following = world.case(), world.case()
    old, other = opened(world, visit, reader, case), world.client(reader)
    old.context.set_offline(True)
    old.keyboard.press("Alt+0")
    url = f"/api/v1/assignments/{other.post(f'{world.api}/next').json['assignment']}/read"
    other.put(url, json={"findings": ["fracture"]})
    old.context.set_offline(False)

    expect(old.get_by_role("dialog")).to_contain_text("Saved there: Fracture (submitted)")
    old.keyboard.press("Control+Enter")
    assert [read.findings for read in stored(Read)] == [("fracture",)]
    old.get_by_role("button", name=choice).click()
    if choice.startswith("Keep"):
        expect(old.locator("#submit")).to_contain_text("Submit amendment")
        wait_for_case(old, case)
        old.keyboard.press("ArrowDown")
        old.keyboard.press("Control+Enter")
    wait_for_case(old, following)
    current = [read.findings for read in stored(Read) if read.is_current]
    assert current == [() if choice.startswith("Keep") else ("fracture",)]


def test_an_adjudicators_stale_page_asks_and_then_moves_on(world, visit):
    case, judge = read_by_three(world, ["fracture"]), Adjudicator(world)
    page = visit(judge.member, f"{world.pages}/adjudication/contested")
    wait_for(page, case, "deciding")
    newer = {"marks": {"fracture": "absent"}, "changed_at": 2**52}
    judge.send("PUT", sheet := judge.next(), "draft", newer, 200)
    page.keyboard.press("p")
    expect(page.get_by_role("dialog")).to_contain_text("Saved there: Fracture")
    page.get_by_role("button", name="Take the saved work").click()
    judge.decide(sheet, {"fracture": "absent"})
    come_back(page)
    expect(page.get_by_role("dialog")).to_contain_text("You have submitted this case")
    assert len(stored(Opinion)) == 1


def test_a_reader_is_told_when_an_answer_came_too_late(world, visit, reader):
    PanelSettings.change(world.project, {"reads": 1})
    page = opened(world, visit, reader, case := world.case())
    page.route("**/lease", lambda route: route.abort())
    page.keyboard.type("fracture\n")
    expect(page.locator("#saved")).to_have_text("✓ Saved")
    expire_leases()
    leases.lapse_expired()
    world.read(world.member("labeller"), case)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("dialog", name="Your answer does not count")).to_be_visible()
    assert [read.counted for read in stored(Read)] == [True, False]


def test_a_stale_mask_page_changes_nothing_unasked(app, visit, world):
    team = Team(head := World(app, name="masks"))
    case = team.positive(CLOT)
    page = visit(team.readers[0], f"{head.pages}/localise")
    wait_for(page, case, "working")
    url = f"/api/v1/assignments/{team.take(0)['assignment']}/mask"
    team.clients[0].patch(url, json={"paint": block().runs.tolist(), "fields": {"side": "left"}})
    page.keyboard.press("Shift+N")
    expect(page.get_by_role("dialog")).to_contain_text("Saved there: a mask; left")
    page.get_by_role("button", name="Take the saved work").click()
    expect(page.locator("[data-value=left]")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#not-seen")).to_have_attribute("aria-pressed", "false")
    assert (stored(MaskDraft)[0].revision, stored(Assignment)[0].draft["side"]) == (1, "left")


def test_a_case_that_is_held_erased_or_taken_leaves_the_page_with_a_word(world, visit, reader, cli):
    PanelSettings.change(world.project, {"reads": 1})
    held, erased, taken, last = (world.case() for _ in range(4))
    page = opened(world, visit, reader, held)

    def told(text, then):
        come_back(page)
        expect(page.get_by_role("dialog")).to_contain_text(text)
        expect(page.locator("#reading")).to_be_hidden()
        page.get_by_role("button", name="Go on").click()
        wait_for_case(page, then)

    cases.set_status(held, Status.HELD)
    told("taken out of the queues", erased)
    cli("erase", "head", erased.name, "--yes")
    told("withdrawn from the project", taken)

    page.keyboard.type("fracture\n")
    expect(page.locator("#saved")).to_have_text("✓ Saved")
    page.context.set_offline(True)
    expire_leases()
    leases.lapse_expired()
    world.read(world.member("labeller"), taken)
    page = visit(reader, f"{world.pages}/read")
    expect(page.get_by_role("dialog")).to_contain_text(f"{taken.name}: This case was idle")
    page.keyboard.press("Escape")
    wait_for_case(page, last)


def test_a_second_press_after_an_amendment_submits_nothing(world, visit, reader):
    first, second = world.case(), world.case()
    page = opened(world, visit, reader, first)
    page.keyboard.type("fracture\n")
    page.keyboard.press("Control+Enter")
    wait_for_case(page, second)
    page.keyboard.type("atrophy\n")
    page.keyboard.press("Alt+a")
    wait_for_case(page, first)
    page.keyboard.type("sah\n")
    submit_twice(page)
    expect(page.locator("#reading")).to_have_attribute("data-after-second-press", "reading")
    assert {read.case_id for read in stored(Read)} == {first.id}


def test_a_second_press_after_showing_the_votes_records_nothing(world, visit):
    case = read_by_three(world)
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/audit")
    wait_for(page, case, "blind")
    page.keyboard.press("e")
    submit_twice(page, "deciding")
    expect(page.locator("#adjudication")).to_have_attribute("data-after-second-press", "deciding")
    assert stored(Opinion) == []


def test_a_revision_that_overrules_a_parents_only_kind_asks_about_the_parent(world, visit):
    case, judge = read_by_three(world, ["subdural"], ["subdural"]), Adjudicator(world)
    judge.decide(sheet := judge.next(), {"subdural": "present"})
    address = f"{world.pages}/adjudication/contested?assignment={sheet['assignment']}"
    page = visit(judge.member, address)
    wait_for(page, case, "deciding")
    page.locator("[data-finding=subdural]").get_by_label("Absent").click()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("One row wants an answer")
    page.locator("[data-finding=bleed]").get_by_label("Absent").click()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    refresh()
    assert decided(case)["bleed"] == "absent"


def test_a_stale_finding_form_keeps_a_colleagues_definition(world, visit):
    address = f"{world.pages}/ontology/draft/findings/fracture"
    one, other, third = (visit(world.member("manager"), address) for _ in range(3))

    def save(page, field, text):
        page.fill(f"#finding [name={field}]", text)
        page.locator("#finding [type=submit]").click()

    save(one, "definition", "A break in a bone.")
    expect(one.locator("body")).to_contain_text("Saved to the draft")
    save(other, "synonyms", "crack")
    expect(other.locator("body")).to_contain_text("Saved to the draft")
    save(third, "definition", "Any line.")
    expect(third.get_by_role("alert")).to_contain_text("changed the definition to “A break in")
    expect(third.locator("[name=definition]")).to_have_value("Any line.")
    one.goto(address)
    expect(one.locator("[name=definition]")).to_have_value("A break in a bone.")
    expect(one.locator("[name=synonyms]")).to_have_value("crack")
