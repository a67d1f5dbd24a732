import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.consensus_accuracy import CROWD_SETS
from benchmarks.marking import mark_question, question_truth
from consensus import Reads, Votes, aggregate, fit_findings, fit_question
from consensus.em import METHODS
from radquorum.errors import InputError

records = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 4), st.sampled_from("abc")), min_size=1, max_size=40
)


def simulate(accuracy, cases=1500, labels=3, difficulty=0.0, seed=0):
    random = np.random.default_rng(seed)
    truth = random.choice(labels, cases, p=np.arange(1, labels + 1) / sum(range(labels + 1)))
    odds = (
        np.log(accuracy) - np.log1p(-np.array(accuracy)) + random.normal(0, difficulty, (cases, 1))
    )
    right = random.random(odds.shape) < 1 / (1 + np.exp(-odds))
    wrong = (truth[:, None] + random.integers(1, labels, odds.shape)) % labels
    return Votes.from_dense(np.where(right, truth[:, None], wrong)), truth


def test_classic_reproduces_dawid_and_skene(reference_data):
    folder = reference_data / "votes" / "anaesthesia"
    published = json.loads((folder / "published.json").read_text())
    fit = aggregate(folder / "votes.csv", "classic").fit
    assert fit.converged
    assert fit.prevalence.round(2).tolist() == published["marginals"]
    assert (
        fit.model.confusion[0].round(2).tolist()
        == published["observer1_error_rates_true_by_observed"]
    )
    assert fit.scores[:6].round(2).tolist() == published["posteriors_patients_1_to_6"]


def test_classic_reaches_the_published_likelihood(reference_data):
    fit = aggregate(reference_data / "votes" / "carcinoma" / "votes.csv", "classic").fit
    assert fit.model.log_likelihood(fit.votes) == pytest.approx(-317.2568, abs=1e-4)


def test_crowd_sets_are_scored_well_and_majority_matches_the_reference(reference_data):
    peers = pl.read_csv(reference_data / "votes" / "peers.csv").filter(method="majority vote")
    marks = []
    for name in CROWD_SETS:
        folder = reference_data / "votes" / name
        fit = aggregate(folder / "votes.csv").fit
        rows, truth = question_truth(folder, fit.votes.cases, fit.votes.labels)
        marks.append(mark_question(fit.scores[rows], truth))
        majority = mark_question(fit_question(fit.votes, "majority").scores[rows], truth)
        expected = peers.filter(dataset=name).select("accuracy", "log_loss").row(0)
        assert majority[:2] == pytest.approx(expected, abs=1e-4)
    accuracy, log_loss, _ = np.mean(marks, 0)
    assert accuracy >= 0.89
    assert log_loss <= 0.38


@pytest.mark.parametrize("method", METHODS)
@given(records=records, random=st.randoms())
def test_any_votes_give_probabilities_whatever_their_order(method, records, random):
    fit = fit_question(Votes.from_records(records), method, max_sweeps=30)
    random.shuffle(records)
    again = fit_question(Votes.from_records(records), method, max_sweeps=30)
    assert np.array_equal(fit.scores, again.scores)
    assert fit.scores.sum(1) == pytest.approx(1)
    rate = fit.performance.sensitivity
    assert not ((rate.low > rate.value) | (rate.high < rate.value)).any()


@pytest.mark.parametrize("method", ["pooled", "classic"])
def test_rates_are_recovered_and_a_contrary_reader_swaps_nothing(method):
    accuracy = [0.9, 0.8, 0.7, 0.7, 0.6, 0.1]
    votes, truth = simulate(accuracy)
    fit = fit_question(votes, method)
    rate, true = fit.performance.sensitivity, np.array(accuracy)[:, None]
    assert ((rate.low < true) & (true < rate.high)).mean() > 0.8
    assert (rate.high - rate.low).max() < 0.2
    majority = mark_question(fit_question(votes, "majority").scores, truth)
    assert mark_question(fit.scores, truth).errors < 0.6 * majority.errors
    assert fit_question(votes, method, start=fit.model).sweeps < fit.sweeps


def test_a_rare_label_is_not_overcalled_by_a_few_independent_readers():
    random = np.random.default_rng(0)
    truth = random.random(3000) < 0.04
    ticks = 1.0 * (truth[:, None] ^ (random.random((3000, 5)) < 0.2))
    question = fit_question(Votes.from_dense(ticks)).scores[:, 1]
    finding = fit_findings(Reads.from_dense(ticks[..., None], ["bleed"])).scores[:, 0]
    # Majority vote is wrong on 5.8%, and asking for four ticks of five on 1.7%.
    assert max(((scores > 0.5) != truth).mean() for scores in (question, finding)) < 0.025


def test_scores_are_discounted_only_as_far_as_errors_are_correlated():
    free, shared = (simulate([0.75] * 7, difficulty=each) for each in (0, 1.5))
    assert fit_question(free[0]).model.trust > 2.5
    pooled, classic = (
        mark_question(fit_question(shared[0], m).scores, shared[1]) for m in METHODS[:2]
    )
    assert pooled.log_loss < 0.8 * classic.log_loss


@pytest.mark.parametrize("method", METHODS)
def test_a_tie_has_no_label(method):
    records = [(0, "ann", "x"), (0, "bob", "y")]
    if method == "majority":
        records += [(case, reader, "x") for case in range(1, 9) for reader in ("ann", "bob")]
    fit = fit_question(Votes.from_records(records), method)
    assert (fit.labels[0], fit.scores[0].tolist()) == (None, pytest.approx([0.5, 0.5]))


def test_truth_stays_fixed_and_history_is_a_prior():
    votes = Votes.from_records(
        [(case, *vote) for case in range(3) for vote in (("ann", "x"), ("bob", "y"))]
    )
    assert fit_question(votes, truth={0: "y"}).scores[0].tolist() == [0, 1]
    history = {"ann": np.eye(2) * 50, "bob": np.full((2, 2), 25)}
    assert fit_question(votes, history=history).labels == ["x"] * 3


def test_stored_parameters_score_new_cases_and_new_readers():
    model = fit_question(simulate([0.95, 0.6, 0.6, 0.6])[0]).model
    new = Votes.from_records([("a", 0, 1), ("a", 1, 2), ("b", 99, 2)])
    assert model.score(new).argmax(1).tolist() == [1, 2]
    with pytest.raises(InputError, match="label 7"):
        model.score(Votes.from_records([("a", 0, 7)]))


def test_repeats_by_one_reader_do_not_outvote_others():
    records = [(0, "ann", "x")] * 5 + [(0, "bob", "y"), (0, "cat", "y")]
    assert fit_question(Votes.from_records(records)).labels == ["y"]
