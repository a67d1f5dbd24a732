"""Speaking up and the report, by keyboard, on a small laptop's screen."""

import numpy as np
from playwright.sync_api import expect
from sqlalchemy import select

from app.core import db
from app.reading.models import Read
from app.threads.models import Thread
from ontology import templates
from tests.browser.screens import wait_for_case, wait_until_drawn
from tests.dicom_files import small_head
from tests.world import World, refresh

TYPED = (
    "infarct",
    "tumour",
    "left sdh",
    "severe svd",
    "perimes",
    "mls",
    "uncal",
    "zmc",
    "nph",
    "ivh",
)
REPORT = "\n".join(f"Line {number} of the report." for number in range(60))


def stored(model):
    refresh()
    return db.session().scalars(select(model).order_by(model.id)).all()


def test_a_reader_speaks_up_and_is_answered(world, visit, tmp_path):
    reader, manager = world.member("labeller"), world.member("manager")
    volume = small_head(slices=12)
    first, second = world.case(volume, report=REPORT, question="Fall", age=71), world.case()
    page = visit(reader, f"{world.pages}/read")
    page.evaluate("window.answersItself = true")
    page.set_viewport_size({"width": 1366, "height": 640})
    wait_for_case(page, first)
    press, type_ = page.keyboard.press, page.keyboard.type
    report, place = page.locator("#history"), page.locator(".pane-place").first

    type_("".join(f"{each}\n" for each in TYPED))
    ticks = page.locator(".ticked li")
    expect(ticks).to_have_count(10)
    assert ticks.all_text_contents()[:3] == [
        "Acute MCA infarct",
        "Solitary supratentorial mass",
        "Acute subdural haematoma",
    ]
    for part in (report, ticks.last, page.locator("#comment"), page.locator("#submit")):
        expect(part).to_be_in_viewport(ratio=0.95)
    comment, actions = (page.locator(each).bounding_box() for each in ("#comment", ".case-actions"))
    assert comment["y"] + comment["height"] <= actions["y"] + 1
    assert report.bounding_box()["height"] > 110
    page.screenshot(path=tmp_path / "ten-ticks.png")

    press("Alt+e")
    press("ArrowDown")
    page.wait_for_function("() => document.querySelector('#history').scrollTop > 0")
    expect(place).to_contain_text("7 / 12")
    press("Escape")
    press("ArrowUp")
    expect(place).to_contain_text("8 / 12")

    press("Alt+q")
    type_("Is this a vessel?")
    page.get_by_role("button", name="Move the pin").click()
    box = page.locator(".pane").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2 + 100, box["y"] + box["height"] / 2)
    page.get_by_label("About the definition of").select_option("intracranial_aneurysm")
    page.screenshot(path=tmp_path / "asking.png")
    press("Control+Enter")
    expect(page.locator(".case-actions")).to_contain_text("Your question is sent")
    (question,) = stored(Thread)
    slice_, row, column = volume.geometry.to_index(np.array(question.point))
    assert (round(slice_), abs(row - 23.5) < 1, column > 28) == (7, True, True)

    # The browser reports a closing a frame late, when a quick reader is already in the comment.
    press("Alt+u")
    page.get_by_role("dialog").evaluate("form => (form.close(), window.comment.focus())")
    expect(page.locator("dialog.speaking")).to_have_count(0)
    expect(page.locator("#comment")).to_be_focused()

    press("Alt+c")
    type_("URGENT: unreported aneurysm")
    press("Alt+s")
    page.get_by_role("button", name="Report it as urgent").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    press("Control+Enter")
    page.get_by_role("button", name="Report it as urgent").click()
    expect(page.get_by_label("What did you see?")).to_have_value("URGENT: unreported aneurysm")
    press("Control+Enter")
    expect(page.locator(".case-actions")).to_contain_text("has gone to the managers")
    press("Control+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("You have seen 16%")
    press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert stored(Read) == []
    press("Control+Enter")
    wait_for_case(page, second)

    desk = visit(manager, world.pages)
    desk.screenshot(path=tmp_path / "home.png")
    desk.get_by_role("link", name="⚠ 1 urgent finding").click()
    expect(desk.locator(".pane-place").first).to_contain_text("8 / 12")
    wait_until_drawn(desk)
    desk.screenshot(path=tmp_path / "urgent.png")
    desk.get_by_label("What was done").fill("Told the <b>ward</b>.")
    desk.keyboard.press("Control+Enter")
    expect(desk.locator(".messages")).to_contain_text("Told the <b>ward</b>.")
    expect(desk.locator("#bell .urgent")).to_be_hidden()
    desk.get_by_role("link", name="All threads").click()
    desk.screenshot(path=tmp_path / "threads.png")
    desk.get_by_role("link", name="Is this a vessel?").click()
    desk.get_by_label("Your reply").fill("Yes, on end.")
    desk.get_by_role("button", name="Send").click()
    expect(desk.locator(".messages li")).to_have_count(2)

    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.get_by_role("link", name="Notices 2").click()
    page.screenshot(path=tmp_path / "notices.png")
    page.get_by_role("link", name="Your question in head has a reply.").click()
    expect(page.locator(".messages")).to_contain_text("Yes, on end.")
    expect(page.locator(".pane-place").first).to_contain_text("8 / 12")


def test_among_ten_ticks_the_marked_question_shows_whole_with_its_finding(world, visit, tmp_path):
    world = World(world.app, templates.find("head-ct").tree, name="asking")
    case = world.case(small_head(slices=3), report=REPORT, question="Fall")
    page = visit(world.member("labeller"), f"{world.pages}/read")
    page.set_viewport_size({"width": 1366, "height": 640})
    wait_for_case(page, case)
    press, type_ = page.keyboard.press, page.keyboard.type
    type_("".join(f"{each}\n" for each in TYPED[:-1]) + "wobbly edh\n")
    expect(page.get_by_role("treeitem").first).to_contain_text("Acute epidural haematoma")
    expect(page.locator(".ticked li")).to_have_count(9)
    press("ArrowDown")
    press("Enter")
    expect(page.locator(".ticked li")).to_have_count(10)

    marked = page.locator(".question[aria-current]")
    for key, name in (
        ("Control+Enter", "Acute MCA infarct"),
        ("Alt+f", "Acute subdural haematoma"),
    ):
        press(key)
        for part in ("header", "input"):
            expect(marked.locator(part)).to_be_in_viewport(ratio=0.95)
        for part in (page.get_by_role("heading", name=name), page.locator("#comment")):
            expect(part).to_be_in_viewport(ratio=0.95)
        page.screenshot(path=tmp_path / f"{name}.png")
