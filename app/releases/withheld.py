"""The one rule of which cases may not leave the platform, and a release's files without them."""

import hashlib
import json
from collections.abc import Iterable

import polars as pl
from sqlalchemy import Select, exists, select

from app.cases.models import Case, Status
from app.core import db
from app.reading.flags import REASONS
from app.reading.models import Concern, Flag
from app.releases import files, releases
from app.releases.models import Release
from radquorum.tables.writer import table_bytes


def _withheld(project_id: int) -> Select[str]:
    """The names of the cases that may show who the patient is.

    A manager's reason is free text, so any hold or exclusion by a person counts. Only a hold that
    is nothing but a reader's flag of "unreadable" does not, nor does a change of inclusion rules.
    """
    chosen = (Case.status == Status.EXCLUDED) & Case.status_chosen
    set_aside = Case.status.in_([Status.HELD, Status.ERASED]) | chosen
    graver_flag = exists().where(
        Flag.case_id == Case.id,
        Flag.returned.is_not(True),
        (Flag.kind != Concern.UNREADABLE) | Flag.status_before.in_([Status.HELD, Status.EXCLUDED]),
    )
    query = select(Case.name).filter_by(project_id=project_id)
    return query.where(set_aside, (Case.status_note != REASONS[Concern.UNREADABLE]) | graver_flag)


def is_withheld(case: Case) -> bool:
    return db.count(_withheld(case.project_id).where(Case.id == case.id)) > 0


def withheld_from(release: Release) -> list[str]:
    names = set(db.session().scalars(_withheld(release.project_id)))
    return sorted(
        names.intersection(files.table(release, "cases", ["case"])["case"] if names else ())
    )


class Copy:
    """A release's files as they may go out now: as they were frozen, unless a case is withheld."""

    def __init__(self, release: Release) -> None:
        self.release, self.withheld = release, withheld_from(release)
        # Other threads read the files, and must not reach into this one's session.
        self._frozen = Release(name=release.name, files=release.files)
        self.names = list(files.exported(release))
        self._checksums = {} if self.withheld else releases.checksums(release.files)

    def chunks(self, name: str) -> Iterable[bytes]:
        if not self.withheld:
            return files.chunks(self._frozen, name)
        content = self._content(name)
        digest = hashlib.sha256(content).hexdigest()
        self._checksums[name] = {"sha256": digest, "bytes": len(content)}
        return [content]

    def checksum(self, name: str) -> files.Entry:
        if name not in self._checksums:
            self.chunks(name)
        return self._checksums[name]

    def checksums(self, *, without: Iterable[str] = ()) -> dict[str, files.Entry]:
        return {name: self.checksum(name) for name in sorted(set(self.names).difference(without))}

    def _content(self, name: str) -> bytes:
        stem, _, kind = name.rpartition(".")
        if name == files.CHECKSUMS:
            listed = self.checksums(without=[name]).items()
            return "".join(f"{entry['sha256']}  {file}\n" for file, entry in listed).encode()
        if name == files.MANIFEST:
            return (json.dumps(self._manifest(), indent=1) + "\n").encode()
        if f"{stem}.parquet" in self.names:
            table = files.table(self._frozen, stem)
            if "case" in table.columns:
                return table_bytes(table.filter(~pl.col("case").is_in(self.withheld)), kind)
        return files.content(self._frozen, name)

    def _manifest(self) -> dict[str, object]:
        facts = json.loads(files.content(self._frozen, files.MANIFEST))
        for case, split in files.table(self._frozen, "cases", ["case", "split"]).iter_rows():
            facts["summary"]["splits"][split] -= case in self.withheld
        listed = self.checksums(without=[files.MANIFEST, files.CHECKSUMS])
        return {**facts, "cases_withheld": len(self.withheld), "files": listed}
