import secrets

import pytest

from app.core.keys import KEY_FILE
from config import Config
from radquorum.errors import InputError


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STORAGE_URL", "memory:///"),
        ("STORAGE_URL", "https://store.example.org/bucket"),
        ("URL", "labels.example.org"),
        ("URL", "https://example.org/labels"),
        ("JOB_SILENCE", "1m"),
        ("OIDC_CLIENT_ID", "alone"),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"RADQUORUM_{name}"):
        Config.from_environment({f"RADQUORUM_{name}": value})


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_wrong_or_lost_key_is_named(settings, command, tmp_path):
    settings |= {"RADQUORUM_HOME": tmp_path}
    assert f"no {KEY_FILE}" in command(settings, "check", status=1)["said"]
    for key, said in (("", "damaged"), ("abc", "damaged"), (secrets.token_hex(32), "not the key")):
        (tmp_path / KEY_FILE).write_text(key)
        assert said in command(settings, "check", status=1)["said"]
