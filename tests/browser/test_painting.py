"""Painting with the mouse, and finding the mask where it was painted."""

import numpy as np
import pydicom
import pytest
import SimpleITK
from playwright.sync_api import expect
from scipy import ndimage

from app.cases import cases
from app.cases.models import Case, Status
from app.core import db
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask
from app.imaging.volume import Volume
from ontology import parse_yaml
from tests.adjudicating import decided
from tests.browser.pictures import picture
from tests.browser.screens import drag, shoot, submit_twice, wait_until_drawn
from tests.dicom_files import ORIENTATIONS, series_datasets, write_datasets
from tests.localising import BLEED, CLOT, SHAPE, Team, block, brain
from tests.world import World, refresh

TREE = f"""
name: Small
findings:
  - {{id: {BLEED}, name: Subdural, side: true, mask: true}}
  - {{id: {CLOT}, name: Clot, mask: true}}
"""
# Three marks: each one's HU, its grey in the brain window, and its share of the rows and columns.
MARKS = ((10, 32, (0.3, 0.35)), (20, 65, (0.38, 0.75)), (70, 226, (0.7, 0.45)))


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def team(world):
    return Team(world)


def wait_for(page, case):
    expect(page.locator(f"#masks[data-phase=working][data-case='{case.name}']")).to_be_visible()
    wait_until_drawn(page)


def saved(page):
    expect(page.locator("#toolbox:not(.working)")).to_be_visible()
    expect(page.locator("#saved[data-state=saved]")).to_be_visible()


def draft(team, finding=CLOT):
    target = next(each for each in team.take(0)["targets"] if each["finding"] == finding)
    return Mask.from_runs(target["draft"]["mask"], SHAPE)


def painted(shot):
    """The (x, y) of what is filled in the first finding's orange."""
    red, green, blue = np.moveaxis(shot.pixels, -1, 0)
    found = (red - blue > 40) & (red - green > 25)
    return np.argwhere(ndimage.binary_opening(found, np.ones((4, 4))))[:, ::-1]


def burn_marks(image):
    """Put the marks into one DICOM image. Returns their LPS points, from its own header."""
    if image.file_meta.TransferSyntaxUID.is_compressed:
        image.decompress()
    pixels, points = image.pixel_array.copy(), []
    across, down = np.array(image.ImageOrientationPatient, float).reshape(2, 3)
    reach = image.Rows // 60 + 1
    for value, _, shares in MARKS:
        row, column = np.multiply(shares, pixels.shape).astype(int)
        stored = (value - image.RescaleIntercept) / image.RescaleSlope
        pixels[row - reach : row + reach + 1, column - reach : column + reach + 1] = stored
        offset = row * image.PixelSpacing[0] * down + column * image.PixelSpacing[1] * across
        points.append(np.array(image.ImagePositionPatient, float) + offset)
    image.PixelData = pixels.tobytes()
    return np.array(points)


def find_marks(page, steps):
    """Go to the marked slice, `steps` from one end or the other. Gives the marks' (x, y)."""
    for end, step in (("Home", "ArrowUp"), ("End", "ArrowDown")):
        for key in (end, *[step] * steps):
            page.keyboard.press(key)
        ((_, shot),), places = shoot(page), []
        for _, grey, _ in MARKS:
            flat = ndimage.binary_erosion((abs(shot.pixels - grey) <= 2).all(-1), np.ones((13, 13)))
            places += [np.argwhere(flat).mean(axis=0)[::-1] + 0.5] if flat.any() else []
        if len(places) == len(MARKS):
            return np.array(places) + shot.corner
    raise AssertionError("The marked slice was not shown.")


