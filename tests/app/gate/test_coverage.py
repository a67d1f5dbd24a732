import json

from app.cases.models import Split
from app.core import db
from app.gate import results, suggestions
from app.projects.ontologies import versions
from app.work import disclosures
from ontology import Finding, Ontology, parse_yaml
from tests.qualifying import TREE


def test_a_pass_says_how_much_it_covered_wherever_it_is_shown(school, world, cli):
    school.keys("assessment", *["sdh"] * 5)
    school.keys("practice", "edh fracture")
    school.set("gate", practice_cases=0)
    labeller = school.labeller()
    attempt = labeller.sit()
    assert (attempt["findings_covered"], attempt["findings_in_tree"]) == (1, 4)
    assert "covered 1 of 4 findings" in labeller.client.get(f"{world.pages}/qualify").text
    reader = f"/dashboard/readers/{labeller.member.id}"
    for page in ("/", "/people", "/training", "/dashboard/readers", reader):
        shown = school.manager.get((world.pages + page).rstrip("/"), follow_redirects=True)
        assert "1 of 4 findings" in shown.text, page
    assert "1 of 4 findings" in school.manager.get(f"{world.api}/members").text
    [row] = json.loads(cli("quality", "attempts", "head", "--json").stdout)
    assert (row["outcome"], row["findings_covered"]) == ("passed", 1)
    listed = json.loads(cli("training", "coverage", "head", "--json").stdout)
    assert [(row["finding"], row["practice"], row["assessment"]) for row in listed] == [
        *(("sdh", 0, 5), ("edh", 1, 0), ("fracture", 1, 0), ("atrophy", 0, 0))
    ]


def test_a_pass_follows_a_corrected_key_and_a_tree_that_grows(school, world):
    first, *_ = school.keys("assessment", *["sdh"] * 5)
    labeller = school.labeller()
    labeller.sit()
    corrected = {"use": "assessment", "findings": ["edh"]}
    school.manager.put(f"{world.api}/keys/{first.name}", json=corrected)
    assert labeller.status["gate_note"].startswith("F1 0.80")
    tree = versions.tree(world.project)
    versions.publish(world.project, Ontology(tree.name, [*tree.findings, Finding("cyst", "Cyst")]))
    world.run_jobs()
    assert "covered 2 of 5 findings" in labeller.status["gate_note"]
    assert len(results.attempts(labeller.member)) == 1


def test_suggested_cases_each_add_findings_and_are_never_for_testing(school, world, cli):
    school.keys("assessment", "atrophy")
    crowd = [world.member("labeller") for _ in range(3)]
    answers = ("atrophy", "sdh", "sdh fracture atrophy", "sdh edh fracture")
    *_, best, tested = made = [world.case() for _ in answers]
    for case, answer in zip(made, answers, strict=True):
        for member in crowd:
            world.read(member, case, answer.split())
    unread = world.case(report="No fracture. A small extradural collection.")
    with db.writing():
        tested.patient.split = Split.TEST
    by_report = {"case": unread.name, "adds": ["edh"], "source": "report"}
    expected = [{"case": best.name, "adds": ["fracture", "sdh"], "source": "labels"}, by_report]
    assert json.loads(cli("training", "suggest", "head", "--json").stdout) == expected
    assert school.manager.get(f"{world.api}/key-suggestions").json == expected
    assert school.manager.get(f"{world.api}/key-suggestions?use=x").status_code == 422

    adjudicator = world.member("adjudicator")
    assert world.client(adjudicator).get(f"{world.api}/key-suggestions").json == [by_report]
    assert not disclosures.has_seen(adjudicator.user_id, best.id)


def test_a_project_with_no_cases_is_told_what_to_do(school, world):
    assert "Import cases" in school.manager.get(f"{world.pages}/training/coverage").text


def test_a_report_suggests_whole_names_that_it_does_not_deny():
    reports = {
        "Left SUBDURAL\nhaematoma; skull fracture": {"sdh", "fracture"},
        "No fracture or\nsubdural. Atrophy (mild).": {"atrophy"},
        "Pseudoatrophy, fractured.": set(),
        "": set(),
    }
    assert suggestions.mentioned(parse_yaml(TREE), list(reports)) == list(reports.values())
