import contextlib
import json
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial, partialmethod
from io import BytesIO
from unittest.mock import Mock

import pytest
from sqlalchemy import func, select

from app.analyses.models import Analysis
from app.cases import patients
from app.cases.models import Case, Series, Status
from app.core import db, jobs, schema
from app.core.columns import Base
from app.core.installation import current
from app.core.storage import Store
from app.erasure import erasing, rewriting, verifying
from app.erasure.models import Erasure
from app.predictions import importing as model_import
from app.predictions.models import ModelCase
from app.releases import downloads, export, files, leftovers, releases
from app.releases.models import ChosenCase
from tests.dicom_files import small_volume
from tests.world import World, refresh


def erase(cli, name, *options):
    return json.loads(cli("erase", "head", name, "--yes", "--json", *options).stdout)


def erase_aside(app, case):
    """As another worker would."""
    project_id, patient_id = case.project_id, case.patient_id

    def run():
        with app.app_context():
            jobs.run_here(erasing.JOB, project_id, patient=patient_id)

    with ThreadPoolExecutor() as pool:
        pool.submit(run).result()


def before_first(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def call(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        action()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, call)


def test_a_patient_goes_from_the_database_the_store_and_the_releases(team, cli):
    kept = team.agreed("fracture", patient="K")
    untouched = team.export()
    gone = [team.agreed("subdural", patient="G", report="A telling phrase.") for _ in range(2)]
    team.decide(gone[0], subdural="present")
    before = team.export()
    image = db.session().get_one(Series, gone[0].primary_series_id).key
    old_labels = releases.find(team.project, "r2").files["labels.csv"]["key"]

    assert "Add --yes" in cli("erase", "head", gone[0].name, status=1).stderr
    result = json.loads(cli("erase", "head", gone[0].name, "--yes", "--json").stdout)

    assert (result["cases"], result["releases"]) == ([case.name for case in gone], ["r2"])
    for key in (image, old_labels):
        with pytest.raises(FileNotFoundError):
            current().store.get(key)
    for table in Base.metadata.sorted_tables:
        if "case_id" in table.c and table.name not in ("origins", "aliases"):
            left = select(func.count()).where(table.c.case_id.in_([case.id for case in gone]))
            assert db.session().scalar(left) == 0, table.name
    for path in current().config.home.glob("radquorum.db*"):
        assert b"telling phrase" not in path.read_bytes()
    after = team.export("--release", "r2")
    assert after["labels"] == {kept.name: before["labels"][kept.name]}
    assert {row["case"] for row in after.rows("reads")} == {kept.name}
    assert json.loads(after.contents()["release.json"])["erasures"][0]["cases"] == result["cases"]
    assert files.table(releases.find(team.project, "r2"), "links")["case"].to_list() == [kept.name]
    assert team.export("--release", "r1").contents() == untouched.contents()
    assert list(team.export()["labels"]) == [kept.name]


def stored(folder):
    return {key for key, _ in current().store.sizes(folder)}


def test_what_a_killed_freeze_or_download_left_goes_too(team, cli, monkeypatch):
    team.agreed("fracture")
    before, kept = team.export(), stored("releases")
    gone = team.agreed("subdural")
    with monkeypatch.context() as patch:
        patch.setattr(releases, "seal", Mock(side_effect=KeyboardInterrupt))
        patch.setattr(leftovers, "cleared", lambda _: contextlib.nullcontext())
        cli("release", "freeze", "head", status=1)
    current().store.put("downloads/99.zip", b"labels")
    assert stored("releases") > kept

    cli("erase", "head", gone.name, "--yes")

    assert (stored("releases"), stored("downloads")) == (kept, set())
    assert team.export("--release", "r1").contents() == before.contents()


@pytest.mark.parametrize("is_in_it", [True, False])
def test_a_running_freeze_and_zip_finish_without_the_patient(app, team, monkeypatch, is_in_it):
    kept = team.agreed("fracture")
    first, second = (team.agreed("subdural") if is_in_it else team.case() for _ in range(2))
    before_first(monkeypatch, releases, "seal", partial(erase_aside, app, first))
    assert set(team.export()["labels"]) == {kept.name, *[second.name] * is_in_it}

    before_first(monkeypatch, export, "_copy_files", partial(erase_aside, app, second))
    release = releases.find(team.project, "r1")
    downloads.request(release, downloads.Contents())
    team.run_jobs()

    (key,) = stored("downloads")
    labels = zipfile.ZipFile(BytesIO(current().store.get(key))).read("labels.csv").decode()
    assert [line.split(",")[0] for line in labels.splitlines()] == ["case", kept.name]
    assert stored("releases") == leftovers.keys_of([release.files])


def test_five_erasures_at_once_all_succeed(app, team):
    kept, gone = team.agreed("fracture"), [team.agreed("subdural") for _ in range(5)]
    team.export(), team.export()
    manager = team.client(team.member("manager"))
    sent = [manager.post(f"{team.api}/erasures", json={"patient": c.name}).json for c in gone]

    def run(answer):
        with app.app_context():
            return jobs.run(answer["job"])

    with ThreadPoolExecutor(5) as pool:
        results = list(pool.map(run, sent))
    refresh()

    assert [sorted(result["releases"]) for result in results] == [["r1", "r2"]] * 5
    for name in ("r1", "r2"):
        assert list(team.export("--release", name)["labels"]) == [kept.name]
    assert stored("releases") == leftovers.keys_of(
        r.files for r in releases.everything(team.project)
    )


def test_a_release_is_counted_as_if_the_patient_had_never_been_in_it(team, cli):
    team.agreed("fracture", age=30, site="North")
    gone = team.agreed("subdural", age=87, site="Lonely Island", patient="G")
    team.case(patient="G")
    team.decide(gone, subdural="present")
    assert b"Lonely Island" in team.export().contents()["datasheet.html"]

    erase(cli, gone.name)

    after, fresh = team.export("--release", "r1"), team.export()
    for table in ("cases", "findings", "readers"):
        assert after.rows(table) == fresh.rows(table)
    summary = json.loads(after.contents()["release.json"])["summary"]
    assert summary == releases.find(team.project, "r1").summary
    assert summary == releases.find(team.project, "r2").summary | {"left_out": {}}
    assert (summary["patients"], summary["labels"], summary["labels_decided"]) == (1, 4, 0)
    sheet = after.contents()["datasheet.html"]
    assert b"Lonely Island" not in sheet
    assert b"80 and over" not in sheet


def test_the_last_patient_of_a_release_can_be_erased(team, cli):
    gone = team.agreed("fracture")
    team.export()
    erase(cli, gone.name)
    assert team.export("--release", "r1").rows("labels") == []


def test_a_damaged_release_stops_the_erasure_before_anything_changes(team, cli):
    gone = team.agreed("fracture")
    team.export(), team.export()
    key = releases.find(team.project, "r1").files["reads.parquet"]["key"]
    content = current().store.get(key)
    current().store.delete(key)
    before = stored(None)

    assert "could not be erased" in cli("erase", "head", gone.name, "--yes", status=1).stderr
    assert (gone.status, stored(None)) == (Status.READY, before)
    assert not releases.find(team.project, "r2").erasures

    current().store.put(key, content)
    assert erase(cli, gone.name)["releases"] == ["r1", "r2"]


def test_no_transaction_touches_the_store_and_a_worker_finishes_what_failed(team, cli, monkeypatch):
    gone = team.agreed("fracture")
    team.export()
    image = db.session().get_one(Series, gone.primary_series_id).key

    def outside(store, original, *arguments):
        assert db.session().callbacks is None
        return original(store, *arguments)

    for name in ("put", "get", "delete", "sizes", "written_at"):
        monkeypatch.setattr(Store, name, partialmethod(outside, getattr(Store, name)))
    before_first(monkeypatch, Store, "delete", Mock(side_effect=KeyboardInterrupt))
    cli("erase", "head", gone.name, "--yes", status=1)

    assert image in stored("series")
    assert team.export("--release", "r1").rows("labels") == []
    assert verifying.faults(team.project) == ["Erasures that are not finished: 1."]
    monkeypatch.setattr(erasing, "_REST_AFTER_FAILURE", -erasing._REST_AFTER_FAILURE)
    erasing.resume()
    team.run_jobs()
    assert (stored("series"), verifying.faults(team.project)) == (set(), [])


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_long_reader_delays_only_the_last_step(team, cli, database, monkeypatch):
    gone = team.agreed("fracture", report="A telling phrase.")
    monkeypatch.setattr(schema, "empty_log", partial(schema.empty_log, tries=2))
    with contextlib.closing(sqlite3.connect(current().engine.url.database)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM cases")
        assert "still has traces" in cli("erase", "head", gone.name, "--yes").stdout
    erasing.resume()
    team.run_jobs()
    assert db.session().get_one(Erasure, gone.patient_id).finished_at
    for path in current().config.home.glob("radquorum.db*"):
        assert b"telling phrase" not in path.read_bytes()


def test_a_patient_who_was_joined_to_another_is_still_erased(team, cli):
    one, other = team.case(), team.case()
    manager, former = team.client(team.member("manager")), one.patient.name
    manager.post(f"{team.api}/erasures", json={"patient": former})
    with db.writing():
        patients.move([one], other.patient)
    team.run_jobs()
    assert (one.status, other.status) == (Status.ERASED, Status.ERASED)
    assert erase(cli, former)["cases"] == [one.name, other.name]


def test_other_projects_are_reported_and_an_administrator_erases_everywhere(app, team, cli):
    spine, volume = World(app, name="spine"), small_volume(99)
    gone, twin = team.case(volume), spine.case(volume, patient="T")
    sibling, namesake = spine.case(patient="T"), spine.case()
    with db.writing():
        patients.assign(gone, "MRN1001", "")
        patients.assign(namesake, "MRN1001", "")
    member = team.member("manager")
    manager, url = team.client(member), f"{team.api}/erasures"

    assert manager.post(url, json={"patient": "MRN1001", "everywhere": True}).status_code == 403
    job = manager.post(url, json={"patient": "MRN1001"}).json["url"]
    team.run_jobs()
    others = manager.get(job).json["result"]["other_projects"]
    assert others == [{"same_pixels": True}, {"same_pixels": False}]
    page = manager.get(f"{team.pages}/releases/erasure").text
    assert "remains in another project" in page
    assert "spine" not in page + manager.get(url).text
    assert "remains in spine" in cli("erase", "head", "MRN1001", status=1).stderr

    with db.writing():
        member.user.is_admin = True
    manager.post(url, json={"patient": "MRN1001", "everywhere": True})
    team.run_jobs()
    assert [case.status for case in (twin, sibling, namesake)] == ["erased", "erased", "ready"]
    (left,) = manager.get(url).json["erasures"][0]["other_projects"]
    assert left == {"same_pixels": False, "project": "spine", "patient": namesake.patient.name}


def test_only_the_analyses_that_describe_the_patient_go(team, cli):
    trained, tested = team.agreed("fracture"), team.agreed("subdural")
    team.export()
    later = team.agreed("subdural")
    team.decide_in_full(later, "subdural")
    with db.writing() as session:
        session.add(ChosenCase(case=later, project_id=team.project.id, is_random=True, reason="-"))
    assert team.export().column("cases", "split")[later.name] == "test"
    with db.writing() as session:
        for name in ("r1", "r2"):
            job = jobs.submit("analysis", team.project.id, options={"release": name})
            kind = "release-lesions"
            session.add(Analysis(project_id=team.project.id, job=job, kind=kind, subject=name))

    assert [erase(cli, case.name)["analyses"] for case in (trained, tested, later)] == [0, 0, 1]
    assert db.session().scalars(select(Analysis.subject)).all() == ["r1"]


def test_scores_and_reads_of_an_erased_patient_stay_out(app, team, cli, tmp_path, monkeypatch):
    kept, gone = team.case(), team.case()
    with db.writing():
        patients.assign(gone, "MRN1001", "")
    erase(cli, "MRN1001")
    table = tmp_path / "table.csv"
    table.write_text(f"case,fracture\n{kept.name},0.2\n{gone.name},0.9\n")
    cli("model", "import", "head", "net", table)
    assert db.session().scalars(select(ModelCase.case_id)).all() == [kept.id]

    overtaken = team.case()
    before_first(monkeypatch, model_import, "_store", partial(erase_aside, app, overtaken))
    table.write_text(f"case,fracture\n{overtaken.name},0.9\n")
    cli("model", "import", "head", "net", table)
    assert db.count(select(ModelCase)) == 1

    for case, patient in ((gone.name, ""), ("new-1", "mrn1001")):
        table.write_text(f"case,patient,reader,findings\n{case},{patient},ann,fracture\n")
        assert "erased" in cli("import-reads", "head", table, "--asked", "all", status=1).stderr
    assert db.count(select(Case)) == 3


def test_verifying_finds_each_kind_of_remnant(team, cli, monkeypatch):
    gone = team.agreed("fracture")
    team.agreed("subdural")
    team.export()
    summary = releases.find(team.project, "r1").summary
    with monkeypatch.context() as patch:
        patch.setattr(rewriting, "rewrite", lambda *_: None)
        erase(cli, gone.name)
    with db.writing():
        gone.age = 50
    current().store.delete(*stored("erasures"))
    assert verifying.faults(team.project) == [
        "The table cases has rows of an erased case.",
        f"The release r1 has the erased case {gone.name}.",
        "The store lacks the record of an erasure, which a restore would need.",
    ]
    erase(cli, gone.name)
    with db.writing():
        releases.find(team.project, "r1").summary = summary
    assert verifying.faults(team.project) == ["The totals of the release r1 count an erased case."]
    erase(cli, gone.name)
    assert verifying.faults(team.project) == []
    assert len(releases.find(team.project, "r1").erasures) == 1


def test_the_age_that_left_a_case_out_is_erased(team, cli):
    team.agreed("fracture")
    child = team.case(age=15, status=Status.EXCLUDED, status_note="The age is 15.")
    assert b"15." in team.export().contents()["left_out.csv"]

    assert "Marked the releases r1" in cli("erase", "head", child.name, "--yes").stdout
    after = team.export("--release", "r1")
    assert after.rows("left_out") == []
    assert not [name for name, content in after.contents().items() if b"age is 15" in content]


def test_a_hospital_id_finds_a_patient_unless_two_sites_use_it(team, cli):
    one, north, south = (team.case() for _ in range(3))
    with db.writing():
        assert patients.assign(one, "MRN1001", "North") is None
        assert patients.assign(north, "MRN2002", "North") is None
        assert patients.assign(south, "MRN2002", "South") == patients.OTHER_SITE

    assert one.name in cli("erase", "head", "mrn1001", status=1).stderr
    assert "more than one" in cli("erase", "head", "MRN2002", "--yes", status=1).stderr
    with db.writing():
        for case in (north, south):
            patients.assign(case, "MRN3003", "")
    assert f"{north.name}, {south.name}" in cli("erase", "head", "MRN3003", status=1).stderr
