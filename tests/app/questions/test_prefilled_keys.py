"""A case that was pre-filled never comes to test a reader or a model."""

import pytest

from app.cases.models import Split
from app.core import db
from app.core.errors import ConflictError
from app.gate import keys, proposal
from app.projects.ontologies import versions
from app.quality import gold
from app.reading.models import AnswerKey
from app.work.models import Purpose
from tests.app.questions.test_proposals import draw, pick, team
from tests.localising import BLEED
from tests.world import refresh

__all__ = ["pick", "team"]


@pytest.fixture
def prefilled(team, pick):
    pick(case := team.positive(patient="one"))
    assert draw(team, 0) | draw(team, 1)
    refresh()
    return case


def test_it_gets_no_key_by_itself_or_from_a_curator(world, team, prefilled):
    plain, others = world.case(), set(versions.tree(world.project).leaves) - {BLEED}
    team.decide(plain, "present")
    for case in (prefilled, plain):
        team.decide(case, "absent", *others)
    gold.replenish(world.project)
    assert db.session().get(AnswerKey, plain.id)
    assert db.session().get(AnswerKey, prefilled.id) is None
    assert [one.name for one in proposal.candidates(world.project, by_labels=True)] == [plain.name]
    for use in keys.USES:
        with pytest.raises(ConflictError, match="model's proposal"):
            keys.curate(prefilled, use, [BLEED])


def test_retiring_the_key_of_another_study_does_not_free_its_patient(world, prefilled):
    other = world.case(patient="one")
    assert other.patient_id == prefilled.patient_id
    assert keys.retire(keys.curate(other, Purpose.PRACTICE, []))
    assert prefilled.patient.split == Split.TRAINING
