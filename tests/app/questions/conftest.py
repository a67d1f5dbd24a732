import pytest

from tests.localising import Team


@pytest.fixture
def team(world):
    return Team(world)
