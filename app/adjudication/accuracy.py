"""How good the labels are, by the blind audit, and how well adjudicators agree."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import func, select
from typing_extensions import TypedDict

from app.adjudication.auditing import BANDS
from app.adjudication.models import BlindAnswer, Pairing, Queue, Reason, Review
from app.core import db
from app.projects.models import Project
from app.projects.ontologies import versions
from consensus.performance import wilson


class AuditRate(TypedDict):
    """A share of `n` findings, with its 95% interval."""

    estimate: float
    ci: list[float]
    n: int


class ScoreBand(TypedDict):
    scores: list[float]
    mean_score: float
    present: AuditRate | None


class AuditedFinding(TypedDict):
    finding: str
    name: str
    confirmed: int
    missed: int
    overcalled: int
    sensitivity: AuditRate | None
    precision: AuditRate | None


class AuditResult(TypedDict):
    cases: int
    not_blind: int
    drawn: int
    sensitivity: AuditRate | None
    precision: AuditRate | None
    specificity: AuditRate | None
    errors: int
    calibration: list[ScoreBand]
    findings: list[AuditedFinding]


class DoubleAgreement(TypedDict):
    cases: int
    agreement: AuditRate | None


def rate(successes: Sequence[float], trials: Sequence[float]) -> AuditRate | None:
    """A share of findings, from each case's counts, with a 95% interval.

    One case's findings are not independent, so the Wilson interval rests on the effective number
    of trials that the variance between cases gives, if that is smaller than the real number.
    """
    hits, counts = np.asarray(successes, float), np.asarray(trials, float)
    total, cases = counts.sum(), np.count_nonzero(counts)
    if not total:
        return None
    share = hits.sum() / total
    variance = ((hits - share * counts) ** 2).sum() / total**2 * cases / max(cases - 1, 1)
    effective = min(total, share * (1 - share) / variance) if variance > 0 else total
    ends = wilson(np.array(share), np.array(effective))
    return {"estimate": float(share), "ci": [float(ends.low), float(ends.high)], "n": int(total)}


def measure(project: Project) -> AuditResult:
    """The labels, as they stood when each case was audited, against the auditor's blind answers.

    Leaves only. One that had no label, or that the auditor called indeterminate, is left out.
    """
    session, tree = db.session(), versions.tree(project)
    columns = BlindAnswer.confirmed, BlindAnswer.missed, BlindAnswer.overcalled
    query = select(*columns, BlindAnswer.true_negatives, BlindAnswer.bands, BlindAnswer.was_blind)
    rows: Sequence[Any] = session.execute(
        query.filter_by(project_id=project.id, counted=True)
    ).all()
    confirmed, missed, overcalled = (np.array([len(row[at]) for row in rows]) for at in range(3))
    negatives = np.array([row.true_negatives for row in rows])
    bands = np.array([row.bands for row in rows], float).reshape(len(rows), len(BANDS), 3)
    hits, misses, alarms = (Counter(id_ for row in rows for id_ in row[at]) for at in range(3))
    drawn = select(func.count()).select_from(Review)
    drawn = drawn.filter_by(project_id=project.id, queue=Queue.AUDIT, reason=Reason.ROUTINE)
    return {
        "cases": len(rows),
        "not_blind": sum(not row.was_blind for row in rows),
        "drawn": session.scalars(drawn).one(),
        "sensitivity": rate(confirmed.tolist(), (confirmed + missed).tolist()),
        "precision": rate(confirmed.tolist(), (confirmed + overcalled).tolist()),
        "specificity": rate(negatives.tolist(), (negatives + overcalled).tolist()),
        "errors": int(missed.sum() + overcalled.sum()),
        "calibration": [
            {
                "scores": [low, high],
                "mean_score": float(scores.sum() / counts.sum()),
                "present": rate(present.tolist(), counts.tolist()),
            }
            for low, high, (counts, scores, present) in zip(
                (0.0, *BANDS), BANDS, bands.transpose(1, 2, 0), strict=False
            )
            if counts.sum()
        ],
        "findings": [
            {
                "finding": id_,
                "name": tree[id_].name if id_ in tree else id_,
                "confirmed": hits[id_],
                "missed": misses[id_],
                "overcalled": alarms[id_],
                "sensitivity": rate([hits[id_]], [hits[id_] + misses[id_]]),
                "precision": rate([hits[id_]], [hits[id_] + alarms[id_]]),
            }
            for id_ in sorted(hits + misses + alarms, key=lambda f: (-misses[f] - alarms[f], f))
        ],
    }


def agreement(project: Project) -> DoubleAgreement:
    """Between two blind adjudicators, on the findings that they or a reader raised."""
    query = select(Pairing.agreed, Pairing.agreed + Pairing.disputed)
    rows = db.session().execute(query.where(Pairing.project_id == project.id)).all()
    return {
        "cases": len(rows),
        "agreement": rate([row[0] for row in rows], [row[1] for row in rows]),
    }
