"""The contested queue: which case comes next, and which of its findings are worth deciding now.

Nearly every case has some disagreement, and most of it is harmless. A case is ranked by its worst
finding, and brings along only those that are nearly as doubtful. The rest wait their own turn.
"""

from sqlalchemy import exists, select

from app.adjudication import reviews
from app.adjudication.models import Queue, Review
from app.cases.models import Case
from app.core import db
from app.projects.models import Member, Project
from app.scoring import scores, summaries
from app.scoring.models import CaseSummary
from app.work import offers
from app.work.models import Kind, Task

#: A finding comes along if its expected error is at least this share of its case's worst.
COMPANY = 0.7
#: It comes along anyway if its own turn would be within this many cases.
HORIZON = 50

IS_WAITING = CaseSummary.contest > 0
#: A review of the case is under way. An audit that nobody has taken does not hold it up.
IN_HAND = exists().where(
    Review.case_id == CaseSummary.case_id,
    Review.is_pending,
    Task.case_id == Review.case_id,
    Task.review_id == Review.id,
    (Task.kind != Kind.AUDIT) | (Task.taken > 0),
)


def _horizon(project: Project) -> float:
    query = (
        select(CaseSummary.contest)
        .where(CaseSummary.project_id == project.id, IS_WAITING)
        .order_by(CaseSummary.contest.desc())
    )
    return db.session().scalar(query.offset(HORIZON).limit(1)) or 0.0


def worth_deciding(case: Case) -> list[str]:
    """Worst first."""
    found = scores.of_case(case)
    urgency = found.urgency()[0]
    line = min(COMPANY * max(urgency.max(), 0), _horizon(case.project))
    return [found.findings[at] for at in (-urgency).argsort(kind="stable") if urgency[at] >= line]


def start_next(member: Member) -> Task | None:
    """Open a review of the worst case that nobody is working on."""
    may_start = offers.may_start(offers.Person.of(member), Kind.REVIEW, CaseSummary.case_id)
    query = (
        select(CaseSummary.case_id)
        .where(CaseSummary.project_id == member.project_id, IS_WAITING, ~IN_HAND, may_start)
        .order_by(CaseSummary.contest.desc())
    )
    while case_id := db.session().scalar(query.limit(1)):
        case = db.session().get_one(Case, case_id)
        if findings := worth_deciding(case):
            return reviews.task_of(reviews.start(case, Queue.CONTESTED, findings))
        summaries.update(case)  # A refit under way has not reached its summary yet.
    return None
