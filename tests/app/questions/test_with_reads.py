"""Answers that come with a read: storing, amending, topping up, and asking what is new."""

import pytest
from sqlalchemy import select

from app.cases.models import Series
from app.core import db
from app.core.installation import current
from app.projects.ontologies import versions
from app.quality import exclusion
from app.questions import agreement, finals
from app.questions.models import Answer, MaskDraft, StoredMask
from app.reading.models import Read
from app.workflow import aligning
from tests.adjudicating import Adjudicator
from tests.interrupting import before_write, done_twice
from tests.questioning import BEST, CAUSE, GRADE, SHIFT, SIGNS, TILTED, Answerers, runs, tree

ALL = [GRADE, SHIFT, CAUSE, SIGNS, BEST]
USUAL = {"fisher": "3", "shift": 6, "cause": "trauma", "signs": ["spot", "swirl"], "best": 2}


def asked(work):
    return [[each["id"] for each in target["questions"]] for target in work["targets"]]


def test_a_projects_first_case_comes_out_as_most_of_its_readers_say(app):
    team = Answerers(app, tree(bleed=ALL))
    others = {"fisher": "2", "shift": 6.5, "best": 3}, {"shift": 30, "signs": None}
    case = team.read_by_all("bleed", USUAL, *(USUAL | each for each in others))
    found = team.values(case)
    assert found.pop("shift") == pytest.approx(6.3, abs=0.4)
    assert found.pop("best")["centre"] == pytest.approx(
        TILTED.to_patient([2, 19.5, 23.5]), abs=1e-3
    )
    assert found == {"fisher": "3", "cause": "trauma", "signs": ["swirl", "spot"]}
    assert [team.take(number) for number in range(3)] == [None] * 3
    rows = {row.question: row for each in team.finals(case).values() for row in each.rows()}
    assert rows["shift"].low < rows["shift"].number < rows["shift"].high
    assert (rows["signs"].value, rows["signs"].votes, rows["best"].slice) == ("swirl;spot", 2, 2)
    events = team.manager.get(f"{team.world.api}/events?kind=case.answered").json["events"]
    assert [each["subject"] for each in events] == [case.name]
    (shown,) = team.manager.get(f"{team.world.api}/cases/{case.name}/answers").json
    assert (shown["final"]["best"], shown["readers"][2]["answers"]["signs"]) == (2, None)
    for path in ("masks", "masks/results", f"masks/results/{case.name}/bleed"):
        assert "Fisher" in team.manager.get(f"{team.world.pages}/{path}").text

    other = {"fisher": "1", "shift": 0, "cause": "other", "best": None}
    found = team.values(team.read_by_all("bleed", other, other, other))
    assert (found["shift"], found["signs"], found["best"]) == (0, "not-applicable", "cannot-tell")
    names = {(each.question, each.name) for each in agreement.of_project(team.world.project)}
    assert {
        ("fisher", "Weighted kappa"),
        ("shift", "ICC(2,1)"),
        ("cause", "Fleiss' kappa"),
    } <= names


def test_a_read_with_a_bad_answer_is_refused_whole(app):
    team = Answerers(app, tree(bleed=ALL))
    team.case()
    assignment = team.open_read(0)
    without = {id_: each for id_, each in USUAL.items() if id_ != "signs"}
    for ticked, given, why in (
        ("bleed", USUAL | {"fisher": 3}, "Bleed. Fisher: give one of 1, 2, 3, 4."),
        ("bleed", USUAL | {"shift": 41}, "from 0 to 40 mm"),
        ("bleed", USUAL | {"shift": True}, "from 0 to 40 mm"),
        ("bleed", USUAL | {"signs": "spot"}, "give a list"),
        ("bleed", USUAL | {"signs": [["spot"]]}, "give a list"),
        ("bleed", USUAL | {"best": 6}, "from 0 to 5"),
        ("bleed", USUAL | {"cause": "other"}, "Signs is asked only if Cause is trauma"),
        ("bleed", USUAL | {"colour": "red"}, "takes no colour"),
        ("bleed", without, "Signs: give an answer"),
        ("fracture", USUAL, "is not ticked"),
    ):
        body = {"findings": [ticked], "answers": {"bleed": given}}
        assert why in team.call(0, "PUT", assignment, "read", body, 422)["message"]
    assert db.count(select(Read)) == db.count(select(Answer)) == 0


