import zipfile

from playwright.sync_api import expect

from app.cases import review


def test_a_manager_keeps_faces_with_a_reason_and_sees_what_is_withheld(world, visit, cli):
    held, shipped = world.case(), world.case()
    for labeller in (world.member("labeller") for _ in range(3)):
        world.read(labeller, held)
        world.read(labeller, shipped)
    cli("release", "freeze", "head")
    review.change(held, hold="A name is on the first slice")
    page = visit(world.member("manager"), f"{world.pages}/releases/named/r1")
    expect(page.get_by_role("link", name=held.name)).to_be_visible()
    page.get_by_label("NIfTI").check()
    page.get_by_label("Keep faces").check()
    page.get_by_label("Why faces must be kept").fill("A study of nasal fractures")
    page.get_by_role("button", name="Prepare a zip").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download zip").click()
    listed = zipfile.ZipFile(download.value.path()).read("nifti/faces.csv").decode()
    assert listed.split() == ["case,face", f"{shipped.name},kept"]
