"""Straightening, alignment and 3D on tilted heads, judged from screenshots against known poses."""

import re
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import ndimage, signal
from scipy.spatial.transform import Rotation

from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.imaging.masks.nifti import write_nifti_mask
from app.imaging.phantom import make_phantom
from tests.app.imaging.reading import read
from tests.browser.screens import drag, shoot, volume_of, wait_for_case, wait_until_drawn
from tests.localising import BLEED, Team

GRID = Geometry.stack(
    (44, 128, 128), pixel_spacing=(1.9, 1.9), gaps=[3] * 25 + [4.5] * 18, tilt_degrees=-15
)


@pytest.fixture(params=["generated", "ge_head_tilt_unequal"])
def head(request):
    if request.param == "generated":
        return make_phantom(3, geometry=GRID).volume
    (volume,) = read(request.getfixturevalue("reference_data") / "images" / request.param).volumes
    # The scanner's own slices, on a coarser matrix.
    geometry = replace(volume.geometry, rows=128, columns=128, pixel_spacing=(1.953125,) * 2)
    return replace(volume, pixels=volume.pixels[:, ::4, ::4].copy(), geometry=geometry)


def middle_of(head):
    geometry = head.geometry
    return geometry.to_patient(np.argwhere(head.values() > 0)[::97]).mean(axis=0)


def beads_in(shot):
    """The centres of what is brighter than any bone, from the top of the screen down."""
    bright = (shot.pixels > 230).all(axis=-1)
    labels, count = ndimage.label(bright)
    return np.array(ndimage.center_of_mass(bright, labels, range(1, count + 1)))[:, ::-1] + 0.5


def symmetry_of(shot):
    """The share of the bone that falls on bone in the best upright mirror."""
    bone = shot.pixels.min(axis=-1) > 110
    return signal.fftconvolve(bone, bone, axes=1).sum(axis=0).max() / bone.sum()


