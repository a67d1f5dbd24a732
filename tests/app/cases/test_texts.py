"""What becomes of a case's texts and notes: withholding, striking, and scrubbing after upgrades."""

import re

import pytest
from sqlalchemy import select, text

from app.cases import identity, listing, material, rescrubbing, review, words
from app.cases.models import Series, Status
from app.cases.text_models import ProjectWords
from app.core import db
from app.core.columns import Base
from app.reading import flags
from app.reading.models import Concern
from app.work import drafts, leases, tasks
from app.work.models import Kind
from tests.app.cases.importing import said

CHINESE = "患者林雨桐，头痛。"


def tables_holding(word):
    return {
        name
        for name in Base.metadata.tables
        for row in db.session().execute(text(f'SELECT * FROM "{name}"'))
        if re.search(
            f"(?<![a-z0-9]){word}(?![a-z0-9])", str(row).lower()
        )  # Not within a ciphertext.
    }


def shown(case):
    return material.describe(case, material.View.FROZEN, str)


@pytest.mark.parametrize("way", ["table", "typed", "cleared"])
def test_a_report_that_cannot_be_checked_waits_for_what_the_manager_supplies(desk, world, way):
    desk.study("a")
    table = desk.table(["accession", "report", "question"], ["ACC-a", CHINESE, "Fall"])
    (message,) = said(desk.run(desk.folder / "export", "--cases", table), "failed").values()
    assert "Han script" in message
    assert "patient_name" in message
    case = desk.case("ACC-a")
    assert (shown(case)["report"], shown(case)["question"]) == ("", "Fall")
    assert tables_holding("雨桐") == set()
    assert words.withheld_by_script(world.project) == {"Han": 1}

    assert review.name_patient(case, "Lin Yutong") == ["Han"]
    review.strike(case, "王医生")
    assert shown(case)["report"] == ""
    if way == "table":
        desk.run("--cases", desk.table(["accession", "patient_name"], ["ACC-a", "林雨桐"]))
    elif way == "typed":
        assert review.name_patient(case, "林雨桐") == []
    else:
        words.change(world.project, clear_scripts=["han"])
        world.run_jobs()
    expected = CHINESE if way == "cleared" else "患者[name]，头痛。"
    assert desk.shown("ACC-a")["report"] == expected
    assert words.withheld_by_script(world.project) == {}


@pytest.mark.parametrize("way", ["later study", "manager", "table"])
def test_a_name_that_a_patient_gains_leaves_their_earlier_texts(desk, way):
    desk.study("a", PatientName="Quillfeather^Hope")
    rows = [["ACC-a", "Ask for rose or brook."]]
    more = {"InstitutionName": "Elsewhere", "PatientBirthDate": None}
    if way != "later study":
        desk.study("b", PatientName="Quillfeather^Rose", **more)
        rows += [["ACC-b", "Ask for hope or brook."]]
    desk.run(desk.folder / "export", "--cases", desk.table(["accession", "report"], *rows))
    review.withhold(desk.case("ACC-a"), Status.HELD, "rose rang")
    assert tables_holding("rose") >= {"cases"}

    if way == "later study":
        desk.study("b", PatientName="Quillfeather^Rose")
        desk.run()
    elif way == "manager":
        both = [desk.case(name).patient.name for name in ("ACC-a", "ACC-b")]
        desk.cli("duplicates", "head", "--same", *both)
    else:
        desk.run("--cases", desk.table(["accession", "patient"], ["ACC-a", "77"], ["ACC-b", "77"]))
    first = desk.case("ACC-a")
    assert (first.report, first.status_note) == ("Ask for [name] or brook.", "[name] rang")
    assert tables_holding("rose") == tables_holding("hope") == set()


def test_strike_reaches_every_note_of_the_patient_and_no_one_else_s(world):
    cases = [world.case(patient="1", report="In the orchard") for _ in range(4)]
    other = world.case(patient="2", report="Near an orchard")
    reader, typed = world.member("labeller"), "the orchard is named"
    world.read(reader, cases[0], comment=typed)
    flagged, skipped, drafted = (leases.claim(tasks.of(c, Kind.PANEL), reader) for c in cases[1:])
    flags.raise_flag(flagged, Concern.IDENTITY, typed, cases[1])
    flags.skip(skipped, typed)
    drafts.save(drafted, {"findings": ["orchard_sign"], "comment": typed}, None)
    review.change(cases[0], hold=typed)
    assert tables_holding("the orchard") == {"cases", "reads", "flags", "assignments"}

    review.strike(cases[0], "Orchard")
    assert tables_holding("the orchard") == set()
    assert drafted.draft == {"findings": ["orchard_sign"], "comment": "the [name] is named"}
    assert (cases[3].report, other.report) == ("In the [name]", "Near an orchard")
    assert identity.scrub(cases[2], typed) == "the [name] is named"


def test_texts_from_before_an_upgrade_are_never_shown_unscrubbed(world):
    old = "Seen by Dr Okafor. No bleed."
    case = world.case(patient="1", report=old, question=CHINESE)
    world.case(patient="1", report=old)
    read = world.read(world.member("labeller"), case)
    with db.writing() as session:
        read.comment = session.scalar(select(Series).limit(1)).description = old
        session.add(ProjectWords(project_id=world.project.id, revision=1))

    new = "Seen by Dr [name]. No bleed."
    before = shown(case)
    assert (before["report"], before["question"]) == (new, "")
    assert (before["related"][0]["report"], before["series"][0]["description"]) == (new, new)

    rescrubbing.sweep()
    world.run_jobs()
    assert shown(case) == before
    assert listing.details(case)["report"] == read.comment == new
    assert tables_holding("okafor") == tables_holding("雨桐") == set()
    assert not words.state(world.project)["scrubbing"]
    review.name_patient(case, "林雨桐")
    assert shown(case)["question"] == "患者[name]，头痛。"
