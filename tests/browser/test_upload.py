"""A manager uploads a hospital's export, and looks at what came in."""

from playwright.sync_api import expect

from app.cases import uploads
from tests.browser.screens import wait_until_drawn
from tests.dicom_files import small_volume, write_series


def test_a_folder_and_its_table_come_in_through_a_dropped_connection(world, visit, tmp_path):
    export, table = tmp_path / "export", tmp_path / "cases.csv"
    write_series(export / "a" / "thin", small_volume(1, (12, 16, 16)), SeriesDescription="Thin")
    write_series(export / "a" / "thick", small_volume(2, gaps=4), SeriesNumber=3)
    (export / "cut.zip").write_bytes(b"PK\3\4")
    table.write_text("report\nNo key\n")
    page = visit(world.member("manager"), f"{world.pages}/imports")
    start = page.get_by_role("button", name="Upload and import")
    expect(start).to_be_disabled()
    page.set_input_files("#folder", export)
    page.set_input_files("#table", table)
    expect(page.locator("#status")).to_contain_text("17 files")
    start.click()
    expect(page.locator("#status")).to_contain_text("no column that names")

    table.write_text("accession,report\nACC5510387,Mr Quillfeather <b>fell</b>.\nACC1,Lost\n")
    page.set_input_files("#table", [])
    page.set_input_files("#table", table)
    page.route("**/files", lambda route: route.abort(), times=1)
    start.click()
    expect(page.locator("#result")).to_contain_text("1 new study")
    expect(page.locator(".notices")).to_contain_text("export/cut.zip")
    page.get_by_role("link", name="Rows that match nothing").click()
    expect(page.locator(".notices")).to_contain_text("cases.csv, row 3")

    page.locator("#result").get_by_role("link", name="ready").click()
    page.locator("tbody a").first.click()
    expect(page.locator("#history")).to_contain_text("Mr [name] <b>fell</b>.")
    wait_until_drawn(page)
    primary = page.locator(".case-panel li", has=page.locator(".badge"))
    expect(primary).to_contain_text("Thin")
    page.get_by_role("button", name="Make primary").click()
    expect(primary).to_contain_text("Head")
    assert not list(uploads.folder().iterdir())
