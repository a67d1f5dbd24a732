import io
import json

import pytest
from sqlalchemy import func, select

from app.cases import cases
from app.cases.models import Case, Status
from app.core import db
from app.core.installation import current
from app.decisions import decisions
from app.decisions.models import Verdict
from app.reading import reads
from app.reading.models import Read
from app.scoring import importing, runs, scores
from app.scoring.models import CaseSummary
from app.work import tasks
from app.work.models import Kind

WIDE = (
    "name,R1:SDH,R1:Fracture,R2:SDH,R2:Fracture,R3:SDH,R3:Fracture\n007,1,0,1,0,1,\n7,0,0,0,1,0,0\n"
)


@pytest.fixture
def run(cli, tmp_path):
    def import_text(text, *options, status=0):
        (tmp_path / "reads.csv").write_text(text)
        result = cli(
            "import-reads", "head", tmp_path / "reads.csv", "--json", *options, status=status
        )
        return result.output if status else json.loads(result.stdout)

    return import_text


def row_of(world, name):
    return scores.of_case(cases.find(world.project, name)).row()


def count(model):
    return db.session().scalar(select(func.count()).select_from(model))


def test_a_table_makes_cases_and_what_it_did_not_ask_is_never_absent(world, run, cli):
    result = run(WIDE)
    assert (result["added"], result["new_cases"], result["readers"]) == (6, 2, 3)
    bleed, normal = row_of(world, "007"), row_of(world, "7")
    assert bleed["sdh"].positive
    assert bleed["bleed"].positive
    assert (bleed["fracture"].votes, normal["fracture"].ticks) == (2, 1)
    assert [normal[id_].score for id_ in ("edh", "atrophy", "bleed")] == [None] * 3
    case = cases.find(world.project, "7")
    summary = db.session().get(CaseSummary, case.id)
    assert (case.status, summary.is_complete, summary.contest) == (Status.NO_IMAGES, True, 0)
    assert all(read.member.user is None for read in reads.of_case(case))
    assert world.client(world.member("labeller")).post(f"{world.api}/next").status_code == 204
    assert json.loads(cli("consensus", "head", "--json").stdout)["reads"] == 6


def test_importing_again_changes_nothing_and_a_later_table_revises(world, run):
    run(WIDE)
    assert (run(WIDE)["unchanged"], count(Read), count(Case)) == (6, 6, 2)
    assert run("case,reader,finding,label\n007,R1,edh,1\n007,R1,fracture,1\n")["revised"] == 1
    (read,) = [r for r in reads.of_case(cases.find(world.project, "007")) if r.member.name == "R1"]
    assert (read.revision, read.findings) == (2, ("edh", "fracture", "sdh"))
    assert row_of(world, "007")["sdh"].votes == 3


def test_a_reader_in_other_capitals_revises_and_does_not_vote_twice(world, run):
    run(WIDE)
    done = run("case,reader,finding,label\n007,r1,sdh,0\n")
    assert (done["revised"], done["added"], row_of(world, "007")["sdh"].votes) == (1, 0, 3)


def test_imported_reads_share_a_panel_with_live_ones(world, panel, run):
    case = panel("sdh")
    run(f"case,reader,findings\n{case.name},ann,Subdural haematoma\n", "--asked", "all")
    task = tasks.find(case, Kind.PANEL)
    assert (task.wanted, task.taken, task.done) == (3, 2, 2)
    world.read(panel.labellers[1], case)
    run(f"case,reader,findings\n{case.name},bob,\n", "--asked", "all")
    assert (task.wanted, task.taken, task.done) == (4, 4, 4)
    assert row_of(world, case.name)["sdh"].ticks == 2
    decisions.record(case, world.member("adjudicator"), {"sdh": Verdict.PRESENT})
    refusal = run(f"case,reader,findings\n{case.name},bob,sdh\n", "--asked", "all", status=1)
    assert "adjudicated" in refusal


def test_a_list_says_what_a_table_of_positives_asked(world, run, tmp_path):
    table = "case,reader,findings\n1,ann,sdh\n1,bob,\n"
    assert "--asked" in run(table, status=1)
    (tmp_path / "asked.txt").write_text("sdh\nFracture\n")
    run(table, "--asked", tmp_path / "asked.txt")
    assert [row_of(world, "1")[id_].votes for id_ in ("sdh", "fracture", "edh")] == [2, 2, 0]


