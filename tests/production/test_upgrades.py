"""This release against a later one, which is this one with a further migration."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

import migrations
from app.core import db, schema
from app.core.installation import current
from app.projects import projects
from radquorum.errors import InputError
from tests.databases import opened

MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", {head!r}

def upgrade():
    # On SQLite this rebuilds a table that many others refer to.
    with op.batch_alter_table("projects") as table:
        table.add_column(sa.Column("motto", sa.Text))
        table.create_unique_constraint("uq_projects_motto", ["motto"])
    {then}
"""


@pytest.fixture
def later_release(world, tmp_path):
    world.read(world.member("labeller"), world.case())
    head, config = schema.revision(db.session().connection()), schema.alembic_config
    db.session().rollback()

    def moved(connection=None):
        found = config(connection)
        found.set_main_option("script_location", str(tmp_path / "migrations"))
        return found

    @contextmanager
    def running(then=""):
        shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
        script = tmp_path / "migrations" / "versions" / "later.py"
        script.write_text(MIGRATION.format(head=head, then=then))
        with patch.object(schema, "alembic_config", moved):
            yield head

    return running


def reopened():
    return opened(current().config.home, current().config.database_url)


def test_an_upgrade_keeps_a_copy_and_older_code_then_refuses(later_release, database):
    with later_release() as head, reopened() as app, app.app_context():
        assert schema.revision(db.session().connection()) == "later"
        assert projects.named("head")
    copies = list(current().config.home.glob("before-upgrade-*"))
    assert len(copies) == (database == "sqlite")
    for path in copies:
        with closing(sqlite3.connect(path)) as copy:
            found = copy.execute(
                "SELECT version_num, (SELECT count(*) FROM reads) FROM alembic_version"
            )
            assert found.fetchall() == [(head, 1)]
    with pytest.raises(InputError, match="newer radquorum"), reopened():
        pass


def test_a_failed_upgrade_changes_nothing(later_release):
    with later_release("1 / 0") as head, pytest.raises(ZeroDivisionError), reopened():
        pass
    assert schema.revision(db.session().connection()) == head
    assert "motto" not in db.session().connection().exec_driver_sql("SELECT * FROM projects").keys()  # noqa: SIM118


@pytest.mark.parametrize("database", ["sqlite"])
def test_an_older_backup_is_upgraded_and_a_newer_one_refused(
    later_release, settings, command, tmp_path
):
    command(settings, "backup", tmp_path / "old")
    before = (tmp_path / "old" / "database.sqlite").read_bytes()
    with later_release():
        command(new := {"RADQUORUM_HOME": tmp_path / "new"}, "restore", tmp_path / "old")
        assert command(new, "backup", tmp_path / "newer")["objects"] == 1
    assert (tmp_path / "old" / "database.sqlite").read_bytes() == before
    said = command({"RADQUORUM_HOME": tmp_path / "c"}, "restore", tmp_path / "newer", status=1)
    assert "backup has schema later" in said["said"]
