import json
from unittest.mock import Mock

import pytest
from sqlalchemy import func, select

from app.cases import patients
from app.cases.models import Series, Status
from app.core import db
from app.core.columns import Base
from app.core.installation import current
from app.releases import files, leftovers, releases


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
        cli("release", "freeze", "head", status=1)
    current().store.put("downloads/99.zip", b"labels")
    assert stored("releases") > kept

    cli("erase", "head", gone.name, "--yes")

    assert (stored("releases"), stored("downloads")) == (kept, set())
    assert team.export("--release", "r1").contents() == before.contents()


def test_a_freeze_whose_files_an_erasure_swept_is_not_recorded(team, cli, monkeypatch):
    team.agreed("fracture")
    seal = releases.seal
    monkeypatch.setattr(releases, "seal", lambda *given: leftovers.sweep() or seal(*given))

    assert "Freeze again" in cli("release", "freeze", "head", status=1).stderr
    assert not releases.everything(team.project)


def test_the_age_that_left_a_case_out_is_erased(team, cli):
    team.agreed("fracture")
    child = team.case(age=15, status=Status.EXCLUDED, status_note="The age is 15.")
    assert b"15." in team.export().contents()["left_out.csv"]

    assert "Marked the releases r1" in cli("erase", "head", child.name, "--yes").stdout
    assert team.export("--release", "r1").rows("left_out") == []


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
