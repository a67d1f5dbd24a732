"""A little disk space, kept for the commands that are needed once the data disk is full.

SQLite cannot even be read without room for its log's index.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

FILE, SIZE = "reserve", 1 << 20


def keep(home: Path) -> None:
    with suppress(OSError):
        if not (home / FILE).exists() and shutil.disk_usage(home).free > 4 * SIZE:
            (home / FILE).write_bytes(os.urandom(SIZE))  # Zeros take no room where disks compress.


def give_up_if_full(home: Path) -> None:
    if shutil.disk_usage(home).free < SIZE:
        (home / FILE).unlink(missing_ok=True)
