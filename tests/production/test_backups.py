import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
import requests
from sqlalchemy import select

from app.cases.models import Case, Series, Status
from app.core import db, schema
from app.core.columns import Base
from app.core.installation import current
from app.core.keys import KEY_FILE
from app.operations import archive, backups, checking, generations, references
from app.projects import projects
from app.reading.models import Read
from tests.databases import DATABASES, opened, postgresql_database
from tests.localising import BLEED, Team
from tests.production.crowd import Crowd, Person, write_studies
from tests.production.processes import until
from tests.world import World, refresh

# A backup leaves out what belongs to the moment, and it and a restore add to the trail.
PASSING = {"audit_events", "credentials", "downloads", "generation", "worker_signs"}


def everything():
    """Every row, decoded as the platform would, and every object."""
    tables = [table for table in Base.metadata.sorted_tables if table.name not in PASSING]
    rows = {t.name: sorted(map(repr, db.session().execute(select(t)))) for t in tables}
    keys = references.named_in(db.session().connection())
    return rows, {key: current().store.get(key) for key in keys}


def spoil(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x10
    path.write_bytes(data)


@pytest.fixture(scope="module")
def original(demo):
    with opened(demo["RADQUORUM_HOME"]) as app, app.app_context():
        return everything()


def test_check_knows_every_object_of_the_demo(demo, command):
    store = demo["RADQUORUM_HOME"] / "store"
    stored = [path.relative_to(store) for path in store.rglob("*") if path.is_file()]
    result = command(demo, "check")
    assert (result["ok"], result["unused"], result["objects"]) == (True, 0, len(stored))
    assert {path.parts[0] for path in stored} >= {"series", "masks", "releases"}


@pytest.mark.skipif("postgresql" not in DATABASES, reason="Set RADQUORUM_TEST_POSTGRESQL.")
def test_the_demo_goes_from_sqlite_to_postgresql_and_back(demo, original, command, tmp_path):
    command(demo, "backup", tmp_path / "one")
    with postgresql_database() as url:
        large = {"RADQUORUM_HOME": tmp_path / "large", "RADQUORUM_DATABASE_URL": url}
        command(large, "restore", tmp_path / "one")
        command(large, "backup", tmp_path / "two")
        with opened(tmp_path / "large", url) as app, app.app_context():
            assert everything() == original
            # New rows get ids after the restored ones.
            world = World(app)
            world.read(world.member("labeller"), world.case(), [BLEED])
        assert command(large, "check")["ok"]
    command({"RADQUORUM_HOME": tmp_path / "small"}, "restore", tmp_path / "two")
    with opened(tmp_path / "small") as app, app.app_context():
        assert everything() == original
    assert (tmp_path / "one").stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "small" / KEY_FILE).stat().st_mode & 0o777 == 0o600


def test_check_finds_each_lost_or_damaged_object_and_a_backup_mends_it(
    demo, original, command, tmp_path
):
    command(demo, "backup", backup := tmp_path / "backup")
    command(settings := {"RADQUORUM_HOME": tmp_path / "home"}, "restore", backup)
    store, expected = tmp_path / "home" / "store", {}
    for kind in ("series", "masks", "releases"):
        lost, spoilt = sorted(key for key in original[1] if key.startswith(kind))[:2]
        (store / lost).unlink()
        spoil(store / spoilt)
        expected |= {lost: "missing", spoilt: "damaged"}
    found = command(settings, "check", status=1)["problems"]
    assert {each["key"]: each["problem"] for each in found} == expected
    assert len(command(settings, "check", "--quick", status=1)["problems"]) == 3
    assert len(command(settings, "backup", tmp_path / "late", status=1)["missing"]) == 6
    assert command(settings, "backup", backup)["missing"] == []
    assert command(settings, "restore", backup, "--objects-only")["copied"] == 6
    assert command(settings, "check")["ok"]
    with closing(sqlite3.connect(tmp_path / "home" / "radquorum.db")) as connection, connection:
        connection.execute("DELETE FROM assignments WHERE id IN (SELECT assignment_id FROM reads)")
    assert "Rows of reads name" in str(command(settings, "check", status=1)["database"])


