import json

import pytest
from sqlalchemy import select

from app.assistance.models import Suspicion
from app.cases.models import Split
from app.core import db
from app.gate import keys
from app.scoring import scores, votes
from app.work.models import Purpose
from tests.adjudicating import TREE, Adjudicator, group, read_by_three
from tests.world import World


@pytest.fixture
def world(app):
    return World(app, TREE)


@pytest.fixture
def score(cli, tmp_path):
    def run(given):
        rows = (f"{case.name},{finding},{value}" for case, finding, value in given)
        (table := tmp_path / "scores.csv").write_text("\n".join(["case,finding,score", *rows]))
        cli("model", "import", "head", "net", table)

    return run


def reserve(case):
    with db.writing():
        case.patient.split = Split.TEST


def test_an_error_that_all_readers_share_reaches_a_blind_adjudicator(world, cli, score):
    ill = [read_by_three(world, *[["fracture"]] * 3) for _ in range(8)]
    *well, missed, tested = [read_by_three(world) for _ in range(12)]
    reserve(tested)
    high, low = [*ill, missed, tested], well
    score([*((c, "fracture", 0.987) for c in high), *((c, "fracture", 0.012) for c in low)])
    adjudicator = Adjudicator(world)
    assert adjudicator.next() is None

    command = "model", "errors", "head", "net", "--json"
    assert json.loads(cli(*command).stdout) == {"cases": 1, "labels": 1, "left": 0}
    assert json.loads(cli(*command).stdout)["labels"] == 0
    sheet = adjudicator.next()
    assert (sheet["case"]["id"], group(sheet, "asked")) == (missed.name, ["fracture"])
    assert (sheet["reason"], sheet["note"]) == ("routine", "")
    assert not any(word in json.dumps(sheet) for word in ('"net"', "0.987", "model"))
    adjudicator.decide(sheet, {"fracture": "present"})
    tally = world.client(world.member("analyst")).get(f"{world.api}/models/net/label-errors")
    assert tally.json == {"sent": 1, "decided": 1, "changed": 1}

    # It was chosen for being wrong, so the consensus must not take it for a typical decision.
    reads, decided, _ = scores.gather(world.project)
    assert len(votes.prompted(world.project, decided, reads).case) == 0
    cli("model", "remove", "head", "net")
    cli("erase", "head", missed.name, "--yes")
    assert not db.count(select(Suspicion))


def test_likely_rare_cases_are_read_first_and_the_test_set_keeps_its_place(world, cli, score):
    begun = [read_by_three(world, *[["atrophy"]] * 3) for _ in range(3)]
    plain, common, rare, tested, kept, _ = (world.case() for _ in range(6))
    reserve(tested)
    cli("quality", "prioritise", "head", "Theirs", kept.name, "--reader", world.labellers[0].name)
    given = [(case, "subdural", 0.9) for case in (rare, tested, kept, begun[0])]
    score([*given, (common, "atrophy", 0.9), (plain, "atrophy", 0.01)])

    done = json.loads(cli("model", "prioritise", "head", "net", "--cases=2", "--json").stdout)
    assert (done["cases"], done["unscored"]) == (2, 1)
    assert (rare.patient.split, plain.patient.split) == (Split.TRAINING, None)
    client, met = world.client(world.labellers[1]), []
    while (task := client.post(f"{world.api}/next").get_json(silent=True)) and len(met) < 4:
        met.append(task["case"]["id"])
        client.put(f"/api/v1/assignments/{task['assignment']}/read", json={"findings": []})
    assert met == [case.name for case in (rare, common, plain, tested)]


def test_a_patient_whom_a_model_chose_is_not_freed_for_testing_by_a_retired_key(world, cli, score):
    read_by_three(world, *[["atrophy"]] * 3)
    chosen, other = world.case(), world.case()
    score([(chosen, "subdural", 0.9)])
    cli("model", "prioritise", "head", "net")
    for case in (chosen, other):
        assert keys.retire(keys.curate(case, Purpose.PRACTICE, []))
    assert (chosen.patient.split, other.patient.split) == (Split.TRAINING, None)
