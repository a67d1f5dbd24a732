"""What a kind needs of a case: the series that a question is answered on, and its masks."""

import re
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import select

from app.cases.cases import still_there
from app.cases.models import Case, Series
from app.core import db
from app.core.installation import current
from app.imaging.geometry import Geometry
from app.imaging.masks.mask import Mask, ProbabilityMap
from app.questions import objects
from app.questions.models import StoredMask
from app.questions.settings import LocalisationSettings
from ontology import Question
from radquorum.errors import InputError


class Named(NamedTuple):
    """A series, by the words of its description."""

    id: int
    words: frozenset[str]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.casefold()))


def shown_series(case_ids: Collection[int]) -> dict[int, list[Named]]:
    """Each case's series that labellers see: the primary one, and then the plainest names first."""
    query = select(
        *(Series.id, Series.case_id, Series.description, Case.frozen),
        (Series.id == Case.primary_series_id).label("is_primary"),
        (~Series.superseded & Series.doubt.is_(None)).label("is_current"),
    )
    rows = db.session().execute(query.join(Series.case).where(Case.id.in_(case_ids)))
    found = defaultdict[int, list[Named]](list)
    for row in sorted(rows, key=lambda r: (not r.is_primary, len(_words(r.description)), r.id)):
        if row.id in row.frozen["series"] if row.frozen else row.is_current:
            found[row.case_id].append(Named(row.id, _words(row.description)))
    return found


def series_named(name: str, among: Sequence[Named]) -> int | None:
    return next((each.id for each in among if _words(name) <= each.words), None)


class Context:
    """One case's. It looks nothing up until it is asked."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._new: dict[str, tuple[int, Mask | ProbabilityMap]] = {}
        self._geometries: dict[int, Geometry] = {}

    @cached_property
    def settings(self) -> LocalisationSettings:
        return LocalisationSettings.of(self.case.project)

    @cached_property
    def _shown(self) -> list[Named]:
        return shown_series([self.case.id])[self.case.id]

    def find_series(self, question: Question) -> int | None:
        if question.series:
            return series_named(question.series, self._shown)
        return self.case.primary_series_id

    def series_id(self, question: Question) -> int:
        if (found := self.find_series(question)) is None:
            raise InputError(f"This case has no series on which to answer {question.name}.")
        return found

    def geometry(self, series_id: int) -> Geometry:
        if series_id not in self._geometries:
            series = db.session().get_one(Series, series_id)
            self._geometries[series_id] = objects.geometry_of(series)
        return self._geometries[series_id]

    def mask(self, key: str) -> Mask:
        new = self._new.get(key)
        return new[1] if new and isinstance(new[1], Mask) else objects.mask_at(key)

    def keep(self, mask: Mask | ProbabilityMap, series_id: int) -> str:
        """The key that it will have once `storing` has put it in the store."""
        token = secrets.token_hex(16)
        self._new[key := f"masks/{token[:2]}/{token}"] = series_id, mask
        return key

    def drop(self, keys: Iterable[str]) -> None:
        """These were kept, and are not needed after all."""
        for key in keys:
            self._new.pop(key, None)

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Store what was kept, for a block that calls `register`. If it refuses, or fails because
        the case has been erased, they go again. After any other failure it may have committed."""
        for key, (_, mask) in self._new.items():
            current().store.put(key, mask.encode())
        try:
            yield
        except Exception as error:
            if self._new and (isinstance(error, InputError) or not still_there([self.case.id])):
                self.unstore()
            raise

    def unstore(self) -> None:
        """For a block that turned out to have nothing to register."""
        for key in self._new:
            current().store.delete(key)

    def register(self) -> None:
        """Name the objects in the database, which is how backups and erasures find them."""
        for key, (series_id, mask) in self._new.items():
            row = StoredMask(key=key, case_id=self.case.id, series_id=series_id)
            row.is_map = isinstance(mask, ProbabilityMap)
            db.session().add(row)
