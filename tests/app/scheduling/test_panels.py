import json
from collections import Counter
from itertools import combinations

from app.reading import reads
from app.scheduling import batches
from app.work import tasks
from app.work.models import Kind
from app.workflow import reading
from tests import plans


def wanted(case):
    return tasks.find(case, Kind.PANEL).wanted


def test_only_a_doubtful_case_gets_another_read_and_only_within_the_budget(school, world):
    crowd = [world.member("labeller") for _ in range(5)]
    agreed, minor, critical, late = cases = [world.case() for _ in range(4)]
    school.set("extra_reads", budget=0.25, least_error=1.5)
    for case, finding in zip(cases, ([], ["atrophy"], ["sdh"], ["edh"]), strict=True):
        for member, ticks in zip(crowd, (finding, [], []), strict=False):
            world.read(member, case, ticks)
    assert [wanted(case) for case in (agreed, minor, critical, late)] == [3, 3, 4, 3]
    assert [each.case for each in reading.next_for(crowd[3], 2)] == [critical]

    school.set("extra_reads", budget=2)
    assert wanted(late) == 4
    school.set("extra_reads", budget=0)
    assert (wanted(critical), wanted(late)) == (4, 3)


def test_no_case_gets_more_than_eight_reads(school, world):
    case = world.case()
    school.set("extra_reads", budget=7, least_error=0)
    for number, member in enumerate([world.member("labeller") for _ in range(10)]):
        for assignment in reading.next_for(member):
            reads.submit(assignment, ["sdh"] * (number % 2))
    assert len(reads.of_case(case)) == 8


def test_labellers_who_always_come_in_the_same_order_do_not_form_fixed_panels(world):
    crowd, cases = [world.member("labeller") for _ in range(6)], [world.case() for _ in range(16)]
    while given := [each for member in crowd for each in reading.next_for(member)]:
        for assignment in given:
            reads.submit(assignment, [])
    seated = [sorted(read.member_id for read in reads.of_case(case)) for case in cases]
    assert {len(set(panel)) for panel in seated} == {3}
    assert len(Counter(pair for panel in seated for pair in combinations(panel, 2))) == 15


def test_a_batch_goes_first_until_it_is_dissolved(school, world, cli):
    first, second, third = world.case(), world.case(), world.case(site="North")
    cli("quality", "prioritise", "head", "urgent", second.name)
    school.manager.post(f"{world.api}/batches", json={"name": "north", "site": "North"})
    assert [each.case for each in reading.next_for(world.member("labeller"), 3)] == [
        third,
        second,
        first,
    ]
    assert "not a case" in cli("quality", "prioritise", "head", "x", "nope", status=1).output
    assert school.manager.delete(f"{world.api}/batches/north").status_code == 204
    assert reading.next_for(world.member("labeller"))[0].case == second


def test_an_excluded_readers_cases_are_read_again(school, world, cli):
    case, crowd = world.case(), [school.labeller(qualified=True) for _ in range(4)]
    for labeller in crowd[:3]:
        labeller.read()
    assert crowd[3].read() is None

    def votes():
        return json.loads(cli("cases", "head", "--json").stdout)[0]["reads"]

    url = f"{world.api}/readers/{crowd[0].member.name}/exclusion"
    assert school.manager.put(url, json={"reason": " "}).status_code == 422
    assert school.manager.put(url, json={"reason": "Shared a login."}).status_code == 202
    world.run_jobs()
    assert (votes(), crowd[0].next().status_code) == (2, 403)
    assert crowd[3].read()[0]["case"]["id"] == case.name
    cli("quality", "reinstate", "head", crowd[0].member.name)
    assert votes() == 4


def test_reinstating_does_not_count_a_read_that_never_counted(school, world, cli):
    world.case()
    labeller = school.labeller(qualified=True)
    held, name = labeller.next().json["assignment"], labeller.member.name
    cli("quality", "exclude", "head", name, "--reason", "Shared a login.")
    sent = labeller.client.put(f"/api/v1/assignments/{held}/read", json={"findings": []})
    assert sent.status_code == 200
    cli("quality", "reinstate", "head", name)
    assert json.loads(cli("cases", "head", "--json").stdout)[0]["reads"] == 0


def test_a_case_that_is_read_again_after_an_exclusion_is_weighed_again(school, world, cli):
    case, crowd = world.case(), [world.member("labeller") for _ in range(5)]
    school.set("extra_reads", budget=2, least_error=1.5)
    for member in crowd[:3]:
        world.read(member, case, [])
    assert wanted(case) == 3
    cli("quality", "exclude", "head", crowd[0].name, "--reason", "Shared a login.")
    world.read(crowd[3], case, ["sdh"])
    assert wanted(case) == 4


def test_a_few_cases_get_a_read_or_a_batch_without_a_pass_over_the_project(school, world):
    crowd, case = [world.member("labeller") for _ in range(4)], world.case()
    for member, ticks in zip(crowd, (["sdh"], [], []), strict=False):
        world.read(member, case, ticks)
    with plans.watched() as wasteful:
        school.set("extra_reads", budget=1, least_error=0)
        batches.make(world.project, "first", [case.id])
    assert (wanted(case), wasteful) == (4, [])
