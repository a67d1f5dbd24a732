from app.core import audit
from app.reading.panels import PanelSettings


def test_the_trail_is_in_words_and_its_filter_minds_no_letter_case(world):
    manager = world.client(world.member("manager", name="ann"))
    manager.post(f"{world.pages}/settings/panel", data={"reads": "2"})
    audit.record("release.frozen", "Été McA", world.project.id)
    title = PanelSettings.model_fields["reads"].title
    page = manager.get(f"{world.pages}/audit?actor=ANN&action=Settings changed&subject=Panel").text
    assert f">{title}: 2<" in page
    found = manager.get(f"{world.api}/audit?action=Release.Frozen&subject=été mca").json["events"]
    assert [event["subject"] for event in found] == ["Été McA"]


def test_an_action_has_the_words_of_the_pages_and_is_found_by_either_name(world):
    manager = world.client(world.member("manager"))
    audit.record("study.trained", "pilot", world.project.id, washout_days=28.0)
    page = manager.get(f"{world.pages}/audit").text
    assert ">Findings published<" in page
    assert ">Washout days: 28<" in page
    for action in ("Study definitions read", "study.trained"):
        found = manager.get(f"{world.api}/audit?action={action}").json["events"]
        assert [event["action"] for event in found] == ["study.trained"]
