import pytest

from tests.app.cases.importing import Desk


@pytest.fixture
def desk(world, cli, tmp_path):
    return Desk(world, cli, tmp_path)
