import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.imaging.geometry import Geometry
from app.imaging.volume import Volume
from tests.browser.screens import drag, shoot, wait_for_case, wait_until_drawn


def steps(slices=11, gap=2.0, **fields):
    """Slice n is 5 n HU throughout, but for a bright voxel in the first row of each."""
    pixels = np.repeat(np.arange(slices, dtype=np.int16) * 5, 32 * 32).reshape(slices, 32, 32)
    pixels[:, 0, 0] = 900
    return Volume(pixels, Geometry.stack(pixels.shape, pixel_spacing=(2, 2), gaps=gap, **fields))


def open_page(world, visit, **options):
    page = visit(world.member("labeller"), f"{world.pages}/read", **options)
    wait_for_case(page)
    return page


def middle_grey(page):
    _, shot = shoot(page)[0]
    return shot.pixels[*shot.centre[::-1].astype(int), 0]


def test_windows_slabs_measurements_zoom_and_cine_without_webgl(world, visit, launch):
    world.case(steps())
    page = open_page(world, visit, browser=launch("--disable-3d-apis"))
    place, probe = page.locator(".pane-place").first, page.locator(".pane-probe").first
    _, shot = shoot(page)[0]
    centre, per_mm = shot.corner + shot.centre, min(shot.pixels.shape[:2]) / 64

    # DICOM's linear window, on the middle slice's 25 HU.
    for key, width, level in zip(
        "52341", (400, 40, 200, 2800, 80), (50, 35, 75, 600, 40), strict=True
    ):
        page.keyboard.press(key)
        grey = ((25 - (level - 0.5)) / (width - 1) + 0.5) * 255
        assert middle_grey(page) == pytest.approx(grey, abs=1)
    drag(page, centre, centre + 60)
    expect(page.locator(".pane-window").first).to_have_text("W 108  L 56")
    expect(probe).to_have_text("25 HU")

    page.keyboard.press("Alt+i")
    expect(place).to_contain_text("10 mm MIP")
    expect(probe).to_have_text("35 HU")
    page.keyboard.press("Alt+i")
    page.keyboard.press("End")
    expect(place).to_contain_text("10 mm mean")
    expect(probe).to_have_text("45 HU")
    for key in ("Alt+t", "Alt+t", "Alt+o"):
        page.keyboard.press(key)
    expect(probe).to_have_text("50 HU")

    result = page.locator(".viewer output")
    drag(page, centre - 20 * per_mm, centre + 20 * per_mm)
    expect(result).to_contain_text("mean 50 HU, SD 0,")
    area = float(re.search(r"(\d+) mm²", result.text_content())[1])
    assert area == pytest.approx(np.pi * 20**2, rel=0.02)
    for key in ("Alt+Backspace", "Alt+l", "+"):
        page.keyboard.press(key)
    drag(page, centre, centre + np.array([3, 4]) * 5 * per_mm)
    expect(result).to_have_text("20.0 mm")

    page.mouse.wheel(0, 100)
    expect(place).to_contain_text("10 / 11")
    page.keyboard.press("Space")
    expect(page.locator("#viewed")).to_contain_text("100%")
    page.keyboard.press("Alt+b")
    expect(page.locator(".solid")).to_contain_text("3D needs WebGL 2")


def test_the_image_follows_zoom_and_pan_exactly_as_the_probe_does(world, visit):
    volume = steps(3)
    volume.pixels[:] = 0
    volume.pixels[:, 9, 20] = 500
    world.case(volume)
    page = open_page(world, visit)
    zoomed = ["+", "+", "Shift+ArrowUp", "Shift+ArrowRight"]
    for keys, zoom in (([], 1), (zoomed, 1.25**2), (["-"] * 4, 0.8**2)):
        for key in keys:
            page.keyboard.press(key)
        _, shot = shoot(page)[0]
        spot = shot.corner + shot.where(200, 55).mean(axis=0) + 0.5
        voxel = min(shot.pixels.shape[:2]) / 32 * zoom
        for offset, value in ((0.42, 500), (-0.42, 500), (0.58, 0), (-0.58, 0)):
            page.mouse.move(*map(float, spot + offset * voxel))
            expect(page.locator(".pane-probe").first).to_have_text(f"{value} HU")


