import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from app.core import db, schema
from app.core.columns import Base
from app.core.installation import current
from app.core.keys import KEY_FILE
from radquorum.errors import InputError
from tests.databases import opened


def test_the_migrations_build_what_the_models_describe(app):
    def ours(name, kind, _parents):
        return not (kind == "table" and name.startswith("huey_"))

    options = {"include_name": ours, "compare_type": True}
    context = MigrationContext.configure(db.session().connection(), opts=options)
    assert compare_metadata(context, Base.metadata) == []


def test_a_newer_database_is_refused(app):
    with db.writing() as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer radquorum"):
        schema.upgrade()


def test_another_key_is_refused(app, tmp_path):
    with (
        pytest.raises(InputError, match=KEY_FILE),
        opened(tmp_path, current().config.database_url),
    ):
        pass


def test_a_new_data_folder_is_private(tmp_path):
    with opened(tmp_path / "new" / "home"):
        assert (tmp_path / "new" / "home").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("database", ["sqlite"])
def test_every_numbered_table_counts_on_past_erased_rows(app):
    """A migration that makes or rebuilds one must pass `sqlite_autoincrement=True`."""
    found = db.session().connection().exec_driver_sql("SELECT name, sql FROM sqlite_master")
    counting = {name for name, sql in found if "AUTOINCREMENT" in (sql or "")}
    tables = Base.metadata.sorted_tables
    assert counting == {each.name for each in tables if each.autoincrement_column is not None}
