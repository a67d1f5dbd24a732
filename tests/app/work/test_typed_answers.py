"""What a program may rely on in the operations of the work itself: options, pages and dates."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from app.projects.ontologies import versions
from ontology import editing
from tests.localising import BLEED, Team, block


@pytest.fixture
def manager(world):
    return world.client(world.member("manager"))


def test_a_wrong_option_is_refused_by_name_and_changes_nothing(world):
    world.case()
    reader, other = (world.client(world.member("labeller")) for _ in range(2))
    for option, name in (("prefech=true", "prefech"), ("prefetch=perhaps", "prefetch")):
        refused = reader.post(f"{world.api}/next?{option}")
        assert (refused.status_code, list(refused.json["detail"]["query"])) == (422, [name])
    given = other.post(f"{world.api}/next").json
    url = f"/api/v1/assignments/{given['assignment']}"
    other.put(f"{url}/draft", json={"comment": "newer", "changed_at": 9})
    assert other.put(f"{url}/draft?unless_after=1.5", json={"changed_at": 2}).status_code == 422
    assert other.get(url).json["draft"] == {"comment": "newer", "changed_at": 9}


def test_flags_come_in_pages(world, manager):
    cases, reader = [world.case() for _ in range(3)], world.client(world.member("labeller"))
    for _ in cases:
        given = reader.post(f"{world.api}/next").json
        reader.post(f"/api/v1/assignments/{given['assignment']}/flag", json={"kind": "unreadable"})
    pages = [manager.get(f"{world.api}/flags?per_page=2&page={n}").json for n in (1, 2)]
    assert [page["has_next"] for page in pages] == [True, False]
    listed = [flag["case"] for page in pages for flag in page["flags"]]
    assert sorted(listed) == sorted(case.name for case in cases)


def test_a_page_of_mask_results_gives_each_case_its_own_readers(world):
    team, url, cases = Team(world), f"{world.api}/masks/results", []
    for number, width in enumerate((4, 8)):
        cases.append(team.positive())
        team.answer(0, block(width=width))
        assert len(team.manager.get(url).json["results"]) == number + 1
    wide, narrow = team.manager.get(f"{url}?finding={BLEED}&stage=open").json["results"]
    assert [narrow["case"], wide["case"]] == [case.name for case in cases]
    (one,), (other,) = narrow["readers"], wide["readers"]
    assert other["volume_ml"] == pytest.approx(2 * one["volume_ml"])
    assert team.manager.get(f"{url}?per_page=1").json == {"results": [wide], "has_next": True}
    assert team.manager.get(f"{url}?stage=finised").status_code == 422


def test_a_version_has_one_date_in_the_api_and_the_command(world, manager, cli):
    (version,) = manager.get(f"{world.api}/ontology/versions").json
    (printed,) = json.loads(cli("ontology", "versions", "head", "--json").stdout)
    published = datetime.fromisoformat(version["published_at"])
    assert datetime.fromisoformat(printed["published_at"]) == published
    age = datetime.now(UTC) - published
    assert timedelta(0) <= age < timedelta(days=1)


def test_a_tree_sent_as_yaml_is_published_and_its_rereads_give_their_url(world, manager):
    url = f"{world.api}/ontology"
    tree = editing.add(versions.tree(world.project), {"name": "New thing"})[0].to_yaml()
    sent = manager.put(f"{url}/draft", data=tree, content_type="application/yaml")
    assert [(each["kind"], each["id"]) for each in sent.json["changes"]] == [("added", "new_thing")]
    assert manager.post(f"{url}/versions", json={"signed_off_by": "A"}).status_code == 201
    ordered = manager.post(f"{url}/rereads", json={})
    assert (ordered.status_code, ordered.location) == (202, ordered.json["url"])
    assert manager.get(ordered.location).json["id"] == ordered.json["job"]
