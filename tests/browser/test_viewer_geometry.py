"""What is drawn where, judged from screenshots alone."""

import re
from itertools import permutations, product

import numpy as np
import pydicom
import pytest
from playwright.sync_api import expect
from scipy.spatial.transform import Rotation

from app.imaging.geometry import Geometry
from tests.browser.screens import drag, shoot, volume_of, wait_for_case

# Three rods from the centre, and the grey that the brain window gives each.
RODS = {"L": (0, 100, 255), "P": (1, 53, 171), "S": (2, 26, 84)}
# For each view, the rods that must point right and down (1) or up (-1).
EXPECTED = {"axial": ("L", "P", 1), "coronal": ("L", "S", -1), "sagittal": ("P", "S", -1)}
OPPOSITE = {"L": "R", "P": "A", "S": "I"}


def rods(points):
    density = np.full(points.shape[:-1], -1000)
    for axis, value, _ in RODS.values():
        aside = np.abs(np.delete(points, axis, axis=-1)).max(axis=-1)
        density[(points[..., axis] > 14) & (aside < 12)] = value
    return density


def orientations():
    """All 24 ways to lay rows and columns along the patient's axes, then some that lean."""
    axes = np.eye(3)
    square = [
        np.array([axes[across] * one, axes[down] * other])
        for (across, down), (one, other) in product(
            permutations(range(3), 2), product((1, -1), repeat=2)
        )
    ]
    yield from ((each, 0) for each in square)
    for seed, each in enumerate(square[::7]):
        turn = np.random.default_rng(seed).uniform(-5, 5, 3)
        yield Rotation.from_rotvec(turn, degrees=True).apply(each), (-1) ** seed * 6


def test_left_is_left_in_every_view_of_every_orientation(world, visit):
    cases = []
    for cosines, tilt in orientations():
        geometry = Geometry.stack(
            (21, 40, 34),
            pixel_spacing=(2.5, 3),
            gaps=5,
            orientation=cosines.ravel(),
            tilt_degrees=tilt,
        )
        cases.append(world.case(volume_of(geometry, rods)))
    page = visit(world.member("labeller"), f"{world.pages}/read")
    page.set_viewport_size({"width": 900, "height": 600})
    wait_for_case(page)
    page.keyboard.press("Alt+m")
    for case in cases:
        wait_for_case(page, case)
        shots = dict(shoot(page))
        letters = page.locator(".pane").evaluate_all(
            """(panes) => Object.fromEntries(panes.map((pane) => {
                const spans = [...pane.querySelectorAll("span")]
                    .filter((span) => /^[LRAPSI]{1,3}$/.test(span.textContent))
                    .map((span) => [span.textContent[0], span.getBoundingClientRect()]);
                const along = (side) => spans.toSorted((a, b) => a[1][side] - b[1][side]);
                return [pane.dataset.plane, ["x", "y"].map((side) =>
                    along(side)[0][0] + along(side)[3][0])];
            }))"""
        )
        for plane, (across, along, sign) in EXPECTED.items():
            shot = shots[plane]
            for rod, direction in ((across, (1, 0)), (along, (0, sign))):
                found = shot.where(RODS[rod][2])
                assert len(found) > 200, (case.name, plane, rod)
                offset = np.median(found, axis=0) - shot.centre
                assert offset @ direction > 0.9 * np.linalg.norm(offset) > 10, (plane, rod)
            vertical = (OPPOSITE[along] + along)[::sign]
            assert letters[plane] == [OPPOSITE[across] + across, vertical]
        page.keyboard.press("Alt+0")
        page.keyboard.press("Control+Enter")
    expect(page.locator("#reading-empty")).to_be_visible()


@pytest.fixture(params=["generated", "ge_head_tilt_unequal"])
def tilted(request):
    if request.param == "generated":
        gaps = [2] * 30 + [5] * 15
        return Geometry.stack((46, 200, 160), pixel_spacing=(1, 1.25), gaps=gaps, tilt_degrees=-25)
    folder = request.getfixturevalue("reference_data") / "images" / request.param
    headers = [pydicom.dcmread(path, stop_before_pixels=True) for path in folder.glob("*.dcm")]
    positions = sorted((tuple(each.ImagePositionPatient) for each in headers), key=lambda p: p[2])
    # The scanner's own slices, on a coarser matrix.
    spacing = [2 * step for step in headers[0].PixelSpacing]
    return Geometry(256, 256, spacing, headers[0].ImageOrientationPatient, positions)


def test_crosshairs_and_lengths_are_true_on_a_tilted_unequal_series(world, visit, tilted):
    slices, rows, columns = tilted.shape
    numbers = (slices - 5, 5)
    # Two balls, one among the wide gaps and one among the narrow, in one sagittal plane.
    high = tilted.to_patient([numbers[0], rows * 0.3, columns * 0.7])
    low = tilted.to_patient([numbers[1], rows * 0.6, columns * 0.7])

    def balls(points):
        inside = [np.linalg.norm(points - centre, axis=-1) < 12 for centre in (high, low)]
        return np.select(inside, [80, 53], 0)

    world.case(volume_of(tilted, balls))
    page = visit(world.member("labeller"), f"{world.pages}/read")
    wait_for_case(page)
    page.keyboard.press("Alt+m")
    for _ in range(numbers[0] - slices // 2):
        page.keyboard.press("ArrowUp")
    axial = dict(shoot(page))["axial"]
    page.mouse.click(*map(float, axial.corner + axial.where(255).mean(axis=0) + 0.5))
    page.mouse.move(0, 0)

    shots = dict(shoot(page))
    for plane, shot in shots.items():
        assert np.abs(shot.where(255).mean(axis=0) - shot.crosshair).max() < 2.5, plane
    expect(page.locator(".pane-probe")).to_have_text(["80 HU"] * 3)

    # Ignoring the shear, or averaging the gaps, would put this out by 10 mm or more.
    sagittal = shots["sagittal"]
    ends = [np.median(sagittal.where(grey, 0), axis=0) + sagittal.corner for grey in (255, 171)]
    page.keyboard.press("Alt+l")
    drag(page, *ends)
    result = page.locator(".viewer output")
    expect(result).to_contain_text("mm")
    length = float(re.match(r"[\d.]+", result.text_content())[0])
    assert length == pytest.approx(np.linalg.norm(high - low), abs=1.5)

    # And back: a click in the reformat leads to the acquired slice that holds the other ball.
    page.keyboard.press("Alt+x")
    page.mouse.click(*map(float, ends[1]))
    expect(page.locator(".pane-place").first).to_contain_text(f"{numbers[1] + 1} / {slices}")
    axial = dict(shoot(page))["axial"]
    assert np.abs(np.median(axial.where(171, 0), axis=0) - axial.crosshair).max() < 5
