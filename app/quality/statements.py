"""A statement of someone's work for each period. Gold cases count as the live ones they seem."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date
from typing import Any, Literal

from sqlalchemy import ColumnElement, Text, cast, func, select
from typing_extensions import TypedDict

from app.core import db
from app.core.api import (
    Input,
)
from app.projects.models import Member
from app.reading.models import Read
from app.work.models import Assignment, Purpose, State

PERIODS: dict[str, Callable[[date], str]] = {
    "month": lambda day: f"{day:%Y-%m}",
    "week": lambda day: f"{day:%G-W%V}",
    "day": date.isoformat,
}
COLUMNS = ("period", "reads", "practice", "assessment", "localisations", "skipped", "active_hours")
_COUNTED_AS = {
    Purpose.LIVE: "reads",
    Purpose.GOLD: "reads",
    Purpose.PRACTICE: "practice",
    Purpose.ASSESSMENT: "assessment",
    Purpose.LOCALISATION: "localisations",
}


class Periods(Input):
    period: Literal["month", "week", "day"] = "month"


class Statement(TypedDict):
    period: str
    reads: int
    practice: int
    assessment: int
    localisations: int
    skipped: int
    active_hours: float


def _day(moment: Any) -> ColumnElement[str]:
    return func.substr(cast(moment, Text), 1, 10).label("day")


def of_member(member: Member, period: str = "month") -> list[Statement]:
    """The latest period first, by UTC. An amendment is not another read."""
    read = (
        select(_day(Read.created_at), Read.purpose, func.count(), func.sum(Read.active_seconds))
        .where(Read.member_id == member.id, Read.revision == 1, ~Read.is_imported)
        .group_by("day", Read.purpose)
    )
    other = select(_day(Assignment.closed_at), func.count()).group_by("day")
    other = other.where(Assignment.member_id == member.id)
    totals = defaultdict[str, Counter[str]](Counter)

    def of(day: str) -> Counter[str]:
        return totals[PERIODS[period](date.fromisoformat(day))]

    for day, purpose, number, seconds in db.session().execute(read):
        of(day).update({_COUNTED_AS[purpose]: number, "seconds": round(seconds or 0)})
    for column, state, purposes in (
        ("localisations", State.SUBMITTED, [Purpose.LOCALISATION]),
        ("skipped", State.SKIPPED, list(_COUNTED_AS)),
    ):
        query = other.where(Assignment.state == state, Assignment.purpose.in_(purposes))
        for day, number in db.session().execute(query):
            of(day)[column] += number
    return [
        {
            "period": name,
            "reads": total["reads"],
            "practice": total["practice"],
            "assessment": total["assessment"],
            "localisations": total["localisations"],
            "skipped": total["skipped"],
            "active_hours": round(total["seconds"] / 3600, 2),
        }
        for name, total in sorted(totals.items(), reverse=True)
    ]
