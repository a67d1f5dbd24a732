"""Reading and painting in Firefox."""

import os
import shutil

import numpy as np
import pytest

from app.imaging.masks.mask import Mask
from tests.browser.firefox import started
from tests.localising import CLOT, SHAPE, Team, block, brain
from tests.world import refresh


@pytest.fixture
def firefox(tmp_path_factory):
    path = os.environ.get("RADQUORUM_TEST_FIREFOX") or next(
        filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None
    )
    if path is None:
        pytest.skip("No Firefox on PATH; install it, or set RADQUORUM_TEST_FIREFOX.")
    with started(path, tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def test_a_labeller_reads_and_paints(app, world, site, firefox):
    team, case = Team(world), world.case(brain())
    session = world.session_of(team.readers[0])
    value = app.session_interface.get_signing_serializer(app).dumps(session)
    firefox.send("Navigate", url=f"{site}/sign-in")
    firefox.send("DeleteAllCookies")
    firefox.send("AddCookie", cookie={"name": app.config["SESSION_COOKIE_NAME"], "value": value})

    firefox.send("Navigate", url=f"{site}{world.pages}/read")
    firefox.wait_for(f"[data-phase=reading][data-case='{case.name}']")
    # The block of 70 HU has this grey in the brain window, and a voxel is 1 mm across.
    shot, grey = firefox.shoot(), 226
    per_mm = min(np.divide(shot.pixels.shape[:2], SHAPE[1:]))
    true = np.argwhere(block().to_array()[3]).mean(axis=0) - (np.array(SHAPE[1:]) - 1) / 2
    seen = (shot.where(grey, 1).mean(axis=0) - shot.centre) / per_mm
    assert seen == pytest.approx(true[::-1], abs=0.3)
    firefox.press("Alt+l", "Enter", *["Control+ArrowLeft"] * 7, "Enter", "Escape")
    firefox.wait_for(".viewer output", "7.0 mm")
    for number, key in enumerate(("Home", *["ArrowUp"] * 5), 1):
        firefox.press(key)
        firefox.wait_for(".pane:not([data-waiting]) .pane-place", f"{number} / 6")
    firefox.press(*"acute intraparenchymal", "Enter", "Control+Enter")
    firefox.wait_for("#reading-empty")

    # The other two disagree, so it is positive only if Firefox's tick arrived.
    refresh()
    for other, findings in zip(team.readers[1:], ([CLOT], []), strict=True):
        world.read(other, case, findings)
    firefox.send("Navigate", url=f"{site}{world.pages}/localise")
    firefox.wait_for(f"[data-phase=working][data-case='{case.name}']")
    shot = firefox.shoot()
    x, y = (shot.where(grey, 1).mean(axis=0) + shot.corner).round().astype(int).tolist()
    firefox.drag((x, y - 30), (x, y + 30))
    firefox.press("Shift+L")
    firefox.wait_for("#saved[data-state=saved]")
    firefox.press("Control+Enter")
    firefox.wait_for(".reading-empty")

    (answer,) = team.manager.get(f"{world.api}/cases/{case.name}/masks/{CLOT}").json["readers"]
    painted = np.argwhere(Mask.from_runs(answer["mask"], SHAPE).to_array())
    assert painted.mean(axis=0) == pytest.approx([3, 13.5, 37.5], abs=0.5)
    assert answer["side"] == "left"
