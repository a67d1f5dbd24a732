import pytest

from app.projects import settings
from radquorum.errors import InputError
from tests.world import World

OWN = "/api/v1/me/viewing"


def test_a_projects_windows_are_read_as_people_write_them(world):
    client = world.client(world.member("study-reader"))
    first = client.get(f"{world.api}/viewing").json["windows"][0]
    assert first == {"name": "Brain", "width": 80, "centre": 40}
    text = " Lung 1500 / \N{MINUS SIGN}600;\nPhase 2 350.5/50,"
    settings.section("viewing").change(world.project, {"windows": text})
    assert client.get(f"{world.api}/viewing").json["windows"] == [
        {"name": "Lung", "width": 1500, "centre": -600},
        {"name": "Phase 2", "width": 350.5, "centre": 50},
    ]
    for text, why in {
        "Lung": "'Lung' is not a name, a width and a level",
        "Lung -600/1500": "Lung needs a width of at least 1 and then a level",
        "Lung 1/1, lung 2/2": "the same name",
        ",": "give 1 to 9",
        ", ".join(f"W{n} 1/1" for n in range(10)): "give 1 to 9",
    }.items():
        with pytest.raises(InputError, match=why):
            settings.section("viewing").change(world.project, {"windows": text})


def test_a_readers_own_follow_them_and_a_change_leaves_the_rest_alone(app, world):
    reader, colleague = world.member("labeller"), world.member("labeller")
    here, there = world.client(reader), world.client(reader)
    fossa = {"name": "Fossa", "width": 120, "centre": 40}
    here.patch(OWN, json={"layout": "four", "add_window": fossa | {"width": 9}})
    there.patch(OWN, json={"panel_width": 500, "add_window": fossa | {"name": "Other"}})
    here.patch(OWN, json={"add_window": fossa | {"name": " Fossa "}})
    for _ in range(2):
        there.patch(OWN, json={"remove_window": "Other"})
    own = {"layout": "four", "panel_width": 500, "windows": [fossa]}
    assert here.get(f"{world.api}/viewing").json["own"] == own
    assert here.patch(OWN, json={"panel_width": None}).json == own | {"panel_width": None}

    untouched = {"layout": "single", "panel_width": None, "windows": []}
    assert world.client(colleague).get(f"{world.api}/viewing").json["own"] == untouched
    assert here.get(f"{World(app, name='other').api}/viewing").status_code == 404

    for wrong in ({"layout": "nine"}, {"panel_width": 5}, {"add_window": fossa | {"name": " "}}):
        assert here.patch(OWN, json=wrong).status_code == 422
    answers = [here.patch(OWN, json={"add_window": fossa | {"name": f"{n}"}}) for n in range(20)]
    assert len(answers[-2].json["windows"]) == 20
    assert "Remove one first" in answers[-1].json["message"]
