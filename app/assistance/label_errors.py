"""Labels that a model contradicts join the contested queue, even if every reader agreed on them."""

from collections import defaultdict

import numpy as np
from pydantic import Field
from sqlalchemy import select
from typing_extensions import TypedDict

from app.adjudication import contested, reviews
from app.adjudication.models import Queue
from app.assistance import evidence, predicting
from app.assistance.models import Suspicion
from app.cases import splits
from app.cases.models import Case
from app.core import audit, db, jobs
from app.core.api import Input
from app.decisions import decisions
from app.decisions.models import Ruling
from app.predictions import outputs
from app.predictions.models import Model
from app.scoring.scores import POSITIVE_ABOVE

JOB = outputs.QUESTION
#: A label is worth an adjudicator's look from this chance that it is wrong.
LIKELY = 1 / 3


class Limit(Input):
    cases: int = Field(default=100, ge=1, le=5000, title="The most cases to send")


class Questioned(TypedDict):
    cases: int
    labels: int
    #: Cases past the limit, or that an adjudicator has in hand. Another run takes them.
    left: int


class Tally(TypedDict):
    """What came of the labels that a model has questioned."""

    sent: int
    decided: int
    changed: int


def _suspects(model: Model, run: jobs.Run) -> dict[int, dict[str, bool]]:
    """For each case, the gravest first: its doubtful findings, and whether each is positive."""
    known, found = evidence.gather(model), []
    asked = select(Suspicion.case_id, Suspicion.finding).filter_by(project_id=model.project_id)
    earlier = set(map(tuple, db.session().execute(asked)))
    for column, finding in enumerate(known.findings):
        run.progress(column, len(known.findings), "Comparing scores with labels")
        labels = known.labels[:, column]
        positive = labels > POSITIVE_ABOVE
        chance = known.calibration(column).error(known.scores[:, column], positive)
        is_open = ~np.isnan(labels) & ~known.decided[:, column]
        found += [
            (-chance[at] * known.weights[column], int(known.case_ids[at]), finding, positive[at])
            for at in np.flatnonzero(is_open & (chance >= LIKELY))
        ]
    by_case = defaultdict[int, dict[str, bool]](dict)
    for _, case_id, finding, is_positive in sorted(found):
        if (case_id, finding) not in earlier:
            by_case[case_id][finding] = bool(is_positive)
    return by_case


def send(model: Model, case_id: int, suspects: dict[str, bool]) -> int:
    """As the queue's own review, with whatever else is contested, so nothing marks it out."""
    with db.writing() as session:
        is_fit = session.scalar(evidence.untested(model.project).where(Case.id == case_id))
        if not is_fit or reviews.pending_on([case_id]):
            return 0
        case = session.get_one(Case, case_id)
        asked = session.scalars(select(Suspicion.finding).filter_by(case_id=case_id))
        closed = {*decisions.of_case(case), *asked}
        if not (open_ := {id_: was for id_, was in suspects.items() if id_ not in closed}):
            return 0
        findings = dict.fromkeys([*contested.worth_deciding(case), *open_])
        review = reviews.start(case, Queue.CONTESTED, findings)
        splits.keep_from_testing([case_id])
        shared = {"case_id": case_id, "project_id": case.project_id, "review_id": review.id}
        session.add_all(
            Suspicion(**shared, finding=id_, model=model.name, was_positive=was)
            for id_, was in open_.items()
        )
    return len(open_)


@jobs.handler(JOB)
def _question(run: jobs.Run) -> Questioned:
    model, most = predicting.model_of(run), run.arguments["cases"]
    run.progress(0, None, "Loading the scores")
    suspects, sent = _suspects(model, run), list[int]()
    for case_id, findings in suspects.items():
        if len(sent) == most:
            break
        run.progress(len(sent), min(most, len(suspects)), "Sending cases to adjudication")
        sent += filter(None, [send(model, case_id, findings)])
    audit.record("labels.questioned", model.name, model.project_id)
    return {"cases": len(sent), "labels": sum(sent), "left": len(suspects) - len(sent)}


def tally(model: Model) -> Tally:
    query = select(Suspicion.finding, Suspicion.was_positive, Ruling.present, Ruling.absent)
    query = query.where(Suspicion.project_id == model.project_id, Suspicion.model == model.name)
    rows = db.session().execute(query.outerjoin(Ruling, Ruling.case_id == Suspicion.case_id)).all()
    changes = [
        (finding in present) != was_positive
        for finding, was_positive, present, absent in rows
        if present is not None and finding in (*present, *absent)
    ]
    return {"sent": len(rows), "decided": len(changes), "changed": sum(changes)}
