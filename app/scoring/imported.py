"""Storing imported reads in bulk. Each holds a place on its case's panel, as a live read does."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import insert, select

from app.cases.models import Case, Status, Use
from app.core import db
from app.core.chunks import in_chunks
from app.core.columns import now
from app.core.errors import ConflictError
from app.decisions.models import Ruling
from app.projects.models import Member, Project
from app.reading import reads
from app.reading.models import Read
from app.reading.panels import PanelSettings
from app.work import imported
from app.work.models import Purpose

_CHECKED_AT_ONCE = 2000


class Answer(NamedTuple):
    reader: str
    #: Sorted.
    ticked: tuple[str, ...]
    asked: frozenset[str]

    def differences(self, other: "Answer") -> frozenset[str]:
        """The findings that both were asked, and answered differently."""
        return self.asked & other.asked & (set(self.ticked) ^ set(other.ticked))

    def over(self, earlier: "Answer") -> "Answer":
        """This answer, and the earlier one's wherever this was not asked."""
        kept = (finding for finding in earlier.ticked if finding not in self.asked)
        return Answer(self.reader, tuple(sorted({*self.ticked, *kept})), self.asked | earlier.asked)


Answers = Mapping[int, Sequence[Answer]]


def _earlier(case_ids: Collection[int]) -> dict[tuple[int, str], tuple[Read, Answer]]:
    query = select(Read, Member.imported_name).join(Read.member)
    query = query.where(Read.case_id.in_(case_ids), Read.is_imported, Read.is_current)
    asked = cache(frozenset[str])
    return {
        (read.case_id, str(name)): (
            read,
            Answer(str(name), read.findings, asked(read.asked.findings)),
        )
        for read, name in db.session().execute(query)
    }


def check_amendments(project: Project, answers: Answers) -> None:
    """Refuse reads for cases that can have none, and changes to an adjudicated case's reads."""
    session = db.session()
    for batch in in_chunks(answers, _CHECKED_AT_ONCE):
        closed = (Case.use != Use.LIVE) | Case.status.in_([Status.RELATED, Status.ERASED])
        if name := session.scalar(select(Case.name).where(Case.id.in_(batch), closed).limit(1)):
            raise ConflictError(
                f"Case {name} is for training, related imaging or erased, so it takes no reads. "
                "Remove its rows from the table."
            )
        decided = session.scalars(select(Ruling.case_id).where(Ruling.case_id.in_(batch))).all()
        for (case_id, reader), (read, before) in _earlier(decided).items():
            if any(new.reader == reader and new.differences(before) for new in answers[case_id]):
                raise ConflictError(
                    f"Case {read.case.name} has been adjudicated, so {reader}'s read of it can no "
                    "longer change. Remove that row from the table."
                )


def store_answers(project: Project, answers: Answers, readers: Mapping[str, int]) -> Counter[str]:
    """Add the reads that are new, and revise those that the table extends or corrects."""
    counts: Counter[str] = Counter()
    with db.writing() as session:
        earlier, asked_id = _earlier(list(answers)), cache(reads.asked_set_id)
        left_out = select(Member.id).filter_by(project_id=project.id)
        excluded = set(session.scalars(left_out.where(Member.excluded_because.is_not(None))))
        rows: list[dict[str, Any]] = []
        for case_id, given in answers.items():
            for answer in given:
                member_id = readers[answer.reader]
                row = {"case_id": case_id, "member_id": member_id, "revision": 1}
                row["counted"] = member_id not in excluded
                if found := earlier.get((case_id, answer.reader)):
                    read, before = found
                    if (answer := answer.over(before)) == before:
                        counts["unchanged"] += 1
                        continue
                    row |= {"revision": read.revision + 1, "counted": read.counted}
                    row["assignment_id"] = read.assignment_id
                    read.is_current = read.counted = False
                counts["revised" if found else "added"] += 1
                rows.append(row | {"findings": answer.ticked, "asked_id": asked_id(answer.asked)})
        session.flush()
        if new := [row for row in rows if "assignment_id" not in row]:
            imported.assign(project, new, PanelSettings.of(project).reads)
        if rows:
            shared = {"project_id": project.id, "purpose": Purpose.LIVE, "created_at": now()}
            session.connection().execute(insert(Read).values(is_imported=True, **shared), rows)
    return counts
