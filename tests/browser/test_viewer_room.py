"""Windows, labels, layouts and keys, as a reader meets them."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.imaging.geometry import Geometry
from app.imaging.volume import Volume
from tests.browser.screens import drag, shoot, volume_of, wait_for_case
from tests.dicom_files import series_datasets, uid, write_datasets, write_series

PANES = ".pane:not([hidden])"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def body(rim, core=30, **fields):
    """A cylinder of 80 mm in air, with a rim of bone or of fat."""
    geometry = Geometry.stack((6, 48, 48), pixel_spacing=(2, 2), **{"gaps": 2} | fields)

    def density(points):
        radius = np.linalg.norm(points[..., :2], axis=-1)
        return np.select([radius < 33, radius < 40], [core, rim], -1000)

    return volume_of(geometry, density)


@pytest.fixture(params=["generated", "real"])
def head_and_abdomen(request, tmp_path):
    """The head's lower half has slices of 4 mm, and its upper half of 7 mm."""
    if request.param == "real":
        images = request.getfixturevalue("reference_data") / "images"
        return [images / "ge_head_tilt_unequal"], sorted(images.glob("seg_liver_dcmqi/0?.dcm"))
    head = series_datasets(body(1200, gaps=[4, 4, 1, 7, 7]))
    for image in head:
        image.SliceThickness = 4 if image.ImagePositionPatient[2] < -3 else 7
    write_datasets(tmp_path / "head", head)
    other = {"PatientID": "other", "StudyInstanceUID": uid("abdomen"), "AccessionNumber": "2"}
    write_series(tmp_path / "abdomen", body(-100), SeriesInstanceUID=uid("thin"), **other)
    return [tmp_path / "head"], [tmp_path / "abdomen"]


def test_a_series_opens_readable_and_says_how_thick_it_is(world, cli, visit, head_and_abdomen):
    for paths in head_and_abdomen:
        cli("import", "head", *paths)
    analyst = world.member("analyst")
    listed = world.client(analyst).get(f"{world.api}/cases").json["cases"]
    abdomen, head = sorted(listed, key=lambda case: case["thickness"])
    page = visit(analyst, f"{world.pages}/cases/{abdomen['id']}")
    expect(page.locator(".pane-window")).to_have_text(re.compile(r"W [345]\d\d +L \d\d"))

    page.goto(f"{world.pages}/cases/{head['id']}")
    expect(page.locator(".pane-window")).to_have_text("W 80  L 40")
    # The middle slice is the first thick one, and both it and its neighbour have a gap of 1 mm.
    for key, thickness in (("0", 7), ("ArrowDown", 4), ("Home", 4), ("End", 7)):
        press(page, key)
        expect(page.locator(".pane-place")).to_have_text(re.compile(rf"/ \d+\s{thickness} mm$"))


def test_four_series_own_windows_and_the_panel_follow_the_reader(world, cli, visit, tmp_path):
    for number, (name, width) in enumerate([("Thin", 100), ("Thick", 90), ("Bone", 3000)]):
        write_series(
            tmp_path / name,
            body(1200 + number, gaps=2 + number),
            SeriesInstanceUID=uid(name),
            SeriesNumber=number + 1,
            SeriesDescription=name,
            WindowWidth=width,
            WindowCenter=40,
        )
    write_series(tmp_path / "extra", body(9), SeriesInstanceUID=uid("9"), SeriesDescription="Extra")
    cli("import", "head", tmp_path)
    reader = world.member("labeller")
    page = visit(reader, f"{world.pages}/read")
    wait_for_case(page)

    def buttons():
        boxes = "(all) => all.map((each) => JSON.stringify(each.getBoundingClientRect()))"
        return page.locator(".toolbar [data-tip]").evaluate_all(boxes)

    before = buttons()
    for key in ("Alt+l", "Alt+t", "Alt+i", "Alt+v", "Alt+v", "Alt+v", "5", "1", "Alt+Shift+r"):
        press(page, key)
        shoot(page)
        assert buttons() == before, key
    press(page, "Alt+t", "Alt+t", "Alt+t", "Escape")
    titles = page.locator(f"{PANES} .pane-title").all_text_contents()
    windows = page.locator(f"{PANES} .pane-window")
    assert sorted(titles) == ["Bone", "Extra", "Thick", "Thin"]

    def expect_windows(usual):
        expect(windows).to_have_text(["W 3000  L 40" if t == "Bone" else usual for t in titles])

    expect_windows("W 80  L 40")
    press(page, "Alt+Shift+w")
    page.get_by_label("Your name for it").fill("<b>Fossa</b>")
    page.get_by_label("Width").fill("120")
    press(page, "Enter")
    expect_windows("W 120  L 40")
    greys = []
    for _ in range(2):
        _, shot = shoot(page)[0]
        greys.append(shot.pixels[*shot.centre[::-1].astype(int), 0])
        press(page, "Alt+z")
    assert greys == pytest.approx([107, 148], abs=1)

    edge = page.locator(".divider").bounding_box()
    with page.expect_response("**/me/viewing"):
        drag(page, (edge["x"] + 2, 400), (940, 400))
    elsewhere = visit(reader, f"{world.pages}/read")
    wait_for_case(elsewhere)
    expect(elsewhere.locator(PANES)).to_have_count(4)
    assert elsewhere.locator(".workbench-panel").bounding_box()["width"] == 500
    press(elsewhere, "6")
    expect(elsewhere.get_by_role("button", name="Windows")).to_have_text("<b>Fossa</b>")


def test_measuring_needs_no_mouse_and_a_mac_is_shown_its_own_keys(world, visit):
    pixels = np.full((3, 40, 40), 25, np.int16)
    world.case(Volume(pixels, Geometry.stack(pixels.shape, pixel_spacing=(2, 1.5), gaps=5)))
    page = visit(world.member("labeller"), world.pages)
    page.add_init_script("Object.defineProperty(navigator, 'platform', { value: 'MacIntel' })")
    page.goto(f"{world.pages}/read")
    wait_for_case(page)
    expect(page.locator("#submit kbd")).to_have_text("⌘↩")
    expect(page.get_by_role("button", name="Length")).to_have_attribute("data-tip", "Length (⌥L)")

    result = page.locator(".viewer output")
    right, left, down, up = (f"Meta+Arrow{way}" for way in ("Right", "Left", "Down", "Up"))
    press(page, "Alt+l", "Enter", *[right] * 4, *[down] * 4)
    expect(page.locator(".pane-hint")).to_contain_text("move with ⌘ arrows and press Enter")
    press(page, "Enter")
    expect(result).to_have_text("10.0 mm")
    press(page, "Delete", "Alt+k", "Enter", *[up] * 3, "Enter", *[left] * 4, *[down] * 3, "Enter")
    expect(result).to_have_text("45.0°")
    press(page, "Delete", "Alt+o", "Enter", *[left] * 16, *[up] * 12, "Enter")
    expect(result).to_contain_text("mean 25 HU, SD 0,")
    area = float(re.search(r"(\d+) mm²", result.text_content())[1])
    assert area == pytest.approx(np.pi * 12**2, rel=0.05)

    # An end can be dragged afterwards, and a measurement stays on its own slice.
    _, shot = shoot(page)[0]
    centre, per_mm = shot.corner + shot.centre, len(shot.pixels) / 80
    press(page, "Alt+Backspace", "Alt+l")
    drag(page, centre, np.add(centre, (10 * per_mm, 0)))
    drag(page, centre, np.add(centre, (-5 * per_mm, 0)))
    expect(result).to_have_text("15.0 mm")
    press(page, "ArrowUp")
    expect(result).to_have_text("")
