"""Chromium pages that are signed in to a served installation."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-gl=angle",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
]
#: Only WebGL goes through the imitated graphics card. Whole pages would take twice as long.
PLAIN_DRAWING = ["--disable-gpu-compositing", "--disable-accelerated-2d-canvas"]
# Software WebGL on a busy machine is slow.
TIMEOUT_MS = 60_000
expect.set_options(timeout=TIMEOUT_MS)
#: Few tests scroll through a case, so the question about unseen slices is answered for them.
SUBMIT_UNSEEN = """new MutationObserver(() => {
  const asked = document.querySelector("dialog[open][aria-label='Most slices are unseen']");
  if (!window.answersItself) asked?.querySelector("button[value='1']").click();
}).observe(document, { subtree: true, attributeFilter: ["open"] })"""


def chromium_path(*preferred):
    names = (*preferred, "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("RADQUORUM_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, names)), None
    )


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="session")
def launch():
    """Starts a Chromium, with any further flags."""
    if (path := chromium_path("chromium-headless-shell")) is None:
        pytest.skip("No Chromium on PATH; install it, or set RADQUORUM_TEST_CHROMIUM.")
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=path, args=[*FLAGS, *PLAIN_DRAWING, *flags]
        )


@pytest.fixture(scope="session")
def browser(launch):
    return launch()


@pytest.fixture
def visit(app, world, site, browser):
    """`visit(member, path)` gives a page. A script error or a policy violation fails the test."""
    contexts, faults = [], []

    def watch(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(member, path, *, browser=browser):
        context = browser.new_context(base_url=site, viewport={"width": 1440, "height": 900})
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(SUBMIT_UNSEEN)
        contexts.append(context)
        if member is not None:
            value = app.session_interface.get_signing_serializer(app).dumps(
                world.session_of(member)
            )
            context.add_cookies(
                [{"name": app.config["SESSION_COOKIE_NAME"], "value": value, "url": site}]
            )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"{error.message}\n{error.stack}"))
        page.on("console", watch)
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
