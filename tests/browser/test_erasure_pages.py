from playwright.sync_api import expect

from app.cases import patients
from app.core import db
from tests.dicom_files import small_volume
from tests.world import World


def test_a_manager_erases_a_patient_and_their_possible_duplicate(app, world, visit):
    volume = small_volume(99)
    World(app, name="spine").case(volume)
    first = world.case(volume, site="North")
    rest = [world.case(site=site) for site in ("South", "North", "South", "North", "South")]
    with db.writing():
        for number, case in enumerate([first, *rest]):
            patients.assign(case, f"MRN100{number // 2}", case.site)
    page = visit(world.member("manager"), f"{world.pages}/releases")
    page.on("dialog", lambda dialog: dialog.accept())

    page.get_by_role("link", name="Erase a withdrawn patient").click()
    page.get_by_label("hospital id").fill(first.name)
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_text("The same study remains in another project")).to_be_visible()
    page.get_by_role("button", name="Erase this patient").click()
    expect(page.get_by_text(f"Erased {first.patient.name}")).to_be_visible()

    page.get_by_role("link", name="Go to Possible duplicates").click()
    page.get_by_role("button", name="No, all are different").click()
    page.get_by_role("button", name="Yes, erase both").click()
    expect(page.get_by_text("No patient is in doubt")).to_be_visible()
    page.goto(f"{world.pages}/releases/erasure")
    expect(page.get_by_text(f"{first.name}, {rest[0].name}")).to_be_visible()
