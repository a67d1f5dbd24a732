"""A series of which the import is unsure reaches nobody until a manager releases it."""

import pytest

from app.cases import material
from app.imaging.volume import Volume
from tests.app.cases.importing import said
from tests.app.imaging.test_joining import piece, write_as_one
from tests.app.imaging.test_lettering import stamped
from tests.dicom_files import small_head, write_series

SHORT = {"NumberOfSeriesRelatedInstances": 99}


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


def test_a_held_primary_series_holds_its_case_until_it_is_released(desk, world, manager):
    desk.study("a", **SHORT)
    summary = desk.run()
    case, labeller = desk.case("ACC-a"), world.client(world.member("labeller"))
    url = f"{world.api}/cases/{case.name}"
    assert summary["statuses"] == desk.run()["statuses"] == {"held": 1}
    assert case.name in next(iter(said(summary, "held").values()))
    assert labeller.post(f"{world.api}/next").status_code == 204
    images = f"{url}/series/{case.primary_series_id}"
    assert manager.get(images).status_code == 200
    assert world.client(world.member("analyst")).get(images).status_code == 404

    desk.set("inclusion.min_age=18")
    assert manager.patch(url, json={"hold": "Asked the site"}).json["reason"] == "Asked the site"
    assert "declares 99" in manager.patch(url, json={"release": True}).json["reason"]
    only = manager.patch(url, json={"leave_out_series": case.primary_series_id})
    assert only.status_code == 409
    desk.cli("case", "head", case.name, "--release")
    again = manager.patch(url, json={"release_series": case.primary_series_id})
    assert again.json["status"] == "ready"
    assert desk.run()["statuses"] == {"ready": 1}
    assert labeller.post(f"{world.api}/next").status_code == 200


def test_another_held_series_is_shown_to_no_reader_and_can_be_left_out(desk, world, manager):
    desk.study("a", (15, 8, 8))
    head = small_head(3, 256, gaps=5)
    head.pixels[1] = stamped(head.pixels[1], "DOE^JANE 1957")
    write_series(desk.folder / "export" / "a", head, AccessionNumber="ACC-a", SeriesNumber=3)
    desk.study("b")
    assert desk.run()["statuses"] == {"ready": 2}
    (listed,) = desk.listed("--held-series")
    url = f"{world.api}/cases/{listed['id']}"
    (held,) = (each for each in manager.get(url).json["series"] if each["held"])
    assert "Slice 2 seems to have text" in held["held"]
    for view in (material.View.FROZEN, material.View.EVERYTHING):
        assert held["id"] not in material.series_ids(desk.case("ACC-a"), view)
    assert held["id"] not in material.series_ids(desk.case("ACC-b"), material.View.WITH_HELD)
    assert manager.patch(url, json={"primary": held["id"]}).status_code == 409
    other = f"{world.api}/cases/{desk.case('ACC-b').name}"
    assert manager.patch(other, json={"release_series": held["id"]}).status_code == 404

    desk.cli("case", "head", listed["id"], "--leave-out-series", held["id"])
    assert manager.patch(url, json={"release_series": held["id"]}).status_code == 409
    assert (desk.run()["held"], desk.listed("--held-series")) == (0, [])
    assert len(manager.get(url).json["material"]["series"]) == 1


def test_a_mended_export_replaces_a_held_series(desk):
    head, folder = small_head(), desk.folder / "export"
    raw = Volume(head.pixels + 1024, head.geometry)
    write_series(folder, raw, RescaleIntercept=None)
    assert desk.run()["statuses"] == {"held": 1}
    write_series(folder, raw, RescaleIntercept=-1024)
    assert desk.run()["statuses"] == {"ready": 1}
    assert [each["hounsfield"] for each in desk.shown("ACC5510387")["series"]] == [True]


def test_a_case_that_was_included_against_the_rules_is_held_for_a_new_series(desk):
    desk.set("inclusion.min_age=80")
    desk.study("a", geometry={"gaps": 5})
    desk.run()
    desk.cli("case", "head", desk.case("ACC-a").name, "--release")
    desk.study("a", (20, 8, 8), SeriesNumber=3, **SHORT)
    assert desk.run()["statuses"] == {"held": 1}


def test_neither_a_thin_map_nor_a_piece_is_the_primary_series(desk):
    desk.study("a", (4, 8, 8), {"gaps": 5})
    desk.study("a", (20, 8, 8), SeriesNumber=3, SeriesDescription="Head 1.0", RescaleType="Z_EFF")
    write_as_one(desk.folder / "export" / "b", piece(0, 28, 2.5), piece(72, 6, tilt=10))
    assert desk.run()["statuses"] == {"ready": 2}
    assert desk.case("ACC-a").thickness == 5
    shown = desk.shown("ACC5510387")["series"]
    assert [each["description"] for each in shown if each["primary"]] == ["Head (joined)"]


def test_a_held_series_is_in_no_export_whatever_its_case_s_status(desk):
    desk.study("a", **SHORT)
    desk.run()
    name, out = desk.case("ACC-a").name, desk.folder / "out"
    desk.cli("case", "head", name, "--exclude", "It shows a name")
    refused = desk.cli("images", "head", out, "--status", "excluded", status=1)
    assert f"{name}: Its series is held" in refused.output
    assert not list(out.iterdir())

    desk.cli("case", "head", name, "--release-series", desk.case("ACC-a").primary_series_id)
    desk.cli("images", "head", out, "--status", "excluded")
    assert [path.name for path in out.iterdir()] == [f"{name}.nii.gz"]
