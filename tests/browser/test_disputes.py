"""What an adjudicator must look at in a dispute, and what they start from the second time."""

import pytest
from playwright.sync_api import expect

from app.adjudication.settings import AdjudicationSettings
from tests.adjudicating import Adjudicator
from tests.browser.pictures import picture
from tests.browser.screens import wait_until_drawn
from tests.questioning import BEST, SACS, Answerers, diameter, runs, tree
from tests.world import World

MASKS = [
    {"id": id_, "name": id_.title(), "kind": "mask", "when": "read"} for id_ in ("core", "rim")
]
HERE, THERE = (1, 10, 10), (4, 30, 36)


@pytest.fixture
def world(app):
    return World(app, tree(bleed=[*MASKS, SACS | {"when": "read"}, BEST]))


@pytest.fixture
def team(app, world):
    return Answerers(app, world=world)


@pytest.fixture
def case(team):
    """Everything is in dispute but whether the one sac is real."""
    said = [
        {
            "core": runs(34 - 3 * by),
            "rim": runs(4 + 3 * by),
            "sacs": [diameter(HERE, mm, artery="mca")],
            "best": best,
        }
        for by, (mm, best) in enumerate([(4, 0), (9, 2), (16, 4)])
    ]
    return team.read_by_all("bleed", *said)


def glance(page):
    """Nothing can be recorded in a case's first second."""
    wait_until_drawn(page)
    page.wait_for_timeout(1000)


def sizes(team, case):
    return [row.diameter_mm for row in team.finals(case)["sacs"].lesions()]


def test_all_that_is_disputed_is_opened_and_a_settlement_is_not_lost(world, team, case, visit):
    judge = Adjudicator(world)
    page = visit(judge.member, f"{world.pages}/adjudication/contested")
    expect(page.locator(".question[aria-current]")).to_have_attribute("data-question", "core")
    glance(page)
    for wanted in ("a look at “Rim”", "a look at lesion 1", "an answer to “Key slice”"):
        page.keyboard.press("Control+Enter")
        expect(page.locator("#problem")).to_contain_text(f"Bleed needs {wanted}")
    picture(page, "dispute-looked-at")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    assert (team.values(case)["best"]["slice"], sizes(team, case)) == (2, [9])

    # A revision starts from their own answers, which want no second look.
    page.keyboard.press("Alt+a")
    expect(page.locator("#submit")).to_contain_text("Record the revision")
    page.locator(".lesion strong").click()
    page.locator(".lesion").get_by_role("button", name="16.0 mm").click()
    page.locator("[data-question=rim] strong").click()
    page.keyboard.press("t")
    expect(page.locator(".lacking")).to_have_count(0)
    glance(page)
    picture(page, "dispute-revised")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    (final,) = team.manager.get(f"{world.api}/cases/{case.name}/answers").json
    assert (final["final"]["rim"], sizes(team, case)) == (runs(4), [16])

    team.manager.post(f"{world.api}/cases/{case.name}/masks/bleed/dispute?question=sacs")
    page.reload()
    expect(page.locator("#reasons")).to_contain_text("A manager asked")
    expect(page.locator(".lesion output")).to_contain_text("16.0 mm")


def test_the_key_on_the_indeterminate_button_works_with_the_brush_out(world, case, visit):
    page = visit(Adjudicator(world).member, f"{world.pages}/adjudication/contested")
    expect(page.locator("#tool-interpolate")).to_be_visible()
    glance(page)
    page.keyboard.press("Shift+I")
    expect(page.get_by_role("button", name="Indeterminate ⇧I", pressed=True)).to_be_visible()


def test_a_third_adjudicator_is_shown_the_pairs_lesions(world, team, case, visit):
    pair = [Adjudicator(world) for _ in range(2)]
    AdjudicationSettings.change(world.project, {"double_share": 1})
    sacs = [diameter(HERE, 7, artery="mca"), diameter(THERE, 5, artery="pcom")]
    for count, (each, sheet) in enumerate([(each, each.next()) for each in pair], 1):
        answers = {"core": runs(34), "rim": runs(4), "best": 2, "sacs": sacs[:count]}
        each.decide(sheet, answers=answers)
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/contested")
    first, second = (f"Adj. {each.member.pseudonym}" for each in pair)
    expect(page.locator(".lesion").first).to_contain_text(f"{first}: 7.0 mm")
    added = page.locator(".lesion[data-standing=doubted]")
    expect(added).to_contain_text(f"{first}: not marked")
    expect(added).to_contain_text(f"{second}: 5.0 mm")
    added.locator("strong").click()
    picture(page, "dispute-third")
