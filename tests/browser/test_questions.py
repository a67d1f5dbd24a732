"""Each kind of answer, given by keyboard with the read and afterwards, amended and disputed."""

import numpy as np
import pytest
from playwright.sync_api import expect

from app.cases.models import Case
from app.core import db
from app.imaging.geometry import Geometry
from app.imaging.volume import Volume
from app.questions.models import Answer
from ontology import parse_yaml
from tests.browser.pictures import picture
from tests.browser.screens import drag, shoot, wait_for_case, wait_until_drawn
from tests.dicom_files import write_series
from tests.localising import Team
from tests.world import World, refresh

TREE = """
name: Small
findings:
- id: infarct
  name: Infarct
  questions:
  - {id: age, name: Age, kind: grade, options: [Acute, Subacute, Old], definition: By its density.}
  - {id: signs, name: Signs, kind: choices, options: [Dense artery, Swelling, <b>Blood</b>],
     depends_on: age, if_answer: [Acute]}
  - {id: shift, name: Shift, kind: number, unit: mm, min: 0, max: 30, tolerance: 2}
  - {id: level, name: Level, kind: slice, series: DWI}
  - {id: core, name: Core, kind: mask, when: read}
- {id: atrophy, name: Atrophy}
- id: clot
  name: Clot
  questions:
  - {id: width, name: Width, kind: number, unit: mm, min: 0, max: 30}
  - {id: presses, name: Presses, kind: choice, options: [Mildly, Badly]}
  - {id: shift, name: Shift, kind: number, unit: mm, min: 0, max: 30,
     depends_on: presses, if_answer: [Badly]}
- id: tumour
  name: Tumour
  side: true
  questions:
  - id: masses
    name: Masses
    kind: lesions
    mark: mask
    questions: [{id: site, name: Site, kind: choice, options: [Lobar, Deep]}]
  - {id: cysts, name: Cysts, kind: lesions, mark: box}
  - {id: nodes, name: Nodes, kind: lesions, mark: diameter}
"""
GRID = Geometry.stack((3, 40, 40), gaps=4)


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def at(page, right=0, down=0):
    """A place on the images, in pixels from their middle."""
    ((_, shot),) = shoot(page)
    return shot.corner + shot.centre + (right, down)


def saved(page):
    expect(page.locator("#saved[data-state=saved]")).to_be_visible()


def answers():
    refresh()
    return [each.contents for each in db.session().query(Answer).order_by(Answer.id)]