def test_a_shape_keeps_its_patient_coordinates_through_reload_and_fusion(
    world, team, visit, cli, reference_data, tmp_path
):
    paths = sorted((reference_data / "images/ge_head_tilt_unequal").glob("*.dcm"))
    head = sorted(map(pydicom.dcmread, paths), key=lambda image: image.ImagePositionPatient[2])
    series = [(head, 20)]
    leans = [{"orientation": cosines, "gaps": 4} for cosines in ORIENTATIONS.values()]
    for number, lean in enumerate([*leans, {"tilt_degrees": -22, "gaps": [3, 3, 3, 6, 6]}]):
        geometry = Geometry.stack((6, 56, 48), pixel_spacing=(1, 1.3), centre=(9, -30, 70), **lean)
        volume = Volume(np.full(geometry.shape, 40, np.int16), geometry)
        series.append((series_datasets(volume, PatientID=f"patient {number}"), 1))
    page = None
    for number, (images, marked) in enumerate(series):
        corners = burn_marks(images[marked])
        write_datasets(tmp_path / str(number), images)
        cli("import", "head", tmp_path / str(number))
        case = db.session().query(Case).order_by(Case.id.desc()).first()
        cases.set_status(case, Status.READY)
        team.decide(case, "present", CLOT)
        if page is None:
            page = visit(team.readers[0], f"{world.pages}/localise")
        else:
            page.click("#look-again")
        wait_for(page, case)
        places = find_marks(page, marked)
        page.keyboard.press("p")
        for place in places:
            page.mouse.click(*place)
        page.keyboard.press("Control+Enter")
        expect(page.locator("#problem")).to_contain_text("An outline is still open")
        page.keyboard.press("Enter")
        saved(page)

        page.reload()
        wait_for(page, case)
        ((_, shot),) = shoot(page)
        assert painted(shot).mean(axis=0) + shot.corner == pytest.approx(places.mean(axis=0), abs=8)
        runs = team.take(0)["targets"][0]["draft"]["mask"]
        page.keyboard.press("Control+Enter")
        expect(page.locator("#masks-empty")).to_be_visible()
        for other in (1, 2):
            url = f"/api/v1/assignments/{team.take(other)['assignment']}/localisation"
            assert team.clients[other].put(url, json={"mask": runs}).status_code == 200
        team.fuse()

        fused = tmp_path / "fused.nii.gz"
        url = f"{world.api}/cases/{case.name}/masks/{CLOT}/fused.nii.gz"
        fused.write_bytes(team.manager.get(url).data)
        image = SimpleITK.ReadImage(fused)
        voxels = np.argwhere(SimpleITK.GetArrayFromImage(image))[:, ::-1].tolist()
        offsets = np.array(list(map(image.TransformIndexToPhysicalPoint, voxels))) - corners[0]
        sides = corners[1:] - corners[0]
        normal = np.cross(*sides) / np.linalg.norm(np.cross(*sides))
        assert abs((offsets @ normal).mean()) < (1 if number else 2)
        # As shares of two of its sides, the triangle is (0, 0), (1, 0), (0, 1).
        shares = offsets @ np.linalg.pinv(sides)
        assert shares.mean(axis=0) == pytest.approx([1 / 3, 1 / 3], abs=0.025)
        assert shares.min() > -0.04
        assert shares.sum(axis=1).max() < 1.04
        assert shares.max(axis=0).min() > 0.85


def on_screen(page, row, column):
    """Where a voxel of `brain()`'s shown slice is, judging by the edges of its soft tissue."""
    ((_, shot), *_) = shoot(page)
    tissue = ndimage.binary_opening((abs(shot.pixels - 96) <= 40).all(-1), np.ones((9, 9)))
    low, high = (pick(np.argwhere(tissue)[:, ::-1], axis=0) for pick in (np.min, np.max))
    return shot.corner + low + (high + 1 - low) * [(column - 0.5) / 46, (row + 0.5) / 40]


