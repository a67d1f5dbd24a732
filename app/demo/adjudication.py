"""A simulated adjudicator's first audits and decisions, and a question for the login."""

from sqlalchemy import select

from app.accounts import users
from app.adjudication import auditing, contested, opinions, queues, reviews
from app.adjudication.models import Queue, Reason, Review
from app.core import db
from app.core.access import Role
from app.decisions.models import Verdict
from app.demo.sample import Demo
from app.projects import members
from app.projects.ontologies import versions
from app.questions import showing
from app.work import leases
from app.work.models import Assignment

AUDITED = 6


def _truth(demo: Demo, assignment: Assignment, findings: list[str]) -> dict[str, Verdict]:
    present = versions.tree(demo.project).present(demo.phantoms[assignment.case_id].findings)
    return {each: Verdict.PRESENT if each in present else Verdict.ABSENT for each in findings}


def give_second_opinions(demo: Demo, case_ids: list[int]) -> None:
    """Answer the open questions on these cases: one would hold back a release's whole test set."""
    user = users.add("simulated-second-adjudicator")
    second = members.add(demo.project, user, Role.ADJUDICATOR)
    members.describe(second, "Simulated adjudicator", None)
    query = select(Review).where(
        Review.case_id.in_(case_ids), Review.is_pending, Review.reason != Reason.ROUTINE
    )
    for review in db.session().scalars(query).all():
        with db.writing():
            assignment = leases.claim(reviews.task_of(review), second)
        asked = reviews.asked(review, versions.tree(demo.project), {})
        answer = opinions.Verdicts(verdicts=_truth(demo, assignment, asked))
        if review.target and review.outcome:
            answer.answers = showing.combination(review.target, review.outcome)["consensus"]
            answer.confirmed = True
        opinions.submit(assignment, answer)


def populate(demo: Demo) -> None:
    colleague = members.add(demo.project, users.add("simulated-adjudicator"), Role.ADJUDICATOR)
    members.describe(colleague, "Simulated adjudicator", None)
    for assignment in queues.next_for(colleague, Queue.AUDIT, AUDITED):
        seen = list(demo.phantoms[assignment.case_id].findings)
        auditing.answer(assignment, seen)
        answer = opinions.Verdicts(verdicts=_truth(demo, assignment, seen), rest_absent=True)
        answer.active_seconds = demo.rng.lognormal(5.3, 0.3)
        opinions.submit(assignment, answer)
    for number in range(2):
        # Not from the head of the queue, where the disputed masks wait for the login.
        with db.writing():
            if (task := contested.start_next(colleague)) is None:
                break
            assignment = leases.claim(task, colleague)
        asked = reviews.asked(reviews.of(assignment), versions.tree(demo.project), {})
        if number:
            answer = opinions.Verdicts(verdicts=_truth(demo, assignment, asked))
        else:
            answer = opinions.Verdicts(second_opinion=asked, note="I cannot make up my mind.")
        opinions.submit(assignment, answer)