def test_a_backup_and_a_restore_while_the_server_runs(world, settings, fleet, command, tmp_path):
    fleet.settings |= settings
    server = fleet.serve()
    crowd, manager = Crowd(world, [server.url]), Person(world, "manager", [server.url])
    for _ in range(8):
        world.case()
    reading = threading.Thread(target=crowd.together, args=[crowd.read])
    half_done, backed_up = threading.Event(), threading.Event()

    def pause(_kind):
        if len(crowd.reads) >= 6:
            half_done.set()
        if len(crowd.reads) >= 18:
            backed_up.wait()

    crowd.before_submit = pause
    reading.start()
    half_done.wait(100)
    acknowledged = set(crowd.reads)
    try:
        command(settings, "backup", tmp_path / "backup")
    finally:
        backed_up.set()
        reading.join()
    assert "has data" in command(settings, "restore", tmp_path / "backup", status=1)["said"]
    crowd.require_kept_once()

    refresh()
    undo = command(settings, "restore", tmp_path / "backup", "--replace")["replaced"]
    kept = set(db.session().scalars(select(Read.assignment_id)))
    assert acknowledged <= kept < set(crowd.reads)
    assert command(settings, "check")["ok"]
    assert (tmp_path / undo / archive.DATABASE).exists()
    crowd.reads = {each: crowd.reads[each] for each in kept}
    crowd.together(crowd.read)
    manager.result(manager.json("POST", "consensus"))
    crowd.require_kept_once()


def test_a_running_server_takes_up_another_installation(demo, fleet, command, tmp_path):
    fleet.settings["RADQUORUM_HOME"] = str(tmp_path / "home")
    server = fleet.serve("--no-worker")
    command(demo, "backup", tmp_path / "backup")
    command(fleet.settings, "restore", tmp_path / "backup")
    with opened(tmp_path / "home") as app, app.app_context():
        cookie = app.config["SESSION_COOKIE_NAME"]
    assert until(lambda: requests.get(f"{server.url}/sign-in")).cookies.keys() == [cookie]


