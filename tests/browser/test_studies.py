"""A reader study from its set-up to its report, and an analysis of an uploaded file."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from app.core import db
from app.reader_studies.models import Rating
from tests.browser.screens import shoot, submit_twice, wait_until_drawn
from tests.browser.top_bar import open_tab
from tests.studying import Lab
from tests.world import refresh

OVERLAY = (0xE0, 0xB5, 0x65)


@pytest.fixture
def world(app, cli, tmp_path):
    return Lab(app, cli, tmp_path, tested=2)


def case_on(page, progress):
    expect(page.locator("#case-name")).to_have_text(progress)
    expect(page.locator("#rating[data-phase=rating]")).to_be_visible()
    wait_until_drawn(page)
    page.wait_for_timeout(1000)
    return page.locator("#rating").get_attribute("data-case")


def overlay_pixels(page):
    return sum((np.abs(shot.pixels - OVERLAY).max(-1) < 12).sum() for _, shot in shoot(page))


def test_both_arms_by_keyboard_and_then_the_report(world, visit):
    reader, ill = world.member("study-reader"), world.tested[0]
    manager = visit(world.manager, f"{world.pages}/evaluation")
    manager.get_by_label("Model's name").fill("net")
    mask = world.mask(ill).rename(world.folder / f"{ill.name}__subdural.nii.gz")
    manager.get_by_label("Scores, sides and masks").set_input_files([world.scores(), mask])
    manager.get_by_role("button", name="Import").click()
    expect(manager.get_by_role("link", name="Evaluate")).to_be_visible()
    open_tab(manager, "Reader studies")
    manager.get_by_label("Name", exact=True).fill("trial?")
    manager.get_by_label("Wash-out").fill("120")
    manager.get_by_label(reader.name).check()
    manager.get_by_role("button", name="Set up the study").click()
    expect(manager.get_by_text("cannot be a study's name")).to_be_visible()
    manager.locator("[name=name]").fill("trial")
    manager.get_by_role("button", name="Set up the study").click()
    expect(manager.get_by_text("a wash-out of 120 days")).to_be_visible()

    page = visit(reader, world.pages)
    page.get_by_role("button", name="Read the definitions").click()
    expect(page.get_by_text("A crescent.")).to_be_visible()
    page.get_by_role("button", name="I have read the definitions").click()
    for number in (1, 2):
        if case_on(page, f"unaided · {number} of 2") == ill.name:
            page.keyboard.type("subd")
            page.keyboard.press("Enter")
            page.keyboard.press("Control+Enter")
            expect(page.locator("#problem")).to_contain_text("Rate Subdural haematoma")
            page.keyboard.press("5")
            page.keyboard.press("Alt+4")
            expect(page.locator(".pane-window").first).to_contain_text("W 2800")
            expect(page.locator("#saved")).to_contain_text("Saved")
            page.reload()
            case_on(page, f"unaided · {number} of 2")
            expect(page.locator(".scales [aria-pressed=true]")).to_have_text("5")
        assert "A fall." in (text := page.locator("main").inner_text())
        assert "secret" not in text
        assert page.locator("#aid").is_hidden()
        submit_twice(page)
    expect(page.locator("#empty-reason")).to_contain_text("Wash-out")

    refresh()
    world.pass_days(124)
    page.reload()
    amber = {}  # The letters at the edges have this colour too.
    for number in (1, 2):
        if case_on(page, f"aided · {number} of 2") == ill.name:
            expect(page.locator("#aid[data-overlays='1']")).to_contain_text("left0.90")
            page.keyboard.press(".")
            page.keyboard.press("7")
            amber["shown"] = overlay_pixels(page)
            page.keyboard.press(",")
            amber["hidden"] = overlay_pixels(page)
        else:
            expect(page.locator("#aid")).to_contain_text("It found nothing.")
            amber["other case"] = overlay_pixels(page)
        submit_twice(page)
    expect(page.locator("#empty-reason")).to_contain_text("Thank you")
    assert amber["shown"] - 100 > max(amber["hidden"], amber["other case"])
    refresh()
    ratings = db.session().scalars(select(Rating)).all()
    raised = {(one.case_id, one.arm): one.scores for one in ratings if one.scores}
    assert raised == {(ill.id, "unaided"): {"subdural": 5}, (ill.id, "aided"): {"subdural": 7}}
    assert [one.seconds > 0 for one in ratings].count(True) >= 2

    manager.reload()
    manager.get_by_role("button", name="Analyse").click()
    expect(manager.get_by_role("row").filter(has_text="Bleed").first).to_contain_text("1.000")
    expect(manager.locator("figure img").first).to_have_attribute("alt", re.compile("Mean AUC"))


def test_an_uploaded_table_is_analysed_or_its_fault_named(world, visit):
    rows = [(name, 30 + 7 * n, 2 + n * n, 9 - n, 80) for n, name in enumerate("abcde")]
    page = visit(world.manager, f"{world.pages}/evaluation")
    page.get_by_role("button", name="Pooling").click()
    page.get_by_label("2×2 tables").set_input_files(world.table("study,tp,fp,fn,tn", rows[:3]))
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_text("Failed")).to_contain_text("four")
    page.get_by_role("link", name="Try again").click()
    page.get_by_label("2×2 tables").set_input_files(world.table("study,tp,fp,fn,tn", rows))
    page.get_by_role("button", name="Analyse").click()
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Open the report").click()
    opened.value.wait_for_load_state()
    widths = opened.value.locator("img").evaluate_all("(all) => all.map((i) => i.naturalWidth)")
    assert len(widths) >= 3
    assert all(widths)
