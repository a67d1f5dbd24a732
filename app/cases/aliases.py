"""The keys under which a case can be found by what its source called it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from sqlalchemy import insert, select

from app.cases.identity import plain
from app.cases.models import Alias
from app.core import db
from app.core.chunks import in_chunks
from app.core.installation import current

#: Paths are compared by their last parts, since a table may start them from another folder.
DEPTH = 3
MOST_FOLDERS = 20
_ENDING = re.compile(r"\.(nii(\.gz)?|nrrd|nhdr|mh[ad]|zip|dcm)$")


def _parts(path: str) -> list[str]:
    parts = (_ENDING.sub("", part.strip()) for part in re.split(r"[/\\]", plain(path)))
    return [part for part in parts if part not in ("", ".")]


class AliasKeys:
    """Keys are numbers, and differ from project to project."""

    def __init__(self, project_id: int) -> None:
        self._secret = current().keys.derive(f"aliases:{project_id}")

    def _key(self, kind: str, *parts: str) -> int:
        text = "\0".join((kind, *parts)).encode(errors="surrogatepass")
        digest = hashlib.blake2b(text, key=self._secret, digest_size=8).digest()
        return int.from_bytes(digest, signed=True)

    def file_set(self, key: tuple[str, ...], fingerprint: int) -> int:
        return self._key("files", *key, str(fingerprint))

    def uid(self, value: str) -> int:
        return self._key("uid", value.strip())

    def study(self, study_hash: str) -> int:
        """For a case that is filed under several study UIDs."""
        return self._key("study", study_hash)

    def accession(self, value: str) -> int:
        return self._key("accession", plain(value))

    def tabled(self, value: str) -> int:
        """What a table of reads called a case that it made, to the letter."""
        return self._key("tabled", value)

    def of_files(self, names: Iterable[str], *, numbered_from: int | None = None) -> set[int]:
        """The keys of these files and of every folder above them.

        From depth `numbered_from`, a short number is taken for a series' or a slice's, and does not
        find the study on its own.
        """
        keys = set()
        for name in islice(names, MOST_FOLDERS):
            parts = _parts(name)
            for end in range(1, len(parts) + 1):
                numbered = numbered_from is not None and end > numbered_from
                first = 2 if numbered and re.fullmatch(r"\d{1,3}", parts[end - 1]) else 1
                depths = range(first, min(end, DEPTH) + 1)
                keys |= {self._key("path", *parts[end - depth : end]) for depth in depths}
                if end < DEPTH:
                    keys.add(self._key("whole", *parts[:end]))
        return keys

    def of_path(self, value: str) -> list[int]:
        """The keys that a table's path may have, the surest first."""
        parts = _parts(value)
        slice_file = len(parts) > 1 and plain(value).endswith(".dcm")
        return [
            key
            for path in ([parts, parts[:-1]] if slice_file else [parts])
            for key in (
                self._key("path", *path[-DEPTH:]),
                *(
                    self._key("whole", *path[-depth:])
                    for depth in range(min(len(path), DEPTH) - 1, 0, -1)
                ),
            )
        ]

    def of_value(self, value: str) -> list[int]:
        """The keys that a table's case column may stand for, the surest first."""
        return [self.tabled(value), self.uid(value), self.accession(value), *self.of_path(value)]


def cases_with(keys: Iterable[int]) -> dict[int, list[int]]:
    """The ids of the cases that have each key."""
    found = defaultdict(list)
    for chunk in in_chunks(set(keys), 5000):
        query = select(Alias.hash, Alias.case_id).where(Alias.hash.in_(chunk))
        for key, case_id in db.session().execute(query):
            found[key].append(case_id)
    return dict(found)


def add(case_id: int, keys: Iterable[int]) -> None:
    with db.writing() as session:
        new = set(keys).difference(session.scalars(select(Alias.hash).filter_by(case_id=case_id)))
        if new:
            session.execute(insert(Alias), [{"hash": key, "case_id": case_id} for key in new])
