from hashlib import sha256

import pytest

from app.core.keys import Keys
from tests.adjudicating import TREE, Adjudicator
from tests.world import World


@pytest.fixture
def fixed_lots(monkeypatch):
    """The audit and double adjudication draw by the installation's key, which is new each time."""
    keyed = Keys.hash

    def hash_(keys, kind, value):
        is_lot = kind in ("audit", "double-adjudication")
        return sha256(value.encode()).hexdigest()[:32] if is_lot else keyed(keys, kind, value)

    monkeypatch.setattr(Keys, "hash", hash_)


@pytest.fixture
def world(app):
    return World(app, TREE)


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


@pytest.fixture
def judge(world):
    return Adjudicator(world)
