import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.consensus_teams import KINDS, draw_team, simulate_team
from benchmarks.marking import findings_truth, mark_findings
from benchmarks.workload import simulate
from consensus import (
    FindingsModel,
    Hierarchy,
    History,
    Reads,
    Truth,
    Votes,
    aggregate,
    expectation,
    fit_findings,
    fit_question,
)
from consensus.em import METHODS
from radquorum.errors import InputError

FINDINGS = ["bleed", "sdh", "edh", "sah", "fracture"]
LEAVES = FINDINGS[1:]
TREE = Hierarchy(FINDINGS, dict.fromkeys(FINDINGS[1:4], "bleed"))

dense = arrays(float, (5, 4, 4), elements=st.sampled_from([0, 0, 1, np.nan]), fill=st.nothing())


@pytest.fixture(scope="module")
def work():
    return simulate(2848, 48, seed=5)


def one_case(*answers, asked=LEAVES):
    records = [(0, reader, each.split(), asked) for reader, each in enumerate(answers)]
    return Reads.from_records(records, FINDINGS)


def test_pooling_comes_close_to_the_true_rates(work):
    fit = fit_findings(work.reads)
    ours, classic, ideal = (
        mark_findings(scores, work.truth)
        for scores in (
            fit.scores,
            fit_findings(work.reads, "classic", max_sweeps=3).scores,
            work.true_model().score(work.reads),
        )
    )
    assert fit.converged
    assert classic.errors - ours.errors > 0.6 * (classic.errors - ideal.errors)
    assert ours.log_loss < 1.1 * ideal.log_loss
    assert fit.prevalence == pytest.approx(work.prevalence, abs=0.03)
    for rate, true in (
        (fit.performance.sensitivity, work.sensitivity),
        (fit.performance.specificity, 1 - work.false_positive),
    ):
        assert 0.9 < ((rate.low < true) & (true < rate.high)).mean() < 0.99


def test_radiologists_are_scored_as_well_as_by_majority_and_more_honestly(reference_data):
    folder = reference_data / "votes" / "chexpert3"
    reads = aggregate(folder / "votes.csv").votes
    truth = findings_truth(folder, reads.cases, reads.findings)
    mark = mark_findings(fit_findings(reads).scores, truth)
    assert mark.accuracy >= 0.92171 - 0.003
    assert mark.log_loss <= 0.23


@pytest.mark.parametrize("kind", KINDS)
def test_a_small_team_is_scored_nearly_as_well_as_by_its_true_rates(kind):
    team = draw_team(kind, 3000, 20, seed=2001)
    ours, ideal = (
        mark_findings(scores, team.truth).errors
        for scores in (fit_findings(team.reads).scores, team.true_model().score(team.reads))
    )
    assert ours <= 1.25 * ideal


def test_a_careless_reader_is_outweighed_even_among_few_cases():
    rates = np.array([[0.9, 0.85, 0.55], [0.01, 0.02, 0.25]])
    team = simulate_team(*rates, 300, 20, np.random.default_rng(2001))
    ours, *others = (
        mark_findings(fit_findings(team.reads, method).scores, team.truth).errors
        for method in METHODS
    )
    assert ours <= 1.1 * min(others)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("known", [0, 400])
@pytest.mark.parametrize("yes", [0, 1])
def test_a_finding_and_a_yes_or_no_question_get_the_same_scores(method, known, yes):
    work = simulate(1000, 1, 12, correlated=True, seed=4)
    reads, truth = work.reads, work.truth[:known, 0]
    ticked = np.isin(np.arange(len(reads.case)), reads.tick_read)
    votes = Votes(reads.cases, reads.readers, [0, 1], reads.case, reads.reader, ticked ^ (1 - yes))
    answers = dict(zip(reads.cases, (truth ^ (1 - yes)).tolist(), strict=False))
    question = fit_question(votes, method, truth=answers)
    finding = fit_findings(
        reads, method, truth=Truth(np.arange(known), np.zeros(known, int), truth)
    )
    assert finding.scores[:, 0] == pytest.approx(question.scores[:, yes], abs=1e-3)


def test_product_has_the_same_labels_as_a_finding_and_as_a_question(reference_data):
    question = aggregate(reference_data / "votes" / "product" / "votes.csv").fit
    finding = fit_findings(question.votes.as_reads(first=1))
    assert np.array_equal(finding.scores[:, 0] > 0.5, question.scores[:, 1] > 0.5)


def test_parameters_stored_by_the_first_release_score_as_they_did():
    stored, rates = io.BytesIO(), {"sensitivity": [[0.9], [0.7]], "false_positive": [[0.01], [0.1]]}
    np.savez(stored, names='["pooled", ["ann"], ["sdh"], 1.4]', prevalence=[0.2], **rates)
    reads = Reads.from_records([(0, "ann", ["sdh"], None), (0, "new", [], None)], ["sdh"])
    odds = 1.4 * np.arcsinh(np.log(0.2 / 0.8 * 0.9 / 0.01 * 0.3 / 0.9) / 1.4)
    score = FindingsModel.from_bytes(stored.getvalue()).score(reads)[0, 0]
    assert score == pytest.approx(1 / (1 + np.exp(-odds)))


