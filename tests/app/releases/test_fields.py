import random
import re

import polars as pl

from app.cases import fields
from app.releases import files, releases
from radquorum.evaluation.model.cohort import banded

SETTINGS = ["emergency"] * 4 + ["outpatient"] * 4
#: Emergency cases are ranked rightly, and outpatients wrongly.
SCORES = [0.9, 0.1, 0.8, 0.2, 0.3, 0.7, 0.4, 0.6]


def test_fields_reach_the_cases_table_the_data_sheet_and_subgroups(team, cli, tmp_path):
    cases = [team.agreed(*["fracture"] * (1 - n % 2), name=f"c{n}", site="X") for n in range(8)]
    team.agreed(name="c8", site="Y")
    cli("project", "settings", "head", "splits.external_sites=X")
    cli("release", "freeze", "head", "before")
    table = {"case": [case.name for case in cases], "setting": SETTINGS, "gcs": [15, 3] * 4}
    pl.DataFrame(table).write_csv(path := tmp_path / "cases.csv")
    cli("import", "head", "--cases", path, "--keep-column", "setting", "--keep-column", "gcs")
    cli("release", "freeze", "head", "after")
    fields.drop(team.project, "gcs")
    before, after = (releases.find(team.project, name) for name in ("before", "after"))
    assert files.table(after, "cases")["setting"].to_list() == [*SETTINGS, None]
    assert files.table(after, "cases")["gcs"].to_list() == [15, 3] * 4 + [None]

    scores = pl.DataFrame({"case": table["case"], "fracture": SCORES})
    scores.write_csv(scored := tmp_path / "scores.csv")
    cli("model", "import", "head", "net", scored)

    def aucs(release):
        folder = tmp_path / release.name
        cli("model", "evaluate", "head", "net", "--release", release.name, "--out", folder)
        rows = pl.read_csv(folder / "subgroups.csv", infer_schema=False)
        return {
            (by, group): auc and float(auc) for by, group, auc in rows["by", "group", "auc"].rows()
        }

    assert {by for by, _ in aucs(before)} == {"site"}
    found = aucs(after)
    assert (found["setting", "emergency"], found["setting", "outpatient"]) == (1, 0)
    assert [group for by, group in found if by == "gcs"] == ["3", "15"]

    export = team.export("--release", "after").folder
    given = "--truth", export / "labels.csv", "--cases", export / "cases.csv"
    cli("evaluate", "model", scored, *given, "--by", "gcs,setting", "--out", tmp_path / "files")
    assert pl.read_csv(tmp_path / "files/subgroups.csv")["by", "group", "auc"].equals(
        pl.read_csv(tmp_path / "after/subgroups.csv")["by", "group", "auc"]
    )

    # An erasure writes the data sheet again.
    cli("erase", "head", "c0", "--yes")
    sheet = files.content(releases.find(team.project, "after"), "datasheet.html").decode()
    cells = re.sub(r"(<[^>]*>|\s)+", " ", sheet.partition("Cases by setting")[2])
    assert "emergency 0 0 3 3 outpatient 0 0 4 4 not recorded 1 0 0 1" in cells


def test_numbers_fall_in_quarters_that_are_named_by_what_they_hold():
    rng = random.Random(2)
    for _ in range(30):
        numbers = [float(rng.randrange(rng.choice([12, 500]))) for _ in range(80)]
        bands = banded(pl.Series([*numbers, None]))
        assert bands[-1] is None
        held = [
            [n for n, b in zip(numbers, bands, strict=False) if b == name]
            for name in bands.dtype.categories
        ]
        assert [n for each in held for n in sorted(each)] == sorted(numbers)
        assert 2 <= len(held) <= 4
        assert len(held[0]) >= 20
        for name, each in zip(bands.dtype.categories, held, strict=True):
            assert {float(end) for end in name.split(" to ")} == {min(each), max(each)}
