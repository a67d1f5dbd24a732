"""Screenshots for someone to look at, kept when `RADQUORUM_TEST_PICTURES` names a folder."""

import os
from pathlib import Path


def picture(page, name):
    if folder := os.environ.get("RADQUORUM_TEST_PICTURES"):
        page.screenshot(path=Path(folder, f"{name}.png"))
