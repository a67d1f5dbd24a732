"""From a release to a model's page, and the help that a model gives."""

import pytest
from playwright.sync_api import expect

from tests.browser.screens import wait_until_drawn
from tests.studying import Lab
from tests.world import refresh


@pytest.fixture
def world(app, cli, tmp_path):
    return Lab(app, cli, tmp_path, tested=2)


def test_training_is_begun_and_stopped_and_a_model_helps(world, visit, cli):
    page = visit(world.manager, f"{world.pages}/releases/named/r1")
    page.get_by_role("button", name="Train on this release").click()
    page.get_by_label("Model's name").fill("own")
    page.get_by_label("Folds").fill("1")
    page.get_by_role("button", name="Train on this release").click()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_role("button", name="Resume training")).to_be_visible()

    refresh()
    unread, masks = world.case(), [world.mask(case) for case in (world.tested[0], *world.trained)]
    scores = world.table("case,finding,score", [(unread.name, "subdural", 0.8)])
    cli("model", "import", "head", "net", scores, *masks)
    page.goto(f"{world.pages}/evaluation/models/net")
    page.get_by_role("button", name="Put them first").click()
    expect(page.get_by_text("It put 1 case first")).to_be_visible()
    page.get_by_role("button", name="Send to adjudicators").click()
    expect(page.get_by_text("no further label")).to_be_visible()
    page.get_by_role("button", name="Pre-fill masks from this model").click()
    page.get_by_role("link", name="See the time saved").click()
    expect(page.get_by_text("Nobody has submitted a pre-filled mask yet")).to_be_visible()

    for labeller in world.labellers:
        client, url = world.client(labeller), f"{world.api}/localisation/next"
        client.post(
            f"/api/v1/assignments/{client.post(url).json['assignment']}/skip",
            json={"reason": "A test case."},
        )
        if client.post(url).json["targets"][0]["is_proposed"]:
            break
    painter = visit(labeller, f"{world.pages}/localise")
    wait_until_drawn(painter)
    expect(painter.get_by_text("began as a model's proposal")).to_be_visible()
