"""The manager's pages for questions keep what was typed, and show answers of any kind."""

import pytest
from playwright.sync_api import expect

from ontology import Ontology
from tests.questioning import GRADE, SHIFT, Answerers
from tests.world import World


@pytest.fixture
def world(app):
    bleed = {"id": "bleed", "name": "Bleed", "questions": [GRADE, SHIFT]}
    return World(app, Ontology.from_dict([bleed, {"id": "clot", "name": "Clot", "mask": True}]))


def test_plans_and_a_refused_import_keep_what_was_typed(world, visit):
    team = Answerers(world.app, world=world)
    case = team.read_by_all("bleed", *({"fisher": "3", "shift": mm} for mm in (5, 6, 6.5)))
    team.decide(case, "present", "clot")
    page = visit(world.member("manager"), f"{world.pages}/masks")
    page.get_by_label("Cap for Clot").fill("7")
    page.get_by_label("Cap for Bleed").fill("5")
    page.locator("[data-finding=bleed]").get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_label("Cap for Clot")).to_have_value("7")

    file = {"name": "mask.nii", "mimeType": "application/octet-stream", "buffer": b"none"}
    page.locator("[name=file]").set_input_files(file)
    page.locator("[name=case]").fill("typo")
    page.locator("[name=reader]").fill("Outside")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("has no case")).to_be_visible()
    expect(page.locator("[name=reader]")).to_have_value("Outside")

    page.get_by_role("link", name="Bleed").click()
    page.get_by_role("link", name=case.name).click()
    expect(page.locator("aside")).to_contain_text("Shift: 6.5 mm")
    expect(page.locator("#images canvas").first).to_be_visible()
