import json
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from app.cli import main
from app.core.installation import current
from app.demo import steps
from app.factory import create_app
from tests.databases import opened
from tests.production.processes import Fleet


@pytest.fixture
def fleet():
    yield (processes := Fleet())
    processes.kill()
    print(processes.log)


@pytest.fixture
def settings(app):
    """The environment that opens the test's installation."""
    return current().config.as_environment() | {"RADQUORUM_JOB_SILENCE": "3"}


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The settings of a populated demo, which tests only back up and check."""
    home = tmp_path_factory.mktemp("demo")
    with opened(home) as app, app.app_context():
        steps.populate()
    return {"RADQUORUM_HOME": home}


@pytest.fixture
def command():
    """Runs `radquorum … --json` in this process, on the installation that the settings name."""

    def run(settings, *arguments, status=0):
        apps = []

        def load():
            apps.append(create_app())
            return apps[-1]

        unset = dict.fromkeys(("RADQUORUM_DATABASE_URL", "RADQUORUM_STORAGE_URL"), "")
        with patch.dict("os.environ", unset | {k: str(v) for k, v in settings.items()}):
            words = [*map(str, arguments), "--json"]
            result = CliRunner().invoke(main, words, obj=load, catch_exceptions=False)
        for each in apps:
            each.extensions["installation"].engine.dispose()
            each.extensions["installation"].queue.storage.close()
        assert result.exit_code == status, result.output
        return json.loads(result.stdout or "{}") | {"said": result.stderr}

    return run
