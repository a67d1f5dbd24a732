import pytest

from ontology import parse_yaml
from tests.qualifying import TREE, School
from tests.world import World


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def school(world):
    school = School(world)
    school.set("gate", least_cases=5)
    return school
