from playwright.sync_api import expect


def test_the_api_s_page_shows_what_an_operation_takes_and_gives(world, visit):
    page = visit(world.member("analyst"), "/api/docs")
    operation = page.locator(".opblock").first
    operation.locator(".opblock-summary-control").click()
    expect(operation.get_by_text("Parameters", exact=True)).to_be_visible()
    expect(operation.get_by_text('"message"').first).to_be_visible()
    expect(page.locator(".errors-wrapper")).to_have_count(0)
