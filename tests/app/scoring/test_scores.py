from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select, update

from app.cases import cases
from app.cases.models import Status
from app.core import db
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Verdict
from app.gate import keys
from app.projects.ontologies import versions
from app.reading import reads
from app.reading.panels import PanelSettings
from app.scoring import rewriting, runs, scores
from app.scoring.models import CaseSummary, ConsensusRun
from app.scoring.parameters import ConsensusSettings
from app.work import leases, tasks
from app.work.models import Kind, Purpose
from ontology import Finding, Ontology


def summary_of(case):
    return db.session().get(CaseSummary, case.id, populate_existing=True)


def row_of(case):
    return scores.of_case(case).row()


def test_scores_follow_the_votes_before_and_after_the_first_run(world, panel):
    case = panel("sdh fracture atrophy", "sdh fracture", "sdh")
    for fitted in (False, True):
        row, summary = row_of(case), summary_of(case)
        assert bool(summary.run_id) == fitted
        assert summary.positives == ("bleed", "sdh", "fracture")
        assert summary.contested == ("fracture", "atrophy")
        assert row["sdh"].score > row["fracture"].score > 0.5 > row["atrophy"].score
        assert (row["fracture"].votes, row["fracture"].ticks) == (3, 2)
        assert summary.expected_error == pytest.approx(sum(each.error for each in row.values()))
        assert summary.contest == summary.worst_error == row[summary.worst_finding].error
        assert summary.is_complete
        runs.refit(world.project)


def test_three_kinds_of_bleed_agree_on_a_bleed_and_a_decision_settles_it(world, panel):
    case = panel("sdh", "edh", "sah")
    assert summary_of(case).positives == ("bleed",)
    assert "bleed" in summary_of(case).contested
    verdicts = {"sdh": Verdict.PRESENT, "edh": Verdict.ABSENT, "sah": Verdict.INDETERMINATE}
    decisions.record(case, world.member("adjudicator"), verdicts)
    for _ in range(2):
        row = row_of(case)
        assert [row[id_].score for id_ in ("bleed", "sdh", "edh", "sah")] == [1, 1, 0, None]
        assert not row["fracture"].decided
        assert (summary_of(case).contest, summary_of(case).worst_finding) == (0, None)
        runs.refit(world.project)


def test_bulk_scores_equal_single_ones_and_a_kept_run_outlives_others(world, panel):
    made = [panel("sdh", "sdh atrophy", ""), panel("", "", "fracture"), panel("edh")]
    dropped, first = runs.refit(world.project), runs.refit(world.project)
    runs.keep(first)
    before = scores.of_project(world.project, first)
    assert [before.row(at) for at in range(3)] == [row_of(case) for case in made]
    ConsensusSettings.change(world.project, {"method": "majority"})
    world.run_jobs()
    assert row_of(made[0])["sdh"].score == pytest.approx(2 / 3)
    for _ in range(5):
        runs.refit(world.project)
    assert np.array_equal(scores.of_project(world.project, first).score, before.score)
    with pytest.raises(ConflictError, match="replaced"):
        scores.of_project(world.project, dropped)


def test_only_a_ready_case_with_enough_reads_is_queued(world, panel):
    case = panel("sdh", "")
    assert summary_of(case).worst_error > 0
    assert (summary_of(case).contest, summary_of(case).is_complete) == (0, False)
    world.read(panel.labellers[2], case)
    assert summary_of(case).contest > 0
    cases.set_status(case, Status.HELD)
    assert summary_of(case).contest == 0
    cases.set_status(case, Status.READY)
    assert summary_of(case).contest > 0


def test_a_larger_panel_reopens_the_case(world, panel):
    case = panel("sdh", "", "")
    assert summary_of(case).is_complete
    PanelSettings.change(world.project, {"reads": 4})
    assert not summary_of(case).is_complete
    world.read(world.member("labeller"), case)
    assert summary_of(case).is_complete


def test_an_excluded_reader_has_no_say(world, panel):
    case = panel("sdh")
    with db.writing():
        panel.labellers[0].excluded_because = "Ticks at random"
    run = runs.refit(world.project)
    assert (run.reads, summary_of(case).reads, summary_of(case).positives) == (0, 0, ())
    assert row_of(case)["sdh"].score is None


def test_a_read_that_arrives_during_a_refit_is_not_overwritten(world, panel):
    early, late = panel("sdh", ""), panel("sdh", "")

    def interrupt(done, total, stage):
        if stage != "Loading the reads":
            world.read(panel.labellers[2], early if stage == "Fitting" else late, ["sdh"])

    run = runs.refit(world.project, interrupt)
    assert run.reads == 4
    for case in (early, late):
        assert (summary_of(case).reads, summary_of(case).run_id) == (3, run.id)


def test_a_large_project_s_refit_rewrites_the_rows_that_are_off(world, panel, monkeypatch):
    monkeypatch.setattr(rewriting, "_BLOCK", 2)
    faults = [{}, {"positives": ()}, {"worst_error": 9.0}, {"is_ready": False}, {"reads": 4}]
    cases = [panel("sdh", "sdh", "") for _ in faults]
    first = runs.refit(world.project)
    right = [
        {name: getattr(summary_of(case), name) for name in fault}
        for case, fault in zip(cases, faults, strict=True)
    ]
    with db.writing() as session:
        for case, fault in zip(cases[1:], faults[1:], strict=True):
            session.execute(update(CaseSummary).filter_by(case_id=case.id).values(fault))

    second = runs.refit(world.project)

    assert [summary_of(case).run_id for case in cases] == [first.id] + [second.id] * 4
    for case, values in zip(cases, right, strict=True):
        for name, value in values.items():
            assert getattr(summary_of(case), name) == (
                pytest.approx(value, 0.02) if name == "worst_error" else value
            )


def test_a_worker_refits_when_reads_have_arrived_and_then_rests(world, panel, monkeypatch):
    def sweep():
        runs.refit_where_due()
        world.run_jobs()
        return len(db.session().scalars(select(ConsensusRun)).all())

    assert sweep() == 0
    panel("sdh")
    assert sweep() == 1
    panel("edh")
    assert sweep() == 1
    later = runs.now() + timedelta(hours=1)
    monkeypatch.setattr(runs, "now", lambda: later)
    assert (sweep(), sweep()) == (2, 2)


def test_gold_reads_are_history_and_never_votes(world, panel):
    case = panel("fracture", "")
    runs.refit(world.project)
    before = row_of(case)["fracture"].score
    for _ in range(6):
        keys.curate(gold := world.case(), Purpose.GOLD, [])
        reads.submit(leases.claim(tasks.find(gold, Kind.GOLD), panel.labellers[0]), ["fracture"])
    assert runs.refit(world.project).reads == 2
    assert row_of(case)["fracture"].score < before / 2


def test_a_changed_tree_never_falsifies_old_reads(world, panel):
    bleed, normal = panel("sdh", "sdh", "sdh"), panel("", "", "")
    runs.refit(world.project)
    old = versions.tree(world.project)
    kept = [replace(each, retired=each.id == "sdh") for each in old.findings]
    added = Finding("ivh", "Intraventricular", parent="bleed")
    versions.publish(world.project, Ontology(old.name, [*kept, added]))
    for _ in range(2):
        assert "sdh" not in row_of(bleed)
        assert row_of(bleed)["bleed"].positive
        assert row_of(normal)["ivh"].score is row_of(normal)["bleed"].score is None
        assert row_of(normal)["edh"].score < 0.1
        world.run_jobs()
    assert row_of(panel("", "", ""))["bleed"].score < 0.2
