import json

import pytest
from sqlalchemy import select

from app.assistance import savings
from app.cases.models import Split
from app.core import db, jobs
from app.gate import keys
from app.imaging.masks.mask import Mask
from app.imaging.masks.nifti import write_nifti_mask
from app.predictions.mask_files import geometry_of, primary_series
from app.questions.models import Answer
from app.releases import files, releases
from app.work.models import Purpose
from tests.localising import BLEED, SHAPE, Team, block, brain

PROPOSED, OWN = block(), block(36)


@pytest.fixture
def team(world):
    return Team(world)


@pytest.fixture
def pick(cli, tmp_path):
    def run(*cases):
        paths = [tmp_path / f"{case.name}__{BLEED}.nii.gz" for case in cases]
        for case, path in zip(cases, paths, strict=True):
            write_nifti_mask(PROPOSED, geometry_of(primary_series(case.id)), path)
        cli("model", "import", "head", "net", *paths)
        cli("model", "prefill", "head", "NET")

    return run


def start_of(work):
    (target,) = work["targets"]
    mask = Mask.from_runs(target["draft"]["mask"], SHAPE)
    assert target["is_proposed"] == bool(mask)
    return mask


def draw(team, number):
    """An aided reader submits the draft as it is. Gives what they started from."""
    start = start_of(work := team.take(number))
    body = {"side": "left", "confirmed": True, "active_seconds": 20 if start else 100}
    response = team.put(number, work["assignment"], None if start else OWN, **body)
    assert response.status_code == 200, response.json
    return start


def test_two_of_three_start_from_the_model_and_the_release_says_so(world, team, pick, cli):
    pixels = [brain() for _ in range(3)]
    for number, volume in enumerate(pixels):
        volume.pixels[0, 0, 1] = number
    cases = [team.positive(volume=volume) for volume in pixels]
    for case in cases:
        for reader in team.readers:
            world.read(reader, case, [BLEED])
    pick(*cases)
    starts = [[draw(team, number) for number in range(3)] for _ in cases]
    assert all(panel.count(PROPOSED) == 2 for panel in starts)
    answers = db.session().scalars(select(Answer).order_by(Answer.id)).all()
    assert [one.started_from for one in answers] == [
        "net" if m else None for p in starts for m in p
    ]
    assert {case.patient.split for case in cases} == {Split.TRAINING}

    saved = json.loads(cli("model", "prefill", "head", "--json").stdout)["overall"]
    wanted = {"masks": 6, "unchanged": 1, "dice": 1, "unaided_dice": 0.75, "seconds_saved": 480}
    assert {name: saved[name] for name in wanted} == wanted
    assert "8 minutes" in team.manager.get(f"{world.pages}/dashboard/prefilled-masks").text
    assert "pre-filled" in cli("model", "remove", "head", "net", status=1).stderr

    world.run_jobs()
    jobs.run_here("freeze", world.project.id, name="r1")
    release = releases.find(world.project, "r1")
    assert files.table(release, "prefilled_masks")["model"].to_list() == ["net"] * 6
    assert b"9 masks, 6 began as the proposal" in files.content(release, "datasheet.html")
    cli("erase", "head", cases[0].name, "--yes")
    assert b"6 masks, 4 began as the proposal" in files.content(release, "datasheet.html")


def test_those_who_leave_take_their_proposals_with_them(world, team, pick):
    pick(team.positive())
    aided = 0
    for _ in range(5):
        client = world.client(world.member("labeller"))
        work = client.post(f"{world.api}/localisation/next").json
        aided += bool(start_of(work))
        assert start_of(client.post(f"{world.api}/localisation/next").json) == start_of(work)
        client.post(f"/api/v1/assignments/{work['assignment']}/skip", json={"reason": "Busy."})
    assert aided == 2


@pytest.mark.parametrize("why", ["test", "external", "gold", "alone", "off"])
def test_some_cases_are_never_pre_filled(world, team, pick, cli, why):
    pick(case := team.positive())
    with db.writing():
        if why in ("test", "external"):
            case.patient.split = Split(why)
        if why == "gold":
            keys.save(keys.or_blank(case, Purpose.GOLD))
    if why == "alone":
        cli("project", "settings", "head", "localisation.readers=1")
    if why == "off":
        cli("model", "prefill", "head", "--off")
    assert not any(draw(team, number) for number in range(1 if why == "alone" else 3))


def test_a_reader_who_never_corrects_a_poor_proposal_stands_out(world, team, pick, monkeypatch):
    monkeypatch.setattr(savings, "_ENOUGH", 1)
    pick(team.positive())
    idle = None
    for number, reader in enumerate(team.readers):
        keeps = start_of(work := team.take(number)) and idle is None
        idle = reader.pseudonym if keeps else idle
        team.put(number, work["assignment"], None if keeps else OWN, side="left", confirmed=True)
    flags = {one["reader"]: one["merely_accepts"] for one in savings.of(world.project)["readers"]}
    assert (flags.pop(idle), list(flags.values())) == (True, [False])