@pytest.mark.parametrize(("grade", "status"), [("2", 200), ("3", 409)])
def test_a_submit_that_is_undone_and_overtaken_by_another_window_is_compared(app, grade, status):
    clot = {"id": "clot", "name": "Clot", "kind": "mask", "when": "read"}
    team = Answerers(app, tree(bleed=[GRADE, clot]))
    team.case()
    at = team.open_read(0)

    def send(fisher, status):
        body = {"findings": ["bleed"], "answers": {"bleed": {"fisher": fisher, "clot": runs()}}}
        team.call(0, "PUT", at, "read", body, status)

    with done_twice(), before_write(app, lambda: send("2", 200), number=2):
        send(grade, status)
    assert db.session().scalars(select(Answer)).one().contents["fisher"] == "2"
    assert len(list(current().store.sizes("masks"))) == 1


def test_answers_are_drafted_repeated_and_amended_with_their_read(app):
    clot = {"id": "clot", "name": "Clot", "kind": "mask", "when": "read"}
    team = Answerers(app, tree(bleed=[GRADE, clot]))
    team.case()
    at, slot = team.open_read(0), "mask?finding=bleed&question=clot"
    team.call(0, "PUT", at, "draft", {"findings": ["bleed"], "answers": {"bleed": {"fisher": "2"}}})
    team.call(0, "PUT", at, "draft", {"answers": {"a": [[[[[[[[[1]]]]]]]]]}}, 422)
    team.call(0, "PATCH", at, slot, {"paint": runs()})
    team.call(0, "PATCH", at, "mask?finding=bleed&question=fisher", {"paint": runs()}, 422)
    assert team.call(0, "GET", at, "questions")["masks"][0]["mask"] == runs()
    first = {"findings": ["bleed"], "answers": {"bleed": {"fisher": "2", "clot": runs()}}}
    for _ in range(2):
        assert team.call(0, "PUT", at, "read", first)["revision"] == 1
    assert (db.count(select(StoredMask)), db.count(select(MaskDraft))) == (1, 0)
    second = {"findings": ["bleed"], "answers": {"bleed": {"fisher": "2", "clot": runs(30)}}}
    team.call(0, "PUT", at, "read", second, 409)
    team.call(0, "PATCH", at, slot, {"paint": runs(30)}, 409)
    team.call(0, "PATCH", at, f"{slot}&amending=true", {"paint": runs(30)})
    assert team.call(0, "GET", at, "questions")["masks"][0]["mask"] == runs(30, width=12)
    team.call(0, "PUT", at, "read", second | {"replaces": 1})
    team.call(0, "PUT", at, "read", {"findings": ["bleed", "fracture"], "replaces": 2})
    assert team.call(0, "GET", at, "questions")["own"] == second["answers"]
    assert len(list(finals.readers_answers(team.world.project))) == 2
    team.call(0, "PUT", at, "read", {"findings": [], "replaces": 3})
    assert list(finals.readers_answers(team.world.project)) == []


def test_too_few_answers_are_topped_up_by_someone_who_gave_none(app):
    team = Answerers(app, tree(bleed=[GRADE]))
    case = team.case()
    team.read(0, bleed={"fisher": "3"})
    team.read(1, bleed={"fisher": "3"})
    team.read(2)
    assert (team.values(case), team.take(0), team.take(1)) == ({"fisher": "unfinished"}, None, None)
    team.give(2, {"fisher": "3"})
    team.fuse()
    assert team.finals(case)["fisher"].figures["votes"] == 3
    team.decide(case, "present", "bleed")
    exclusion.order(team.readers[0], "Careless")
    team.world.run_jobs()
    assert (team.values(case), team.take(1)) == ({"fisher": "unfinished"}, None)
    whys = [each["why"] for each in team.manager.get(f"{team.world.api}/stuck").json]
    assert any("other answers that no labeller here can give" in why for why in whys)
    exclusion.order(team.readers[0], None)
    team.world.run_jobs()
    assert team.values(case) == {"fisher": "3"}


