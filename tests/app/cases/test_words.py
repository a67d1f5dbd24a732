import json

from app.cases import words
from tests.app.cases.test_texts import tables_holding

REPORTS = {
    "a": "No bleed. Later, zorblat came. On Quenzar since spring.",
    "b": "No bleed, as zorblat said. A flerbish lesion.",
}


def imported(desk):
    for name in REPORTS:
        desk.study(name, PatientID=name)
    rows = [[f"ACC-{name}", report] for name, report in REPORTS.items()]
    desk.run(desk.folder / "export", "--cases", table := desk.table(["accession", "report"], *rows))
    return table


def test_a_manager_strikes_rare_words_in_bulk_and_they_are_never_stored(desk, world):
    table, url = imported(desk), f"{world.api}/words"
    manager = world.client(world.member("manager"))
    rare = manager.get(url).json["rare"]
    assert [(each["word"], each["cases"]) for each in rare] == [("flerbish", 1), ("zorblat", 2)]
    assert rare[1]["excerpt"][:2] == ["No bleed. Later, ", "zorblat"]

    assert manager.patch(url, json={"strike": ["Zorblat"], "keep": ["flerbish"]}).status_code == 200
    struck = "No bleed, as [name] said. A flerbish lesion."
    assert desk.shown("ACC-b")["report"] == struck
    assert manager.get(url).json["scrubbing"]
    world.run_jobs()
    assert desk.run("--cases", table)["failed"] == 0
    assert desk.case("ACC-b").report == struck
    assert tables_holding("zorblat") == set()
    answer = manager.get(url).json
    assert (answer["rare"], answer["kept"], answer["scrubbing"]) == ([], ["flerbish"], False)


def test_a_kept_word_comes_back_with_the_table_and_goes_when_it_is_no_longer_kept(desk):
    table = imported(desk)
    assert "On [name] since" in desk.case("ACC-a").report
    listed = json.loads(desk.cli("words", "head", "--keep", "Quenzar", "--json").stdout)
    assert listed["kept"] == ["quenzar"]
    desk.run("--cases", table)
    assert "On Quenzar since" in desk.case("ACC-a").report
    assert "flerbish" in desk.cli("words", "head", "--unkeep", "quenzar").stdout
    assert "On [name] since" in desk.case("ACC-a").report


def test_a_change_that_makes_no_sense_is_refused_whole(world):
    manager = world.client(world.member("manager"))
    for change in (
        {},
        {"strike": ["abc"], "keep": ["ABC"]},
        {"keep": ["abc"], "strike": ["x"]},
        {"keep": ["a" * 61]},
        {"keep": ["abc"], "clear_scripts": ["Klingon"]},
    ):
        assert manager.patch(f"{world.api}/words", json=change).status_code in (400, 422)
    assert words.state(world.project) == {"kept": [], "withheld_by_script": {}, "scrubbing": False}
