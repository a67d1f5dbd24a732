import logging
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.core import db, jobs
from app.core.columns import now
from app.core.frames import frame
from app.core.models import Job, JobState
from tests.world import refresh


@jobs.handler("test-divide")
def divide(run):
    if not run.arguments["by"]:
        raise ZeroDivisionError("in the file of " + run.arguments["name"])
    return 12 / run.arguments["by"]


def fall_silent(job, deaths):
    with db.writing():
        job.state, job.attempts, job.deaths = JobState.RUNNING, 9, deaths
        job.due_at = now() - timedelta(seconds=1)


def test_a_job_delivered_twice_runs_once(world):
    job = jobs.submit("test-divide", world.project.id, by=4)
    assert [jobs.run(job.id), jobs.run(job.id)] == [3, None]
    refresh()
    assert (job.state, job.result, job.attempts) == (JobState.DONE, 3, 1)


def test_a_silent_job_is_revived_but_not_for_ever(world):
    lucky, doomed = (jobs.submit("test-divide", world.project.id, by=2) for _ in range(2))
    fall_silent(lucky, jobs.MAX_DEATHS - 2)
    fall_silent(doomed, jobs.MAX_DEATHS - 1)
    jobs.revive()
    world.run_jobs()
    assert (lucky.result, doomed.state) == (6, JobState.FAILED)


def test_a_failure_s_text_stays_out_of_the_log(world, caplog):
    job = jobs.submit("test-divide", world.project.id, by=0, name="Ann Example")
    with caplog.at_level(logging.INFO):
        jobs.run_logged(job.id)
    assert "ZeroDivisionError" in caplog.text
    assert "Ann Example" not in caplog.text


def test_a_change_outside_the_writer_s_turn_is_refused(world):
    world.project.synthetic = True
    with pytest.raises(RuntimeError, match="writing"):
        db.session().flush()


def test_a_frame_has_the_same_types_on_both_databases(world):
    job = jobs.submit("test-divide", world.project.id, by=1)
    columns = (Job.id, Job.state, Job.created_at, Job.finished_at, (Job.done == 0).label("new"))
    assert frame(select(*columns).filter_by(id=job.id)).rows() == [
        (job.id, "queued", job.created_at, None, True)
    ]
