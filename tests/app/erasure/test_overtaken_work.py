"""An erasure commits at each moment of a request or job in turn."""

from contextlib import suppress
from functools import partial
from itertools import count

import polars as pl
import pytest
from sqlalchemy import select

from app.adjudication import testing
from app.core import db, jobs, lanes
from app.core.installation import current
from app.core.models import Job, JobState
from app.core.overtaking import OVERTAKEN, OvertakenError
from app.erasure import rows
from app.predictions import importing, mask_files, outputs
from app.projects import projects
from app.questions import following
from app.questions.models import StoredMask
from app.reader_studies.models import StudyCase
from app.releases import testset
from app.releases.models import ChosenCase
from app.work import leases, tasks
from app.work.models import Kind
from radquorum.tables.table import Table
from tests.adjudicating import Adjudicator, read_by_three
from tests.app.threads.conftest import Person
from tests.interrupting import before_write, interrupted
from tests.localising import Team, block
from tests.studying import Lab
from tests.workflow.programme import TREE
from tests.world import World, refresh


@pytest.fixture
def world(app):
    return World(app, TREE)


def erase(project_id, patient_id):
    jobs.run_here(lanes.ERASURE, project_id, patient=patient_id)


def at_each_moment(world, prepare):
    """`prepare()` gives a new case, and some work on it. Yields what the work came to."""
    for moment in count():
        (case, work), gaps = prepare(), count()
        case_id, whose = case.id, (case.project_id, case.patient_id)

        def interrupt(_is_write, gaps=gaps, moment=moment, whose=whose):
            if next(gaps) == moment:
                erase(*whose)

        with interrupted(world.app, interrupt):
            result = work()
        if next(gaps) <= moment:
            return
        refresh()
        assert rows.remaining([case_id]) == [], moment
        yield result


def test_a_reader_is_told_that_the_case_was_withdrawn(world):
    client = world.client(reader := world.member("labeller"))

    def prepare():
        with db.writing():
            given = leases.claim(tasks.of(case := world.case(), Kind.PANEL), reader)
        url = f"/api/v1/assignments/{given.id}/read"
        body = {"findings": ["subdural"], "answers": {"bleed": {"shift": 5}}}
        return case, lambda: client.put(url, json=body)

    refused = [each for each in at_each_moment(world, prepare) if each.status_code != 200]
    assert len(refused) > 3
    for reply in refused:
        assert reply.status_code in (404, 503)
        assert "withdrawn" in reply.json["message"]


def test_an_adjudicator_is_asked_to_try_again_and_nothing_is_noted_of_the_case(world):
    judge = Adjudicator(world)

    def prepare():
        case = read_by_three(world, ["fracture"])
        return case, lambda: judge.client.post(f"{world.api}/adjudication/next")

    replies = list(at_each_moment(world, prepare))
    assert {200, 204, 503} <= {each.status_code for each in replies} <= {200, 204, 403, 503}
    for reply in (each for each in replies if each.status_code == 503):
        assert OVERTAKEN in reply.json["message"]
        assert reply.headers["Retry-After"]


def test_a_fault_is_still_a_fault_once_an_erasure_is_over(world, monkeypatch):
    judge, gone = Adjudicator(world), world.case()
    erase(gone.project_id, gone.patient_id)
    monkeypatch.setattr(leases, "hand_out", None)
    assert judge.client.post(f"{world.api}/adjudication/next").status_code == 500


def test_a_job_runs_again_and_leaves_none_of_the_patient_s_masks(app):
    team = Team(world := World(app))

    def fuse(job_id):
        with app.app_context(), suppress(OvertakenError):
            jobs.run(job_id)
        return db.session().scalar(select(Job.state).filter_by(id=job_id))

    def prepare():
        case = team.positive()
        for number in range(3):
            team.answer(number, block(34 + number))
        job_id = jobs.submit_once(following.FUSE, world.project.id).id
        return case, lambda: fuse(job_id)

    assert set(at_each_moment(world, prepare)) == {JobState.DONE, JobState.QUEUED}
    stored = {key for key, _ in current().store.sizes("masks")}
    assert stored == set(db.session().scalars(select(StoredMask.key)))


def test_late_work_adds_nothing_to_an_erased_case(world):
    case, manager = read_by_three(world), world.client(world.member("manager"))
    scores = pl.DataFrame({"case": [case.name], "fracture": ["0.5"]})
    importing.import_output(world.project, "net", [Table("scores", scores, pl.Series([2]))])
    model, series = outputs.find(world.project, "net"), mask_files.primary_series(case.id)
    db.session().expunge(series)
    erase(case.project_id, case.patient_id)

    assert manager.get(f"{world.api}/cases/{case.name}/decisions").json["decisions"] == []
    testing.queue_in_full(world.project, [case.id])
    mask_files.keep(model, series, "subdural", block())

    assert rows.remaining([case.id]) == []
    assert list(current().store.sizes("model-masks")) == []


def test_a_thread_that_is_being_opened_leaves_no_visit(world):
    reader, judge = Person(world, "labeller"), Person(world, "adjudicator")

    def prepare():
        case = world.case()
        thread = reader.speak(reader.take(), "question")
        return case, lambda: judge.open(thread)

    statuses = {each.status_code for each in at_each_moment(world, prepare)}
    assert {404} <= statuses <= {200, 404, 503}


def test_the_test_set_leaves_out_a_case_that_is_erased_as_it_is_chosen(world):
    gone, kept = read_by_three(world), read_by_three(world)
    meanwhile = partial(erase, gone.project_id, gone.patient_id)
    with before_write(world.app, meanwhile), world.app.app_context():
        testset.choose(projects.find(world.name), testset.Wanted(minimum_size=2))
    assert db.session().scalars(select(ChosenCase.case_id)).all() == [kept.id]
    assert rows.remaining([gone.id]) == []


def test_a_study_leaves_out_a_case_that_is_erased_as_it_is_made(app, cli, tmp_path):
    (lab := Lab(app, cli, tmp_path)).model()
    gone, *kept = lab.tested
    with before_write(app, partial(erase, gone.project_id, gone.patient_id)):
        lab.study(readers=0)
    assert set(db.session().scalars(select(StudyCase.case_id))) == {case.id for case in kept}
