"""A manager reviews what remains in the reports."""

from playwright.sync_api import expect

from app.cases import texts


def test_a_manager_strikes_keeps_and_names(world, visit):
    reports = [
        "Later, zorblat came. No bleed.",
        "A flerbish Chiari malformation.",
        "林雨桐头痛。",
    ]
    texts.rescrub(cases := [world.case(report=report) for report in reports])
    page = visit(world.member("manager"), world.pages)
    page.get_by_role("link", name="Give the patients' names").click()
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))

    page.get_by_label("flerbish").check()
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_role("button", name="flerbish ×")).to_be_visible()
    assert not asked

    page.get_by_label(f"Name of the patient of {cases[2].name}").fill("林雨桐")
    page.get_by_role("button", name="Strike and show").click()
    expect(page.get_by_role("status")).to_contain_text("the patient's texts are shown")

    page.get_by_label("zorblat").check()
    page.get_by_role("button", name="Strike", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Struck")
    expect(page.locator("main")).not_to_contain_text("zorblat")
    assert "cannot be undone" in asked[0]
    world.run_jobs()
    assert [case.report for case in cases] == [
        "Later, [name] came. No bleed.",
        reports[1],
        "[name]头痛。",
    ]
