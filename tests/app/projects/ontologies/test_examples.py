from app.cases import cases
from app.cases.models import Split, Status
from app.core import db


def test_an_example_is_open_to_members_and_leaves_live_work(world, manager):
    case = world.case(report="A private report.", patient="p")
    other = world.case(patient="p")
    labeller, url = world.client(world.member("labeller")), f"{world.api}/ontology/examples"
    body = {"finding": "Nodule", "case": case.name, "note": "Left apex."}
    assert labeller.post(url, json=body).status_code == 403
    example = f"{url}/{manager.post(url, json=body).json['id']}"
    (link,) = labeller.get(f"{world.api}/ontology").json["findings"][1]["examples"]
    assert "Left apex." in labeller.get(link["url"]).text
    shown = labeller.get(example).json["case"]
    assert (shown["report"], shown["related"]) == (None, [])
    assert labeller.get(shown["series"][0]["url"]).status_code == 200
    assert labeller.get(f"{example}/series/{other.primary_series_id}").status_code == 404
    given = labeller.post(f"{world.api}/next?prefetch=true").json
    assert (given["case"]["id"], given["upcoming"]) == (other.name, None)
    cases.set_status(case, Status.HELD)
    assert labeller.get(shown["series"][0]["url"]).status_code == 404
    cases.set_status(case, Status.READY)
    assert manager.delete(example).status_code == 204
    assert labeller.get(example).status_code == 404


def test_a_test_patient_is_never_an_example(world, manager):
    case = world.case()
    with db.writing():
        case.patient.split = Split.TEST
    body = {"finding": "nodule", "case": case.name}
    assert "testing" in manager.post(f"{world.api}/ontology/examples", json=body).json["message"]
