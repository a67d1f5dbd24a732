"""The whole loop in Chromium: import, three blind reads, a decision, masks, and an export."""

import csv

import nibabel
import numpy as np
import pytest
from playwright.sync_api import expect

from app.core.installation import current
from app.imaging.phantom import make_phantom
from tests.browser.screens import wait_until_drawn
from tests.dicom_files import write_series

BLEED, SHIFT, FRACTURE = "acute_subdural_haematoma", "midline_shift", "linear_skull_fracture"
TYPED = {BLEED: "acute subdural h", SHIFT: "midline shift", FRACTURE: "linear skull fr"}
READS = ([BLEED, SHIFT], [BLEED, SHIFT], [BLEED, FRACTURE])


@pytest.fixture(params=["ge_head_tilt_unequal", "generated"])
def dicom(request, tmp_path):
    if request.param == "generated":
        write_series(tmp_path / "dicom", make_phantom(1, [BLEED], shape=(8, 96, 96)).volume)
        return tmp_path / "dicom"
    return request.getfixturevalue("reference_data") / "images" / request.param


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def at_masks(page):
    expect(page.locator("#masks[data-phase=working]")).to_be_visible()
    wait_until_drawn(page)
    return page


def test_from_import_to_labels(world, cli, visit, dicom, tmp_path, monkeypatch):
    monkeypatch.setenv("RADQUORUM_HOME", str(current().config.home))
    cli("import", "head", dicom)

    labellers, adjudicator = [world.member("labeller") for _ in READS], world.member("adjudicator")
    for labeller, findings in zip(labellers, READS, strict=True):
        page = visit(labeller, world.pages)
        page.get_by_role("link", name="Read", exact=True).click()
        expect(page.locator("#reading")).to_have_attribute("data-phase", "reading")
        for finding in findings:
            page.keyboard.type(TYPED[finding] + "\n")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#reading-empty")).to_be_visible()
        page.close()
    fourth = visit(world.member("labeller"), f"{world.pages}/read")
    expect(fourth.locator("#reading-empty")).to_be_visible()

    cli("consensus", "head")
    page = visit(adjudicator, f"{world.pages}/adjudication/contested")
    rows = page.locator("tr[data-finding]")
    expect(rows.first).to_be_visible()
    contested = [rows.nth(at).get_attribute("data-finding") for at in range(2)]
    assert set(contested) == {SHIFT, FRACTURE}
    for finding in contested:  # Against the majority, both times.
        page.keyboard.press("a" if finding == SHIFT else "p")
    # The parent of the overruled finding has no positive child left, so it is asked too.
    page.locator("tr[data-finding=mass_effect]").get_by_role("button", name="Absent").click()
    page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()

    page.close()

    for at, labeller in enumerate(labellers):  # The third paints somewhere else.
        page = at_masks(visit(labeller, f"{world.pages}/localise"))
        for _ in (BLEED, FRACTURE):
            box = page.locator("#images").bounding_box()
            across, down = box["width"] * 0.68, box["height"] * (0.4 if at < 2 else 0.6)
            page.mouse.click(box["x"] + across, box["y"] + down)
            page.keyboard.press("Shift+L")
            page.keyboard.press("j")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#masks-empty")).to_be_visible()
        page.close()
    world.run_jobs()
    page = visit(adjudicator, f"{world.pages}/adjudication/contested")
    name = ""
    for _ in (BLEED, FRACTURE):
        expect(page.locator("#disputed")).not_to_have_text(name)
        name = page.locator("#disputed").inner_text()
        page.click(f"[data-question=mask] .others > button:has-text('{labellers[2].pseudonym}')")
        page.keyboard.press("Control+Enter")
    expect(page.locator("#adjudication-empty")).to_be_visible()

    cli("export", "head", tmp_path / "out", "--format", "nifti")
    cli("check")
    (folder,) = (tmp_path / "out" / "nifti" / "masks").glob(f"*/{BLEED}")
    names = "fused", *(f"reader-{each.pseudonym}" for each in labellers[1:])
    fused, passed_over, taken = (nibabel.load(folder / f"{n}.nii.gz").get_fdata() for n in names)
    assert taken.any()
    assert (np.array_equal(fused, taken), (fused * passed_over).any()) == (True, False)
    (labels,), (sources,) = (
        table(tmp_path / "out" / name) for name in ("labels.csv", "sources.csv")
    )
    assert (float(labels[SHIFT]), float(labels[FRACTURE])) == (0, 1)
    assert float(labels["mass_effect"]) == 0
    assert (sources[SHIFT], sources[BLEED]) == ("decision", "consensus")
    assert 0.9 < float(labels[BLEED]) < 1
    assert 0 < float(labels["acute_mca_infarct"]) < 0.1
    written = [sorted(row["findings"].split(";")) for row in table(tmp_path / "out" / "reads.csv")]
    assert sorted(written) == sorted(map(sorted, READS))
