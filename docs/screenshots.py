"""Follows the tutorial in Chromium, on a new demo, and writes its pictures: `make pictures`."""

import io
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import Page, expect, sync_playwright

from ontology import head_ct
from tests.browser.conftest import FLAGS, chromium_path
from tests.browser.screens import wait_for_case, wait_until_drawn
from tests.browser.top_bar import open_tab

FOLDER = Path(__file__).with_name("pictures")
#: Only the demo's first live case has it.
PRIOR = "CT, 210 days earlier"
UNDECIDED = 3
#: Long enough for training, on a busy machine.
TIMEOUT_MS = 20 * 60_000


def keep(page: Page, name: str) -> None:
    """With five bits a colour, which makes the file smaller. A palette would tint the greys."""
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    ImageOps.posterize(picture, 5).save(FOLDER / f"{name}.png", optimize=True)


def choose(page: Page, label: str) -> None:
    page.get_by_role("button", name=label, exact=True).click()


def manager(page: Page) -> None:
    page.get_by_role("link", name="demo", exact=True).click()
    expect(page.locator("#pace")).to_be_visible()
    keep(page, "home")
    open_tab(page, "All cases")
    page.locator("select[name=mask]").select_option(label="Finished")
    choose(page, "Search")
    page.wait_for_url("**mask=finished**")
    page.locator("table.found a.id").first.click()
    page.locator(".pane").first.wait_for()
    wait_until_drawn(page)
    page.keyboard.press("Alt+b")
    expect(page.locator(".solid[data-drawn=fully]")).to_be_visible()
    keep(page, "mask")


def labeller(page: Page) -> None:
    choose(page, "Start reading")
    wait_for_case(page)
    while PRIOR not in page.inner_text("#history"):  # One case in twenty is gold.
        shown = page.inner_text("#case-name")
        choose(page, "Skip")
        page.get_by_role("dialog").get_by_role("textbox").fill("Not the tutorial's case.")
        page.get_by_role("dialog").get_by_role("button", name="Skip").click()
        expect(page.locator("#case-name")).not_to_have_text(shown)
    page.keyboard.type("intraventricular\ninfarct")
    expect(page.locator("#saved[data-state=saved]")).to_be_visible()
    keep(page, "reading")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    choose(page, "Submit anyway")
    expect(page.locator("#history")).not_to_contain_text(PRIOR)


def decide_as_reported(page: Page) -> None:
    tree, report = head_ct(), page.inner_text("#history")
    present = tree.present(each.id for each in tree.findings if f"{each.name}, on the" in report)
    row = page.locator("tr[data-finding]", has_text="Needs an answer").first
    while row.count():
        verdict = "Present" if row.get_attribute("data-finding") in present else "Absent"
        row.get_by_label(verdict).click()
    page.keyboard.press("e")


def adjudicator(page: Page) -> None:
    open_tab(page, "Adjudication")
    page.locator("#queue-test").get_by_role("button", name="Start").click()
    shown, most = "", 0
    for _ in range(UNDECIDED):
        expect(page.locator("#case-name")).not_to_have_text(shown)
        expect(page.locator("#adjudication[data-phase=deciding]")).to_be_visible()
        wait_until_drawn(page)
        shown, rows = page.inner_text("#case-name"), page.locator("tr[data-finding]").count()
        if rows > most:
            most = rows
            keep(page, "adjudication")
        decide_as_reported(page)
        page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()


def analyst(page: Page) -> None:
    open_tab(page, "Releases")
    page.get_by_label("Name").fill("second")
    choose(page, "Freeze")
    page.get_by_role("link", name="second", exact=True).click()
    choose(page, "Train on this release")
    for label, value in (("Model's name", "net"), ("Folds", "1"), ("Steps", "200")):
        page.get_by_label(label).fill(value)
    choose(page, "Train on this release")
    expect(page.get_by_role("heading", name="Judge it")).to_be_visible()
    page.wait_for_load_state()
    keep(page, "model")
    choose(page, "Evaluate")
    expect(page.get_by_role("button", name="Open the report")).to_be_visible()


@contextmanager
def demo() -> Iterator[tuple[str, dict[str, str]]]:
    """Its address, and each login's password."""
    command = [sys.executable, "-m", "app", "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            for line in process.stdout or ():
                printed += line
                if "Ctrl+C" in line:
                    break
            (address,) = re.findall(r"http://[\d.:]+\d", printed)
            yield address, dict(re.findall(r"^  ([a-z-]+) +(\w+)$", printed, re.MULTILINE))
        finally:
            process.terminate()


def main() -> None:
    with demo() as (address, passwords), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS)
        page = browser.new_page(base_url=address, viewport={"width": 1280, "height": 780})
        page.set_default_timeout(TIMEOUT_MS)
        expect.set_options(timeout=TIMEOUT_MS)
        page.goto("/")
        for part in (manager, labeller, adjudicator, analyst):
            page.get_by_label("Name").fill(part.__name__)
            page.get_by_label("Password").fill(passwords[part.__name__])
            choose(page, "Sign in")
            part(page)
            choose(page, "Sign out")


if __name__ == "__main__":
    main()
