import pytest

from ontology import parse_yaml
from tests.world import World

TREE = """
name: Small
findings:
  - id: bleed
    name: Haemorrhage
    children:
      - {id: sdh, name: Subdural, criticality: 5, synonyms: [subdural haematoma]}
      - {id: edh, name: Extradural, criticality: 5}
      - {id: sah, name: Subarachnoid, criticality: 5}
  - {id: fracture, name: Fracture, criticality: 3}
  - {id: atrophy, name: Atrophy, criticality: 1}
"""


@pytest.fixture
def world(app):
    return World(app, parse_yaml(TREE))


@pytest.fixture
def panel(world):
    """Makes a case that the same three labellers read, ticking what each argument lists."""
    labellers = [world.member("labeller") for _ in range(3)]

    def read(*answers):
        case = world.case()
        for labeller, answer in zip(labellers, answers, strict=False):
            world.read(labeller, case, answer.split())
        return case

    read.labellers = labellers
    return read
