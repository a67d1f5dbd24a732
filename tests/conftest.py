import gc
import os
import random
import secrets
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.workflow")
pytest_plugins = ["tests.compiled_once", "tests.databases", "tests.serving"]

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def seeded_chance(request, monkeypatch):
    """Gold, assessments and pseudonyms fall alike in each run. Tokens and keys stay random."""
    chance = random.Random(request.node.nodeid)
    monkeypatch.setattr(random.SystemRandom, "random", chance.random)
    monkeypatch.setattr(random.SystemRandom, "getrandbits", chance.getrandbits)
    monkeypatch.setattr(secrets, "randbits", chance.getrandbits)


@pytest.fixture(scope="session")
def reference_data():
    folder = Path(os.environ.get("RADQUORUM_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"No reference data at {folder}; set RADQUORUM_REFERENCE_DATA.")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


def pytest_collection_finish():
    """Each test makes an application, and a full collection would walk every module's objects."""
    gc.freeze()
    gc.set_threshold(20_000)