def test_source_identifiers_never_become_case_ids(world, run):
    uid = "1.2.840.113619.2.55.3.604688.1"
    for _ in range(2):
        run(f"case,reader,finding,label\n{uid},ann,sdh,1\n")
    (name,) = db.session().scalars(select(Case.name))
    assert "113619" not in name


def test_a_faulty_table_is_named_and_nothing_of_it_is_stored(world, run):
    start = "case,reader,finding,label\n1,ann,sdh,1\n"
    for last, words in {
        "2,ann,stroke,1": ["row 3", "'stroke'", "--skip-unknown"],
        "2,ann,sdh,maybe": ["row 3", "'maybe'"],
        "1,ann,sdh,0": ["two answers", "ann"],
    }.items():
        refusal = run(start + last, status=1)
        assert all(word in refusal for word in words)
    assert (count(Read), count(Case)) == (0, 0)
    assert run(start + "2,ann,stroke,1", "--skip-unknown")["skipped_findings"] == ["stroke"]


def test_the_page_and_the_api_import_and_show_scores(world):
    manager = world.client(world.member("manager"))
    assert "Nothing has been fitted" in manager.get(f"{world.pages}/consensus").text
    manager.post(
        f"{world.pages}/consensus/import", data={"table": (io.BytesIO(WIDE.encode()), "a.csv")}
    )
    world.run_jobs()
    assert "Added 6 reads" in manager.get(f"{world.pages}/consensus/import").text
    table = io.BytesIO(b"case,reader,findings\n8,R1,edh\n")
    job = manager.post(f"{world.api}/reads", data={"table": (table, "b.csv"), "asked": "edh;sah"})
    world.run_jobs()
    assert manager.get(f"{world.api}/jobs/{job.json['job']}").json["result"]["added"] == 1
    assert not list(current().store.sizes("uploads"))
    found = manager.get(f"{world.api}/cases/8/scores").json["findings"]
    assert (found["sah"]["votes"], found["sdh"]["score"]) == (1, None)
    assert manager.post(f"{world.api}/consensus").status_code == 202
    assert manager.get(f"{world.api}/consensus").json["reads"] == 7
    for view, shown in {"cases": "007", "findings": "Subdural", "readers": "Sensitivity"}.items():
        assert shown in manager.get(f"{world.pages}/consensus?view={view}").text
    assert "Not asked" in manager.get(f"{world.pages}/consensus/cases/007?all").text
    labeller = world.client(world.member("labeller"))
    for address in (f"{world.api}/cases/8/scores", f"{world.pages}/consensus/cases/8"):
        assert labeller.get(address).status_code == 403


def test_a_parent_named_alone_is_present_and_its_kinds_are_not_asked(world, run):
    run("case,reader,findings\n1,ann,bleed\n2,ann,\n", "--asked", "all")
    row = row_of(world, "1")
    assert row["bleed"].positive
    assert [row[id_].votes for id_ in ("sdh", "edh", "fracture")] == [0, 0, 1]


def test_cases_without_images_are_listed_by_doubt_and_parents_rate_their_readers(world, run):
    run("case,R1:SDH,R2:SDH,R3:SDH\nCT-1,1,1,1\nCT-2,1,1,0\nCT-3,0,0,0\n")
    manager = world.client(world.member("manager"))
    page = manager.get(f"{world.pages}/consensus").text
    assert page.index(">CT-2<") < min(page.index(">CT-1<"), page.index(">CT-3<"))
    assert runs.figures(runs.latest(world.project)).overall.votes.tolist() == [3, 3, 3]


def test_a_case_that_is_erased_during_an_import_gets_no_reads(world):
    def erase_one(_done, _total, step):
        if step == "Storing the reads":
            with db.writing():
                cases.find(world.project, "7").status = Status.ERASED

    result = importing.import_reads(world.project, WIDE.encode(), name="t.csv", progress=erase_one)
    assert result["added"] == 3
    assert set(db.session().scalars(select(Case.name).join(Read))) == {"007"}
