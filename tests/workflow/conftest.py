import pytest

from tests.adjudicating import TREE, Adjudicator
from tests.world import World


@pytest.fixture
def world(app):
    return World(app, TREE)


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


@pytest.fixture
def judge(world):
    return Adjudicator(world)
