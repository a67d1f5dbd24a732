"""An installation's settings, read from the environment."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

from platformdirs import user_data_path

from radquorum.errors import InputError

DEFAULT_PORT = 8000


@dataclass(frozen=True)
class Provider:
    """An OpenID Connect provider, and how it knows this installation."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str
    #: Passwords are turned off.
    is_only_way: bool


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    #: TLS from the first byte, and not by STARTTLS.
    is_tls: bool
    user: str
    password: str = field(repr=False)
    sender: str

    @classmethod
    def at(cls, address: str, sender: str) -> "MailServer":
        try:
            url = urlsplit(address)
            port = url.port or {"smtp": 25, "smtps": 465}.get(url.scheme)
        except ValueError:
            url, port = urlsplit(""), None
        is_bare = not (url.path.strip("/") or url.query or url.fragment)
        if not (url.scheme in ("smtp", "smtps") and url.hostname and port and is_bare):
            raise InputError(
                "RADQUORUM_SMTP_URL must look like smtp://HOST:587 or smtps://USER:PASSWORD@HOST. "
                "In a password, write / as %2F, ? as %3F and # as %23."
            )
        if not re.fullmatch(r"[!-~]+@[!-~]+", sender) or re.search(r'[<>,;"()]', sender):
            raise InputError("RADQUORUM_SMTP_FROM must be one address, like labels@example.org.")
        user, password = unquote(url.username or ""), unquote(url.password or "")
        return cls(url.hostname, port, url.scheme == "smtps", user, password, sender)


@dataclass(frozen=True)
class Config:
    home: Path
    database_url: str = field(repr=False)
    storage_url: str
    #: Where people reach the server. It starts printed links, and https turns on secure cookies.
    public_url: str
    #: How long a running job may be silent before its worker is taken for dead.
    job_silence: timedelta
    metrics_token: str = field(repr=False)
    provider: Provider | None
    mail_server: MailServer | None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Config":
        def setting(name: str, default: object = "") -> str:
            return environment.get(f"RADQUORUM_{name}", "").strip() or str(default)

        def address(name: str, default: str = "") -> str:
            value = setting(name, default).rstrip("/")
            if value and not value.startswith(("http://", "https://")):
                raise InputError(f"RADQUORUM_{name} must start with https:// or http://.")
            return value

        silence, only = setting("JOB_SILENCE", 60), setting("OIDC_ONLY", "false").lower()
        if not (silence.isdecimal() and 2 <= int(silence) <= 3600):
            raise InputError("RADQUORUM_JOB_SILENCE must be a number of seconds, from 2 to 3600.")
        if only not in ("true", "1", "false", "0"):
            raise InputError("RADQUORUM_OIDC_ONLY must be true or false.")
        client = address("OIDC_ISSUER"), setting("OIDC_CLIENT_ID"), setting("OIDC_CLIENT_SECRET")
        provider, is_only_way = None, only in ("true", "1")
        if all(client):
            name = setting("OIDC_NAME", urlsplit(client[0]).hostname)
            provider = Provider(*client, name, is_only_way)
        elif any(client) or is_only_way:
            raise InputError(
                "OpenID Connect needs all of RADQUORUM_OIDC_ISSUER, RADQUORUM_OIDC_CLIENT_ID and "
                "RADQUORUM_OIDC_CLIENT_SECRET."
            )
        home = Path(setting("HOME", user_data_path("radquorum"))).expanduser().resolve()
        store, public = setting("STORAGE_URL"), address("URL", f"http://127.0.0.1:{DEFAULT_PORT}")
        if "://" in store and not store.startswith(("s3://", "file://")):
            raise InputError("RADQUORUM_STORAGE_URL must be a folder, or s3://BUCKET/PREFIX.")
        if public.count("/") > 2:
            raise InputError("RADQUORUM_URL can have no path. Give the server its own host name.")
        sender = setting("SMTP_FROM", f"radquorum@{urlsplit(public).hostname}")
        return cls(
            home=home,
            database_url=setting("DATABASE_URL", f"sqlite:///{home / 'radquorum.db'}"),
            storage_url=store or str(home / "store"),
            public_url=public,
            job_silence=timedelta(seconds=int(silence)),
            metrics_token=setting("METRICS_TOKEN"),
            provider=provider,
            mail_server=MailServer.at(url, sender) if (url := setting("SMTP_URL")) else None,
        )

    def as_environment(self) -> dict[str, str]:
        """What a worker needs in order to open the same installation."""
        return {
            "RADQUORUM_HOME": str(self.home),
            "RADQUORUM_DATABASE_URL": self.database_url,
            "RADQUORUM_STORAGE_URL": self.storage_url,
            "RADQUORUM_URL": self.public_url,
            "RADQUORUM_JOB_SILENCE": str(self.job_silence.seconds),
        }
