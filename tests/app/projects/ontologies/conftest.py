import pytest

from tests.ontology.trees import CHEST
from tests.world import World


@pytest.fixture
def world(app):
    return World(app, CHEST)


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


@pytest.fixture
def publish(world, manager):
    """Sends each (method, path below the draft's findings, body), then publishes."""

    def send(*edits):
        for method, path, body in edits:
            url = f"{world.api}/ontology/draft/findings/{path}".rstrip("/")
            assert (answer := manager.open(url, method=method, json=body)).status_code < 300, (
                answer.json
            )
        answer = manager.post(f"{world.api}/ontology/versions", json={"signed_off_by": "Reviewer"})
        assert answer.status_code == 201, answer.json

    return send
