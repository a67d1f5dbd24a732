import numpy as np
import pytest

from app.scheduling import extra_reads, policy
from app.scheduling.models import Ledger
from app.scheduling.settings import ExtraReadSettings
from app.scoring import runs
from app.work import tasks
from app.work.models import Kind


@pytest.mark.parametrize("budget", [0.2, 1, 2])
def test_most_of_the_budget_goes_at_once_to_the_most_doubtful_cases(budget):
    rng, settings = np.random.default_rng(0), ExtraReadSettings(budget=budget, least_error=0)
    ledger, granted, refused = Ledger(cases=2000, reached=0, spent=0, recent=[]), [], []
    for ledger.reached in range(1, 2001):
        while policy.weigh(ledger, settings, error := rng.random()):
            ledger.spent += 1
            granted.append(error)
        refused.append(error)
    assert ledger.spent == pytest.approx(0.7 * budget * 2000, rel=0.1)
    assert np.quantile(granted, 0.2) > np.quantile(refused, 0.8)
    assert 0 < policy.second_looks(ledger, settings) <= budget * 2000 - ledger.spent


def test_a_refit_sends_back_the_most_doubtful_finished_case_that_someone_can_read(
    school, world, monkeypatch
):
    crowd = [world.member("labeller") for _ in range(4)]
    exhausted, minor, critical, agreed = cases = [world.case() for _ in range(4)]
    school.set("extra_reads", budget=0.34, least_error=0)
    school.set("consensus", method="majority")
    monkeypatch.setattr(policy, "weigh", lambda *_: False)
    for member, ticks in zip(crowd, (["sdh", "edh"], ["sdh", "edh"], [], []), strict=True):
        world.read(member, exhausted, ticks)
    for case, finding in ((minor, ["atrophy"]), (critical, ["sdh"]), (agreed, [])):
        for member, ticks in zip(crowd, (finding, [], []), strict=False):
            world.read(member, case, ticks)
    for _ in range(2):
        runs.refit(world.project)
        assert [tasks.find(case, Kind.PANEL).wanted for case in cases] == [4, 3, 4, 3]
    assert extra_reads.spent(world.project) == 1


def test_a_refit_leaves_a_case_that_someone_is_adjudicating(school, world, monkeypatch):
    case, crowd = world.case(), [world.member("labeller") for _ in range(4)]
    school.set("extra_reads", budget=1, least_error=0)
    monkeypatch.setattr(policy, "weigh", lambda *_: False)
    for member, ticks in zip(crowd, (["sdh"], [], []), strict=False):
        world.read(member, case, ticks)
    given = world.client(world.member("adjudicator")).post(f"{world.api}/adjudication/next")
    assert given.status_code == 200
    runs.refit(world.project)
    assert tasks.find(case, Kind.PANEL).wanted == 3
    assert extra_reads.review(world.project) == 1
