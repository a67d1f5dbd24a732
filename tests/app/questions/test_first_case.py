"""With nothing to learn from but one panel, no minority wins unseen, and no majority is lost."""

from collections import Counter
from itertools import combinations_with_replacement
from types import SimpleNamespace

import numpy as np
import pytest

from app.questions import kinds
from app.questions.kinds import together
from app.questions.kinds.base import Panel
from app.questions.settings import LocalisationSettings
from tests.questioning import ARTERY, GRADE, SHIFT, tree

CONTEXT = SimpleNamespace(settings=LocalisationSettings())


def alone(question, *values):
    answers = {f"R{n}": {question.id: value} for n, value in enumerate(values)}
    agreed = together.combine([question], answers, lambda _: None, CONTEXT)
    return agreed.values.get(question.id), agreed.reasons


@pytest.mark.parametrize("entry", [ARTERY, GRADE])
def test_every_panel_of_up_to_three(entry):
    (question,) = tree(bleed=[entry])["bleed"].asked
    for size in (1, 2, 3):
        for votes in combinations_with_replacement(question.values, size):
            value, reasons = alone(question, *votes)
            ((usual, count),) = Counter(votes).most_common(1)
            if count == size:
                assert (value, reasons) == (usual, [])
            elif 2 * count <= size:
                assert reasons, votes
            else:
                assert value == usual or reasons, votes


def test_numbers():
    (question,) = tree(bleed=[SHIFT])["bleed"].asked
    assert alone(question, 7) == (7, [])
    assert alone(question, 3.1, 3.3, 32) == (3.3, [])
    assert alone(question, 3, 9) == (6, ["number"])


def test_a_readers_bias_and_mixed_up_sides_are_allowed_for_once_they_are_known():
    rng, finding = np.random.default_rng(0), tree(bleed=[SHIFT, {"id": "side", "kind": "side"}])
    number, side = map(kinds.of, finding["bleed"].asked)
    biases = {"high": 2, "a": 0, "b": 0, "c": 0, "low": -2}
    past = [
        Panel({by: true + bias + rng.normal(0, 0.3) for by, bias in biases.items()})
        for true in rng.uniform(5, 30, 40)
    ]
    found = number.combine({"high": 22.0, "a": 20.0}, number.learn(past), CONTEXT)
    assert found.figures["low"] < found.value == pytest.approx(20, abs=0.2)
    past = [
        Panel({"a": true, "b": true, "c": true, "wild": rng.choice(["left", "right"])})
        for true in ["left", "right"] * 40
    ]
    found = side.combine({"a": "left", "b": "left", "wild": "right"}, side.learn(past), CONTEXT)
    assert (found.value, found.reasons) == ("left", [])