def test_every_tool_paints_without_webgl(world, team, visit, launch):
    case = team.positive(BLEED, CLOT)
    browser = launch("--disable-3d-apis")
    page = visit(team.readers[0], f"{world.pages}/localise", browser=browser)
    wait_for(page, case)
    page.click(f"#targets [data-finding={BLEED}]")
    for key in ("Home", "ArrowUp"):
        page.keyboard.press(key)
    inside, edge, far = (on_screen(page, *at) for at in ((12, 37), (12, 34), (30, 10)))

    def after(*keys, click=None):
        for key in keys:
            page.keyboard.press(key)
        if click is not None:
            page.mouse.click(*click)
        saved(page)
        return draft(team, BLEED)

    # A click and a scroll straight after it: the paint stays on the slice that was clicked.
    page.mouse.click(*far)
    page.mouse.wheel(0, -120)
    dab = after()
    assert np.argwhere(dab.to_array()).mean(axis=0) == pytest.approx([1, 30, 10], abs=0.3)
    assert dab.count == pytest.approx(np.pi * 3**2, abs=4)
    page.mouse.wheel(0, -120)
    page.mouse.wheel(0, -120)
    ends = after(click=far)
    assert np.flatnonzero(ends.to_array().any(axis=(1, 2))).tolist() == [1, 4]
    filled = after("i")
    assert filled.count == 4 * dab.count
    assert (after("Control+z"), after("Control+Shift+z")) == (ends, filled)
    assert after("e", click=far).count == 3 * dab.count
    limited = after("ArrowDown", "h", click=edge) - filled
    assert limited
    assert not limited - block()
    assert after("g", click=inside) - filled == block()
    page.fill("#island-size", "1")
    page.click("#tool-islands")
    assert after() == block()
    expect(page.locator(f"#targets [data-finding={BLEED}] output")).to_contain_text("1.15 mL")

    page.click(f"#targets [data-finding={CLOT}]")
    page.keyboard.press("l")
    page.mouse.move(*(inside - 40))
    page.mouse.down()
    for corner in ((40, -40), (40, 40), (-40, 40)):
        page.mouse.move(*(inside + corner))
    page.mouse.up()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Subdural needs a side")
    saved(page)
    assert draft(team, CLOT) & block()

    page.keyboard.press("Shift+R")
    page.keyboard.press("Control+Enter")
    query = page.get_by_role("dialog", name="The side and the mask disagree")
    expect(query).to_contain_text("100% of the mask lies on the patient's left")
    picture(page, "painting")
    page.keyboard.press("Escape")
    expect(query).to_be_hidden()
    expect(page.locator("#questions")).to_have_js_property("inert", False)
    saved(page)
    page.keyboard.press("Shift+L")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#masks-empty")).to_be_visible()
    refresh()
    (answer,) = team.result(case)["readers"]
    assert (answer["side"], answer["volume_ml"]) == ("left", pytest.approx(1.152))


def test_reformats_are_painted_only_where_they_are_exact(world, team, visit):
    tilted = Geometry.stack(SHAPE, gaps=[2, 2, 2, 6, 6], tilt_degrees=25)
    regular, leaning = team.positive(CLOT), team.positive(CLOT, volume=brain(tilted))
    page = visit(team.readers[0], f"{world.pages}/localise")
    wait_for(page, regular)
    page.keyboard.press("Alt+m")
    for plane, axis in (("coronal", 1), ("sagittal", 2), ("axial", 0)):
        shot = dict(shoot(page))[plane]
        before, middle = draft(team), shot.corner + shot.centre
        drag(page, np.add(middle, (20, 15)), np.add(middle, (90, 45)))
        saved(page)
        added = np.argwhere((draft(team) - before).to_array())
        assert (np.ptp(added, axis=0) == 0).tolist() == [each == axis for each in range(3)]
    page.keyboard.press("Control+Enter")

    wait_for(page, leaning)
    shots = dict(shoot(page))
    page.mouse.click(*(shots["sagittal"].corner + shots["sagittal"].centre))
    expect(page.locator("#no-painting")).to_contain_text("acquired slices only")
    expect(page.locator("#tool-brush")).to_be_hidden()
    assert not draft(team)
    page.mouse.click(*(shots["axial"].corner + shots["axial"].centre))
    saved(page)
    # The brush is a disc of 6 mm on one slice, and the volume takes that slice's own width.
    voxels = np.argwhere(draft(team).to_array())
    points = tilted.to_patient(voxels)
    assert np.linalg.norm(points - points.mean(axis=0), axis=1).max() == pytest.approx(3, abs=0.3)
    (number,) = set(voxels[:, 0])
    volume = len(voxels) * tilted.slice_widths[number] / 1000
    expect(page.locator("#targets output")).to_contain_text(f"{volume:.2f} mL")


