"""A search says of a case what a release says."""

import csv
import io
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select

from app.core import db
from app.scoring import runs, scores
from app.search import labels
from app.search.models import LabelIndex

LEAVES = ("subdural", "epidural", "fracture")


@pytest.fixture
def indexed(team, monkeypatch):
    """Refits, and lets the worker index the project as it would a large one."""
    monkeypatch.setattr(labels, "FEW", 2)

    def refit():
        runs.refit(team.project)
        labels.store_where_due()
        team.run_jobs()

    return refit


def stored():
    return db.session().scalars(select(LabelIndex)).all()


def fill(team, number, rng):
    for _ in range(number):
        truth = rng.random(3) < 0.4
        ticks = [np.compress(truth ^ (rng.random(3) < 0.2), LEAVES).tolist() for _ in range(3)]
        case = team.answered(ticks)
        if rng.random() < 0.4:
            verdict = rng.choice(["present", "absent", "indeterminate"])
            team.decide(case, **{str(rng.choice(LEAVES)): str(verdict)})


def assert_agrees(team, out):
    for finding in ("bleed", *LEAVES):
        soft, source = out.column("labels", finding), out.column("sources", finding)
        score = {case: float(value) for case, value in soft.items() if value}
        contested = {row["case"] for row in out.rows("contested") if row["finding"] == finding}
        bound = round(float(np.median(list(score.values()))), 4)
        for options, wanted in [
            ({}, {case for case in score if score[case] > 0.5}),
            ({"label": "negative"}, {case for case in score if score[case] <= 0.5}),
            ({"label": "none"}, soft.keys() - score.keys()),
            ({"min_score": bound}, {case for case in score if score[case] >= bound}),
            ({"max_score": bound}, {case for case in score if score[case] <= bound}),
            ({"contested": "true"}, contested),
        ]:
            assert set(team.found(finding=finding, **options)) == wanted, (finding, options)
        rows = team.rows(finding=finding, label="any", order="score")
        assert {row["id"]: row["source"] or "" for row in rows} == source
        told = {row["id"]: row["score"] for row in rows if row["label"]}
        assert told == pytest.approx(score, abs=5.1e-5)
        assert list(told.values()) == sorted(told.values(), reverse=True)
    assert set(team.found(contested="true")) == {row["case"] for row in out.rows("contested")}


def test_every_option_on_labels_agrees_with_a_release(team, indexed):
    fill(team, 14, np.random.default_rng(3))
    out = team.export()
    assert not stored()
    assert_agrees(team, out)
    labels.store_where_due()
    team.run_jobs()
    assert len(stored()) == 5
    assert_agrees(team, out)


def test_too_few_readers_give_no_label_but_a_decision_does(team):
    thin, decided = (team.answered([["subdural"]] * 2) for _ in range(2))
    unread, clear = team.case(), team.agreed()
    team.decide(decided, subdural="present")
    assert team.found(finding="Subdural") == team.found(finding="bleed") == [decided.name]
    assert team.found(finding="subdural", label="none") == [thin.name, unread.name]
    assert team.found(label="negative") == team.found(source="consensus") == [clear.name]
    assert team.found(label="positive") == team.found(source="decision") == [decided.name]


def test_findings_combine_and_doubt_orders_them(team):
    both, only = team.agreed("subdural", "fracture"), team.agreed("subdural")
    split = team.answered([["subdural"], ["subdural"], []])
    assert team.found(finding=["subdural", "fracture"]) == [both.name]
    assert team.found(finding="bleed", without="fracture", contested="false")[0] == only.name
    assert team.found(finding="subdural", label="any", order="doubt", limit=1) == [split.name]


def test_only_what_came_after_the_index_is_scored(team, indexed, monkeypatch):
    kept, overturned = team.agreed("fracture"), team.agreed("fracture")
    late = team.answered([["fracture"]] * 2)
    indexed()
    team.read(team.labellers[2], late, ["fracture"])
    team.decide(overturned, fracture="absent")
    scored, of_cases = [], scores.of_cases
    monkeypatch.setattr(scores, "of_cases", lambda *a: scored.extend(a[1]) or of_cases(*a))
    assert team.found(finding="fracture") == [kept.name, late.name]
    assert scored == [overturned.id, late.id]


def test_an_index_of_other_rules_is_not_used(team, indexed, cli):
    for _ in range(3):
        team.agreed("fracture")
    indexed()
    cli("project", "settings", "head", "panel.reads=4")
    assert team.found(finding="fracture") == []


def test_an_earlier_fit_serves_a_page_briefly_and_a_command_never(team, indexed, cli, monkeypatch):
    fill(team, 6, np.random.default_rng(1))
    indexed()
    before = team.rows(finding="fracture", label="any")
    cli("project", "settings", "head", "consensus.method=majority")
    runs.refit(team.project)
    assert team.rows(finding="fracture", label="any") == before
    printed = cli("cases", "head", "--finding", "fracture", "--label", "any", "--json").stdout
    monkeypatch.setattr(labels, "_PATIENCE", timedelta())
    assert team.rows(finding="fracture", label="any") == team.app.json.loads(printed) != before


def test_erasing_a_patient_drops_the_index(team, indexed, cli):
    gone, *others = (team.agreed("fracture") for _ in range(4))
    indexed()
    cli("erase", "head", gone.name, "--yes")
    assert not stored()
    assert team.found(finding="fracture") == [case.name for case in others]


def test_a_project_with_no_reads_has_no_labels(team, monkeypatch):
    case = team.case()
    assert team.found(finding="bleed") == []
    monkeypatch.setattr(labels, "_MANY", 0)
    assert team.found(label="none") == [case.name]


def test_a_download_is_the_whole_result_and_text_stays_text(team):
    case = team.agreed("fracture", site="=1+1")
    team.agreed()
    answer = team.manager.get(f"{team.api}/search/table?finding=fracture")
    (row,) = csv.DictReader(io.StringIO(answer.text))
    assert (row["case"], row["label"], row["site"]) == (case.name, "positive", "'=1+1")
    empty = team.manager.get(f"{team.api}/search/table?finding=epidural")
    assert empty.text.startswith("case,patient,")
