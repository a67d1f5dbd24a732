"""Searching on the Cases page, and stepping through the result."""

from playwright.sync_api import expect

from app.imaging.phantom import make_phantom

BLEED = "acute_subdural_haematoma"


def test_a_search_is_stepped_through_and_sent_to_adjudication(world, cli, visit, tmp_path):
    readers = [world.member("labeller") for _ in range(3)]
    made = [
        world.case(make_phantom(at, shape=(5, 96, 96)).volume, site="AB"[at == 1], age=40 + at)
        for at in range(5)
    ]
    for case in made:
        for reader in readers:
            world.read(reader, case, [BLEED] * (case is not made[2]))
    rows = "".join(f"{case.name},emergency,{11 + at}\n" for at, case in enumerate(made))
    (table := tmp_path / "cases.csv").write_text("case,setting,gcs\n" + rows)
    cli("import", "head", "--cases", table, "--keep-column", "setting", "--keep-column", "gcs")

    page = visit(world.member("manager"), f"{world.pages}/cases")
    page.fill("[name=finding]", "acute_subdural_hematom")
    page.select_option("[name=site]", "A")
    page.select_option("select[name=field]", "setting=emergency")
    page.get_by_label("Gcs to", exact=True).fill("14")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("alert")).to_contain_text(f"Did you mean {BLEED}")
    page.fill("[name=finding]", BLEED)
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("2 cases")
    assert page.url.endswith(f"?finding={BLEED}&site=A&field=gcs%3C%3D14&field=setting%3Demergency")
    expect(page.locator(".thumbnail").first).to_have_js_property("naturalWidth", 128)
    page.get_by_text("Send to adjudication").click()

    page.get_by_role("link", name=made[0].name).click()
    expect(page.locator(".steps")).to_contain_text("1 of 2")
    page.keyboard.press("n")
    expect(page.locator("h1")).to_have_text(made[3].name)
    page.wait_for_selector("[data-shown]")
    page.keyboard.press("n")
    expect(page.get_by_role("status")).to_contain_text("That was the last case")

    page.get_by_text("Send to adjudication").click()
    page.get_by_role("button", name="Send 2 cases").click()
    expect(page.get_by_role("status")).to_have_text("Cases sent to adjudication: 2.")

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{world.pages}/cases")
    expect(page.get_by_role("link", name=made[0].name)).to_be_in_viewport()
    page.get_by_text("Narrow the list").click()
    expect(page.locator("[name=site]")).to_be_visible()
