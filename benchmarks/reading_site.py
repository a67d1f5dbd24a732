"""A real server with cases waiting, and a labeller's Chromium, for the browser benchmarks."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import environ

import numpy as np
from playwright.sync_api import CDPSession, Page, sync_playwright

from app.accounts import passwords, users
from app.cases import cases
from app.core.access import Role
from app.factory import create_app
from app.imaging.phantom import head_geometry, make_phantom
from app.imaging.volume import Volume
from app.projects import members, projects
from benchmarks.timing import RADQUORUM, ROOT
from config import Config
from tests.browser.conftest import FLAGS

PASSWORD = "only for this benchmark"
READ = "/projects/head/read"
DISTINCT_SLICES = 20


@dataclass
class Site:
    page: Page
    devtools: CDPSession

    def wait_until_reading(self, other_than: str = "") -> str:
        """The name of the case on screen, once its first slice and its findings are there."""
        root = self.page.locator(f"[data-phase=reading]:not([data-case='{other_than}'])")
        root.locator(".pane:not([hidden]):not([data-waiting])").first.wait_for()
        return root.get_attribute("data-case") or ""

    def pass_unseen_slices(self) -> None:
        """The first submit of an unscrolled case only asks whether it is meant."""
        self.page.keyboard.press("Control+Enter")
        (question := self.page.get_by_role("dialog", name="Most slices are unseen")).wait_for()
        self.page.keyboard.press("Escape")
        question.wait_for(state="detached")


def head_series(slices: int) -> Volume:
    """512 × 512 slices with a scanner's noise. Each is coded alone, so they may repeat."""
    volume = make_phantom(1, shape=(DISTINCT_SLICES, 512, 512)).volume
    chosen = np.arange(slices) % DISTINCT_SLICES
    rescale = (volume.slopes[:1] * slices, volume.intercepts[:1] * slices)
    return Volume(
        volume.pixels[chosen], head_geometry((slices, 512, 512)), *rescale, volume.padding
    )


@contextmanager
def serving(volume: Volume, count: int) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "RADQUORUM_HOME": home,
            "RADQUORUM_DATABASE_URL": "",
            "RADQUORUM_STORAGE_URL": "",
        }
        with create_app(Config.from_environment(settings)).app_context():
            project, user = projects.create("head"), users.add("reader")
            passwords.set_password(user, PASSWORD)
            members.add(project, user, Role.LABELLER, waive_gate="benchmark")
            for _ in range(count):
                cases.add(project, volume, report="A synthetic report.\n" * 12)
        command = [*RADQUORUM, "serve", "--port", "0", "--no-worker"]
        with subprocess.Popen(
            command, cwd=ROOT, env=environ | settings, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                with _signed_in(server.stdout.readline().split()[-1]) as site:
                    yield site
            finally:
                server.terminate()


@contextmanager
def _signed_in(address: str) -> Iterator[Site]:
    path = environ.get("RADQUORUM_TEST_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        context = browser.new_context(base_url=address, viewport={"width": 1440, "height": 900})
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto("/sign-in")
        page.fill("[name=name]", "reader")
        page.fill("[name=password]", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url("**/projects/head")
        yield Site(page, context.new_cdp_session(page))
        browser.close()
