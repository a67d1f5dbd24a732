"""An import from start to end: find the studies, file them, apply the table, open the cases."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import select, update

from app.cases import aliases, identity, patients, report, rules, uploads
from app.cases.aliases import AliasKeys
from app.cases.filing import Filing
from app.cases.mentions import Mentions
from app.cases.models import Case, ImportNotice, Status
from app.cases.waiting import Waiting
from app.core import audit, db, jobs
from app.core.chunks import in_chunks
from app.imaging.errors import ImageError
from app.imaging.grouping import gather, is_companion
from app.imaging.notices import Notice
from app.imaging.pool import Pool
from app.imaging.sources import Opener, Source, find_sources
from app.imaging.studies import StudyImages, read_studies
from app.imaging.survey import Key, StudyFiles, in_batches, survey_batch
from app.projects.models import Project
from radquorum.errors import InputError

if TYPE_CHECKING:
    from app.cases.case_table import CaseTable

#: Below this many slices, starting the workers would take longer than the work.
PARALLEL_FROM = 400
VOXEL_FILE_SLICES = 100
#: Of the columns that a case table has and nobody asked for.
MOST_LISTED = 200
TABLE_NAME = re.compile(r"\.(csv|tsv|xlsx|parquet)$", re.I)
CASE_TABLE_NAME = re.compile(r"(^|/)case(s|[ _-]?table)\.\w+$", re.I)
TABLE_USED = "It was taken as the case table."
TABLE_UNREAD = (
    "It cannot be read as a case table, and was not used. To see why, import it again as the "
    "case table."
)
TABLE_NOT_USED = "A table, which was not used. If it is the case table, import it again as that."
CRASHED = "Reading it stopped its worker: the file is damaged, or the machine lacks the memory."

Reader = Callable[[StudyFiles, Opener], list[StudyImages]]


class Import:
    """Every step can be repeated, so an import that was stopped resumes by starting again."""

    def __init__(self, run: jobs.Run, pool: Pool) -> None:
        self.run, self.pool = run, pool
        self.project = db.session().get_one(Project, run.project_id)
        self.keys = AliasKeys(self.project.id)
        self.report = report.Report(run.job_id)
        self.case_ids: dict[int, None] = {}
        #: The tables that lie among the images.
        self.tables: list[Source] = []
        #: The case table's other columns: the `fields` that it filled, and `columns_left_out`.
        self.columns: dict[str, list[str]] = {}

    def survey(self, roots: list[Source]) -> list[StudyFiles]:
        """Group every file at or under `roots` by its study."""
        studies: dict[Key, StudyFiles] = {}
        notices: list[Notice] = []
        companions: dict[str, Source] = {}

        def sources() -> Iterator[Source]:
            for found in find_sources(roots):
                if not isinstance(found, Source):
                    notices.append(found)
                elif is_companion(found.name):
                    companions[found.name] = found
                elif TABLE_NAME.search(found.name):
                    self.tables.append(found)
                else:
                    yield found

        self.run.progress(seen := 0, None, "Finding studies")
        for batch, result in self.pool.map(survey_batch, in_batches(sources()), alone=4):
            crashed = [Notice("failed", source.name, CRASHED) for source in batch.sources]
            found, said = result or ([], crashed)
            for files in found:
                if studies.setdefault(files.key, files) is not files:
                    studies[files.key].merge(files)
            self.report.add(said)
            self.run.progress(seen := seen + len(batch.sources), None, "Finding studies")
        gathered, unused = gather(studies.values(), companions)
        self.report.add(notices + unused)
        return gathered

    def _skip_known(self, studies: list[StudyFiles]) -> list[StudyFiles]:
        """The studies left after those whose very files have come in before."""
        left = []
        for chunk in in_chunks(studies, 50):
            keys = [self.keys.file_set(files.key, files.fingerprint) for files in chunk]
            known = aliases.cases_with(keys)
            with db.writing():
                for files, key in zip(chunk, keys, strict=True):
                    if key not in known:
                        left.append(files)
                        continue
                    self.report.counts["unchanged"] += 1
                    self.case_ids[known[key][0]] = None
                    aliases.add(known[key][0], self.keys.of_files(files.names()))
        return left

    def take(self, studies: list[StudyFiles], read: Reader = read_studies) -> None:
        waiting, left = Waiting(self.project.id, studies), self._skip_known(studies)
        slices = sum(
            files.count * (VOXEL_FILE_SLICES if files.voxel_files else 1) for files in left
        )
        alone = len(left) if len(left) == 1 or slices < PARALLEL_FROM else 0
        self.run.progress(done := len(studies) - len(left), len(studies), "Storing studies")
        for files, results in self.pool.map(read, left, alone=alone):
            if results is None:
                self.report.add([Notice("failed", (files.names() or files.key)[0], CRASHED)])
            for study in results or ():
                if study.series and (filed := Filing(self.project, files, study).file(waiting)):
                    self.case_ids[filed[0]] = None
                    self.report.counts[filed[1]] += 1
                self.report.add(study.notices)
            self.run.progress(done := done + 1, len(studies), "Storing studies")

    def fill_in(self, table: "CaseTable") -> None:
        from app.cases.case_table import apply

        done = self.report.counts["rows"] = 0
        left_out = [identity.scrubber().strike(name, ()) for name in table.left_out[:MOST_LISTED]]
        self.columns = {"fields": [], "columns_left_out": left_out}
        for step in apply(self.project, table):
            self.report.add(step.notices)
            self.columns["fields"] += step.fields
            self.report.counts["rows"] += len(step.case_ids)
            self.case_ids |= dict.fromkeys(step.case_ids)
            self.run.progress(done := done + step.rows, len(table.rows), "Reading the case table")

    def _use_tables(self) -> None:
        """Use the one table among the images that is named as a case table; point out the rest."""
        if "rows" in self.report.counts:
            message = "A table. The case table that was given is used instead."
            self.report.add(Notice("left_out", table.name, message) for table in self.tables)
            return
        named = [table for table in self.tables if CASE_TABLE_NAME.search(table.name)]
        unused = [table for table in self.tables if [table] != named]
        self.report.add(Notice("note", table.name, TABLE_NOT_USED) for table in unused)
        if len(named) != 1:
            return
        from app.cases.case_table import CaseTable

        try:
            with Opener() as opener, opener.open(named[0]) as stream:
                if len(data := stream.read(uploads.MAX_TABLE_BYTES + 1)) > uploads.MAX_TABLE_BYTES:
                    raise ImageError(TABLE_NOT_USED)
            table = CaseTable.of(self.project, data, named[0].name)
        except InputError:
            # The error may quote a cell, and notices are stored.
            self.report.add([Notice("failed", named[0].name, TABLE_UNREAD)])
        else:
            self.report.add([Notice("note", named[0].name, TABLE_USED)])
            self.fill_in(table)

    def _forget_erased(self) -> None:
        """If it met an erased patient's files, its report must not name them."""
        session, ours = db.session(), ImportNotice.job_id == self.run.job_id
        erased = select(Case.id).filter_by(project_id=self.project.id, status=Status.ERASED)
        case_ids = set(session.scalars(erased))
        kept_out = select(ImportNotice).where(ours, ImportNotice.message == patients.STAYS_OUT)
        if case_ids.isdisjoint(self.case_ids) and not db.count(kept_out):
            return
        for rows in in_chunks(Mentions(self.project.id, case_ids).notices(ours), 200):
            with db.writing():
                session.execute(update(ImportNotice), rows)

    def finish(self) -> dict[str, Any]:
        self._use_tables()
        for done in rules.refresh_all(self.case_ids):
            self.run.progress(done, len(self.case_ids), "Opening cases")
        statuses: Counter[str] = Counter()
        for chunk in in_chunks(self.case_ids, 5000):
            statuses.update(db.session().scalars(select(Case.status).where(Case.id.in_(chunk))))
        self._forget_erased()
        counts = dict(self.report.counts) | report.count_notices(self.run.job_id)
        audit.record("cases.imported", f"import {self.run.job_id}", self.project.id, **counts)
        return {"import": self.run.job_id, **counts, **self.columns, "statuses": dict(statuses)}
