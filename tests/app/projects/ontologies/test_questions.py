"""Editing questions, and what labellers are then told."""

import html
import re

from app.projects.ontologies import acknowledgements, drafts, versions

SIZE = {"name": "Size", "kind": "number", "unit": "mm", "min": 0, "max": 30}
EDGE = {"name": "Edge", "kind": "choice", "options": ["Smooth", {"name": "Spiky", "value": "s"}]}


def asked(world, finding="nodule"):
    return [each.id for each in versions.tree(world.project)[finding].asked]


def test_a_new_question_is_news_and_a_changed_one_must_be_acknowledged(world, manager, publish):
    labeller = world.member("labeller")
    publish(("POST", "nodule/questions", SIZE), ("POST", "nodule/questions", EDGE))
    assert asked(world) == ["side", "size", "edge"]
    assert not acknowledgements.is_due(labeller)
    shown = world.client(labeller).get(f"{world.pages}/ontology").text
    assert "A number from 0 to 30 mm. Asked with the read." in shown
    assert "One choice: Smooth; Spiky." in shown
    acknowledgements.acknowledge(labeller, 2)

    publish(("PATCH", "nodule/questions/size", {"definition": "Longest.", "edit": "wording"}))
    assert (asked(world), acknowledgements.is_due(labeller)) == (["side", "size", "edge"], False)
    publish(("PATCH", "nodule/questions/size", {"unit": "cm", "max": 3}))
    assert (asked(world), acknowledgements.is_due(labeller)) == (["side", "size_v2", "edge"], True)
    assert world.client(labeller).post(f"{world.api}/next").status_code == 403


def test_calling_an_edit_wording_holds_only_for_the_definition_that_was_seen(
    world, manager, publish
):
    lesions = {"name": "Nodules", "kind": "lesions", "mark": "point"}
    publish(("POST", "nodule/questions", lesions), ("POST", "nodule/questions?of=nodules", SIZE))
    url = f"{world.api}/ontology/draft/findings/nodule/questions/size?of=nodules"
    assert not manager.patch(url, json={"definition": "Long.", "edit": "wording"}).json["undecided"]
    assert not manager.patch(url, json={"max": 40}).json["undecided"]
    assert manager.patch(url, json={"definition": "Short."}).json["undecided"] == ["nodule/nodules"]
    assert 'name="kind:nodule/nodules"' in manager.get(f"{world.pages}/ontology/draft/review").text
    body = {"signed_off_by": "Reviewer", "kinds": {"nodule/nodule": "meaning"}}
    assert manager.post(f"{world.api}/ontology/versions", json=body).status_code == 404
    body["kinds"] = {"nodule/nodules": "meaning"}
    assert manager.post(f"{world.api}/ontology/versions", json=body).status_code == 201
    assert asked(world) == ["side", "nodules_v2"]


def test_an_edit_that_breaks_a_rule_changes_nothing(world, manager):
    url = f"{world.api}/ontology/draft/findings"
    manager.post(f"{url}/nodule/questions", json=EDGE)
    manager.post(f"{url}/nodule/questions", json=SIZE | {"depends_on": "edge", "if_answer": ["s"]})
    before = drafts.of(world.project).tree
    for method, path, body, cause in [
        ("DELETE", "nodule/questions/edge", None, "depends on 'edge'"),
        ("POST", "nodule/questions", SIZE, "already used"),
        ("POST", "lung/questions", SIZE, "do not tick"),
        ("POST", "nodule/questions?of=edge", SIZE, "marks no lesions"),
        ("PATCH", "nodule/questions/sise", {}, "There are: edge, size"),
        ("PATCH", "nodule/questions/size", {"kind": "grade"}, "two options"),
    ]:
        assert cause in manager.open(f"{url}/{path}", method=method, json=body).json["message"]
    assert drafts.of(world.project).tree == before


def test_commands_edit_questions_and_a_restored_one_keeps_its_id(world, cli):
    def run(*words):
        cli("ontology", "question", words[0], "head", "Mass", *words[1:])
        cli("ontology", "publish", "head", "--signed-off-by", "Reviewer")
        return asked(world, "mass")

    grade = ("Stage", "--kind", "grade", "--option", "Early", "--option", "Late")
    assert run("add", *grade) == ["stage", "mask"]
    assert "? Stage. A grade: Early; Late." in cli("ontology", "show", "head").stdout
    assert run("remove", "stage") == ["mask"]
    assert run("add", *grade) == ["stage", "mask"]
    number = ("--kind", "number", "--min", "0", "--max", "4")
    assert run("edit", "stage", *number) == ["stage_v2", "mask"]


def test_a_draft_that_changes_nothing_does_not_wait_for_review(world, manager):
    url = f"{world.api}/ontology/draft/findings/nodule"
    manager.patch(url, json={"criticality": 2})
    assert "waits for review" in manager.get(world.pages).text
    manager.patch(url, json={"criticality": 4})
    assert "waits for review" not in manager.get(world.pages).text


def test_an_example_follows_a_change_of_meaning_and_says_so(world, manager, publish):
    def labels():
        findings = manager.get(f"{world.api}/ontology").json["findings"]
        return [link["label"] for each in findings for link in each.get("examples", ())]

    body = {"finding": "Nodule", "case": world.case().name}
    manager.post(f"{world.api}/ontology/examples", json=body)
    for id_ in ("nodule", "nodule_v2"):
        publish(("PATCH", id_, {"definition": f"Unlike {id_}.", "kind": "meaning"}))
        assert labels() == ["Example 1 (of its earlier meaning)"]
    labeller = world.client(world.member("labeller"))
    for page in ("ontology", "qualify/definitions"):
        assert "Example 1 (of its earlier meaning)" in labeller.get(f"{world.pages}/{page}").text
    manager.post(f"{world.api}/ontology/examples", json=body | {"finding": "nodule_v3"})
    assert labels() == ["Example 1"]


def test_a_stale_form_saves_nothing(world, manager):
    path = "ontology/draft/findings/nodule/questions"
    manager.post(f"{world.api}/{path}", json=SIZE)
    was = re.search('name="was" value="(.*?)"', manager.get(f"{world.pages}/{path}/size").text)
    form = SIZE | {"was": html.unescape(was[1]), "min": "1"}
    assert manager.post(f"{world.pages}/{path}/size", data=form).status_code == 303
    assert manager.post(f"{world.pages}/{path}/size", data=form | {"min": "2"}).status_code == 409
    assert drafts.of(world.project).tree["nodule"].question("size").min == 1