def test_a_crooked_head_is_straightened_and_its_prior_aligned(world, visit, head):
    values, middle = np.minimum(head.values(), 1500), middle_of(head)
    beads = np.outer([-35, 35], GRID.orientation[3:])
    opened_at = GRID.to_patient(np.array(GRID.shape) // 2)

    def scanned(degrees, shift):
        back = Rotation.from_euler("xyz", degrees, degrees=True).inv()

        def density(points):
            own = back.apply((points - opened_at - shift).reshape(-1, 3))
            indices = head.geometry.to_index(own + middle).T
            found = ndimage.map_coordinates(values, indices, order=1, cval=-1000)
            found[np.linalg.norm(own[:, None] - beads, axis=-1).min(axis=1) < 7] = 3000
            return found.reshape(points.shape[:-1])

        return volume_of(GRID, density)

    poses = [((0, 0, 0), (0, 0, 0)), ((0, 7, 19), (9, -5, 2))]
    cases = [world.case(scanned(*pose), patient="one", day=n) for n, pose in enumerate(poses)]
    page = visit(world.member("labeller"), f"{world.pages}/read")
    page.set_viewport_size({"width": 1100, "height": 650})
    leans = []
    for case in cases:
        wait_for_case(page, case)
        page.keyboard.press("4")
        _, crooked = shoot(page)[0]
        page.keyboard.press("Alt+h")
        expect(page.locator(".pane-place").first).to_contain_text("oblique")
        _, straight = shoot(page)[0]
        front, back = beads_in(straight)
        leans.append(np.degrees(np.arctan2(*(back - front))))
        if case is cases[0]:
            # A straightened scroll counts as having seen the slices that it passes through.
            page.keyboard.press("Home")
            for key in ["Alt+t"] * 4 + ["PageUp"] * 13:
                page.keyboard.press(key)
                wait_until_drawn(page)
            expect(page.locator("#viewed")).to_contain_text("100%")
            page.keyboard.press("Alt+0")
            page.keyboard.press("Control+Enter")
    # The real head lay a little crooked itself, so its beads are not quite on its midline.
    assert leans[1] == pytest.approx(leans[0], abs=1.5)
    assert head.geometry != GRID or abs(leans[0]) < 1
    assert symmetry_of(straight) > 0.65 > symmetry_of(crooked)

    result = page.locator(".viewer output")
    corner = straight.corner
    page.keyboard.press("Alt+l")
    drag(page, corner + front, corner + back)
    expect(result).to_contain_text("mm")
    length = result.text_content()
    assert float(re.match(r"[\d.]+", length)[0]) == pytest.approx(70, abs=1.5)
    for _ in range(10):
        page.keyboard.press("Alt+Shift+ArrowLeft")
    front, back = beads_in(shoot(page)[0][1])
    assert np.degrees(np.arctan2(*(back - front))) == pytest.approx(leans[1] + 10, abs=1.5)
    expect(result).to_have_text(length)

    # Back on the acquired slices, the crosshair on a bead leads to that bead in the prior.
    page.keyboard.press("Alt+Backspace")
    page.keyboard.press("Alt+x")
    page.mouse.click(*(corner + front))
    page.keyboard.press("Alt+h")
    page.keyboard.press("Alt+r")
    expect(page.locator(".pane-title").nth(1)).to_contain_text("Aligned")
    for _, shot in shoot(page):
        mm = 128 * 1.9 / shot.pixels.shape[1]
        assert np.linalg.norm(beads_in(shot)[0] - shot.crosshair) * mm < 2.5


def orange_in(page):
    """The (x, y) of each patch of the masks' colour in the 3D picture, and that picture's box."""
    wait_until_drawn(page)
    expect(page.locator(".solid[data-drawn=fully]")).to_be_visible()
    box = page.locator(".solid-scene").bounding_box()
    red, green, blue = imagecodecs.png_decode(page.screenshot(clip=box)).astype(int).T[:3]
    # The ring of the slice crosses a patch, and the letters at the edges are small.
    orange = ndimage.binary_closing((red > green + 8) & (red > blue + 18), iterations=3)
    labels, _ = ndimage.label(orange)
    large = np.flatnonzero(np.bincount(labels.ravel()) > 250)[1:]
    found = ndimage.center_of_mass(orange, labels, large)
    return np.reshape(found, (-1, 2)) + np.array([box["x"], box["y"]]), box


def test_masks_lie_in_3d_where_the_patient_has_them(world, cli, visit, head, tmp_path):
    geometry, middle = head.geometry, middle_of(head)
    # From front to back. Ignoring the tilt, or averaging the gaps, would move them by centimetres.
    centres = middle + np.array([[20, -45, 25], [-15, 0, -20], [10, 45, 15]])
    points = geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1)).astype("f4")
    balls = [np.linalg.norm(points - centre, axis=-1) < 12 for centre in centres.astype("f4")]
    team = Team(world)
    case = team.positive(BLEED, volume=head)
    team.localise(*[Mask.from_array(np.any(balls, axis=0))] * 3, sides=["bilateral"] * 3)
    team.fuse()
    (tmp_path / "scores.csv").write_text(f"case,finding,score\n{case.name},{BLEED},0.9\n")
    (tmp_path / case.name).mkdir()
    write_nifti_mask(Mask.from_array(balls[0]), geometry, tmp_path / case.name / f"{BLEED}.nii.gz")
    cli("model", "import", "head", "net", tmp_path / "scores.csv", tmp_path / case.name)

    # An adjudicator is never shown a model's masks, whatever else they are.
    page = visit(world.member("analyst", "adjudicator"), world.pages)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{world.pages}/cases/{case.name}")
    wait_until_drawn(page)
    assert not [url for url in fetched if "solid" in url or "masks" in url]
    with page.expect_response("**/model-masks*") as refused:
        page.keyboard.press("Alt+b")
    assert refused.value.status == 403
    page.get_by_title("From the left").click()
    expect(page.locator(".case-overlays h3")).to_have_text(["Reference"])
    seen, _ = orange_in(page)
    # Seen from the left, the back is to the right and the head is up.
    true = np.array([points[ball].mean(axis=0) for ball in balls])[:, 1:] * (1, -1)
    seen, true, places = seen - seen.mean(axis=0), true - true.mean(axis=0), seen
    per_mm = np.linalg.norm(seen) / np.linalg.norm(true)
    assert np.abs(seen / per_mm - true).max() < 2.5

    page.mouse.click(*places[2])
    expect(page.locator(".pane-place")).to_contain_text(
        f" {round(geometry.to_index(centres[2])[0]) + 1} / "
    )
    # The mask lies around the crosshair, in the acquired slice and in an oblique plane.
    for keys in (["Alt+b"], ["Alt+Shift+ArrowLeft", "Alt+Shift+ArrowUp"] * 12):
        for key in keys:
            page.keyboard.press(key)
        _, shot = shoot(page)[0]
        red, green, blue = shot.pixels.T
        outline = np.argwhere((red > 200) & (red > green + 60) & (red > blue + 100))
        mm = geometry.rows * geometry.pixel_spacing[0] / min(red.shape)
        assert np.linalg.norm(outline.mean(axis=0) - shot.crosshair) * mm < 3

    page = visit(world.member("analyst"), f"{world.pages}/masks/results/{case.name}/{BLEED}")
    expect(page.locator(".case-overlays h3")).to_have_text(["Model net"])
    for box in page.locator(".outlines input").all():
        box.uncheck()
    page.keyboard.press("Alt+b")
    page.get_by_title("From the left").click()
    seen, box = orange_in(page)
    lower = seen[:, 1] > box["y"] + box["height"] / 2
    assert (sum(~lower), sum(lower)) == (3, 1)
    assert seen[lower][0] - seen[~lower][0] == pytest.approx((0, box["height"] / 2), abs=4)


def test_3d_follows_the_brush_which_never_paints_an_oblique_plane(world, visit):
    team = Team(world)
    team.positive(BLEED)
    page = visit(team.readers[0], f"{world.pages}/localise")
    expect(page.locator("[data-phase=working]")).to_be_visible()
    page.keyboard.press("Alt+b")
    assert not len(orange_in(page)[0])
    _, shot = shoot(page)[0]
    page.keyboard.press("Alt+b")
    page.keyboard.press("Alt+Shift+ArrowLeft")
    expect(page.locator(".pane-hint")).to_contain_text("needs the acquired planes")
    page.mouse.click(*(shot.corner + shot.centre / 2))
    page.keyboard.press("Alt+h")
    page.keyboard.press("Alt+b")
    assert not len(orange_in(page)[0])
    page.mouse.click(*(shot.corner + shot.centre))
    expect(page.locator("#saved[data-state=saved]")).to_be_visible()
    assert len(orange_in(page)[0]) == 1