def test_a_slab_is_not_painted(world, team, visit):
    case = team.positive(CLOT)
    page = visit(team.readers[0], f"{world.pages}/localise")
    wait_for(page, case)
    first, second = on_screen(page, 30, 10), on_screen(page, 30, 38)
    page.keyboard.press("Alt+i")
    expect(page.locator("#no-painting")).to_contain_text("until the slab is off")
    page.mouse.click(*first)
    for _ in ("20 mm", "off"):
        page.keyboard.press("Alt+t")
    expect(page.locator("#tool-brush")).to_be_visible()
    page.mouse.click(*second)
    saved(page)
    assert np.argwhere(draft(team).to_array()).mean(axis=0)[1:] == pytest.approx([30, 38], abs=0.5)


def test_strokes_made_offline_survive_a_reload(world, team, visit):
    case = team.positive(CLOT)
    page = visit(team.readers[0], f"{world.pages}/localise")
    wait_for(page, case)
    page.route("**/mask", lambda route: route.abort())
    drag(page, on_screen(page, 30, 10), on_screen(page, 30, 20))
    expect(page.locator("#saved")).to_contain_text("kept in this browser")
    page.reload()
    wait_for(page, case)
    assert not draft(team)
    page.unroute("**/mask")
    saved(page)
    assert np.argwhere(draft(team).to_array()).mean(axis=0)[1:] == pytest.approx([30, 15], abs=0.5)


def test_an_adjudicator_accepts_picks_or_edits(world, team, visit):
    disputed = []
    for _ in range(3):
        disputed.append(team.positive())
        team.localise(block(), block(33), block(24))
    team.fuse()
    page = visit(team.adjudicator, f"{world.pages}/adjudication/contested")

    def look_at(case, milliseconds=1000):
        expect(page.locator(f"[data-phase=deciding][data-case='{case.name}']")).to_be_visible()
        wait_until_drawn(page)
        page.wait_for_timeout(milliseconds)

    look_at(disputed[0], 0)
    picture(page, "dispute-mask")
    expect(page.locator("#dispute")).to_contain_text("The masks overlap poorly")
    expect(page.locator("#legend label")).to_have_count(3)
    fusion = team.fused(disputed[0])
    page.keyboard.press("v")
    inner = shoot(page)[0][1].pixels[50:-50, 50:-50]
    assert not np.ptp(inner, axis=-1).any(), "Hiding leaves no reader's outline"
    submit_twice(page)
    look_at(disputed[1])
    page.click(f"[data-question=mask] >> text={team.readers[1].pseudonym}: 1")
    page.keyboard.press("Control+Enter")
    look_at(disputed[2])
    page.mouse.click(*on_screen(page, 30, 38))
    page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    methods = [team.result(case)["outcome"]["method"] for case in disputed]
    assert methods == ["accepted", "picked", "edited"]
    accepted, picked, edited = map(team.fused, disputed)
    assert (accepted, picked, edited & fusion) == (fusion, block(33), fusion)
    assert np.argwhere((edited - fusion).to_array()).mean(axis=0)[1:] == pytest.approx(
        [30, 38], abs=0.5
    )

    unsure = team.positive()
    team.localise(sides=("left", "right", "midline"))
    team.fuse()
    page.click("#look-again")
    look_at(unsure)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Subdural needs a side")
    page.keyboard.press("a")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    refresh()
    assert decided(unsure) == {BLEED: "absent"}

    page = visit(world.member("analyst"), f"{world.pages}/masks/results/{disputed[1].name}/{BLEED}")
    expect(page.locator("#dispute tbody tr")).to_have_count(3)
    assert len(painted(shoot(page)[0][1])) > 1000


def test_keys_come_back_from_fields_and_a_new_outline_shows_at_once(world, team, visit):
    case = team.positive(CLOT)
    page = visit(team.readers[0], f"{world.pages}/localise")
    wait_for(page, case)
    page.focus("#range-preset")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("h")
    expect(page.locator("#tool-range-brush")).to_have_attribute("aria-pressed", "true")
    page.focus("#comment")
    for key in ("x", "Escape", "b"):
        page.keyboard.press(key)
    expect(page.locator("#tool-brush")).to_have_attribute("aria-pressed", "true")
    assert [page.input_value(each) for each in ("#comment", "#range-low")] == ["x", "12"]

    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("needs a mask")
    page.keyboard.type("vp")
    for corner in ((20, 20), (20, 30), (30, 30)):
        page.mouse.click(*on_screen(page, *corner))
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_be_hidden()
    assert len(painted(shoot(page)[0][1])) > 1000
