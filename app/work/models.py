from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.cases.models import Case
from app.core.columns import Base, now
from app.projects.models import Member


class Purpose(StrEnum):
    LIVE = "live"
    GOLD = "gold"
    PRACTICE = "practice"
    ASSESSMENT = "assessment"
    LOCALISATION = "localisation"
    ADJUDICATION = "adjudication"
    STUDY = "study"


class Kind(StrEnum):
    PANEL = "panel"
    REREAD = "reread"
    GOLD = "gold"
    PRACTICE = "practice"
    ASSESSMENT = "assessment"
    LOCALISATION = "localisation"
    #: It looks like `LOCALISATION`, and is marked against a key.
    KEYED = "keyed"
    #: An adjudicator decides findings, or disputed answers, with the votes in view.
    REVIEW = "review"
    #: An adjudicator answers blind, and then decides.
    AUDIT = "audit"
    UNAIDED_RATING = "unaided-rating"
    AIDED_RATING = "aided-rating"


#: For each kind: its purpose, and the column that names the row which it is about.
KINDS: dict[Kind, tuple[Purpose, str | None]] = {
    Kind.PANEL: (Purpose.LIVE, None),
    Kind.REREAD: (Purpose.LIVE, "reread_id"),
    Kind.GOLD: (Purpose.GOLD, None),
    Kind.PRACTICE: (Purpose.PRACTICE, None),
    Kind.ASSESSMENT: (Purpose.ASSESSMENT, "attempt_id"),
    Kind.LOCALISATION: (Purpose.LOCALISATION, "target_id"),
    Kind.KEYED: (Purpose.LOCALISATION, "target_id"),
    Kind.REVIEW: (Purpose.ADJUDICATION, "review_id"),
    Kind.AUDIT: (Purpose.ADJUDICATION, "review_id"),
    Kind.UNAIDED_RATING: (Purpose.STUDY, "study_id"),
    Kind.AIDED_RATING: (Purpose.STUDY, "study_id"),
}
SUBJECTS = ("reread_id", "attempt_id", "target_id", "review_id", "study_id")

#: A query must repeat this text exactly for SQLite to use the index on it.
HAS_ROOM = text("is_open AND (wanted IS NULL OR taken < wanted)")


class Task(Base):
    """A piece of work on a case, with a number of places for different people.

    `app.workflow` derives a case's tasks from its facts, and `tasks.align` writes them.
    """

    __tablename__ = "tasks"
    __table_args__ = (
        UniqueConstraint("case_id", "kind", "subject"),
        CheckConstraint("wanted IS NULL OR taken <= wanted", name="places"),
        CheckConstraint(f"subject = coalesce({', '.join(SUBJECTS)}, 0)", name="subject"),
        Index(None, "project_id", "kind", "done"),
        Index(None, "kind", "subject"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"))
    kind: Mapped[Kind]
    reread_id: Mapped[int | None] = mapped_column(ForeignKey("rereads.id"))
    attempt_id: Mapped[int | None] = mapped_column(ForeignKey("attempts.id"))
    target_id: Mapped[int | None] = mapped_column(ForeignKey("localisation_targets.id"))
    review_id: Mapped[int | None] = mapped_column(ForeignKey("reviews.id"))
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id"))
    #: Whichever of those its kind has, or 0. A unique constraint would pass over a null.
    subject: Mapped[int] = mapped_column(default=0)
    #: The findings to ask about, or None for all the leaves.
    findings: Mapped[tuple[str, ...] | None]
    #: For a re-read: the ontology version from which the panel itself is asked its findings.
    since_version: Mapped[int | None]
    #: For a review of what another left open: that one. Those who answered it are not asked.
    follows_review_id: Mapped[int | None] = mapped_column(ForeignKey("reviews.id"))
    #: Places, or None for any number.
    wanted: Mapped[int | None]
    #: Places that an open or a submitted assignment holds.
    taken: Mapped[int] = mapped_column(default=0)
    #: Places that a submitted assignment holds.
    done: Mapped[int] = mapped_column(default=0)
    #: Higher goes first, among tasks of one queue.
    priority: Mapped[int] = mapped_column(default=0)
    #: For a read: its case's batch, which may name its readers. A closed task may outlive it.
    batch_id: Mapped[int | None]
    #: Whether anyone can work on it now. Closing it ends its leases.
    is_open: Mapped[bool]

    case: Mapped[Case] = relationship()

    @property
    def purpose(self) -> Purpose:
        return KINDS[self.kind][0]

    @property
    def has_free_place(self) -> bool:
        return self.wanted is None or self.taken < self.wanted


Index(
    "ix_tasks_queue",
    Task.project_id,
    Task.kind,
    Task.priority.desc(),
    Task.id,
    Task.batch_id,  # A labeller may have to pass over a large batch that is for others.
    sqlite_where=HAS_ROOM,
    postgresql_where=HAS_ROOM,
)
for _link in (Task.target_id, Task.review_id, Task.follows_review_id):
    Index(None, _link, sqlite_where=_link.is_not(None), postgresql_where=_link.is_not(None))
IS_SHORT = Task.done < Task.wanted
Index(
    "ix_tasks_short",
    Task.project_id,
    Task.kind,
    Task.case_id,
    sqlite_where=IS_SHORT,
    postgresql_where=IS_SHORT,
)


class State(StrEnum):
    OPEN = "open"
    #: Its place went back to the pool. It can still be resumed if a place is free, or submitted.
    LAPSED = "lapsed"
    SUBMITTED = "submitted"
    SKIPPED = "skipped"


class Assignment(Base):
    """One person's lease on a task, and what became of it."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("task_id", "place"),
        UniqueConstraint("task_id", "member_id"),
        Index(None, "member_id", "case_id"),
        Index(None, "member_id", "state", "purpose"),
        Index(None, "expires_at"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int] = mapped_column(ForeignKey("tasks.id"))
    member_id: Mapped[int] = mapped_column(ForeignKey("members.id"))
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), index=True)
    purpose: Mapped[Purpose]
    state: Mapped[State]
    #: Which of the task's places it holds, if any.
    place: Mapped[int | None]
    ontology_version: Mapped[int]
    #: For a read: the findings to ask about, or None for all the leaves of that version.
    findings: Mapped[tuple[str, ...] | None]
    #: The `material.Part`s that its holder is not shown.
    withheld: Mapped[tuple[str, ...] | None]
    #: None for work that was imported, or begun before this was recorded.
    has_fetched_images: Mapped[bool | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    #: Set only while it is open.
    expires_at: Mapped[datetime | None]
    #: Its holder has put it aside, and is not offered it again before this.
    deferred_until: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    #: Unsubmitted work: see `drafts.Draft`. Only its holder's own requests load it.
    draft: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    #: Why it was skipped or put aside, or why its work did not count when it was submitted.
    note: Mapped[str | None]

    task: Mapped[Task] = relationship()
    member: Mapped[Member] = relationship()
    case: Mapped[Case] = relationship()


class Disclosure(Base):
    """Someone has been shown a case's answer or its votes, and is no longer blind to it."""

    __tablename__ = "disclosures"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    case_id: Mapped[int] = mapped_column(ForeignKey("cases.id"), primary_key=True, index=True)
