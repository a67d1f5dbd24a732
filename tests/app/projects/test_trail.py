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
