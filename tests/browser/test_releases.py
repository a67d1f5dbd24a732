import re
import runpy
import zipfile

from playwright.sync_api import expect

from tests.browser.top_bar import open_tab
from tests.conftest import ROOT


def read_cases(world, number):
    labellers = [world.member("labeller") for _ in range(3)]
    for case in (world.case() for _ in range(number)):
        for labeller in labellers:
            world.read(labeller, case, ["midline_shift"])


def test_an_analyst_freezes_a_release_and_downloads_it(world, visit):
    read_cases(world, 2)
    page = visit(world.member("analyst"), world.pages)
    open_tab(page, "Releases")
    page.get_by_label("Name").fill("spring")
    page.get_by_role("button", name="Freeze").click()
    page.get_by_role("link", name="spring").click()
    page.get_by_role("button", name="Prepare a zip").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download zip").click()
    assert len(zipfile.ZipFile(download.value.path()).read("labels.csv").splitlines()) == 3
    page.get_by_role("link", name="Read its data sheet").click()
    expect(page.get_by_role("heading", name="Method and reference standard")).to_be_visible()


def test_the_manual_s_example_runs(world, cli, tmp_path, monkeypatch):
    read_cases(world, 5)
    monkeypatch.chdir(tmp_path)
    cli("export", "head", "out")
    manual = (ROOT / "docs" / "releases.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "example.py").write_text(code)

    arrays = runpy.run_path("example.py")

    column = arrays["findings"].index("midline_shift")
    assert (arrays["targets"][:, column] > 0.5).all()
    assert (arrays["training"].sum(), arrays["validation"].sum()) == (4, 1)
