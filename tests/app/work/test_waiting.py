"""What people are told of work that waits, or that they have lost."""

from app.work import leases
from app.workflow import aligning
from tests.adjudicating import TREE, Adjudicator, read_by_three
from tests.localising import CLOT, Team, block
from tests.world import World, expire_leases


def test_a_half_painted_mask_that_has_gone_to_others_is_mentioned(world):
    team = Team(world)
    case = team.positive(CLOT)
    given = team.take(0)["assignment"]
    team.clients[0].patch(
        f"/api/v1/assignments/{given}/mask", json={"paint": block().runs.tolist()}
    )
    expire_leases()
    leases.lapse_expired()
    team.clients.append(world.client(world.member("labeller")))
    assert all(team.take(number) for number in (1, 2, 3))
    assert case.name in team.clients[0].get(f"{world.api}/my/lost-work").text


def test_a_case_that_waits_only_for_its_auditor_is_not_stuck(app):
    world = World(app, TREE)
    judge, manager = Adjudicator(world), world.client(world.member("manager"))
    case = read_by_three(world, ["fracture"])
    assert judge.next("audit")["case"]["id"] == case.name
    assert case.name not in manager.get(f"{world.api}/stuck").text


def test_a_decided_case_that_is_still_being_read_is_in_line(world):
    team, case = Team(world), world.case()
    for reader in team.readers[:2]:
        world.read(reader, case, [CLOT])
    team.decide(case, "absent")
    assert aligning.out_of_line(world.project) == []
