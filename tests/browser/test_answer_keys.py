"""A curator gives a key its answers on the images, and a labeller practises on them."""

import numpy as np
import pytest
from playwright.sync_api import expect

from app.imaging.geometry import Geometry
from app.imaging.volume import Volume
from tests.browser.pictures import picture
from tests.browser.screens import drag, shoot, wait_until_drawn
from tests.questioning import GRADE, SACS, tree
from tests.world import World

GRID = Geometry.stack((3, 40, 40), gaps=4)
OUTLINE = {"id": "outline", "name": "Outline", "kind": "mask"}


@pytest.fixture
def world(app):
    return World(app, tree(bleed=[GRADE, SACS, OUTLINE]))


def at(page, right=0, down=0):
    ((_, shot),) = shoot(page)
    return shot.corner + shot.centre + (right, down)


def test_from_a_key_s_marks_to_practice_and_its_feedback(world, visit):
    world.case(Volume(np.full(GRID.shape, 30, np.int16), GRID))
    page = visit(world.member("manager"), f"{world.pages}/training")
    expect(page.locator("#untested")).to_contain_text("answer 0 of 3 questions")
    page.get_by_role("button", name="Open it").click()
    page.wait_for_selector("#key[data-shown][data-ready]")
    wait_until_drawn(page)
    page.keyboard.type("bleed\n3")
    drag(page, at(page, 100), at(page, 200))
    page.keyboard.type("2")
    page.click("[data-question=outline] strong")
    page.mouse.click(*at(page, -150))
    picture(page, "key-answers")
    page.keyboard.press("Control+Enter")
    page.get_by_text("How many keys answer each question").click()
    expect(page.locator("details[open] tbody td:nth-child(3)")).to_have_text(["1"] * 3)
    picture(page, "key-coverage")
    page.close()

    page = visit(world.member("labeller"), f"{world.pages}/qualify")
    picture(page, "qualify-questions")
    page.get_by_role("link", name="Practise answering").click()
    expect(page.locator("#masks[data-phase=working]")).to_contain_text("Practice: 1 of 1")
    wait_until_drawn(page)
    drag(page, at(page, 104, 6), at(page, 198, 6))
    page.keyboard.type("1")
    page.click("[data-question=outline] strong")
    page.mouse.click(*at(page, -150, 5))
    page.keyboard.press("Control+Enter")
    feedback = page.locator("#feedback")
    expect(feedback.locator("dt")).to_have_text(["Sacs ✗ Differs", "Outline ✓ Agrees"])
    expect(feedback.locator("dd").first).to_contain_text("mca")
    wait_until_drawn(page)
    picture(page, "practice-feedback")
