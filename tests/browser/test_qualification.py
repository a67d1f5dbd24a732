import pytest
from playwright.sync_api import expect

from ontology import parse_yaml
from tests.qualifying import TREE, School
from tests.world import World


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


def test_from_a_curated_case_through_practice_to_a_pass(world, visit):
    school = School(world)
    school.set("gate", least_cases=5)
    school.keys("assessment", *["sdh"] * 4, "sdh atrophy")
    live, _ = world.case(), world.case()

    page = visit(world.member("adjudicator"), f"{world.pages}/training")
    page.get_by_role("button", name="Open it").click()
    page.wait_for_selector("#key[data-shown][data-ready]")
    page.keyboard.type("subdural\nfracture\n")
    page.get_by_label("Teaching note").fill("Use the bone window.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#keys")).to_contain_text("Fracture; Subdural")
    page.close()

    page = visit(world.member("labeller", qualified=False), world.pages)
    page.get_by_role("button", name="See your next step").click()
    page.get_by_role("button", name="Go through the definitions").click()
    page.get_by_role("button", name="I have gone through").click()
    page.get_by_role("button", name="Practise").click()

    def answer(progress, typed):
        expect(page.locator("#reading[data-phase=reading]")).to_contain_text(progress)
        expect(page.locator("#viewed")).not_to_have_text("0% of slices viewed")
        page.keyboard.type(typed)
        page.keyboard.press("Control+Enter")

    answer("1 of 1", "subdural\nextradural\n")
    shown = ["Missed", "Fracture", "Overcalled", "Extradural", "Hit", "Subdural", "Teaching note"]
    expect(page.locator("#feedback :is(h3, summary)")).to_contain_text(shown)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="See your next step").click()
    page.get_by_role("button", name="Begin the assessment").click()
    for number in range(1, 6):
        answer(f"{number} of 5", "subdural\n")
    page.get_by_role("button", name="See your result").click()
    for text in ("Passed", "0.909", "Atrophy"):
        expect(page.locator(".attempt")).to_contain_text(text)
    page.get_by_role("link", name="Start reading").click()
    expect(page.locator("#reading")).to_have_attribute("data-case", live.name)


def test_a_manager_sees_what_the_keys_cover_and_opens_a_case_that_adds_to_it(world, visit):
    School(world).keys("assessment", "sdh")
    world.case(report="Extradural collection under a fracture.")
    page = visit(world.member("manager"), f"{world.pages}/training")
    expect(page.locator("#covered")).to_contain_text("cover 1 of 4 findings")
    page.get_by_role("link", name="See what the keys cover").click()
    expect(page.locator("#suggested")).to_contain_text("Extradural; Fracture")
    page.get_by_role("button", name="Open it for assessment").click()
    expect(page.get_by_label("Use", exact=True)).to_have_value("assessment")
