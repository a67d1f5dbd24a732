"""Cases that came with reads and no images, and which of an import's studies they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from app.cases.aliases import AliasKeys
from app.cases.models import Case, Origin, Status
from app.core import db
from app.imaging.study_header import StudyHeader
from app.imaging.survey import StudyFiles


class Waiting:
    """Reads on the wrong images are wrong labels, so a path counts only if it is one study's."""

    def __init__(self, project_id: int, studies: list[StudyFiles]) -> None:
        self._keys = AliasKeys(project_id)
        self._cases: dict[int, set[int]] = defaultdict(set)
        query = (
            select(Case.id, Case.name, Origin.source)
            .outerjoin(Origin)
            .where(Case.project_id == project_id, Case.status == Status.NO_IMAGES)
        )
        for case_id, name, source in db.session().execute(query):
            for key in self._keys.of_value((source or {}).get("tabled", name)):
                self._cases[key].add(case_id)
        # With one study, the folder that was given is the study's own. With more, it holds them.
        self._series_depth = 1 if len(studies) == 1 else 2
        whole = (files for files in studies if files.count > 1 or not files.among_others)
        self._claims = Counter(key for files in whole for key in self._path_keys(files))

    def _path_keys(self, files: StudyFiles) -> set[int]:
        if not self._cases:
            return set()
        depth = None if files.voxel_files else self._series_depth
        return self._keys.of_files(files.names(), numbered_from=depth) & self._cases.keys()

    def _named(self, keys: Iterable[int]) -> set[int]:
        return {case_id for key in keys for case_id in self._cases.get(key, ())}

    def find(self, files: StudyFiles, header: StudyHeader) -> tuple[int | None, bool]:
        """The id of the case that these images belong to, and whether that is in doubt."""
        paths = self._path_keys(files)
        for keys in (
            [self._keys.uid(uid) for uid in (header.uid, *files.other_uids)],
            [self._keys.accession(header.accession)],
            [key for key in paths if self._claims[key] == 1],
        ):
            if ids := self._named(keys):
                return (ids.pop(), False) if len(ids) == 1 else (None, True)
        return None, bool(paths)
