"""The workflow from many threads at once. `RADQUORUM_TEST_ROUNDS=20` runs it for longer, and
then to the end of the work."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial
from random import Random

import pytest
from sqlalchemy import func, select

from app.core import db, locks
from app.quality.settings import GoldSettings
from app.reading.models import Read
from app.scheduling.models import ExtraReads, Ledger
from app.scheduling.settings import ExtraReadSettings
from app.scoring import scores
from app.scoring.models import CaseSummary
from app.work.models import Kind, Purpose, Task
from tests.databases import DATABASES
from tests.workflow import invariants
from tests.workflow.people import Person
from tests.workflow.programme import TREE, Programme
from tests.workflow.seats import ADJUDICATING, LABELLING, MANAGING, RARE, P, own_world, work_on_jobs
from tests.world import World, refresh

LONG_RUN = int(os.environ.get("RADQUORUM_TEST_ROUNDS", 0))
ROUNDS, STEPS = LONG_RUN or 2, 10


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine a time-out would say nothing about the locks."""
    for name in ("REQUEST_WAIT", "WAIT", "REQUEST_SILENCE", "SILENCE"):
        monkeypatch.setattr(locks, name, 300)


def at_once(world, calls):
    """Each call has a thread, a session and a `World` of its own."""

    def alone(call):
        with world.app.app_context():
            return call(own_world(world))

    with ThreadPoolExecutor(len(calls)) as pool:
        results = list(pool.map(alone, calls))
    refresh()
    return results


def summaries_follow_from_the_reads(project):
    for summary in db.session().scalars(select(CaseSummary)).all():
        panel = db.session().scalar(select(Task).filter_by(case_id=summary.case_id, kind="panel"))
        votes = int(scores.of_cases(project, [summary.case_id]).reads[0])
        assert summary.is_complete == (panel.done >= panel.wanted)
        assert min(votes, panel.done) == summary.reads


@pytest.mark.parametrize("database", DATABASES[1:])
def test_no_answer_goes_astray_while_everyone_works_at_once(app):
    world, rng = World(app, TREE), Random(ROUNDS)
    for role in ["labeller"] * 6 + ["adjudicator"] * 2:
        world.member(role)
    programme = Programme(world)
    for action in [P.add_case] * 10 + [P.make_gold] * 2:
        action(programme, rng)
    GoldSettings.change(world.project, {"rate": 0.2, "pause": False})
    ExtraReadSettings.change(world.project, {"budget": 1})

    def seat(actions, **people):
        view, chance = copy(programme), Random(rng.random())
        vars(view).update(people)

        def work(own):
            view.world = own
            for _ in range(STEPS):
                chance.choice(actions)(view, chance)

        return work

    # Two people have a second window open. Only the others amend, so that "last" is known.
    twice, once = programme.labellers[:2], programme.labellers[2:]
    windows = [*twice, *(Person(world, each.member) for each in twice)]
    seats = [
        *(seat(LABELLING, labellers=[each]) for each in windows),
        *(seat([*LABELLING * 2, P.amend, P.amend, P.flag], labellers=[each]) for each in once),
        *(seat(ADJUDICATING, adjudicators=[each]) for each in programme.adjudicators),
        seat(MANAGING * 4 + RARE),
        seat([work_on_jobs]),
    ]
    for _ in range(ROUNDS):
        at_once(world, seats)
        world.run_jobs()
        invariants.answers_are_where_they_were_shown(programme)
        invariants.places_add_up(programme)
        invariants.tasks_follow_from_the_facts(programme)
        summaries_follow_from_the_reads(world.project)
    assert len(programme.acknowledged) > 10 * ROUNDS
    if LONG_RUN:
        invariants.every_case_finishes_or_the_manager_is_told(programme, rng)
        invariants.answers_are_where_they_were_shown(programme)


def test_a_stampede_fills_each_panel_exactly_and_keeps_to_the_budget(app):
    world, rng = World(app, TREE), Random(0)
    people = [world.client(world.member("labeller")) for _ in range(10)]
    for _ in range(24):
        world.case()
    GoldSettings.change(world.project, {"pause": False})
    ExtraReadSettings.change(world.project, {"budget": 0.25, "least_error": 0})

    def read_all(client, _own):
        replies = []
        while (given := client.post(f"{world.api}/next?prefetch=true")).status_code == 200:
            body = {"findings": ["fracture"] * (rng.random() < 0.5)}
            replies.append(
                client.put(f"/api/v1/assignments/{given.json['assignment']}/read", json=body)
            )
        assert given.status_code == 204, given.text
        return [reply.json["counted"] for reply in replies]

    counted = [
        each for some in at_once(world, [partial(read_all, p) for p in people]) for each in some
    ]
    session = db.session()
    ledger, granted = (
        session.scalar(select(Ledger)),
        session.scalar(select(func.sum(ExtraReads.granted))),
    )
    assert all(counted)
    assert 0 < granted == ledger.spent <= 6
    assert ledger.reached == 24
    votes = Counter(
        session.scalars(select(Read.case_id).filter_by(purpose=Purpose.LIVE, counted=True))
    )
    assert len(counted) == votes.total() == 3 * 24 + granted
    assert votes == {
        each.case_id: each.wanted
        for each in session.scalars(select(Task).filter_by(kind=Kind.PANEL))
    }
    summaries_follow_from_the_reads(world.project)
