from dataclasses import replace

import numpy as np
import pytest

from benchmarks.consensus_accuracy import taught
from benchmarks.consensus_teams import draw_team
from benchmarks.marking import findings_truth, mark_findings
from consensus import (
    FindingsModel,
    QuestionModel,
    Reads,
    Truth,
    Votes,
    aggregate,
    fit_findings,
    fit_question,
    lessons,
)

CASES, KNOWN = 1500, 400


def known(truth, where):
    return Truth(*np.nonzero(where), truth[where])


def first_cases(truth, count=KNOWN):
    return known(truth, np.indices(truth.shape)[0] < count)


def panel(flaw, seed=0):
    """Three readers of four findings, with a flaw that their votes cannot show."""
    random = np.random.default_rng(seed)
    truth = random.random((CASES, 4)) < 0.25
    if flaw == "findings go together":
        truth[:, 1] = truth[:, 0]
    seen = np.repeat(truth[:, None], 3, 1)
    if flaw == "two readers copy":
        seen[:, 1:] ^= random.random((CASES, 1, 4)) < 0.15
    if flaw == "a mimic":
        seen[:, :, 0] |= random.random((CASES, 3)) < 0.55 * (random.random((CASES, 1)) < 0.3)
    slips = 0.2 if flaw == "findings go together" else 0.02
    return Reads.from_dense(seen ^ (random.random(seen.shape) < slips)), truth


def errors(model, reads, truth):
    return mark_findings(model.score(reads)[KNOWN:], truth[KNOWN:]).errors


@pytest.mark.parametrize("flaw", ["two readers copy", "a mimic", "findings go together"])
def test_known_answers_teach_what_votes_cannot_show(flaw):
    reads, truth = panel(flaw)
    model = fit_findings(reads, truth=first_cases(truth)).model
    assert errors(model, reads, truth) < 0.85 * errors(fit_findings(reads).model, reads, truth)
    untaught = replace(model, correction=None)
    assert errors(model, reads, truth) < 0.9 * errors(untaught, reads, truth)


def test_two_hundred_chest_films_teach_the_other_three_hundred(reference_data):
    folder = reference_data / "votes" / "chexpert3"
    reads = aggregate(folder / "votes.csv").votes
    truth = findings_truth(folder, reads.cases, reads.findings)
    assert np.mean([taught(reads, truth, 200, seed) for seed in range(1000, 1012)]) <= 0.9


@pytest.mark.parametrize("count", [5, 50, KNOWN])
def test_where_the_model_is_right_known_answers_do_no_harm(count):
    team = draw_team("One careless", CASES, 20, seed=2001)
    model = fit_findings(team.reads, truth=first_cases(team.truth, count)).model
    before = errors(fit_findings(team.reads).model, team.reads, team.truth)
    assert errors(model, team.reads, team.truth) <= 1.03 * before


@pytest.mark.parametrize("findings", [1, 4])
@pytest.mark.parametrize("picked", ["mistakes", "positives"])
def test_answers_that_were_picked_by_the_answer_teach_nothing(picked, findings):
    team = draw_team("All equal", CASES * 2, findings, seed=2001)
    wrong = (fit_findings(team.reads).scores > 0.5) != team.truth
    given = known(team.truth, wrong if picked == "mistakes" else team.truth)
    assert len(given.case) > 20
    assert fit_findings(team.reads, truth=given).model.correction is None


def test_prompted_answers_teach_only_about_disputed_findings():
    reads, truth = panel("two readers copy")
    shares = fit_findings(reads, "majority").scores
    disputed = (shares > 0) & (shares < 1)
    given = known(truth, disputed & (np.arange(CASES) < KNOWN)[:, None])
    model = fit_findings(reads, truth=given, prompted=given).model
    untaught = replace(model, correction=None)
    assert errors(model, reads, truth) < 0.5 * errors(untaught, reads, truth)
    assert np.array_equal(model.score(reads)[~disputed], untaught.score(reads)[~disputed])


def test_volunteered_corrections_change_no_other_score():
    reads, truth = panel("a mimic")
    plain = fit_findings(reads).scores
    wrong = ((plain > 0.5) != truth) & (np.arange(CASES) < KNOWN)[:, None]
    nothing = known(truth, np.zeros_like(wrong))
    scores = fit_findings(reads, truth=known(truth, wrong), prompted=nothing).scores
    assert np.array_equal(scores, np.where(wrong, truth, plain))


def test_thinned_lessons_teach_much_the_same(monkeypatch):
    reads, truth = panel("two readers copy")
    whole = fit_findings(reads, truth=first_cases(truth)).scores
    monkeypatch.setattr(lessons, "MOST_LESSONS", 600)
    thinned = fit_findings(reads, truth=first_cases(truth)).scores
    assert 0 < np.abs(whole - thinned).mean() < 0.01


def test_a_stored_correction_follows_findings_and_readers_by_name():
    reads, truth = panel("findings go together")
    fit = fit_findings(reads, truth=first_cases(truth))
    model = FindingsModel.from_bytes(fit.model.to_bytes())
    scores = model.score(reads.with_findings(["3", "new", "1", "0", "2"]))
    assert scores[KNOWN:, [3, 2, 4, 0]] == pytest.approx(fit.scores[KNOWN:], abs=1e-5)
    assert np.isnan(scores[:, 1]).all()
    strangers = [("x", name, ["0"] + ["1"] * (name == "p"), None) for name in "pqr"]
    alone = [("x", name, ["1"] * (name == "p"), None) for name in "pqr"]
    together, apart = (
        model.score(Reads.from_records(each, ["0", "1"])) for each in (strangers, alone)
    )
    assert together[0, 1] > 0.5 > apart[0, 1]


def test_a_question_with_several_labels_is_taught_too():
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, CASES)
    copied = np.where(random.random(CASES) < 0.3, (truth + 1) % 3, truth)
    seen = np.stack([truth, copied, copied], 1)
    votes = Votes.from_dense(np.where(random.random(seen.shape) < 0.03, (seen + 1) % 3, seen))
    model = fit_question(votes, truth=dict(enumerate(truth[:KNOWN]))).model
    scores = QuestionModel.from_bytes(model.to_bytes()).score(votes)
    assert scores.sum(1) == pytest.approx(1)
    assert (scores.argmax(1) != truth).mean() < 0.06 < 0.2 < (copied != truth).mean()