def test_only_a_new_question_is_asked_again_and_only_where_it_applies(app):
    team = Answerers(app, tree(bleed=[CAUSE]))
    hurt, other = (team.read_by_all("bleed", *[{"cause": c}] * 3) for c in ("trauma", "other"))
    versions.publish(team.world.project, tree(bleed=[CAUSE, SIGNS]))
    assert team.values(other) == {"cause": "other", "signs": "not-applicable"}
    assert team.values(hurt) == {"cause": "trauma", "signs": "unfinished"}
    for number in range(3):
        target = team.give(number, {"signs": ["level"]})
        assert [(each["id"], each["depends_on"]) for each in target["questions"]] == [
            ("signs", None)
        ]
        assert team.take(number) is None
    team.fuse()
    for questions in ([CAUSE], [CAUSE, SIGNS]):  # Retired, and brought back.
        versions.publish(team.world.project, tree(bleed=questions))
    assert (team.values(hurt)["signs"], team.take(0)) == (["level"], None)
    assert aligning.out_of_line(team.world.project) == []


def test_a_new_meaning_is_acknowledged_before_it_is_asked(app):
    team = Answerers(app, tree(bleed=[GRADE]))
    case = team.read_by_all("bleed", *[{"fisher": "2"}] * 3)
    modified = [GRADE | {"id": "fisher_v2"}, GRADE | {"retired": True}]
    versions.publish(team.world.project, tree(bleed=modified))
    assert team.values(case) == {"fisher_v2": "unfinished"}
    assert "acknowledge" in team.take(0)["message"]
    assert case.name in team.manager.get(f"{team.world.api}/stuck").json[0]["cases"]
    team.clients[0].post(f"{team.world.api}/ontology/versions/2/acknowledgement")
    assert asked(team.take(0)) == [["fisher_v2"]]


def test_a_page_that_was_open_while_a_question_was_retired_still_submits(app):
    later = [each | {"when": "after"} for each in (GRADE, SHIFT)]
    team = Answerers(app, tree(bleed=later))
    case = team.read_by_all("bleed")
    assert asked(team.take(0)) == [["fisher", "shift"]]
    versions.publish(team.world.project, tree(bleed=[later[0], later[1] | {"retired": True}]))
    team.give(1, {"fisher": "2"})
    team.give(0, {"fisher": "2", "shift": 3})
    team.give(2, {"fisher": "2"})
    team.fuse()
    assert team.values(case) == {"fisher": "2"}
    versions.publish(team.world.project, tree(bleed=later))
    assert asked(team.take(0)) == [["shift"]]


def test_a_question_is_asked_on_its_own_series_or_not_at_all(app):
    team = Answerers(app, tree(infarct=[BEST | {"series": "dwi"}, GRADE]))
    bare = team.read_by_all("infarct", *[{"fisher": "1"}] * 3)
    assert team.values(bare) == {"best": "no-series", "fisher": "1"}
    case = team.case()
    with db.writing() as session:
        primary = session.get_one(Series, case.primary_series_id)
        same = {"modality": "MR", "key": primary.key, "index": primary.index}
        session.add_all(Series(case=case, description=d, **same) for d in ("DWI_ADC map", "Ax DWI"))
    work = team.clients[0].post(f"{team.world.api}/next").json
    names = {each["id"]: each["description"] for each in work["case"]["series"]}
    questions = team.call(0, "GET", work["assignment"], "questions")["findings"]["infarct"]
    assert [names[each["series"]] for each in questions] == ["Ax DWI", "Axial"]
    for number in range(3):
        team.read(number, infarct={"fisher": "1", "best": 4})
    team.fuse()
    (row,) = team.finals(case)["best"].rows()
    assert db.session().get_one(Series, row.series_id).description == "Ax DWI"


def test_an_answer_that_most_readers_could_not_give_is_adjudicated(app):
    team = Answerers(app, tree(bleed=[GRADE]))
    case = team.read_by_all("bleed", {"fisher": "2"}, {"fisher": None}, {"fisher": None})
    judge = Adjudicator(team.world)
    sheet = judge.next()
    assert sheet["dispute"]["reasons"] == [{"id": "unsure", "text": "Most readers could not tell"}]
    judge.decide(sheet, answers={"fisher": None})
    assert team.values(case) == {"fisher": "cannot-tell"}
