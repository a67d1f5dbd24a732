import numpy as np

from app.adjudication.models import Queue
from app.cases.models import Case
from app.core import db
from app.scoring import parameters, scores, votes
from benchmarks.teaching import load, rounds
from consensus import Reads


def copying_team(cases=120, findings=12):
    """The first reader is good. The other two share their mistakes, and so outvote her."""
    random = np.random.default_rng(0)
    truth = random.random((cases, findings)) < 0.25
    seen = np.repeat(truth[:, None], 3, 1)
    seen[:, 1:] ^= random.random((cases, 1, findings)) < 0.15
    return Reads.from_dense(seen ^ (random.random(seen.shape) < 0.02)), truth


def test_the_audit_mends_labels_that_nobody_decided_and_added_rows_do_not_teach(app):
    project, truth = load(*copying_team())
    share, _ = next(rounds(project, truth, {Queue.AUDIT: 25, Queue.CONTESTED: 3}))
    assert share < 0.5
    assert parameters.model_of(project, parameters.latest_id(project)).correction is not None
    whole = scores.of_cases(project, truth)
    case = db.session().get_one(Case, whole.case_ids[-1])
    assert np.allclose(scores.of_case(case).score[0], whole.score[-1], atol=1e-6)

    reads, decided, _ = scores.gather(project)
    prompted = votes.prompted(project, decided, reads)
    assert len(set(prompted.case)) == 3
    assert whole.ticks[prompted.case, prompted.finding].all()
    assert len(prompted.case) < whole.decided[np.unique(prompted.case)].sum()
