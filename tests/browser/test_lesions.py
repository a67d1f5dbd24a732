"""From three readers' marks on a tilted CTA, through a dispute, to a release and a model's FROC."""

import json

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from app.core.installation import current
from app.imaging.geometry import Geometry
from app.imaging.volume import Volume
from app.projects import projects
from ontology import templates
from tests.browser.pictures import picture
from tests.browser.screens import drag, shoot, wait_for_case
from tests.world import World

TILTED = Geometry.stack(
    (8, 64, 64), gaps=[2, 2, 2, 2, 4, 4, 4], tilt_degrees=20, centre=(5, -20, 60)
)
#: Each spot's voxel, its HU, and its grey in the template's first window, 700/200.
SPOTS = {
    "mca": ((4, 30, 36), 300, 164),
    "basilar": ((6, 44, 20), 400, 200),
    "vein": ((1, 14, 48), 480, 230),
}
PLACES = {name: TILTED.to_patient(np.array(spot[0], float)) for name, spot in SPOTS.items()}


@pytest.fixture
def world(app):
    return World(app, project=projects.create("head", template=templates.find("aneurysms")))


def angiogram():
    pixels = np.full(TILTED.shape, 30, np.int16)
    for (number, row, column), value, _ in SPOTS.values():
        pixels[number, row - 2 : row + 3, column - 2 : column + 3] = value
    return Volume(pixels, TILTED)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def find(page, name):
    """Scroll to a spot. Gives its (x, y) on the page, and how many pixels a mm is."""
    (number, _, _), _, grey = SPOTS[name]
    press(page, "Home", *["ArrowUp"] * number)
    ((_, shot),) = shoot(page)
    flat = shot.where(grey, 1)
    low, high = np.percentile(flat, [1, 99], axis=0)
    return shot.corner + (low + high) / 2 + 0.5, shot.pixels.shape[0] / 64


def mark(page, name, answers, aside_mm=0):
    place, scale = find(page, name)
    page.mouse.click(place[0] + aside_mm * scale, place[1])
    page.keyboard.type(answers)


def begin(world, visit, case):
    page = visit(reader := world.member("labeller"), f"{world.pages}/read")
    wait_for_case(page, case)
    page.keyboard.type("aneurysm\n")
    return page, reader.pseudonym


def finish(page):
    press(page, "Control+Enter")
    expect(page.locator("#reading-empty")).to_be_visible()
    page.close()


def test_two_aneurysms_and_a_false_third(world, visit, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RADQUORUM_HOME", str(current().config.home))
    case = world.case(angiogram())

    # The artery's number, the size and Enter, and the shape's number. Enter then marks another.
    page, _ = begin(world, visit, case)
    mark(page, "mca", "55\n1\n", aside_mm=-1)
    mark(page, "basilar", "7")
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("“Size” of lesion 2")
    page.keyboard.type("8\n1")
    picture(page, "lesions-read")
    finish(page)

    # The second marks them in the other order, one with the crosshair, and measures the other.
    page, _ = begin(world, visit, case)
    place, scale = find(page, "basilar")
    page.mouse.click(*place)
    press(page, "7", "Enter")
    drag(page, *np.add(place, [(-4 * scale, 40), (4 * scale, 40)]))
    assert float(page.locator("input[aria-label=Size]").input_value()) == pytest.approx(8, abs=0.4)
    page.keyboard.type("\n2")
    expect(page.locator("#saved")).to_have_text("✓ Saved")
    page.reload()
    wait_for_case(page, case)
    expect(page.locator(".lesion")).to_contain_text("Basilar")
    press(page, "Alt+f", "Enter", *["Control+ArrowRight"] * 4, *["Control+ArrowUp"] * 2, "Enter")
    page.keyboard.type("55\n1")
    finish(page)

    page, third = begin(world, visit, case)
    mark(page, "vein", "13\n4\n")
    mark(page, "mca", "55\n1\n", aside_mm=1)
    mark(page, "basilar", "78\n3")
    finish(page)

    world.run_jobs()
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/contested")
    expect(page.locator("#reasons")).to_contain_text("A lesion that only one reader drew")
    doubted = page.locator(".lesion[data-standing=doubted]")
    expect(page.locator(".lesion")).to_have_count(3)
    expect(doubted.locator(".others > *").filter(has_text="not marked")).to_have_count(2)
    expect(doubted).to_contain_text(f"{third}: marked")
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("Intracranial aneurysm needs")
    doubted.click()
    ((_, shot),) = shoot(page)
    assert len(shot.where(SPOTS["vein"][2], 1)) > 200, "Its slice is shown"
    coloured = np.ptp(shot.pixels[60:-60, 60:-60], axis=-1) > 60
    page.get_by_label(third).uncheck()
    after = np.ptp(shoot(page)[0][1].pixels[60:-60, 60:-60], axis=-1) > 60
    assert coloured.sum() > after.sum() + 50, "Only the third reader has a mark here"
    page.get_by_label(third).check()
    picture(page, "lesions-false")
    press(page, "Delete")
    shape = page.locator(".question[aria-current]")
    expect(shape).to_have_attribute("data-question", "shape")
    expect(shape).to_contain_text(f"{third}: Fusiform")
    picture(page, "lesions-shape")
    press(page, "2", "Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()

    page = visit(world.member("analyst"), f"{world.pages}/masks/results/{case.name}/aneurysm")
    page.locator(".voices dd", has_text="Final").get_by_text("Basilar").click()
    assert len(shoot(page)[0][1].where(SPOTS["basilar"][2], 1)) > 200
    picture(page, "lesions-result")

    cli("export", "head", out := tmp_path / "out")
    cli("check")
    lesions = pl.read_csv(out / "lesions.csv").sort("answer_artery", descending=True)
    said = lesions.select("answer_artery", "answer_shape", "source").rows()
    assert said == [("mca", "saccular", "decision"), ("basilar", "irregular", "decision")]
    assert lesions["answer_size"].to_list() == pytest.approx([5, 8], abs=0.3)
    found = lesions.select("x", "y", "z").to_numpy()
    assert found == pytest.approx(np.array([PLACES["mca"], PLACES["basilar"]]), abs=0.4)

    # A hit, the vein, then the other hit: half are found with no false mark, and both with one.
    scores = {"mca": 0.9, "vein": 0.8, "basilar": 0.7}
    rows = [(case.name, *(PLACES[name] + 1), score) for name, score in scores.items()]
    pl.DataFrame(rows, ["case", *"xyz", "score"], orient="row").write_csv(tmp_path / "model.csv")
    shown = cli("evaluate", "lesions", out / "lesions.csv", tmp_path / "model.csv", "--json").stdout
    # At ⅛, ¼ and ½ of a false mark a scan, and at 1, 2, 4 and 8.
    assert json.loads(shown)["froc_score"] == pytest.approx((3 * 0.5 + 4 * 1) / 7)
