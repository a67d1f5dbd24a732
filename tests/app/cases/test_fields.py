import io
import json
import random

import pytest
from sqlalchemy import select

from app.cases import fields, material, review, words
from app.cases.field_models import FieldValue
from app.cases.models import Case, Status
from app.core import db
from app.erasure import verifying
from tests.app.cases.importing import said
from tests.app.cases.test_texts import tables_holding


def fill(desk, keep=True, status=0, **columns):
    """Imports a table of these columns, for the cases c0, c1…, which are made if need be."""
    rows = list(zip(*columns.values(), strict=True))
    known = db.count(select(Case))
    for number in range(known, len(rows)):
        desk.world.case(name=f"c{number}")
    table = desk.table(["case", *columns], *([f"c{n}", *row] for n, row in enumerate(rows)))
    options = [each for name in columns if keep for each in ("--keep-column", name)]
    result = desk.cli("import", "head", "--cases", table, *options, "--json", status=status)
    return result.output if status else json.loads(result.stdout)


def values(name):
    cases = db.session().scalars(select(Case.id).order_by(Case.id)).all()
    return [fields.of_cases(cases).get(each, {}).get(name) for each in cases]


def test_only_chosen_columns_are_kept_and_the_rest_are_named(desk, world):
    table = {"Care Setting": ["Emergency", "outpatient", "emergency ", "Emergency"], "ward": "wxyz"}
    summary = fill(desk, keep=False, **table)
    assert (summary["fields"], summary["columns_left_out"]) == ([], ["Care Setting", "ward"])
    assert tables_holding("outpatient") == set()

    manager = world.client(world.member("manager"))
    for _ in range(2):
        kept = manager.post(
            f"{world.api}/fields", json={"columns": ["careSetting", "NIHSS (0-42)"]}
        )
        assert [each["name"] for each in kept.json] == ["care_setting", "nihss_0_42"]
    summary = fill(desk, keep=False, **table, **{"NIHSS (0-42)": ["0", "12,5", "n/a", "7"]})
    assert summary["columns_left_out"] == ["ward"]
    assert values("care_setting") == ["Emergency", "outpatient", "Emergency", "Emergency"]
    assert values("nihss_0_42") == [0, 12.5, None, 7]

    fill(desk, keep=False, care_setting=["", "EMERGENCY"])
    setting, score = json.loads(desk.cli("fields", "head", "--json").stdout)
    assert (setting["kind"], setting["values"]) == ("category", {"Emergency": 4})
    assert (score["kind"], score["lowest"], score["highest"]) == ("number", 0, 12.5)

    assert "Emergency" in manager.get(f"{world.pages}/cases/c0").text
    for view in material.View:
        assert "Emergency" not in str(material.describe(desk.case("c0"), view, str))
    desk.cli("fields", "head", "--drop", "Care Setting")
    assert tables_holding("emergency") == set()
    assert manager.delete(f"{world.api}/fields/care_setting").status_code == 404


def test_a_column_that_looks_like_identity_is_refused_with_the_reason(desk, world):
    for name, cells, reason in (
        ("DOB", "abcd", "holds a date"),
        ("hospital_number", "abcd", "holds a record number"),
        ("Last Name", "abcd", "holds a name"),
        ("split", "abcd", "already"),
        ("gender", "FMFM", "case table's sex"),
        ("seen_by", ["Dr Okafor", "Jane Whitlock", "Dr Okafor", "none"], "like names"),
        ("seen_by", ["okafor", "whitlock", "jones", "nguyen"], "like names"),
        ("admitted", ["2024-01-03", "3 May 2021", "03.04.2021", ""], "like dates"),
        ("admitted", ["03.04.2021", "13.04.2021", "", ""], "like dates"),
        ("admitted", ["2024-01", "2024-02", "2024-01", ""], "like dates"),
        ("admitted", ["45001", "45020", "45020", "45103"], "spreadsheet's dates"),
        ("ref", ["7734219", "7734219", "12", "13"], "record numbers"),
        ("ref", ["H1234567", "H7654321", "H1234567", "H7654321"], "record numbers"),
        ("ref", ["AB123", "AB871", "CX456", "AB204"], "record numbers"),
        ("ref", ["301", "302", "304", "303"], "record numbers"),
    ):
        assert reason in fill(desk, status=1, **{name: cells}), (name, cells)
    assert fields.of(world.project) == []

    fields.keep(world.project, ["ref"])
    summary = fill(desk, keep=False, ref=["Jane Whitlock"] * 4, age=["50"] * 4)
    assert "like names" in said(summary, "failed")["cases.csv, column ref"]
    assert (summary["rows"], tables_holding("whitlock")) == (4, set())


