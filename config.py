"""An installation's settings, read from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

DEFAULT_PORT = 8000


@dataclass(frozen=True)
class Config:
    home: Path
    database_url: str
    storage_url: str
    #: Where people reach the server. It starts printed links, and https turns on secure cookies.
    public_url: str

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Config":
        def setting(name: str, default: object) -> str:
            return environment.get(f"RADQUORUM_{name}") or str(default)

        home = Path(setting("HOME", user_data_path("radquorum"))).expanduser().resolve()
        return cls(
            home=home,
            database_url=setting("DATABASE_URL", f"sqlite:///{home / 'radquorum.db'}"),
            storage_url=setting("STORAGE_URL", home / "store"),
            public_url=setting("URL", f"http://127.0.0.1:{DEFAULT_PORT}").rstrip("/"),
        )

    def as_environment(self) -> dict[str, str]:
        return {
            "RADQUORUM_HOME": str(self.home),
            "RADQUORUM_DATABASE_URL": self.database_url,
            "RADQUORUM_STORAGE_URL": self.storage_url,
            "RADQUORUM_URL": self.public_url,
        }