@pytest.mark.parametrize(
    ("dtype", "stored", "slope", "intercept", "shown"),
    [
        ("uint16", 40_000, 1, -1024, "38976"),
        ("int16", -7, 0.5, 20, "16.5"),
        ("float32", 0.25, 1, 0, "0.25"),
    ],
)
def test_each_stored_type_is_decoded_and_rescaled(
    world, visit, dtype, stored, slope, intercept, shown
):
    pixels = np.random.default_rng(0).integers(0, 30_000, (3, 16, 16)).astype(dtype)
    pixels[:, 6:10, 6:10] = stored
    world.case(Volume(pixels, Geometry.stack(pixels.shape), (9, slope, 9), (9, intercept, 9)))
    page = open_page(world, visit)
    page.locator(".pane").first.hover()
    expect(page.locator(".pane-probe").first).to_have_text(f"{shown} HU")


def test_a_related_study_scrolls_beside_the_case_by_millimetres(world, visit):
    world.case(steps(21, gap=2), patient="one", day=0)
    world.case(steps(11, gap=4, centre=(9, 9, -300)), patient="one", day=-12, modality="MR")
    page = open_page(world, visit)
    places = page.locator(".pane:not([hidden]) .pane-place")

    def press(*keys, then):
        for key in keys:
            page.keyboard.press(key)
        expect(places).to_contain_text(then)

    expect(page.locator(".thumbnails h3")).to_have_text(["This study", "MR, 12 days earlier"])
    page.locator(".thumbnails button").last.click()
    press(then=["11 / 21", "6 / 11"])
    press("ArrowUp", "ArrowUp", then=["15 / 21", "8 / 11"])
    press("Alt+n", "ArrowDown", "ArrowDown", then=["13 / 21", "7 / 11"])
    # Unlinked, one moves alone; linked again, they keep the new offset.
    press("Alt+y", "ArrowUp", "ArrowUp", then=["15 / 21", "7 / 11"])
    press("Alt+y", "ArrowUp", "ArrowUp", then=["17 / 21", "8 / 11"])
    page.locator(".pane").nth(1).hover()
    expect(page.locator(".pane-probe").nth(1)).to_have_text("35")


def test_slices_arrive_in_viewing_order_and_the_next_case_loads_behind(world, visit):
    cases = [world.case(steps(60)) for _ in range(2)]
    page = visit(world.member("labeller"), world.pages)
    asked = []

    def note(request):
        if found := re.search(r"assignments/(\d+)/series.*slices=([\d,]+)", request.url):
            asked.extend((found[1], int(number)) for number in found[2].split(","))

    page.on("request", note)
    page.get_by_role("button", name="Start reading").click()
    wait_for_case(page, cases[0])
    while len(asked) < 120:
        wait_until_drawn(page)
    first = [number for assignment, number in asked if assignment == asked[0][0]]
    assert first[0] == 30
    for side in (1, -1):
        outwards = [(number - 30) * side for number in first if (number - 30) * side > 0]
        assert outwards == sorted(outwards)
    assert len(set(asked)) == len(asked) == 120

    page.route("**/series/**", lambda route: route.abort())
    page.keyboard.press("Alt+0")
    page.keyboard.press("Control+Enter")
    wait_for_case(page, cases[1])
    page.keyboard.press("End")
    assert middle_grey(page) == 255


def test_the_share_viewed_rises_while_the_reader_is_still_scrolling(world, visit):
    world.case(steps())
    page = open_page(world, visit)
    page.evaluate("""() => setInterval(
      () => document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp" })), 30)""")
    expect(page.locator("#viewed")).to_have_text(re.compile(r"^\d\d%"))
