"""The random audit: drawing its cases, and taking an answer before the votes are shown."""

import math
from bisect import bisect_left
from collections.abc import Collection

from sqlalchemy import BigInteger, Select, cast, func, select

from app.adjudication import reviews
from app.adjudication.models import BlindAnswer, Queue, Reason, Review
from app.adjudication.settings import AdjudicationSettings
from app.cases.models import Case
from app.core import audit, db
from app.core.errors import ConflictError
from app.core.installation import current
from app.projects.models import Project
from app.projects.ontologies import versions
from app.scoring import scores, summaries
from app.scoring.models import CaseSummary
from app.work import disclosures, leases
from app.work.models import Assignment, State
from radquorum.errors import InputError

#: The upper ends of the bands of score in which calibration is measured.
BANDS = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 1.0)

_PRIME = 2**31 - 1


def _drawn(project: Project) -> Select[int]:
    return select(Review.case_id).filter_by(
        project_id=project.id, queue=Queue.AUDIT, reason=Reason.ROUTINE
    )


def still_to_draw(project: Project, read_cases: int | None = None) -> int:
    session, settings = db.session(), AdjudicationSettings.of(project)
    if read_cases is None:
        ready = select(func.count()).where(summaries.all_of(project), CaseSummary.is_ready)
        read_cases = session.execute(ready).scalar_one()
    size = max(math.ceil(settings.audit_share * read_cases), settings.audit_least)
    drawn = session.execute(select(func.count()).select_from(_drawn(project).subquery()))
    return max(min(size, read_cases) - drawn.scalar_one(), 0)


def next_in_the_draw(project: Project) -> list[int]:
    number = still_to_draw(project)
    return list(db.session().scalars(draw(project).limit(number))) if number else []


def draw(project: Project) -> Select[int]:
    """Case ids, by a secret lot that each case keeps, so that its votes and age play no part."""
    secret = int(current().keys.hash("audit", project.name), 16)
    factor, shift = 1 + secret % (_PRIME - 1), secret // _PRIME % _PRIME
    mixed = (cast(CaseSummary.case_id, BigInteger) * factor + shift) % _PRIME
    return (
        select(CaseSummary.case_id)
        .where(summaries.all_of(project), CaseSummary.is_ready)
        .where(CaseSummary.case_id.not_in(_drawn(project)))
        # Squaring breaks up the even stride that a linear lot has from one id to the next.
        .order_by(mixed * mixed % _PRIME)
    )


def start(case_id: int) -> bool:
    """Open the audit of a case, and say whether it was still in the draw.

    One that does not suit the adjudicator who asks waits for a colleague: passing it over would
    leave out the very cases that were contested.
    """
    with db.writing() as session:
        case = session.get_one(Case, case_id)
        if session.scalar(draw(case.project).where(CaseSummary.case_id == case_id)) is None:
            return False
        reviews.task_of(reviews.start(case, Queue.AUDIT, None))
    return True


def is_blind(assignment: Assignment) -> bool:
    """Whether votes, scores and decisions must still be hidden from its holder."""
    return reviews.of(assignment).starts_blind and not db.session().get(BlindAnswer, assignment.id)


def answer(
    assignment: Assignment,
    findings: Collection[str],
    indeterminate: Collection[str] = (),
    ontology_version: int | None = None,
) -> BlindAnswer:
    """Store the leaves that the auditor sees. It never changes, and is safe to repeat."""
    present, unsure = tuple(sorted(set(findings))), tuple(sorted(set(indeterminate)))
    with db.writing() as session:
        if not reviews.of(assignment).starts_blind:
            raise ConflictError("This is not an audit. Send a decision instead.")
        if earlier := session.get(BlindAnswer, assignment.id):
            if (earlier.present, earlier.indeterminate) != (present, unsure):
                raise ConflictError(
                    "You have seen the votes, so your blind answer stays. Change your decision."
                )
            return earlier
        case = assignment.case
        tree = versions.tree(case.project, ontology_version or assignment.ontology_version)
        if unknown := sorted({*present, *unsure}.difference(tree.leaves)):
            raise InputError(f"{unknown[0][:100]!r} is not a leaf of {tree.name}. Use a leaf's id.")
        if both := sorted(set(present).intersection(unsure)):
            raise InputError(f"{both[0]} cannot be both present and indeterminate. Choose one.")
        leases.renew(assignment)
        measured = select(BlindAnswer.case_id).filter_by(case_id=case.id, counted=True)
        given = BlindAnswer(
            assignment_id=assignment.id,
            project_id=case.project_id,
            case_id=case.id,
            counted=assignment.state == State.OPEN and session.scalar(measured) is None,
            was_blind=not disclosures.has_seen(assignment.member.user_id, case.id),
            present=present,
            indeterminate=unsure,
        )
        _compare(given, case, [leaf for leaf in tree.leaves if leaf not in unsure])
        session.add(given)
        audit.record("case.audited", case.name, case.project_id)
    return given


def _compare(given: BlindAnswer, case: Case, leaves: list[str]) -> None:
    """Hold the labels as they stand now against the answer, since the audit will correct them.

    An auditor who has seen the case may have decided it, and would only agree with themselves, so
    their answer is held against what the reads alone come to.
    """
    row = scores.of_case(case, decided=given.was_blind).row()
    bands = [[0, 0.0, 0] for _ in BANDS]
    labelled, positive, present = set(), set(), set(given.present)
    for leaf in leaves:
        if leaf not in row or (score := row[leaf].score) is None:
            continue
        labelled.add(leaf)
        if row[leaf].positive:
            positive.add(leaf)
        if not row[leaf].decided:
            band = bands[bisect_left(BANDS, min(score, 1.0))]
            band[:] = band[0] + 1, round(band[1] + score, 6), band[2] + (leaf in present)
    given.confirmed = tuple(sorted(positive & present))
    given.missed = tuple(sorted((labelled - positive) & present))
    given.overcalled = tuple(sorted(positive - present))
    given.true_negatives, given.bands = len(labelled - positive - present), bands