def test_classic_is_the_same_model_for_findings_and_for_a_question(reference_data):
    votes = aggregate(reference_data / "votes" / "caries" / "votes.csv").votes
    together = fit_findings(votes.as_reads(), "classic")
    assert together.scores == pytest.approx(fit_question(votes, "classic").scores, abs=1e-3)


@pytest.mark.parametrize("method", ["pooled", "classic"])
def test_the_compiled_loop_agrees_with_numpy(method, monkeypatch):
    work = simulate(400, 6, 5)
    truth = Truth(np.array([9, 399]), np.array([1, 0]), np.array([True, False]))
    plain = fit_findings(work.reads, method, truth=truth, max_sweeps=2).scores
    monkeypatch.setattr(expectation, "COMPILE_ABOVE_VOTES", 0)
    monkeypatch.setattr(expectation, "_CASES_IN_CALL", 150)
    compiled = fit_findings(work.reads, method, truth=truth, max_sweeps=2).scores
    assert compiled == pytest.approx(plain, abs=1e-4)


def test_a_stored_model_scores_the_same_and_starts_a_fit_warm(work):
    fit = fit_findings(work.reads)
    stored = FindingsModel.from_bytes(fit.model.to_bytes())
    assert np.array_equal(stored.score(work.reads), fit.scores)
    assert fit_findings(work.reads, start=stored).sweeps <= 3 < fit.sweeps
    assert not fit_findings(work.reads, max_sweeps=2).converged


@pytest.mark.parametrize("method", METHODS)
@given(votes=dense)
def test_just_what_was_asked_is_scored_and_a_parent_is_never_below_a_child(method, votes):
    reads = Reads.from_dense(votes, LEAVES).with_findings(FINDINGS)
    fit = fit_findings(reads, method, hierarchy=TREE, max_sweeps=20)
    scores = fit.scores
    assert np.array_equal(np.isnan(scores[:, 1:]), np.isnan(votes).all(1))
    assert not ((scores < 0) | (scores > 1)).any()
    assert not (scores[:, :1] < scores[:, 1:4]).any()
    assert not (scores[np.isnan(scores[:, 1:4]).any(1), 0] <= 0.5).any()
    rate = fit.performance.specificity
    assert not ((rate.low > rate.value) | (rate.high < rate.value)).any()


@given(
    votes=arrays(
        float,
        st.tuples(st.integers(1, 6), st.just(3), st.integers(1, 5)),
        elements=st.sampled_from([0, 1]),
        fill=st.nothing(),
    )
)
def test_a_few_cases_never_overrule_unanimous_readers(votes):
    positive, ticks = fit_findings(Reads.from_dense(votes)).scores > 0.5, votes.sum(1)
    assert positive[ticks == 3].all()
    assert not positive[ticks == 0].any()


@pytest.mark.parametrize("method", METHODS)
def test_a_finding_with_no_positive_vote_or_no_negative_one(method):
    votes = np.zeros((40, 4, 2))
    votes[..., 1], votes[:, 3] = 1, np.nan
    scores = fit_findings(Reads.from_dense(votes), method).scores
    assert scores[:, 0].max() < 0.02
    assert scores[:, 1].min() > 0.95


def test_readers_who_never_overlap_are_believed():
    votes = np.full((300, 3, 1), np.nan)
    said = np.random.default_rng(0).random(300) < 0.2
    votes[np.arange(300), np.arange(300) % 3, 0] = said
    assert np.array_equal(fit_findings(Reads.from_dense(votes)).scores[:, 0] > 0.5, said)
    assert fit_question(Votes.from_dense(votes[..., 0])).labels == said.tolist()


def test_three_kinds_of_bleed_are_a_bleed():
    scores = fit_findings(one_case("sdh", "edh", "sah"), hierarchy=TREE).scores[0]
    assert scores[0] > 0.85
    assert scores[1:].max() < 0.5


def test_known_answers_spread_through_the_tree_and_may_not_contradict():
    reads = one_case("sdh", "sdh", "sdh")

    def scored(**known):
        truth = Truth.from_mapping({0: known}, reads)
        return fit_findings(reads, hierarchy=TREE, truth=truth).scores[0].tolist()

    assert scored(bleed=False)[:4] == [0, 0, 0, 0]
    assert scored(edh=True)[0] == 1
    with pytest.raises(InputError, match="both present and absent"):
        scored(bleed=False, sdh=True)


@pytest.mark.parametrize("method", ["pooled", "classic"])
def test_history_tells_a_good_reader_from_a_poor_one(method):
    counts = np.array([[[[500, 1]] * 1 + [[5, 95]]], [[[250, 250], [50, 50]]]], float)
    history = History([0, 1], ["sdh"], counts)
    records = [(0, 0, ["sdh"], None), (0, 1, [], None), (1, 0, [], None), (1, 1, ["sdh"], None)]
    scores = fit_findings(Reads.from_records(records, ["sdh"]), method, history=history).scores
    assert scores[0, 0] > 0.8 > 0.2 > scores[1, 0]