def test_questions_with_the_read(world, visit, cli, tmp_path):
    for number, name in enumerate(["Head", "DWI b1000"]):
        volume = Volume(np.full(GRID.shape, 30 + number, np.int16), GRID)
        write_series(tmp_path / str(number), volume, SeriesNumber=number, SeriesDescription=name)
    cli("import", "head", tmp_path / "0", tmp_path / "1")
    case = db.session().query(Case).one()
    page = visit(world.member("labeller"), f"{world.pages}/read")
    wait_for_case(page, case)
    for key in ("Home", "ArrowUp", "ArrowUp"):
        press(page, key)
        wait_until_drawn(page)
    current = page.locator(".question[aria-current]")

    page.keyboard.type("infarct\n")
    expect(page.locator("[data-question=signs]")).to_have_count(0)
    picture(page, "read-grade")
    page.keyboard.type("131\n45\n")
    expect(current).to_contain_text("from 0 to 30 mm")
    # A letter in the number's field starts a search, as it does anywhere else.
    page.keyboard.type("atrophy\n")
    press(page, "Control+Enter")
    expect(page.locator("#problem")).to_contain_text("needs a number from 0 to 30 mm for “Shift”")
    page.keyboard.type("4,5\n")
    expect(page.locator(".pane.active")).to_contain_text("DWI")
    press(page, "Home", "ArrowUp", "Enter")
    expect(page.locator(".pane.active")).not_to_contain_text("DWI")
    page.mouse.click(*at(page))
    volume = page.locator("[data-question=core] output").inner_text()
    saved(page)
    picture(page, "read-mask")
    page.reload()
    wait_for_case(page, case)
    expect(page.locator("[data-question=core] output")).to_have_text(volume)
    press(page, "Control+Enter")
    expect(page.locator("#reading-empty")).to_be_visible()
    (first,) = answers()
    level = first.pop("level")
    assert level["slice"] == 1
    assert f"{first.pop('core')['volume_ml']:.2f} mL" == volume
    assert first == {"age": "Acute", "signs": ["Dense artery", "<b>Blood</b>"], "shift": 4.5}

    page.click("#amend-when-empty")
    wait_for_case(page, case)
    expect(page.locator("[data-question=core] output")).to_have_text(volume)
    page.get_by_role("button", name="Old").click()
    page.click("[data-question=shift] >> text=Cannot tell")
    page.click("[data-question=core] strong")
    page.mouse.click(*at(page, 200))
    press(page, "Control+Enter")
    expect(page.locator("#reading-empty")).to_be_visible()
    before, after = answers()
    assert after.pop("core")["volume_ml"] == pytest.approx(2 * before["core"]["volume_ml"], rel=0.2)
    assert after == {"age": "Old", "shift": None, "level": level}

    for shift in (3, 20):
        client = world.client(world.member("labeller"))
        url = f"/api/v1/assignments/{client.post(f'{world.api}/next').json['assignment']}/read"
        given = {"age": "Old", "shift": shift, "level": 1, "core": None}
        body = {"findings": ["infarct", "atrophy"], "answers": {"infarct": given}}
        assert client.put(url, json=body).status_code < 300
    world.run_jobs()
    page = visit(world.member("adjudicator"), f"{world.pages}/adjudication/contested")
    expect(page.locator("#reasons")).to_contain_text("The measurements are far apart")
    expect(page.locator(".question[aria-current]")).to_contain_text("20 mm")
    expect(page.locator("input[aria-label=Shift]")).to_have_value("")
    page.keyboard.type("5\n")
    saved(page)
    page.reload()
    expect(page.locator("input[aria-label=Shift]")).to_have_value("5")
    wait_until_drawn(page)
    picture(page, "dispute-kinds")
    page.click("[data-question=core] .others button >> nth=0")
    press(page, "Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()
    manager = world.client(world.member("manager"))
    (final,) = manager.get(f"{world.api}/cases/{case.name}/answers").json
    assert (final["final"]["shift"], final["final"]["age"]) == (5, "Old")


def test_a_length_answers_the_question_that_it_was_drawn_for(world, visit):
    case = world.case(Volume(np.full(GRID.shape, 30, np.int16), GRID))
    page = visit(world.member("labeller"), f"{world.pages}/read")
    wait_for_case(page, case)
    middle = at(page)
    page.keyboard.type("clot\n\n")
    drag(page, middle, np.add(middle, (200, 0)))
    page.keyboard.type("\n2\n")
    drag(page, np.add(middle, (0, 100)), np.add(middle, (100, 100)))
    width, shift = (page.get_by_role("textbox", name=n).input_value() for n in ("Width", "Shift"))
    assert float(shift) == pytest.approx(float(width) / 2, abs=0.2)


def test_lesions_afterwards_are_undone_after_a_reload_and_amended(world, visit):
    team = Team(world)
    team.positive("tumour", volume=Volume(np.full(GRID.shape, 30, np.int16), GRID))
    page = visit(team.readers[0], f"{world.pages}/localise")
    page.set_viewport_size({"width": 1024, "height": 768})
    working = page.locator("#masks[data-phase=working]")
    expect(working).to_be_visible()
    wait_until_drawn(page)
    press(page, "Shift+B", "Enter")
    page.mouse.click(*at(page, -150))
    one_dab = page.locator(".lesion output").inner_text()
    page.mouse.click(*at(page, -150, 150))
    saved(page)
    page.reload()
    expect(working).to_be_visible()
    page.click(".lesion strong")
    press(page, "Control+z")
    expect(page.locator(".lesion output")).to_have_text(one_dab)
    page.select_option("#range-preset", label="Air")
    fits = "(fields) => fields.map((each) => each.scrollWidth <= each.clientWidth)"
    assert page.locator("#toolbox [type=number]").evaluate_all(fits) == [True] * 4
    picture(page, "afterwards-1024")
    press(page, "Enter", "2", "Alt+f")

    # A box from one slice to the next, by keyboard, and a diameter by pointer.
    press(
        page, "Enter", *["Control+ArrowRight"] * 5, *["Control+ArrowDown"] * 3, "ArrowUp", "Enter"
    )
    expect(page.locator(".lesion").nth(1)).to_contain_text("5.0 × 3.0 × 4.0 mm")
    press(page, "Alt+f")
    drag(page, at(page, 100), at(page, 200))
    press(page, "Control+Enter")
    expect(page.locator("#masks-empty")).to_be_visible()
    (first,) = answers()
    ((mass,), (cyst,), (node,)) = (first[each] for each in ("masses", "cysts", "nodes"))
    assert (first["side"], mass["answers"]) == ("bilateral", {"site": "Deep"})
    assert np.subtract(*cyst["points"][::-1]) == pytest.approx([5, 3, 4])
    assert np.subtract(*node["points"][::-1])[1:] == pytest.approx([0, 0])

    page.click("#amend-when-empty")
    expect(page.locator(".lesion").first).to_contain_text(f"{one_dab} · Deep")
    page.locator(".lesion").last.get_by_role("button", name="Remove").click()
    press(page, "-")
    page.locator(".lesion strong").first.click()
    page.mouse.click(*at(page, 100, -100))
    saved(page)
    page.reload()
    expect(page.locator("#amending")).to_be_visible()
    wait_until_drawn(page)
    picture(page, "afterwards-amending")
    press(page, "Escape", "Control+Enter")
    expect(page.locator("#masks-empty")).to_be_visible()
    _, second = answers()
    assert (second["nodes"], second["cysts"]) == ([], [cyst])
    volumes = [each["masses"][0]["mask"]["volume_ml"] for each in (first, second)]
    assert volumes[1] == pytest.approx(2 * volumes[0], rel=0.2)
