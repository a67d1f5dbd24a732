"""Every feature at once, in any order. `RADQUORUM_TEST_PROGRAMMES=500` runs it for longer."""

import os
from itertools import count
from random import Random

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from app.quality import gold
from tests.workflow import invariants
from tests.workflow.people import ACTIONS
from tests.workflow.programme import TREE, Programme
from tests.world import World

SEEDS = st.integers(0, 2**32)
PROGRAMMES = int(os.environ.get("RADQUORUM_TEST_PROGRAMMES", 5))


def machine(app, monkeypatch):
    numbers = count()

    class Workflow(RuleBasedStateMachine):
        programme = None
        has_failed = True

        @initialize(seed=SEEDS)
        def begin(self, seed):
            """From the middle of a programme, so that later steps have something to meet."""
            world = World(app, TREE, f"p{next(numbers)}")
            for role in ("labeller", "labeller", "labeller", "adjudicator"):
                world.member(role)
            self.programme = programme = Programme(world)
            self.rng = rng = Random(seed)
            monkeypatch.setattr(gold, "chance", rng)
            for name, most in (
                ("add_case", 4),
                ("join", 2),
                ("change_rules", 3),
                ("make_batch", 1),
                ("read", 14),
                ("take_model_s_help", 1),
                ("localise", 5),
                ("run_jobs", 1),
            ):
                for _ in range(rng.randint(most // 2, most)):
                    getattr(programme, name)(rng)

        @rule(seed=SEEDS, first=st.sampled_from(ACTIONS))
        def act(self, seed, first):
            # Hypothesis favours a few values, so each step goes on with one that is drawn evenly.
            rng = Random(seed + self.rng.getrandbits(32))
            self.has_failed = True
            for name in (first, rng.choice(ACTIONS)):
                getattr(self.programme, name)(rng)
                self.check()
            self.has_failed = False

        def check(self):
            invariants.answers_are_where_they_were_shown(self.programme)
            invariants.places_add_up(self.programme)
            invariants.someone_draws_unaided(self.programme)
            invariants.tasks_follow_from_the_facts(self.programme)
            person = self.rng.choice(self.programme.adjudicators)
            invariants.counts_are_what_is_handed_out(self.programme, person)

        def teardown(self):
            if not self.has_failed:
                invariants.every_case_finishes_or_the_manager_is_told(self.programme, self.rng)
                self.check()

    return Workflow


@pytest.mark.usefixtures("fixed_lots")
def test_no_answer_goes_astray_and_no_case_is_stranded(app, monkeypatch):
    how = settings(max_examples=PROGRAMMES, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(machine(app, monkeypatch), settings=how)
