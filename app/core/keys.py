"""The installation's one secret, and everything derived from it."""

import hmac
import os
import re
import secrets
import tempfile
from base64 import urlsafe_b64encode
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet

from app.core.storage import sync
from radquorum.errors import InputError

KEY_FILE = "secret.key"


class Keys:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._cipher = Fernet(urlsafe_b64encode(self.derive("encryption")))
        self.fingerprint = self.derive("fingerprint").hex()[:32]

    @classmethod
    def in_folder(cls, home: Path) -> "Keys":
        """Read the folder's key, generating it on first use."""
        path = home / KEY_FILE
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=home) as draft:
                draft.write(secrets.token_hex(32))
                draft.flush()
                os.fsync(draft.fileno())
                # A link never replaces, so processes that start together settle on one key.
                with suppress(FileExistsError):
                    os.link(draft.name, path)
            sync(home)
        if not re.fullmatch(rb"[0-9a-fA-F]{64}", written := path.read_bytes().strip()):
            raise InputError(
                f"{path} is damaged. Replace it with the {KEY_FILE} of a backup or another machine."
            )
        return cls(bytes.fromhex(written.decode()))

    def derive(self, use: str) -> bytes:
        """A 32-byte key for one use, which says nothing about the others."""
        return hmac.digest(self._secret, use.encode(), "sha256")

    def hash(self, kind: str, value: str) -> str:
        """A keyed hash, 32 hex digits. Equal values of different kinds hash differently."""
        message = value.encode(errors="surrogatepass")
        return hmac.digest(self.derive(f"hash:{kind}"), message, "sha256").hex()[:32]

    def encrypt(self, data: bytes) -> str:
        return self._cipher.encrypt(data).decode()

    def decrypt(self, token: str) -> bytes:
        return self._cipher.decrypt(token)
