"""An analyst makes a batch, and changes it."""

from playwright.sync_api import expect


def test_an_analyst_makes_changes_and_dissolves_a_batch(world, visit):
    cases = [world.case() for _ in range(2)]
    ana, _ = (world.member("labeller", name=name) for name in ("ana", "ben"))
    world.read(ana, cases[0])
    page = visit(world.member("analyst"), f"{world.pages}/dashboard/batches")
    page.get_by_label("Name of the batch").fill("Misses & <more>")
    page.get_by_label("Cases, one to a line").fill("\n".join(case.name for case in cases))
    page.get_by_label("Only these readers").select_option(["ana", "ben"])
    page.get_by_label("Due").fill("2020-02-01")
    page.get_by_role("button", name="Prioritise").click()
    table = page.locator("#batches")
    for text in ("Misses & <more>", "0 of 2 cases", "1 of 6 reads", "ana, ben", "overdue"):
        expect(table).to_contain_text(text)

    page.get_by_role("link", name="Change").click()
    page.get_by_label("Only these readers").select_option([])
    page.get_by_label("Due").fill("")
    page.get_by_role("button", name="Save").click()
    expect(table).to_contain_text("Every labeller")
    expect(table).not_to_contain_text("overdue")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Return to the queue").click()
    expect(table).to_have_count(0)
