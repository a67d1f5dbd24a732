import json

import pytest
from sqlalchemy import func, select

from app.cases.models import Series
from app.core import db
from app.core.columns import Base
from app.core.installation import current
from app.releases import files, releases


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
