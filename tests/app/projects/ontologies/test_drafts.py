import io
import json

import openpyxl

from app.projects.ontologies import drafts, versions
from tests.ontology.trees import CHEST


def test_a_new_definition_is_published_once_it_is_classed_and_signed(world, manager):
    url = f"{world.api}/ontology"

    def publish(**body):
        return manager.post(f"{url}/versions", json={"signed_off_by": "Reviewer"} | body)

    assert "same as the current" in publish().json["message"]
    nodule = f"{url}/draft/findings/nodule"
    seen = manager.patch(nodule, json={"definition": "Rounded.", "kind": "wording"}).json
    assert seen["undecided"] == []
    assert manager.patch(nodule, json={"definition": "Over 6 mm."}).json["undecided"] == ["nodule"]
    assert "wording or the meaning: nodule" in publish().json["message"]
    kinds = {"nodule": "meaning"}
    assert "changed since you saw it" in publish(kinds=kinds, digest=seen["digest"]).json["message"]
    assert publish(kinds=kinds, signed_off_by=" ").status_code == 422
    assert manager.get(url).json["version"] == 1
    assert publish(kinds={"nodule": "wording"}, note="Clearer").status_code == 201
    assert manager.get(url).json["findings"][1]["definition"] == "Over 6 mm."
    assert manager.get(f"{url}?version=1").json["findings"][1] == CHEST["nodule"].to_dict()
    record = manager.get(f"{url}/versions/2").json
    assert (record["signed_off_by"], record["note"]) == ("Reviewer", "Clearer")
    assert [(each["kind"], each["id"]) for each in record["changes"]] == [("wording", "nodule")]
    assert drafts.stored(world.project) is None
    for number, status in ((1, 200), (1, 409), (2, 409), (3, 404)):
        signed = manager.post(f"{url}/versions/{number}/sign-off", json={"signed_off_by": "Other"})
        assert signed.status_code == status


def test_a_spreadsheet_is_downloaded_edited_and_imported(world, manager, publish):
    url = f"{world.api}/ontology"
    assert manager.put(f"{url}/draft", json=manager.get(url).json).json["changes"] == []
    book = openpyxl.load_workbook(io.BytesIO(manager.get(f"{url}/file?format=xlsx").data))
    book.active["B3"] = "Lung nodule"
    book.active.delete_rows(4)
    book.active.append([None, "Cyst", "Lung"])
    book.save(file := io.BytesIO())
    sent = manager.put(f"{url}/draft", data={"file": (io.BytesIO(file.getvalue()), "t.xlsx")}).json
    changes = [(each["kind"], each["id"]) for each in sent["changes"]]
    assert changes == [("added", "cyst"), ("retired", "mass"), ("wording", "nodule")]
    publish()
    assert versions.tree(world.project)["mass"].retired


def test_emptied_groups_are_retired_and_unpublished_findings_leave_no_trace(world, publish):
    added = [("POST", "", {"name": "Slip"}), ("DELETE", "slip", None)]
    publish(*added, ("DELETE", "plaque", None), ("PATCH", "effusion", {"parent": None}))
    tree = versions.tree(world.project)
    assert ("slip" in tree, tree["pleura"].retired, tree.parents) == (False, True, ("lung",))


def test_wrong_edits_are_refused_and_only_managers_edit(world, manager):
    url = f"{world.api}/ontology"
    for body in ({"id": "x"}, {"parent": "nodule"}, {"name": ""}, {"name": 1}, {"kind": "x"}, []):
        assert manager.patch(f"{url}/draft/findings/lung", json=body).status_code == 422, body
    assert manager.delete(f"{url}/draft/findings/nothing").status_code == 404
    assert manager.get(f"{url}?version=x").status_code == 422
    assert manager.get(f"{url}/file?format=pdf").status_code == 422
    assert drafts.stored(world.project) is None
    for role in ("labeller", "adjudicator", "study-reader", "analyst"):
        client = world.client(world.member(role))
        assert "A round opacity" in client.get(f"{world.pages}/ontology").text
        assert client.get(f"{world.pages}/ontology/versions").status_code == 200
        assert client.get(f"{world.pages}/ontology/draft").status_code == 403
        assert client.delete(f"{url}/draft/findings/mass").status_code == 403


def test_the_tree_is_changed_by_command(world, cli, tmp_path):
    file = tmp_path / "tree.csv"
    cli("ontology", "export", "head", file)
    file.write_text(file.read_text().replace("3 mm", "6 mm").replace("Pleural fluid", "Fluid"))
    assert "over [-3-] {+6+} mm." in cli("ontology", "import", "head", file).stdout
    assert "--replace-draft" in cli("ontology", "import", "head", file, status=1).stderr
    signed = ("ontology", "publish", "head", "--signed-off-by", "Reviewer")
    assert "nodule, effusion" in cli(*signed, status=1).stderr
    cli(*signed, "--meaning", "nodule", "--wording", "all")
    changes = json.loads(cli("ontology", "diff", "head", "1", "--json").stdout)["changes"]
    assert [(c["kind"], c["id"]) for c in changes] == [
        ("meaning", "nodule_v2"),
        ("wording", "effusion"),
    ]
    assert "  Nodule (nodule_v2)" in cli("ontology", "show", "head").stdout
    assert len(json.loads(cli("ontology", "versions", "head", "--json").stdout)) == 2
    order = json.loads(cli("ontology", "reread", "head", "--json").stdout)
    assert order[0]["findings"] == ["nodule_v2"]
    cli("project", "create", "other", "--ontology", file)
    assert cli("ontology", "show", "other").stdout.startswith("Chest, version 1.")
