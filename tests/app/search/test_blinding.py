"""A search is no way round blinding."""

import pytest

from app.adjudication import auditing
from app.cases.models import Series
from app.core import db
from app.gate import keys
from app.search.options import ON_ANSWERS, Search
from app.work import disclosures, leases, tasks
from app.work.models import Kind, Purpose

OPEN_TO_ALL = {
    *("site", "scanner", "sex", "min_age", "max_age", "min_thickness", "max_thickness"),
    *("field", "status", "held_series", "find", "limit"),
}
ASKED = {
    **{"finding": "bleed", "without": "bleed", "label": "any", "min_score": 0, "max_score": 1},
    **{"source": "decision", "contested": "false", "order": "score", "mask": "none"},
    **{"reader": "R1", "split": "test", "reserved": "false", "use": "live", "stage": "unread"},
}


def test_every_option_is_known_to_be_safe_or_not():
    assert Search.model_fields.keys() - OPEN_TO_ALL == set(ON_ANSWERS) == ASKED.keys()


@pytest.mark.parametrize("role", ["labeller", "study-reader"])
def test_a_manager_who_reads_is_refused_whatever_tells_of_answers(team, role):
    blind, case = team.client(team.member("manager", role)), team.agreed("subdural")
    step = {"case": case.name, "at": 1}
    for name, value in ASKED.items():
        query = {name: value}
        answers = [
            blind.get(f"{team.api}/cases", query_string=query),
            blind.get(f"{team.api}/search/table", query_string=query),
            blind.post(f"{team.api}/search/batch", query_string=query, json={"name": "b"}),
            blind.get(f"{team.pages}/cases", query_string=query),
            blind.get(f"{team.pages}/search/step", query_string=query | step),
            blind.post(f"{team.pages}/search/batch", query_string=query, data={"name": "b"}),
        ]
        assert {answer.status_code for answer in answers} == {403}, name


def test_what_they_are_shown_does_not_depend_on_answers_or_keys(team):
    blind = team.client(team.member("manager", "labeller"))
    read, keyed = team.case(), team.case()

    def everything():
        paths = [f"{team.api}/cases", f"{team.api}/search/table", f"{team.pages}/cases"]
        paths += [f"{at}/cases/{c.name}" for at in (team.api, team.pages) for c in (read, keyed)]
        lines = (line for path in paths for line in blind.get(path).text.splitlines())
        return [line for line in lines if "csrf" not in line]

    team.read(team.labellers[0], read, ["subdural"])
    before = everything()
    for labeller in team.labellers[1:]:
        team.read(labeller, read, ["subdural"])
    team.decide_in_full(read, "subdural")
    keys.curate(keyed, Purpose.GOLD, ["fracture"])
    assert everything() == before


def test_cases_whose_answers_are_shown_are_disclosed(team):
    both = team.member("analyst", "adjudicator")
    client = team.client(both)
    first, second, normal = team.agreed("fracture"), team.agreed("fracture"), team.agreed()

    def seen():
        return [c for c in (first, second, normal) if disclosures.has_seen(both.user_id, c.id)]

    team.rows(client, sex="F")
    team.rows(client)
    assert seen() == []
    client.get(f"{team.api}/cases?finding=fracture&per_page=1")
    assert seen() == [first]
    client.get(f"{team.pages}/search/step?finding=fracture&at=1&case={first.name}")
    assert seen() == [first, second]
    assert team.found(client, finding="fracture", find=normal.name) == []
    assert seen() == [first, second, normal]


def test_an_auditor_s_case_is_in_no_search_of_answers_until_they_have_answered(team):
    both, case = team.member("analyst", "adjudicator"), team.agreed("fracture")
    client = team.client(both)
    auditing.start(case.id)
    (task,) = db.session().query(tasks.Task).filter_by(kind=Kind.AUDIT)
    audit = leases.claim(task, both)
    for label in ("positive", "negative", "any"):
        assert team.found(client, finding="fracture", label=label, find=case.name) == []
    assert team.found(client) == team.found(finding="fracture") == [case.name]
    assert auditing.answer(audit, ["fracture"]).was_blind
    assert team.found(client, finding="fracture") == [case.name]


def test_an_analyst_cannot_tell_whose_pseudonym_is_whose(team):
    analyst, reader, case = team.client(team.member("analyst")), team.labellers[0], team.agreed()
    assert team.found(reader=reader.name) == [case.name]
    assert team.found(analyst, reader=reader.pseudonym.lower()) == [case.name]
    assert analyst.get(f"{team.api}/cases?reader={reader.name}").status_code == 404
    assert reader.name not in analyst.get(f"{team.pages}/cases").text


def test_a_held_series_has_no_thumbnail(team):
    case = team.case()
    with db.writing() as session:
        session.get_one(Series, case.primary_series_id).doubt = "It may show a name."
    assert team.manager.get(f"{team.api}/cases/{case.name}/thumbnail.png").status_code == 404
