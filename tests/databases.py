"""Fixtures for the platform: a fresh installation for each test, on each database."""

import os
import secrets
import shutil
import zlib
from collections import defaultdict
from contextlib import contextmanager

import pytest

POSTGRESQL = os.environ.get("RADQUORUM_TEST_POSTGRESQL")
DATABASES = ["sqlite", "postgresql"] if POSTGRESQL or os.environ.get("CI") else ["sqlite"]
#: Locks, migrations and raw SQL differ the most between the two, so these always run on both.
ON_BOTH = ("tests/workflow/", "tests/app/core/", "tests/app/work/", "tests/test_migrations.py")


def pytest_collection_modifyitems(config, items):
    """With `RADQUORUM_TEST_HALVED` set, any other test takes one database, by its name."""
    if not os.environ.get("RADQUORUM_TEST_HALVED"):
        return
    twins = defaultdict(list)
    for item in items:
        twins[item.nodeid.replace("postgresql", "sqlite")].append(item)
    spared = {
        pair[zlib.crc32(name.encode()) % 2]
        for name, pair in twins.items()
        if len(pair) == 2 and not name.startswith(ON_BOTH)
    }
    config.hook.pytest_deselected(items=list(spared))
    items[:] = [item for item in items if item not in spared]


@contextmanager
def postgresql_database(template="template0"):
    """The URL of a new database on the test server, dropped afterwards."""
    import psycopg

    name = f"radquorum_test_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRESQL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield f"{POSTGRESQL.rpartition('/')[0]}/{name}"
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def opened(home, database_url="", **more):
    from app.factory import create_app
    from config import Config
    from tests import api_types

    settings = {"RADQUORUM_HOME": str(home), "RADQUORUM_DATABASE_URL": database_url}
    app = create_app(Config.from_environment(settings | more))
    app.after_request(api_types.check)
    try:
        yield app
    finally:
        app.extensions["installation"].engine.dispose()
        app.extensions["installation"].queue.storage.close()


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    home = tmp_path_factory.mktemp("template")
    with opened(home):
        pass
    return home


@pytest.fixture(scope="session")
def postgresql_template(tmp_path_factory):
    home = tmp_path_factory.mktemp("template")
    with postgresql_database() as url:
        with opened(home, url):
            pass
        yield home, url.rpartition("/")[2]


@pytest.fixture(params=DATABASES)
def database(request):
    """Override this with one that returns "sqlite" where the database plays no part."""
    return request.param


@pytest.fixture
def app(request, database, tmp_path_factory):
    """A new installation, with its application context open."""
    home = tmp_path_factory.mktemp("installation") / "home"
    if database == "sqlite":
        shutil.copytree(request.getfixturevalue("sqlite_template"), home)
        with opened(home) as app, app.app_context():
            yield app
    else:
        template_home, template = request.getfixturevalue("postgresql_template")
        shutil.copytree(template_home, home)
        with postgresql_database(template) as url, opened(home, url) as app, app.app_context():
            yield app


@pytest.fixture
def world(app):
    from tests.world import World

    return World(app)


@pytest.fixture
def cli(app):
    """Runs `radquorum …` in this process: `cli("cases", "head").stdout`. It checks `status`."""
    from click.testing import CliRunner

    from app.cli import main
    from tests.world import refresh

    def run(*arguments, status=0):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, obj=lambda: app, catch_exceptions=False)
        assert result.exit_code == status, result.output
        refresh()
        return result

    return run
