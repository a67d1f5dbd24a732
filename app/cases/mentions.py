"""Finding a patient's files and ids in what imports have said, so that they can be struck out."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import aliased

from app.cases import identity, patients
from app.cases.aliases import AliasKeys
from app.cases.models import Alias, Case, ImportNotice, Origin, Status
from app.core import db
from app.core.models import Job

STRUCK = "(erased)"
STRUCK_MESSAGE = "This was about a patient who has been erased."

#: A shorter id would be found in row numbers and slices' names.
_WORDS = [re.compile(f"{letters}{{4,}}") for letters in (r"[\w.-]", r"[^\W_]", r"(?:[^\W_]|-)")]
_AT_ONCE = 5000


class Mentions:
    """Of some cases. A folder is theirs if no study that stays came from it."""

    def __init__(self, project_id: int, case_ids: Collection[int]) -> None:
        self._project_id, self._keys = project_id, AliasKeys(project_id)
        session, other = db.session(), aliased(Alias)
        shared = exists().where(
            other.hash == Alias.hash,
            other.case_id == Case.id,
            Case.id.not_in(case_ids),
            Case.status != Status.ERASED,
        )
        own = select(Alias.hash).where(Alias.case_id.in_(case_ids), ~shared)
        self._aliases = set(session.scalars(own))
        said = select(Origin.header_id, Origin.table_id, Origin.name_marks)
        rows = session.execute(said.where(Origin.case_id.in_(case_ids))).all()
        self._ids = {key for row in rows for key in row[:2] if key}
        self._names = {frozenset(row.name_marks) for row in rows if row.name_marks}
        self._scrubber = identity.scrubber()
        self._is_path = lru_cache(50_000)(self._find_path)
        self._is_id = lru_cache(50_000)(self._find_id)
        self._is_name = lru_cache(50_000)(self._find_name)

    def _find_path(self, path: str) -> bool:
        return not self._aliases.isdisjoint(self._keys.of_path(path))

    def _find_id(self, word: str) -> bool:
        codes = self._keys.uid(word), self._keys.accession(word), self._keys.tabled(word)
        is_theirs = patients.id_hash(self._project_id, word) in self._ids
        return is_theirs or not self._aliases.isdisjoint(codes)

    def _find_name(self, part: str) -> bool:
        marks = self._scrubber.name_marks([part]) if self._names else set()
        return any(len(name & marks) >= min(2, len(name)) for name in self._names)

    def are_in(self, text: str) -> bool:
        """Whether it is one of their paths, or has their name, id, UID or accession number."""
        parts = re.split(r"[/\\]", text)
        words = {word.strip(".") for pattern in _WORDS for word in pattern.findall(text)}
        return (
            any(self._is_path("/".join(parts[: end + 1])) for end in range(len(parts)))
            or any(map(self._is_id, words))
            or any(map(self._is_name, parts))
        )

    def struck_from(self, value: Any) -> Any:
        """A JSON value, without the texts that mention them."""
        if isinstance(value, dict):
            return {key: self.struck_from(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.struck_from(each) for each in value]
        # A refused file is listed as its name, a colon and the reason.
        named = isinstance(value, str) and any(map(self.are_in, value.split(": ")))
        return STRUCK if named else value

    def notices(self, *conditions: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
        """What to update the project's import notices with."""
        query = select(ImportNotice.id, ImportNotice.name, ImportNotice.message).join(Job)
        query = query.where(Job.project_id == self._project_id, *conditions)
        query, last = query.order_by(ImportNotice.id).limit(_AT_ONCE), 0
        in_message = lru_cache(1000)(self.are_in)
        while rows := db.session().execute(query.where(ImportNotice.id > last)).all():
            for last, name, message in rows:
                if self.are_in(name) or in_message(message):
                    kept = message == patients.STAYS_OUT
                    yield {
                        "id": last,
                        "name": STRUCK,
                        "message": message if kept else STRUCK_MESSAGE,
                    }