@pytest.mark.parametrize(
    ("name", "cells", "stored"),
    [
        ("birth_weight", ["3400", "2875", "3120"], [3400, 2875, 3120]),
        ("year", ["2019", "2020", "2021"], [2019, 2020, 2021]),
        ("age_at_onset", ["45", "97", "45"], [45, 90, 45]),
        ("drug", ["None", "007", "7"], ["None", "007", "7"]),
    ],
)
def test_ordinary_columns_are_kept(desk, name, cells, stored):
    fill(desk, **{name: cells})
    assert values(name) == stored


def test_values_are_scrubbed_and_later_strikes_and_erasures_reach_them(desk, world):
    route = ["sent from the clinic by Dr Okafor", "via zorblat", "via flerbish", "walked in"]
    summary = fill(desk, route=route, dose=["4821", "900", "7314", "4821"])
    assert "from 1 of its" in said(summary, "note")["cases.csv, column route"]
    assert tables_holding("okafor") == set()
    review.strike(desk.case("c1"), "zorblat")
    review.strike(desk.case("c0"), "4821")
    assert tables_holding("zorblat") == set()
    assert values("dose") == [None, 900, 7314, 4821]

    words.change(world.project, strike=["flerbish", "7314"])
    for _ in ("before the job", "after it"):
        assert (values("route")[2], values("dose")[2]) == ("via [name]", None)
        assert "flerbish" not in str(fields.records(world.project))
        assert "7314" not in str(fields.records(world.project))
        world.run_jobs()
    assert tables_holding("flerbish") == set()

    desk.cli("erase", "head", "c3", "--yes")
    assert tables_holding("walked") == set()
    # `check` finds a value that an erasure should have taken.
    assert verifying.faults(world.project) == []
    with db.writing() as session:
        erased = session.scalar(select(Case.id).filter_by(name="c3"))
        field = fields.find(world.project, "route")
        session.add(FieldValue(case_id=erased, field_id=field.id, text="walked in"))
    assert "field_values" in verifying.faults(world.project)[0]


def test_a_value_that_cannot_be_checked_is_withheld_and_goes_with_its_field(desk, world):
    fill(desk, unit=["急诊", "急诊"], route=["via zorblat", "walked in"])
    assert values("unit") == ["[withheld]"] * 2
    review.name_patient(desk.case("c0"), "林雨桐")
    assert values("unit") == ["急诊", "[withheld]"]
    desk.cli("fields", "head", "--drop", "unit", "--drop", "route")
    world.run_jobs()
    assert (words.withheld_by_script(world.project), tables_holding("zorblat")) == ({}, set())


def test_a_field_of_numbers_takes_no_text(desk):
    fill(desk, gcs=["15", "3"])
    summary = fill(desk, keep=False, gcs=["14", "intubated"])
    assert "row 3 has something else" in said(summary, "failed")["cases.csv, column gcs"]
    assert values("gcs") == [15, 3]
    assert "row 3 has something else" in fill(desk, status=1, dose=["1.5", "#DIV/0!", "2"])


def test_conditions_find_what_plain_python_does(desk, world):
    rng = random.Random(1)
    units = rng.choices(["ED", "Ward", "Clinic", ""], k=12)
    scores = rng.choices([0, 1, 2.5, 9, ""], k=12)
    fill(desk, unit=units, gcs=scores)

    def found(name, *arguments):
        condition = Case.id.in_(fields.case_ids(fields.find(world.project, name), *arguments))
        return {int(each[1:]) for each in db.session().scalars(select(Case.name).where(condition))}

    assert found("unit", ["ed", "CLINIC"]) == {n for n in range(12) if units[n] in ("ED", "Clinic")}
    assert found("gcs", ["0"]) == {n for n in range(12) if scores[n] == 0}
    assert found("gcs", (), 1, 2.5) == {n for n in range(12) if scores[n] in (1, 2.5)}


def test_the_page_keeps_nothing_if_the_table_lacks_a_column(world):
    world.case(name="c0")
    form = {"typed": "unit, wrad", "cases": (io.BytesIO(b"case,unit,ward\nc0,ED,7"), "t.csv")}
    answer = world.client(world.member("manager")).post(f"{world.pages}/fields", data=form)
    assert "Its other columns: ward" in answer.text
    assert fields.of(world.project) == []


def test_a_name_that_a_later_table_gives_leaves_fields_and_notes(desk):
    fill(desk, route=["via zorblat", "walked in"])
    review.withhold(desk.case("c0"), Status.HELD, "ask zorblat first")
    assert tables_holding("zorblat") >= {"cases", "field_values"}
    fill(desk, keep=False, patient_name=["Zorblat", ""])
    assert tables_holding("zorblat") == set()
