import pytest

from app.questions import sides
from tests.localising import Team, block


@pytest.fixture
def fits(monkeypatch):
    """How many sides each fit was given."""
    sizes, fit_question = [], sides.fit_question

    def counted(votes, **options):
        sizes.append(len(votes.case))
        return fit_question(votes, **options)

    monkeypatch.setattr(sides, "fit_question", counted)
    return sizes


def test_habits_are_learnt_again_only_as_the_project_grows(world, fits, monkeypatch):
    monkeypatch.setattr(sides, "_FEW_SIDES", 6)
    monkeypatch.setattr(sides, "_GROWTH", 1)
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
