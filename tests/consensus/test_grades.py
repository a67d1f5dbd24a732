import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.consensus_teams import simulate_grades
from benchmarks.marking import mark_question, question_truth
from consensus import QuestionModel, Votes, aggregate, fit_question
from consensus.grades import lean_and_spread


@pytest.mark.parametrize("readers", [3, 60])
def test_grades_beat_the_median_and_readers_habits_are_recovered(readers):
    votes, truth, median, _ = simulate_grades(3000, readers, seed=2001)
    fit = fit_question(votes, ordered=True)
    assert fit.converged
    assert mark_question(fit.scores, truth).errors <= 0.87 * (median != truth).sum()
    steps = [(votes.label - truth[votes.case])[votes.reader == each] for each in range(readers)]
    lean, spread = lean_and_spread(fit.prevalence, fit.model.confusion[:-1])
    # What the whole team leans shows only at the ends of the scale, and is less sure.
    off = lean - [each.mean() for each in steps]
    assert abs(off.mean()) < 0.15
    assert off.std() < 0.08
    assert np.abs(spread - [each.std() for each in steps]).mean() < 0.08
    assert QuestionModel.from_bytes(fit.model.to_bytes()).score(votes) == pytest.approx(fit.scores)


def test_relevance_grades_of_web_pages(reference_data):
    folder = reference_data / "votes" / "web"
    fit = aggregate(folder / "votes.csv", ordered=True).fit
    rows, truth = question_truth(folder, fit.votes.cases, fit.votes.labels)
    assert mark_question(fit.scores[rows], truth).accuracy >= 0.88


def test_three_readers_who_differ_give_the_middle_grade():
    votes = Votes.from_records([(0, "a", 1), (0, "b", 2), (0, "c", 3)], range(5))
    assert fit_question(votes, ordered=True).labels == [2]


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=30))
def test_turning_the_scale_round_turns_the_scores_round(records):
    up, down = (
        fit_question(Votes.from_records(records, scale), ordered=True, max_sweeps=2).scores
        for scale in (range(5), range(4, -1, -1))
    )
    assert up.sum(1) == pytest.approx(1)
    assert up == pytest.approx(down[:, ::-1], abs=1e-6)


def test_on_a_long_scale_the_consensus_is_closer_than_one_reader():
    random = np.random.default_rng(0)
    truth = random.integers(0, 101, 200)
    grades = np.rint(truth[:, None] + random.normal(0, 5, (200, 3))).clip(0, 100).astype(int)
    records = [(case, reader, grade) for (case, reader), grade in np.ndenumerate(grades)]
    scores = fit_question(Votes.from_records(records, range(101)), ordered=True).scores
    assert np.abs(scores.argmax(1) - truth).mean() < np.abs(grades.T - truth).mean()
