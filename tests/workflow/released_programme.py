"""Run by the released code, and never imported: it leaves work of every kind in progress.

It makes the demo, and a project `head` in the states that the demo lacks.
"""

import json
import sys

from app.adjudication.settings import AdjudicationSettings
from app.demo import steps
from app.factory import create_app
from app.projects.ontologies import versions
from ontology import Finding, Ontology
from tests.adjudicating import Adjudicator, read_by_three
from tests.localising import Team, block, brain
from tests.qualifying import School
from tests.world import World

FINDINGS = [
    Finding("subdural", "Subdural", criticality=5, side=True, mask=True),
    Finding("fracture", "Fracture", criticality=3),
]


def call(client, method, url, body=None):
    response = client.open(url, method=method, json=body)
    assert response.status_code < 400, response.text
    return response.get_json(silent=True)


def on(client, method, given, path, body=None):
    return call(client, method, f"/api/v1/assignments/{given['assignment']}/{path}", body)


def adjudicate(world):
    one, other = Adjudicator(world), Adjudicator(world)
    AdjudicationSettings.change(world.project, {"double_share": 1})
    for name in ("conflict", "half-decided", "deferred"):
        read_by_three(world, ["fracture"], name=name, volume=brain())
        sheet = one.next()
        if name == "deferred":
            one.defer(sheet, "Wait for the MRI")
        else:
            one.decide(sheet, {"fracture": "present"})
        if name == "conflict":
            other.decide(other.next(), {"fracture": "absent"})
    return one


def localise(world, team, judge, manager):
    for name in ("sent-back", "passed-on", "painting"):
        team.positive("subdural", name=name)
        if name == "painting":
            on(team.clients[0], "PATCH", team.take(0), "mask", {"paint": block().runs.tolist()})
            continue
        team.localise(block(39), block(34), block(34))
        dispute = call(judge.client, "POST", f"{world.api}/localisation/disputes/next")
        if name == "passed-on":
            on(judge.client, "POST", dispute, "settlement/skip")
        else:
            on(judge.client, "PUT", dispute, "settlement", {"choice": "fusion"})
    manager.post(f"{world.pages}/masks/results/sent-back/subdural/dispute")


def read(world, manager):
    def take(name, member):
        world.case(brain(), name=name)
        call(manager, "POST", f"{world.api}/batches", {"name": name, "cases": [name]})
        client = world.client(member)
        return client, call(client, "POST", f"{world.api}/next")

    client, given = take("flagged", world.member("labeller", name="flagger"))
    on(client, "POST", given, "flag", {"kind": "unreadable"})
    client, given = take("drafted", world.member("labeller", name="drafter"))
    deep = json.loads("[" * 250 + "]" * 250)
    on(client, "PUT", given, "draft", {"findings": ["fracture"], "deep": deep})

    stranded = world.case(brain(), name="stranded")
    for member in world.labellers[:2]:
        world.read(member, stranded)
    versions.publish(world.project, Ontology("Small", [*FINDINGS, Finding("mass", "Mass")]))
    call(manager, "POST", f"{world.api}/ontology/rereads", {})
    world.run_jobs()
    third = world.client(world.labellers[2])
    while (given := call(third, "POST", f"{world.api}/next"))["findings"]:
        on(third, "PUT", given, "read", {"findings": []})


with (app := create_app()).app_context():
    steps.populate()
    world = World(app, Ontology("Small", FINDINGS))
    school, team = School(world), Team(world)
    judge = adjudicate(world)
    school.set("extra_reads", budget=0.4, least_error=0)
    localise(world, team, judge, school.manager)
    read(world, school.manager)
    school.set("gate", least_cases=5)
    school.keys("assessment", *["fracture"] * 5)
    (candidate := school.labeller()).begin()
    candidate.read("assessment")
    json.dump({"candidate": candidate.member.name, "third": world.labellers[2].name}, sys.stdout)
