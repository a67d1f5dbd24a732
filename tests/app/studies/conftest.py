import pytest

from tests.studying import Lab


@pytest.fixture
def lab(app, cli, tmp_path):
    return Lab(app, cli, tmp_path)