class TestOnSqlite:
    @pytest.fixture
    def database(self, monkeypatch):
        monkeypatch.setattr(generations, "NOTICE_SECONDS", 0)
        return "sqlite"

    def test_a_refresh_copies_what_is_new_and_drops_what_was_erased(
        self, world, settings, command, cli, tmp_path
    ):
        first, _ = world.case(), world.case()
        backup = tmp_path / "backup"
        assert command(settings, "backup", backup)["copied"] == 2
        world.case()
        manager = world.client(world.member("manager"))
        manager.post(f"{world.api}/erasures", json={"patient": first.name})
        world.run_jobs()
        original = write_studies(tmp_path, 1)[0]
        manager.post(f"{world.api}/imports", data={"files": (original.open("rb"), "a")})
        result = command(settings, "backup", backup)
        assert (result["objects"], result["copied"]) == (2, 1)
        files = [path for path in backup.rglob("*") if path.is_file()]
        assert len(files) == 4
        assert not any(b"Quillfeather" in path.read_bytes() for path in files)

    def test_a_restore_erases_again_wherever_the_record_survives(
        self, world, settings, command, tmp_path
    ):
        home, kept, gone = current().config.home, world.case(), world.case(patient="G")
        command(settings, "backup", old := tmp_path / "old")
        world.case(patient="G")
        patient, expected = gone.patient.name, [kept.name]
        command(settings, "erase", "head", patient, "--yes")
        command(settings, "backup", later := tmp_path / "later")

        def left(where):
            assert command(where, "check")["ok"]
            with opened(where["RADQUORUM_HOME"]) as app, app.app_context():
                assert db.count(select(Case).filter_by(status=Status.ERASED)) in (0, 2)
                return list(db.session().scalars(select(Case.name).select_from(Series).join(Case)))

        for number, record in enumerate((later, home)):
            fresh = {"RADQUORUM_HOME": tmp_path / f"fresh-{number}"}
            assert command(fresh, "restore", old)["erasures_unknown_after"]
            assert len(left(fresh)) == 2
            assert command(fresh, "restore", record, "--erasures-only")["erased_again"] == [patient]
            assert left(fresh) == expected

        same_store = {"RADQUORUM_HOME": tmp_path / "new", "RADQUORUM_STORAGE_URL": home / "store"}
        assert command(same_store, "restore", old)["erased_again"] == [patient]
        assert left(same_store) == expected

        shutil.rmtree(home / "store" / "erasures")
        result = command(settings, "restore", old, "--replace")
        assert (result["erased_again"], result["erasures_unknown_after"]) == ([patient], None)
        assert left(settings) == expected
        assert len(list(current().store.sizes("series"))) == 1
        command(settings, "restore", result["replaced"], "--replace")
        assert left(settings) == expected

    def test_an_erasure_deletes_the_copies_that_hold_the_patient(
        self, world, settings, command, tmp_path
    ):
        home = current().config.home
        schema.copy_sqlite(without := home / "before-upgrade-from-0001.db")
        name = world.case(patient="G").name
        schema.copy_sqlite(upgraded := home / "before-upgrade-from-0002.db")
        shutil.copy(upgraded, tmp_path / "aside")
        command(settings, "backup", tmp_path / "backup")
        world.case(patient="G")
        undo = Path(command(settings, "restore", tmp_path / "backup", "--replace")["replaced"])

        result = command(settings, "erase", "head", name, "--yes")

        assert result["copies"] == [undo.name, upgraded.name]
        assert list(home.glob("before-*")) == [without]
        assert not list(current().store.sizes("series"))
        shutil.copy(tmp_path / "aside", upgraded)
        assert "holds an erased patient" in command(settings, "check", status=1)["said"]
        assert command(settings, "check", "--mend")["ok"]
        assert not upgraded.exists()

    def test_a_backup_and_pruning_work_with_the_data_disk_full(self, world, command, tmp_path):
        if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
            pytest.skip("A disk of the test's own needs user namespaces.")
        world.case()
        current().store.put("masks/00/left-by-a-crash", b"12345")
        os.utime(current().store.folder / "masks/00/left-by-a-crash", (0, 0))
        assert schema.empty_log()
        (disk := tmp_path / "disk").mkdir()
        script = """
            set -e
            mount -t tmpfs -o size=8m none "$RADQUORUM_HOME"
            cp -a "$1"/. "$RADQUORUM_HOME"
            rm -f "$RADQUORUM_HOME"/*-shm "$RADQUORUM_HOME"/*-wal
            cat /dev/zero > "$RADQUORUM_HOME/filler" || true
            "$2" -m app backup "$3"
            "$2" -m app check --prune
        """
        given = [current().config.home, sys.executable, tmp_path / "backup"]
        done = subprocess.run(
            ["unshare", "-rm", "sh", "-c", script, "sh", *given],
            env=os.environ | {"RADQUORUM_HOME": str(disk)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        assert "Deleted 1 unused" in done.stdout
        assert command({}, "check", "--backup", tmp_path / "backup")["ok"]

    def test_a_restore_can_be_undone(self, world, settings, command, tmp_path):
        command(settings, "backup", tmp_path / "backup")
        Team(world).positive()
        before = everything()
        undo = command(settings, "restore", tmp_path / "backup", "--replace")["replaced"]
        assert everything() != before
        command(settings, "restore", undo, "--replace")
        assert everything() == before

    def test_an_object_deleted_during_a_backup_is_no_fault(
        self, app, world, settings, command, monkeypatch, tmp_path
    ):
        case, copy = world.case(), backups._copy_objects
        manager = world.client(world.member("manager"))

        def erase_first(*arguments):
            monkeypatch.undo()
            manager.post(f"{world.api}/erasures", json={"patient": case.name})
            with app.app_context():
                world.run_jobs()
            return copy(*arguments)

        monkeypatch.setattr(backups, "_copy_objects", erase_first)
        result = command(settings, "backup", tmp_path / "backup")
        assert (result["objects"], result["missing"]) == (0, [])

    def test_a_damaged_backup_changes_nothing(self, world, settings, command, tmp_path):
        world.case()
        command(settings, "backup", backup := tmp_path / "backup")
        assert command({}, "check", "--backup", backup)["ok"]
        fresh = {"RADQUORUM_HOME": tmp_path / "fresh"}
        spoil(next(backup.glob("objects/series/*/*")))
        assert len(command({}, "check", "--backup", backup, status=1)["problems"]) == 1
        assert "objects/series" in command(fresh, "restore", backup, status=1)["said"]
        with opened(tmp_path / "fresh") as app, app.app_context():
            assert projects.named("head") is None
        (backup / KEY_FILE).write_text(secrets.token_hex(32))
        assert f"{KEY_FILE} in the backup" in command(fresh, "restore", backup, status=1)["said"]
        (database := backup / archive.DATABASE).write_bytes(database.read_bytes()[:30_000])
        assert "sqlite in the backup" in command(fresh, "restore", backup, status=1)["said"]
        assert "not a whole backup" in command(fresh, "restore", tmp_path, status=1)["said"]

    def test_the_wrong_folder_is_refused(self, world, settings, demo, command, tmp_path):
        command(demo, "backup", other := tmp_path / "other")
        home = current().config.home
        for arguments, said in (
            (("backup", other), "another installation"),
            (("restore", other, "--replace"), "another installation"),
            (("backup", tmp_path), "other files"),
            (("backup", home), "other files"),
            (("backup", home / "store" / "backup"), "inside the store"),
        ):
            assert said in command(settings, *arguments, status=1)["said"]
        nowhere = {"RADQUORUM_HOME": tmp_path / "typo"}
        assert "no installation" in command(nowhere, "backup", tmp_path / "b", status=1)["said"]

    def test_a_damaged_object_is_never_backed_up_as_sound(self, world, settings, command, tmp_path):
        world.case()
        command(settings, "backup", tmp_path / "good")
        spoil(next(current().store.folder.glob("series/*/*")))
        result = command(settings, "backup", tmp_path / "later", status=1)
        assert (result["objects"], len(result["missing"])) == (0, 1)
        assert command(settings, "restore", tmp_path / "good", "--objects-only")["copied"] == 1
        assert command(settings, "restore", tmp_path / "later", "--objects-only")["copied"] == 0
        assert command(settings, "backup", tmp_path / "later")["copied"] == 1

    def test_a_wrong_database_never_empties_a_backup(self, world, settings, command, tmp_path):
        world.case()
        command(settings, "backup", backup := tmp_path / "backup")
        url = f"sqlite:///{tmp_path}/other.db"
        wrong = settings | {"RADQUORUM_DATABASE_URL": url}
        assert "no database" in command(wrong, "backup", backup, status=1)["said"]
        with opened(current().config.home, url):
            assert "no project" in command(wrong, "backup", backup, status=1)["said"]
        assert len(list(backup.glob("objects/series/*/*"))) == 1

    def test_pruning_takes_only_old_objects_of_ours(self, world, settings, command, monkeypatch):
        world.case()
        for key in ("masks/00/left-by-a-crash", "holiday.jpg"):
            current().store.put(key, b"12345")
        assert command(settings, "check", "--prune")["pruned"] == 0
        monkeypatch.setattr(checking, "PRUNED_AFTER", timedelta(seconds=-1))
        result = command(settings, "check", "--prune")
        assert (result["pruned"], result["unused"], result["unused_bytes"]) == (1, 1, 5)
        assert command(settings, "check")["ok"]
