import pytest

from app.cases import rules

RULES = [
    "inclusion.min_age=18",
    "inclusion.max_thickness=1.5",
    "inclusion.modality=ct",
    "inclusion.no_contrast=true",
]
REASONS = [
    "",
    "The age is 9, and the minimum is 18.",
    "It was scanned with contrast.",
    "The modality is MR, not CT.",
    "Slices are 5 mm thick, and the maximum is 1.5.",
    "The age is not known, and the minimum is 18.",
]


@pytest.fixture
def mixed(desk):
    desk.study("adult", PatientID="1", geometry={"gaps": 1.5})
    desk.study("child", PatientID="2", PatientAge="009Y")
    desk.study("contrast", PatientID="3", ContrastBolusAgent="Iohexol")
    desk.study("mri", PatientID="4", Modality="MR")
    desk.study("thick", PatientID="5", geometry={"gaps": 5})
    desk.study("unknown", PatientID="6", PatientBirthDate=None)
    return desk


@pytest.mark.parametrize("at_once", [300, 0])
def test_rules_are_off_until_set_and_follow_every_change(mixed, world, monkeypatch, at_once):
    monkeypatch.setattr(rules, "FOLLOWS_AT_ONCE", at_once)
    assert mixed.run()["statuses"] == {"ready": 6}
    mixed.set(*RULES)
    world.run_jobs()
    assert [case["reason"] for case in mixed.listed()] == REASONS
    offered = world.client(world.member("labeller")).post(f"{world.api}/next?prefetch=true").json
    assert (offered["case"]["id"], offered["upcoming"]) == (mixed.case("adult").name, None)
    mixed.set("inclusion.min_age=")
    world.run_jobs()
    assert len(mixed.listed("--status", "ready")) == 3


@pytest.mark.parametrize("wanted", ["without", "with", "either"])
def test_a_case_says_whether_it_has_contrast_whichever_the_project_wants(desk, wanted):
    desk.set(f"primary.contrast={wanted}")
    desk.study("plain", PatientID="1")
    desk.study("enhanced", PatientID="2", ContrastBolusAgent="Iohexol")
    desk.run()
    assert (desk.case("plain").contrast, desk.case("enhanced").contrast) == (False, True)


def test_a_persons_choice_outlasts_rules_and_imports_until_it_is_undone(mixed, world):
    mixed.set(*RULES)
    assert mixed.run()["statuses"] == {"ready": 1, "excluded": 5}
    manager = world.client(world.member("manager"))

    def change(source, **changes):
        return manager.patch(f"{world.api}/cases/{mixed.case(source).name}", json=changes)

    assert change("adult", hold="Quillfeather is on the image").json["reason"].startswith("[name]")
    assert change("thick", release=True).json["status"] == "ready"
    assert change("thick", hold=" ").status_code == 422
    mixed.set("inclusion.min_age=17")
    table = mixed.table(["file", "age"], ["unknown", 50])
    summary = mixed.run(mixed.folder / "export", "--cases", table)
    assert summary["statuses"] == {"held": 1, "ready": 2, "excluded": 3}
    assert change("adult", release=True).json["status"] == "ready"
    assert change("thick", release=True).json["status"] == "excluded"
