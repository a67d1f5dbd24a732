import csv
import itertools

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef, precision_score, recall_score, roc_auc_score

from ontology import parse_yaml
from radquorum.evaluation.options import Comparison
from radquorum.evaluation.readers.analysis import analyse_readers
from radquorum.evaluation.readers.ratings import Ratings
from radquorum.evaluation.scores import ScoreTable

TREE = """
findings:
  - id: bleed
    name: Any haemorrhage
    children:
      - {id: subdural, name: Subdural haematoma, criticality: 5}
      - {id: epidural, name: Epidural haematoma, criticality: 5}
  - id: bone
    name: Bone lesion
    children:
      - {id: fracture, name: Skull fracture, criticality: 2}
      - {id: osteoma, name: Osteoma, criticality: 2}
"""
LEAVES = ["subdural", "epidural", "fracture", "osteoma"]
UNDER = {"bleed": [0, 1], "bone": [2, 3]}


def study(seed=0, readers=4, cases=60):
    """Nobody has an osteoma. The aided arm is the better."""
    generator = np.random.default_rng(seed)
    truth = generator.random((4, cases)) < [[0.3], [0.15], [0.25], [0]]
    skill = np.array([2.4, 1.4])[:, None, None] + generator.normal(0, 0.3, (2, readers, 1))
    latent = generator.normal(2, 1, (4, 2, readers, cases)) + generator.normal(0, 0.5, cases)
    scores = np.clip(latent + skill * truth[:, None, None], 1, 7).round()
    names = [[f"{kind}{at}" for at in range(n)] for kind, n in (("r", readers), ("c", cases))]
    arms, patients = ["aided", "unaided"], np.arange(cases)
    return Ratings(LEAVES, arms, *names, scores, 1.0 * truth, patients, tree=parse_yaml(TREE))


def by_hand(ratings, groups, arm, measure):
    return np.mean(
        [
            measure(ratings.truth[below].max(0), scores)
            for below in groups
            for scores in ratings.scores[below, arm].max(0)
        ]
    )


def test_means_over_parents_and_leaves_are_those_by_hand():
    ratings = study()
    means = {(one.over, one.figure): one for one in analyse_readers(ratings).means}
    measures = {"auc": roc_auc_score, "mcc": lambda truth, s: matthews_corrcoef(truth, s >= 4)}
    groups = {"parents": list(UNDER.values()), "leaves": [[0], [1], [2]]}
    for over, figure in itertools.product(groups, measures):
        mean = means[over, figure]
        aided, unaided = (by_hand(ratings, groups[over], arm, measures[figure]) for arm in (0, 1))
        assert mean.findings == len(groups[over])
        assert mean.arms["aided"].estimate == pytest.approx(aided)
        assert mean.difference.estimate == pytest.approx(aided - unaided)
        assert mean.difference.ci[0] < aided - unaided < mean.difference.ci[1]


def test_recall_and_precision_by_criticality_count_false_calls_on_an_absent_finding():
    ratings = study()
    levels = analyse_readers(ratings).by_criticality
    assert [(one.criticality, one.findings) for one in levels] == [(5, 2), (2, 2)]
    for level, below in zip(levels, UNDER.values(), strict=True):
        truth = ratings.truth[below].ravel()
        calls = [ratings.scores[below, 1, reader].ravel() >= 4 for reader in range(4)]
        for rates, measure in ((level.recall, recall_score), (level.precision, precision_score)):
            wanted = np.mean([measure(truth, own) for own in calls])
            assert rates["unaided"].estimate == pytest.approx(wanted)


def test_a_parent_is_unknown_where_a_leaf_that_could_change_it_is():
    ratings = study()
    clear, bleeding = (np.flatnonzero(ratings.truth[0] == value) for value in (0, 1))
    ratings.truth[1, [clear[0], bleeding[0]]] = np.nan
    bleed = analyse_readers(ratings, Comparison(bootstrap=0)).parents[0]
    assert bleed.positives + bleed.negatives == 59
    assert bleed.positives == (np.nan_to_num(ratings.truth[:2]).max(0) == 1).sum()


