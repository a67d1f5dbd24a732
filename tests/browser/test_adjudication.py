import pytest
from playwright.sync_api import expect

from app.adjudication import accuracy, testing
from app.decisions import decisions
from tests.adjudicating import TREE, decided, read_by_three
from tests.world import World, refresh


@pytest.fixture
def world(app):
    return World(app, TREE)


def wait_for(page, case, phase="deciding"):
    expect(page.locator(f"[data-phase={phase}][data-case='{case.name}']")).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def add(page, text):
    page.keyboard.type(f"/{text}\n")


def finish(page):
    press(page, "Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    refresh()


def test_contested_findings_are_decided_revised_referred_and_deferred_by_keyboard(world, visit):
    both = ["subdural", "atrophy"]
    grave = read_by_three(world, [*both, "fracture"], both, ["atrophy"], report="A <b>fall</b>.")
    middling, mild = read_by_three(world, ["fracture"]), read_by_three(world, ["atrophy"])
    colleague = world.member("adjudicator")
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/contested")
    wait_for(page, grave)
    expect(page.locator("#history")).to_contain_text("A <b>fall</b>.")
    expect(page.locator("tr[data-finding] > th")).to_have_text(["Subdural", "Fracture", "Atrophy"])
    expect(page.locator("#grid thead")).to_contain_text(world.labellers[0].pseudonym)
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("2 rows want an answer")
    press(page, "Enter", "p", "b", "b")
    add(page, "sah")
    expect(page.locator("#saved")).to_contain_text("Saved")
    page.reload()
    wait_for(page, grave)
    expect(page.locator("[data-finding=fracture]")).to_contain_text("Present, overrides")
    press(page, "Control+Enter")
    wait_for(page, middling)
    refresh()
    found = dict.fromkeys(["bleed", "subdural", "subarachnoid", "fracture"], "present")
    assert (decided(grave), decisions.history(grave)[0].basis) == (found, "report")

    press(page, "Alt+a")
    wait_for(page, grave)
    page.locator("[data-finding=fracture]").get_by_label("Indeterminate").click()
    press(page, "Control+Enter")
    wait_for(page, middling)
    page.keyboard.type("snA suture?")
    press(page, "Control+Enter")
    wait_for(page, mild)
    press(page, "Alt+d")
    page.get_by_role("button", name="See the other queues").click()
    expect(page.get_by_role("link", name=mild.name)).to_be_visible()
    refresh()
    assert decided(grave) == found | {"fracture": "indeterminate"}
    assert decided(middling) == decided(mild) == {}

    page = visit(colleague, f"{world.pages}/adjudication/contested")
    wait_for(page, middling)
    expect(page.locator("#brief")).to_contain_text("A suture?")
    press(page, "a", "Control+Enter")
    wait_for(page, mild)
    refresh()
    assert decided(middling) == {"fracture": "absent"}


def test_an_audit_is_answered_before_the_votes_and_a_test_case_in_full(world, visit):
    audited = read_by_three(world, *[["atrophy"]] * 3)
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/audit")
    wait_for(page, audited, "blind")
    expect(page.locator("#grid")).not_to_contain_text("Atrophy")
    add(page, "fract")
    press(page, "e", "Control+Enter")
    wait_for(page, audited)
    expect(page.locator("[data-finding=atrophy] .ticked-vote")).to_have_count(3)
    press(page, "Enter")
    finish(page)
    assert {decided(audited)[each] for each in ("fracture", "atrophy")} == {"present"}
    measured = accuracy.measure(world.project)
    assert (measured["sensitivity"]["estimate"], measured["errors"]) == (0, 2)

    case = read_by_three(world, ["subdural"], ["extradural"], ["subarachnoid"])
    testing.queue_in_full(world.project, [case.id])
    page.goto(f"{world.pages}/adjudication/test")
    wait_for(page, case)
    page.locator("[data-finding=extradural]").get_by_label("Present").click()
    press(page, "j", "Control+Enter", "a", "a", "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Press E")
    press(page, "e")
    finish(page)
    present = {id_ for id_, verdict in decided(case).items() if verdict != "absent"}
    assert present == {"bleed", "extradural"}
    assert case.id in testing.decided_in_full(world.project)


def test_enter_cannot_accept_a_parent_whose_only_grounds_were_overruled(world, visit):
    case = read_by_three(world, ["subdural"], ["subdural"])
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/contested")
    wait_for(page, case)
    press(page, "a", "Enter")
    expect(page.locator("[data-finding=bleed]")).to_contain_text("Other kind?")
    press(page, "a")
    finish(page)
    assert decided(case)["bleed"] == "absent"
