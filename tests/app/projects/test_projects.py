import json

from app.home import checklist


def test_a_manager_makes_a_project_and_invites_people(world):
    manager = world.client(world.member("manager"))
    assert manager.post("/projects", data={"name": "Chest 2"}).status_code == 303
    invited = manager.post(
        "/projects/Chest 2/people", data={"name": "new", "role": "labeller"}, follow_redirects=True
    )
    assert "/invitation/" in invited.text
    listed = manager.get("/api/v1/projects/chest 2/members").json
    assert {"name": "new", "roles": ["labeller"], "gate": "pending"}.items() <= listed[1].items()


def test_the_open_tab_is_marked_in_a_project_with_a_space_in_its_name(world):
    manager = world.client(world.member("manager"))
    manager.post("/projects", data={"name": "Head CT"})
    for path in ("/projects/Head%20CT", "/projects/Head%20CT/people"):
        assert f'href="{path}" aria-current="page"' in manager.get(path).text


def test_the_checklist_waits_for_a_panel_and_an_adjudicator(world):
    def is_staffed():
        (step,) = (s for s in checklist.of(world.project).steps if "Each case needs 3" in s.why)
        return step.is_done

    for role in ("labeller", "labeller", "labeller", "adjudicator"):
        assert not is_staffed()
        world.member(role)
    assert is_staffed()


def test_separate_groups_need_a_recorded_exception(world, cli):
    cli("user", "add", "both")
    add = ("project", "add-member", "head", "both", "--role")
    cli(*add, "labeller")
    cli("project", "remove-member", "head", "both", "--role", "labeller")
    assert "separate groups" in cli(*add, "adjudicator", status=1).stderr
    cli(*add, "adjudicator", "--exception", "A team of two")
    trail = world.client(world.member("manager")).get(f"{world.api}/audit?action=member.excepted")
    assert trail.json["events"][0]["details"] == {"reason": "A team of two"}


def test_settings_are_checked_and_saved_together(world, cli):
    refused = cli("project", "settings", "head", "leases.minutes=5", "panel.reads=9", status=1)
    assert "Reads for each case" in refused.stderr
    saved = json.loads(cli("project", "settings", "head", "panel.reads=4", "--json").stdout)
    assert (saved["panel"]["reads"], saved["leases"]["minutes"]) == (4, 60)


def test_the_trail_says_who_viewed_and_labelled(world):
    case, labeller = world.case(), world.member("labeller")
    client = world.client(labeller)
    given = client.post(f"{world.api}/next").json
    client.put(f"/api/v1/assignments/{given['assignment']}/read", json={"findings": []})
    trail = world.client(world.member("manager")).get(f"{world.api}/audit?subject={case.name}")
    assert [(event["actor"], event["action"]) for event in trail.json["events"]] == [
        (labeller.name, "case.labelled"),
        (labeller.name, "case.viewed"),
    ]
