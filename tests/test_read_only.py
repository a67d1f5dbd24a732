"""The layout of the documented service: a user with no home, who cannot write to the program."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PACKAGES = ("app", "consensus", "migrations", "ontology", "radquorum")
WORK = """
import io, pkgutil
from importlib import import_module

from matplotlib.figure import Figure

import consensus
from app.factory import create_app

create_app()
# Numba looks for its cache when a function is defined.
for module in pkgutil.walk_packages(consensus.__path__, "consensus."):
    import_module(module.name)
from consensus.kernel import accumulate

assert accumulate.stats.cache_path is None, accumulate.stats.cache_path
Figure().savefig(io.BytesIO(), format="svg")
print(consensus.__file__)
"""


def test_it_works_with_nowhere_to_keep_a_cache(tmp_path):
    site, left_out = tmp_path / "site", shutil.ignore_patterns("frontend", "static", "__pycache__")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, site / package, ignore=left_out)
    shutil.copy(ROOT / "config.py", site)
    # Permissions do not bind root. A file where each folder would go binds everyone.
    for folder in {path.parent for path in site.rglob("*.py")}:
        (folder / "__pycache__").touch()
    settings = {"HOME": "/dev/null/home", "RADQUORUM_HOME": str(tmp_path / "data")}
    done = subprocess.run(
        [sys.executable, "-c", WORK], cwd=site, env=settings, capture_output=True, text=True
    )
    assert done.stdout.startswith(str(site)), done.stderr


def test_systemd_accepts_the_documented_units(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("No systemd-analyze; install systemd.")
    manual = (ROOT / "docs" / "deployment.md").read_text()
    units = dict(re.findall(r"```ini\n# /etc/systemd/system/(\S+)\n(.*?)```", manual, re.DOTALL))
    assert len(units) == 3
    for name, text in units.items():
        here = text.replace("/opt/radquorum/bin/radquorum", sys.executable)
        (tmp_path / name).write_text(here)
    command = ["systemd-analyze", "verify", "--man=no", *(tmp_path / name for name in units)]
    done = subprocess.run(command, capture_output=True, text=True)
    # A misspelt setting is only a warning.
    assert (done.returncode, "radquorum" in done.stderr) == (0, False), done.stderr
