"""Who is searching, and what a search may tell them."""

from collections.abc import Collection
from dataclasses import dataclass

from flask import g
from sqlalchemy import Select, exists, select

from app.adjudication.models import BlindAnswer
from app.core.access import May, refusal
from app.core.chunks import in_chunks
from app.core.errors import ForbiddenError, NotFoundError
from app.projects import members
from app.projects.guard import may
from app.projects.models import Member, Project
from app.search.options import ON_ANSWERS, Search
from app.work import disclosures
from app.work.models import Assignment, Kind, Task
from app.work.offers import UNFINISHED


@dataclass(frozen=True)
class Asker:
    """With its defaults, the command line, from which nothing is hidden."""

    user_id: int | None = None
    member_id: int | None = None
    #: Why they may not see answers, if they may not.
    blind_because: str | None = None
    knows_readers: bool = True

    @classmethod
    def of_request(cls) -> "Asker":
        member_id = g.member.id if g.member else None
        return cls(g.user.id, member_id, refusal(g.roles, May.VIEW_ANSWERS), may(May.MANAGE))

    def require_allowed(self, search: Search) -> None:
        if self.blind_because and (asked := search.given(ON_ANSWERS)):
            raise ForbiddenError(f"You cannot search by {asked[0]}. {self.blind_because}")

    def reader(self, project: Project, name: str) -> Member:
        """A search by name would tell an analyst whose pseudonym is whose."""
        if self.knows_readers:
            return members.find(project, name)
        for member in members.everyone(project):
            if member.pseudonym == name.strip().upper():
                return member
        raise NotFoundError(f"No reader of {project} has the pseudonym {name[:100]!r}.")

    def auditing(self) -> Select[int]:
        """The cases on which they still owe a blind answer.

        A search of answers leaves these out whatever their labels, so that it tells nothing.
        """
        return (
            select(Assignment.case_id)
            .join(Assignment.task)
            .where(Assignment.member_id == self.member_id, Assignment.state.in_(UNFINISHED))
            .where(Task.kind == Kind.AUDIT)
            .where(~exists().where(BlindAnswer.assignment_id == Assignment.id))
        )

    def is_shown(self, case_ids: Collection[int]) -> None:
        """Call this before telling them anything of these cases' answers."""
        if self.user_id is not None:
            for some in in_chunks(case_ids, 1000):
                disclosures.record(self.user_id, some)
