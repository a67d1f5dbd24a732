"""A data folder and a backup that the released code made, with work of every kind in progress."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import select

from app.adjudication.models import Review
from app.core import db
from app.core.columns import Base
from app.projects import members, projects
from app.questions.models import Answer, MaskDraft, Outcome, StoredMask
from app.work.models import Assignment
from app.workflow import aligning
from tests.conftest import ROOT
from tests.databases import opened, postgresql_database
from tests.localising import block
from tests.workflow import invariants
from tests.workflow.programme import Programme
from tests.world import World

RELEASED = "d00ce14"
#: No row of these may be lost.
KEPT = (
    *("reads", "assignments", "opinions", "decisions", "blind_answers", "ratings", "marks"),
    *("localisation_answers", "localisation_outcomes", "mask_drafts", "flags", "reviews"),
)


def run(source, settings, *arguments):
    environment = (
        os.environ | {"PYTHONPATH": str(source)} | {k: str(v) for k, v in settings.items()}
    )
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder with the released `source`, its data in `home`, a `backup`, and `names.json`."""
    folder = tmp_path_factory.mktemp("released")
    packed = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip(f"This checkout's history lacks {RELEASED}.")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extractall(folder / "source", filter="data")
    script = shutil.copy(Path(__file__).with_name("released_programme.py"), folder / "source")
    home = {"RADQUORUM_HOME": folder / "home"}
    (folder / "names.json").write_text(run(folder / "source", home, script))
    run(folder / "source", home, "-m", "app", "backup", folder / "backup")
    return folder


def upgraded(released, way, home, url):
    settings = {"RADQUORUM_HOME": home, "RADQUORUM_DATABASE_URL": url}
    if way == "backup":
        run(ROOT, settings, "-m", "app", "restore", released / "backup")
    elif url:
        run(released / "source", settings, "-m", "app", "restore", released / "backup")
    else:
        shutil.copytree(released / "home", home)
    return opened(home, url)


def check_and_finish(app, released):
    with closing(sqlite3.connect(released / "backup" / "database.sqlite")) as old:
        before = {name: old.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in KEPT}
        disputes = "FROM tasks WHERE purpose = 'adjudication' AND topic LIKE 'mask%'"
        settled = (
            f"FROM assignments WHERE state = 'submitted' AND task_id IN (SELECT id {disputes})"
        )
        for name, rows in (("reviews", disputes), ("opinions", settled)):
            before[name] += old.execute(f"SELECT count(*) {rows}").fetchone()[0]
        drawn = {
            kind: old.execute(
                f"SELECT id, side, mask_key, volume_ml FROM {kind.__tablename__}"
            ).fetchall()
            for kind in (Answer, Outcome)
        }
        (highest,) = old.execute("SELECT max(id) FROM assignments").fetchone()
    assert all(before.values())
    assert {name: db.count(select(Base.metadata.tables[name])) for name in KEPT} == before
    for kind, rows in drawn.items():
        stored = select(kind.id, kind.side, kind.mask_key, kind.volume_ml)
        assert set(map(tuple, db.session().execute(stored))) == set(rows)
        assert {row[2] for row in rows} - {None} <= set(
            db.session().scalars(select(StoredMask.key))
        )

    programme, names = (
        Programme(World(app, project=projects.find("head"))),
        json.loads((released / "names.json").read_text()),
    )
    world = programme.world
    world.run_jobs()
    assert [aligning.out_of_line(projects.find(name)) for name in ("head", "demo")] == [[], []]

    def take(name, queue=""):
        client = world.client(members.find(world.project, name))
        return client.post(f"{world.api}/{queue}next").json

    assert take("drafter")["draft"] == {"findings": ["fracture"]}
    painting = db.session().scalars(select(Assignment).join(MaskDraft)).all()
    (painter,) = (each.member.name for each in painting if each.case.name == "painting")
    assert take(painter, "localisation/")["targets"][0]["draft"]["mask"] == block().runs.tolist()
    disputed = select(Review).filter_by(project_id=world.project.id, is_pending=True, findings=())
    assert {(each.case.name, each.reason) for each in db.session().scalars(disputed)} == {
        ("sent-back", "requested"),
        ("passed-on", "answers"),
    }
    assert take(names["candidate"], "assessment/")["progress"] == "2 of 5"
    batches = programme.manage("GET", "batches")
    assert [(each["batch"], each["waiting"]) for each in batches] == [
        ("drafted", 1),
        ("flagged", 0),
    ]
    deferred = select(Assignment.note).where(Assignment.deferred_until.is_not(None))
    assert db.session().scalars(deferred).all() == ["Wait for the MRI"]
    demo = projects.find("demo")
    reader = world.client(members.find(demo, "study-reader"))
    reader.post("/api/v1/projects/demo/rate/pilot/training")
    rating = reader.post("/api/v1/projects/demo/rate/pilot/next").json
    assert rating["assignment"] > highest + (1000 if db.is_sqlite() else 0)

    invariants.every_case_finishes_or_the_manager_is_told(programme, Random(0))
    invariants.places_add_up(programme)


@pytest.mark.parametrize("way", ["folder", "backup"])
def test_released_work_opens_whole_and_can_be_finished(released, database, way, tmp_path):
    with ExitStack() as stack:
        url = stack.enter_context(postgresql_database()) if database == "postgresql" else ""
        app = stack.enter_context(upgraded(released, way, tmp_path / "home", url))
        with app.app_context():
            check_and_finish(app, released)
