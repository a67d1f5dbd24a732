from playwright.sync_api import expect

from tests.browser.pictures import picture


def test_a_manager_changes_a_meaning_and_a_labeller_rereads(world, visit):
    labeller, case, shown = world.member("labeller"), world.case(), world.case()
    world.read(labeller, case, ["midline_shift"])
    page = visit(world.member("manager"), f"{world.pages}/ontology")
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.get_by_text("model-written")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("mls")
    expect(page.locator(".entry:visible h3")).to_have_text(["Mass effect", "Midline shift"])
    page.locator("#midline_shift").get_by_role("link", name="Edit").click()
    definition = page.locator("[name=definition]")
    definition.fill(definition.input_value().replace("3 mm", "5 mm"))
    page.locator("[name=name]").fill("Uncal herniation")
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_role("alert")).to_contain_text("has the same name")
    page.locator("[name=name]").fill("Midline shift <b>")
    page.get_by_role("button", name="Save to the draft").click()
    page.locator("#craniotomy").get_by_role("link", name="Edit").click()
    page.locator("[name=names]").fill("Frontal craniotomy\nOther craniotomy")
    page.get_by_role("button", name="Split").click()
    page.get_by_role("link", name="Review and publish").click()
    expect(page.locator(".change del")).to_have_text(["3"])
    expect(page.locator(".change ins")).to_have_text(["<b>", "5"])
    page.get_by_label("A change of meaning").check()
    page.get_by_label("Signed off by").fill("Reviewer")
    page.get_by_role("button", name="Publish version 2").click()
    expect(page.get_by_text("midline_shift_v2 replaces midline_shift")).to_be_visible()
    page.get_by_role("link", name="Order re-reads").click()
    page.get_by_label("Frontal craniotomy").uncheck()
    page.get_by_role("button", name="Order re-reads").click()
    expect(page.get_by_text("0 of 1")).to_be_visible()
    page.get_by_role("link", name="Examples").click()
    page.locator("select[name=finding]").select_option("midline_shift_v2")
    page.locator("[name=case]").fill(shown.name)
    page.get_by_role("button", name="Attach").click()
    expect(page.get_by_role("status")).to_contain_text("is now an example")

    page = visit(labeller, world.pages)
    page.get_by_role("button", name="See what changed").click()
    page.get_by_role("link", name="Example 1").click()
    page.wait_for_selector("#example[data-shown]")
    page.get_by_role("link", name="Back to the definitions").click()
    page.get_by_role("button", name="I have read these changes").click()
    page.get_by_role("link", name="Read", exact=True).click()
    page.wait_for_selector(f"#reading[data-phase=reading][data-case='{case.name}']")
    page.keyboard.type("mls\n")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#reading-empty")).to_be_visible()
    rereads = world.client(world.member("manager")).get(f"{world.api}/ontology/rereads").json
    assert rereads[0]["reads_done"] == 1


def test_a_manager_writes_questions_and_a_labeller_reads_them_on_a_phone(world, visit):
    def save():
        page.get_by_role("button", name="Save to the draft").click()

    def begin(name, kind):
        page.get_by_role("button", name="Add a question").click()
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("The answer is").select_option(label=kind)

    labeller = world.member("labeller")
    page = visit(world.member("manager"), f"{world.pages}/ontology/draft/findings/meningioma")
    begin("Tumours", "Lesions")
    page.get_by_label("Each lesion is marked with").select_option("box")
    save()
    begin("Site", "One choice")
    for number, name in enumerate(["Falx", "Convexity", "Base", "Falx"]):
        page.get_by_label("Option's name").nth(number).fill(name)
    save()
    expect(page.get_by_role("alert")).to_contain_text("'Site': The option 'Falx' is given twice")
    expect(page.get_by_label("Option's name").first).to_be_focused()
    page.get_by_label("Option's name").nth(3).fill("Other <b>")
    save()
    begin("Depth", "A number")
    expect(page.locator("#options")).to_be_hidden()
    page.get_by_label("From", exact=True).fill("0")
    page.get_by_label("To", exact=True).fill("7.5")
    page.fill("[name=unit]", "cm")
    page.get_by_label("It depends on").select_option("site")
    page.get_by_role("checkbox", name="Base").check()
    picture(page, "question-form")
    save()
    picture(page, "lesions-form")
    page.get_by_role("link", name="Review and publish").click()
    picture(page, "review")
    page.get_by_label("Signed off by").fill("Reviewer")
    page.get_by_role("button", name="Publish version 2").click()
    expect(page.get_by_role("status")).to_contain_text("Version 2 is published")

    page = visit(labeller, f"{world.pages}/ontology")
    page.set_viewport_size({"width": 375, "height": 700})
    page.fill("#find", "meningioma")
    shown = page.locator("#meningioma .asked").first
    expect(shown).to_contain_text("One choice: Falx; Convexity; Base; Other <b>.")
    expect(shown).to_contain_text("A number from 0 to 7.5 cm. Asked only if “Site” is Base.")
    assert page.locator("#meningioma p").bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    shown.scroll_into_view_if_needed()
    picture(page, "phone")
