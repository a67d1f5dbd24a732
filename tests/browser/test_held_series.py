"""A manager looks at the series that an import held, and decides on each."""

import json

from playwright.sync_api import expect

from tests.browser.screens import wait_until_drawn
from tests.dicom_files import small_head, write_series


def test_a_manager_finds_looks_at_and_releases_a_held_series(world, visit, cli, tmp_path):
    write_series(tmp_path / "a", small_head(8, 96, gaps=5), NumberOfSeriesRelatedInstances=9)
    raw = {"SeriesNumber": 3, "SeriesDescription": "Bone", "RescaleIntercept": 1024}
    write_series(tmp_path / "a", small_head(4, 96, gaps=10), **raw)
    summary = json.loads(cli("import", "head", tmp_path / "a", "--json").stdout)
    page = visit(world.member("manager"), f"{world.pages}/imports/{summary['import']}")
    expect(page.locator(".notices")).to_contain_text("declares 9 files")
    page.get_by_role("link", name="Look at those that wait").click()
    page.locator("tbody a").click()
    wait_until_drawn(page)
    expect(page.locator(".held-series")).to_have_count(2)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator(".held-series", has_text="Bone").get_by_role("button", name="Leave it out").click()
    expect(page.locator(".held-series")).to_have_count(1)
    page.get_by_role("button", name="Release the series").click()
    expect(page.locator(".notice[data-answer]")).to_contain_text("The case is ready")
