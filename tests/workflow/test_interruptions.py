"""A manager, or the same person in another window, acts in the middle of a request or a job.

Threads meet such a moment by luck, and here a seed chooses it. `RADQUORUM_TEST_PROGRAMMES=200`
runs it for longer.
"""

import os
from copy import copy
from functools import partial
from random import Random

import pytest
from sqlalchemy import select

from app.cases.models import Case, Status
from app.core import db
from app.erasure import rows
from app.quality import gold
from app.work.models import Assignment
from tests.interrupting import done_twice, interrupted
from tests.workflow import invariants, seats
from tests.workflow.people import Person
from tests.workflow.programme import TREE, Programme
from tests.workflow.seats import ADJUDICATING, LABELLING, MANAGING, RARE, P, own_world, work_on_jobs
from tests.world import World, refresh

PROGRAMMES = int(os.environ.get("RADQUORUM_TEST_PROGRAMMES", 3))
WORK = [*LABELLING, *ADJUDICATING * 3, P.amend, P.flag, *MANAGING, *[work_on_jobs] * 2]
MEDDLING = [*MANAGING, *RARE, P.make_gold, P.erase]


def begun(app, rng):
    world = World(app, TREE)
    for role in ["labeller"] * 4 + ["adjudicator"] * 2:
        world.member(role)
    programme = Programme(world)
    for action in [P.add_case] * 8 + [P.read] * 20 + [P.localise] * 6 + [P.run_jobs]:
        action(programme, rng)
    return programme


@pytest.mark.usefixtures("fixed_lots")
@pytest.mark.parametrize("seed", range(PROGRAMMES))
def test_no_answer_goes_astray_and_nothing_fails_whenever_others_act(app, monkeypatch, seed):
    monkeypatch.setattr(gold, "chance", rng := Random(seed))
    programme = begun(app, rng)

    windows = {each: Person(programme.world, each.member) for each in programme.labellers}

    def meddle(labeller, is_write):
        """Mostly with a case that somebody has just been given."""
        if rng.random() < (0.3 if is_write else 0.02):
            view = copy(programme)
            view.world, view.labellers = own_world(programme.world), [windows[labeller]]
            view.world.run_jobs = partial(seats.try_each_job, app)
            latest = select(Case.name).join(Assignment).order_by(Assignment.id.desc()).limit(3)
            if (names := db.session().scalars(latest).all()) and rng.random() < 0.7:
                view.some_case = lambda _: rng.choice(names)
            rng.choice(rng.choice([MEDDLING, MEDDLING, LABELLING]))(view, rng)

    for _ in range(40):
        view = copy(programme)
        view.labellers = [labeller := rng.choice(programme.labellers)]
        with done_twice(lambda: rng.random() < 0.5), interrupted(app, partial(meddle, labeller)):
            rng.choice(WORK)(view, rng)
        refresh()
        invariants.places_add_up(programme)
        invariants.tasks_follow_from_the_facts(programme)
    programme.run_jobs(rng)
    invariants.answers_are_where_they_were_shown(programme)
    erased = db.session().scalars(select(Case.id).filter_by(status=Status.ERASED)).all()
    assert rows.remaining(erased) == []
