from app.adjudication import testing
from app.projects.ontologies import versions
from ontology import Finding, Ontology
from tests.adjudicating import TREE, Adjudicator, decided, group, read_by_three

WIDER = Ontology("Wider", [*TREE.findings, Finding("mass", "Mass")])


def test_a_test_case_is_decided_on_every_finding(world, judge):
    case = read_by_three(world, ["fracture", "atrophy"], ["atrophy"], ["atrophy"])
    for _ in range(2):
        testing.queue_in_full(world.project, [case.id])
    assert judge.overview()["backlog"]["queues"]["test"]["cases"] == 1
    assert judge.next() is None
    sheet = judge.next("test")
    assert (group(sheet, "asked"), group(sheet, "positive")) == (["fracture"], ["atrophy"])
    answer = {"fracture": "indeterminate", "atrophy": "present"}
    assert "still needs an answer" in judge.decide(sheet, answer, status=422)["message"]
    for _ in range(2):
        assert judge.decide(sheet, answer, rest_absent=True)["revision"] == 1
    assert decided(case) == dict.fromkeys([*TREE.leaves, "bleed"], "absent") | answer
    assert testing.decided_in_full(world.project) == {case.id}
    testing.queue_in_full(world.project, [case.id])
    assert judge.next("test") is None


def test_the_rest_spares_earlier_decisions_and_the_kinds_of_a_doubtful_parent(world, judge):
    case = read_by_three(world, ["fracture"])
    judge.decide(judge.next(), {"fracture": "present"})
    testing.queue_in_full(world.project, [case.id])
    judge.decide(judge.next("test"), {"bleed": "indeterminate"}, rest_absent=True)
    found = decided(case)
    assert [found[each] for each in ("fracture", "subdural", "atrophy")] == [
        "present",
        "indeterminate",
        "absent",
    ]


def test_a_finding_added_meanwhile_is_never_swept_in(world, judge):
    done, open_ = read_by_three(world), read_by_three(world)
    testing.queue_in_full(world.project, [done.id, open_.id])
    judge.decide(judge.next("test"), rest_absent=True)
    sheet = judge.next("test")
    versions.publish(world.project, WIDER)
    judge.decide(sheet, rest_absent=True, ontology_version=sheet["ontology_version"])
    assert "mass" not in decided(open_)
    assert testing.decided_in_full(world.project) == set()
    world.run_jobs()
    for _ in range(2):
        judge.decide(judge.next("test"), {"mass": "absent"})
    assert testing.decided_in_full(world.project) == {done.id, open_.id}


def test_a_second_opinion_keeps_a_test_case_open(world, judge):
    case, colleague = read_by_three(world), Adjudicator(world)
    testing.queue_in_full(world.project, [case.id])
    judge.decide(judge.next("test"), second_opinion=["bleed"], rest_absent=True)
    assert decided(case) == {"fracture": "absent", "atrophy": "absent"}
    colleague.decide(colleague.next("test"), {"bleed": "absent"})
    assert testing.decided_in_full(world.project) == {case.id}


def test_a_withdrawn_case_goes_back_to_the_contested_queue(world, judge):
    case = read_by_three(world, ["fracture"])
    testing.queue_in_full(world.project, [case.id])
    testing.withdraw(world.project, [case.id])
    assert judge.next("test") is None
    assert judge.next()["case"]["id"] == case.name