def test_a_model_s_parent_is_its_own_score_or_else_its_highest_leaf():
    ratings, noise = study(), np.random.default_rng(1).random((60, 4))
    values = np.c_[0.4 * ratings.truth.T + 0.6 * noise, noise[:, 0]]
    model = ScoreTable(ratings.cases, [*LEAVES, "bone"], values)
    cuts = {"subdural": 0.5, "epidural": 0.55}
    analysis = analyse_readers(ratings, model=model, model_thresholds=cuts)
    (bleed, bone), truth = analysis.parents, ratings.truth[:2].max(0)
    aucs = roc_auc_score(truth, values[:, :2].max(1)), roc_auc_score(ratings.truth[2], noise[:, 0])
    assert (bleed.model.auc.estimate, bone.model.auc.estimate) == pytest.approx(aucs)
    calls = (values[:, :2] >= [0.5, 0.55]).any(1)
    assert bleed.model.mcc.estimate == pytest.approx(matthews_corrcoef(truth, calls))
    assert analysis.means[0].model.estimate == pytest.approx(np.mean(aucs))
    assert [one.model_findings for one in analysis.means] == [2, 3, 1, 2]


def test_the_interval_of_a_mean_difference_covers_the_truth():
    true = analyse_readers(study(0, 200, 1500), Comparison(bootstrap=0)).means[0].difference
    found = (analyse_readers(study(seed), Comparison(bootstrap=200)) for seed in range(1, 41))
    ends = np.array([one.means[0].difference.ci for one in found])
    assert ((ends[:, 0] < true.estimate) & (true.estimate < ends[:, 1])).mean() >= 0.9
    assert np.ptp(ends, axis=1).mean() < 0.3


@pytest.mark.parametrize("method", ["ustat", "orh", "mle"])
def test_an_auc_difference_s_interval_stays_within_one(method):
    scores = np.array([[[7, 6, 1, 2], [5, 2, 3, 1]], [[1, 2, 6, 5], [5, 6, 2, 1]]], float)
    ratings = Ratings.of_arrays(scores, np.array([True, True, False, False]))
    low, high = analyse_readers(ratings, Comparison(method=method)).findings[0].difference.tested.ci
    assert (low >= -1, high) == (True, 1)


def test_the_command_leads_with_results_by_name(evaluate, table, tmp_path):
    ratings = study()
    rows = [
        (LEAVES[f], ratings.arms[a], r, c, score, int(ratings.truth[f, c]))
        for (f, a, r, c), score in np.ndenumerate(ratings.scores)
    ]
    (tree := tmp_path / "tree.yaml").write_text(TREE)
    given = table("finding,arm,reader,case,score,truth", rows)
    result = evaluate("readers", given, "--ontology", tree, "--out", out := tmp_path / "out")
    assert [one["name"] for one in result["parents"]] == ["Any haemorrhage", "Bone lesion"]
    assert [one["finding"] for one in result["findings"]] == LEAVES
    first = next(csv.DictReader((out / "means.csv").read_text().splitlines()))
    wanted = by_hand(ratings, UNDER.values(), 0, roc_auc_score)
    assert (first["over"], float(first["mean"])) == ("parents", pytest.approx(wanted))
    report = (out / "report.html").read_text()
    order = ["AUC over 2 parents", "by criticality", "<td>Any haemorrhage", "<td>Subdural haem"]
    places = [report.index(words) for words in (*order, "with no result", "<td>Osteoma")]
    assert places == sorted(places)

    some = table("finding,arm,reader,case,score,truth", [r for r in rows if r[0] != "epidural"])
    result = evaluate("readers", some, "--ontology", tree)
    assert [one["finding"] for one in result["parents"]] == ["bone"]
    assert "Any haemorrhage" in result["notes"][0]
