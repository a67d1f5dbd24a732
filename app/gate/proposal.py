"""The gate's cold start: practice, assessment and gold sets from the first adjudicated cases."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import aliased

from app.cases import splits
from app.cases.models import Case, Status, Use
from app.core import db
from app.core.errors import ConflictError
from app.decisions.models import Ruling
from app.gate import keys
from app.gate.settings import GateSettings
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions.proposals import IS_PREFILLED
from app.reading.models import AnswerKey
from app.reading.panels import PanelSettings
from app.scoring import scores
from app.work.models import Assignment, Purpose

#: The order in which the sets choose. The assessment is first, as nobody passes without it.
ORDER = (Purpose.ASSESSMENT, Purpose.PRACTICE, Purpose.GOLD)
#: Beyond what covers the findings, practice and gold are filled up to this many cases.
USUAL_SIZE = 20
#: How many of the newest adjudicated cases are looked through.
SEARCHED = 2000


class Candidate(NamedTuple):
    case_id: int
    name: str
    findings: tuple[str, ...]
    #: An adjudicator decided every finding. Otherwise the readers all agreed on the rest.
    is_decided_in_full: bool
    #: It became gold by itself, and no labeller has met it as that yet.
    is_gold: bool


def candidates(project: Project, *, by_labels: bool) -> list[Candidate]:
    """Adjudicated cases with a settled label for every finding, one for each patient.

    `by_labels` is off for someone who may see no consensus, who gets only full adjudications.
    """
    sibling = aliased(Case)
    teaches = exists().where(sibling.patient_id == Case.patient_id, sibling.use != Use.LIVE)
    is_met = exists().where(Assignment.case_id == Case.id, Assignment.purpose.in_(keys.USES))
    query = (
        select(Case.id, Case.name, Case.patient_id, AnswerKey.case_id.label("key"))
        .select_from(Ruling)
        .join(Case, Case.id == Ruling.case_id)
        .join(Case.patient)
        .outerjoin(AnswerKey, AnswerKey.case_id == Case.id)
        .where(Ruling.project_id == project.id, Case.status == Status.READY)
        .where(splits.OUTSIDE_TEST_SET, ~teaches, AnswerKey.is_retired.is_not(True))
        .where(AnswerKey.case_id.is_(None) | ~is_met, ~IS_PREFILLED)
    )
    newest = query.order_by(Case.id.desc()).limit(SEARCHED)
    rows = {row.id: row for row in db.session().execute(newest)}
    if not rows:
        return []
    found, leaves = scores.of_cases(project, list(rows)), set(versions.tree(project).leaves)
    is_leaf = np.array([finding in leaves for finding in found.findings])
    is_asked = found.decided | (found.votes >= PanelSettings.of(project).reads)
    is_labelled = (is_asked & ~np.isnan(found.score))[:, is_leaf].all(axis=1)
    in_full = np.asarray(found.decided[:, is_leaf].all(axis=1))
    is_settled = is_labelled & ~found.contested.any(axis=1) & (in_full | by_labels)
    by_patient: dict[int, Candidate] = {}
    for at in sorted(np.flatnonzero(is_settled).tolist(), key=lambda at: not in_full[at]):
        row = rows[found.case_ids[at]]
        present = np.flatnonzero(is_leaf & (found.score[at] > scores.POSITIVE_ABOVE))
        findings = tuple(sorted(found.findings[column] for column in present.tolist()))
        candidate = Candidate(row.id, row.name, findings, bool(in_full[at]), row.key is not None)
        by_patient.setdefault(row.patient_id, candidate)
    return list(by_patient.values())


def _room(
    project: Project, pool: list[Candidate], held: Mapping[Purpose, int]
) -> dict[Purpose, int]:
    """The most cases that each set may take: half of all for the assessment, or as many as a pass
    needs, and half of the rest for practice."""
    total, left, room = len(pool) + sum(held.values()), len(pool), {}
    assessed = max(GateSettings.of(project).least_cases, total // 2)
    shares = {Purpose.ASSESSMENT: assessed, Purpose.PRACTICE: (total - assessed + 1) // 2}
    for use in ORDER:
        room[use] = min(max(shares.get(use, total) - held[use], 0), left)
        left -= room[use]
    return room


class Proposal(NamedTuple):
    #: The cases that each set would gain.
    sets: dict[Purpose, list[Candidate]]
    #: How many cases each would then have, and which findings they would cover.
    sizes: dict[Purpose, int]
    covered: dict[Purpose, set[str]]


def propose(project: Project, *, by_labels: bool) -> Proposal:
    """Each set in turn takes the cases that add most, by criticality, to what it covers. Then each
    is filled to its usual size. Gold that no set takes stays gold."""
    tree, pool = versions.tree(project), candidates(project, by_labels=by_labels)
    free = {each.case_id for each in pool}
    answers = {
        use: [key.present for key in servable if key.case_id not in free]
        for use in ORDER
        for servable in [db.session().scalars(keys.servable(project, use))]
    }
    held = {use: len(answers[use]) for use in ORDER}
    covered = {use: set(tree.leaves) & set().union(*answers[use]) for use in ORDER}
    room, sets = _room(project, pool, held), {use: list[Candidate]() for use in ORDER}

    def take(use: Purpose, candidate: Candidate) -> None:
        pool.remove(candidate)
        sets[use].append(candidate)
        covered[use].update(candidate.findings)

    for use in ORDER:
        while len(sets[use]) < room[use]:
            gains = [sum(map(tree.weight, set(each.findings) - covered[use])) for each in pool]
            if not any(gains):
                break
            take(use, pool[gains.index(max(gains))])
    usual = {Purpose.ASSESSMENT: GateSettings.of(project).assessment_cases}
    for use in ORDER:
        wanted = min(room[use], usual.get(use, USUAL_SIZE) - held[use]) - len(sets[use])
        for candidate in pool[: max(wanted, 0)]:
            take(use, candidate)
    for candidate in [each for each in pool if each.is_gold]:
        take(Purpose.GOLD, candidate)
    sizes = {use: held[use] + len(sets[use]) for use in ORDER}
    sets[Purpose.GOLD] = [each for each in sets[Purpose.GOLD] if not each.is_gold]
    return Proposal(sets, sizes, covered)


def accept(
    project: Project, reviewed: Mapping[str, tuple[Purpose, tuple[str, ...]]], *, by_labels: bool
) -> None:
    """Give each named case its use, provided that its findings are still those that were shown."""
    with db.writing() as session:
        today = {each.name: each for each in candidates(project, by_labels=by_labels)}
        for name, (use, findings) in reviewed.items():
            if name not in today or today[name].findings != findings:
                raise ConflictError(
                    f"{name[:100]} has changed since you opened the proposal, so nothing was "
                    "saved. Review it as it is now."
                )
            keys.curate(session.get_one(Case, today[name].case_id), use, findings)
