"""A manager keeps a column that an import left out, and drops it again."""

from playwright.sync_api import expect


def test_a_manager_keeps_a_column_and_drops_it(world, visit, tmp_path):
    for name in "ab":
        world.case(name=name)
    table = tmp_path / "cases.csv"
    table.write_text("case,Setting,NIHSS,DOB\na,Emergency,12,1950-01-02\nb,<b>Clinic</b>,0,\n")
    page = visit(world.member("manager"), f"{world.pages}/imports")

    def finish():
        page.wait_for_url("**/imports/*")
        world.run_jobs()
        expect(page.locator("#result")).to_be_visible()  # The page reloads itself.

    page.get_by_text("Keep other columns as fields").click()
    page.get_by_label("Columns to keep").fill("nihss")
    page.get_by_label("A case table to fill them").set_input_files(table)
    page.get_by_role("button", name="Keep as fields").click()
    finish()
    expect(page.locator("#result")).to_contain_text("kept as a field: nihss")

    def keep(column):
        page.get_by_label(column, exact=True).check()
        page.get_by_label("The same case table").set_input_files(table)
        with page.expect_navigation():
            page.get_by_role("button", name="Keep as fields").click()

    keep("DOB")
    expect(page.get_by_role("alert")).to_contain_text("holds a date")
    page.get_by_label("DOB", exact=True).uncheck()  # A refused form keeps what was ticked.
    keep("Setting")
    finish()
    page.get_by_role("link", name="fields", exact=True).click()
    expect(page.locator("#fields")).to_contain_text("<b>Clinic</b> (1), Emergency (1)")
    expect(page.locator("#fields")).to_contain_text("0 to 12")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("row", name="nihss").get_by_role("button", name="Drop").click()
    expect(page.locator("#fields")).not_to_contain_text("nihss")
