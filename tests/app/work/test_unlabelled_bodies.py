"""`curl -d` calls JSON a form, and other programs call it text."""

import pytest


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "text/plain"])
def test_json_under_another_name_is_read_and_checked(world, kind):
    world.case()
    reader = world.client(world.member("labeller"))
    url = f"/api/v1/assignments/{reader.post(f'{world.api}/next').json['assignment']}"
    reader.put(f"{url}/draft", data='{"comment": "a = b & c"}', content_type=kind)
    for wrong in (r'{"comment": "\u0000"}', "[" * 100_000 + r'"\u0041"'):
        assert reader.put(f"{url}/draft", data=wrong, content_type=kind).status_code == 422
    assert reader.get(url).json["draft"] == {"comment": "a = b & c"}
