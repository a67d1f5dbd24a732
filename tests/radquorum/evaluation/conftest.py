import json

import pytest
from click.testing import CliRunner

from app.cli import main


@pytest.fixture
def statistics(reference_data):
    return reference_data / "statistics"


@pytest.fixture
def expected(statistics):
    return lambda name: json.loads((statistics / name / "expected.json").read_text())


@pytest.fixture
def evaluate():
    """Run `radquorum evaluate`: its JSON, or its message if `fails`."""

    def run(*arguments, fails=False):
        words = ["evaluate", *map(str, arguments), "--json"]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.stderr if fails else json.loads(result.stdout)

    return run


@pytest.fixture
def table(tmp_path):
    """Write rows under a header, and give the file."""

    def write(header, rows, name="table.csv"):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name

    return write
