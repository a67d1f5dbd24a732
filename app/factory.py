"""Builds the application: opens the data folder, and wires the steps together in their order."""

from importlib import import_module

from flask import Flask
from huey import Huey, PostgresHuey, SqliteHuey
from sqlalchemy import Engine
from sqlalchemy.exc import DatabaseError

from app.core import db, jobs, schema, web, working_files
from app.core.installation import Installation
from app.core.keys import Keys
from app.core.storage import Store
from app.workflow import events
from config import Config
from radquorum.errors import InputError

#: Each has `wiring.install(app)`, which adds its routes, tabs and sweeps.
STEPS = (
    "accounts",
    "projects",
    "projects.ontologies",
    "cases",
    "work",
    "reading",
    "scoring",
    "gate",
    "scheduling",
    "questions",
    "quality",
    "adjudication",
    "viewing",
    "threads",
    "notices",
    "releases",
    "search",
    "assistance",
    "reader_studies",
    "analyses",
    "erasure",
    "workflow",
    "home",
    "manual",
    "operations",
)


def _queue(config: Config, engine: Engine) -> Huey:
    if engine.dialect.name == "sqlite":
        return SqliteHuey(filename=str(config.home / "queue.db"), results=False, fsync=False)
    dsn = engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    return PostgresHuey(dsn=dsn, results=False, create_tables=False)


def _open(config: Config) -> Installation:
    config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    config.home.chmod(0o700)
    engine = db.connect(config.database_url)
    keys, store = Keys.in_folder(config.home), Store(config.storage_url)
    return Installation(config, engine, keys, store, _queue(config, engine), events.follow)


def create_app(config: Config | None = None) -> Flask:
    app = Flask("app", static_folder=None)
    installation = app.extensions["installation"] = _open(config or Config.from_environment())
    app.teardown_appcontext(db.close)
    jobs.install(app)
    working_files.install(app)
    web.install(app)
    for step in STEPS:
        import_module(f"app.{step}.wiring").install(app)
    with app.app_context():
        try:
            schema.upgrade()
        except DatabaseError as error:
            raise InputError(
                f"The database at {installation.engine.url} cannot be used: {error.orig}"
            ) from error
        schema.check_key()
    return app
