"""The parts that one data folder's processes share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flask import current_app
from huey import Huey
from sqlalchemy import Engine

from app.core.keys import Keys
from app.core.storage import Store
from config import Config


@dataclass(frozen=True)
class Installation:
    config: Config
    engine: Engine
    keys: Keys
    store: Store
    queue: Huey
    #: Does what follows from some events. See `app.core.events`.
    follow: Callable[[Sequence[object]], None]


def current() -> Installation:
    installation: Installation = current_app.extensions["installation"]
    return installation
