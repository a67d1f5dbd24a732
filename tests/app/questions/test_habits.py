import pytest

import consensus
from app.questions import habits
from tests.localising import Team, block


@pytest.fixture
def fits(monkeypatch):
    """How many sides each fit was given."""
    sizes, fit_question = [], consensus.fit_question

    def counted(votes, **options):
        sizes.append(len(votes.case))
        return fit_question(votes, **options)

    monkeypatch.setattr(consensus, "fit_question", counted)
    return sizes


def test_habits_are_learnt_again_only_as_the_project_grows(world, fits, monkeypatch):
    monkeypatch.setattr(habits, "_FEW_ANSWERS", 6)
    monkeypatch.setattr(habits, "_GROWTH", 1)
    team = Team(world)
    for named in ["left"] * 4 + ["right"]:
        case = team.positive()
        for number in range(3):
            team.answer(number, block(), named)
        team.fuse()
        outcome = team.result(case)["outcome"]
        assert outcome["side"] == named
        assert 0.25 < outcome["side_score"] < 1
    assert fits == [3, 6, 12]
