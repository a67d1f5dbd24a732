"""What each kind of person does in a `Programme` while others are at work too.

An action that asserts that nothing happened between two of its calls is left out.
"""

from contextlib import suppress

from sqlalchemy import select

from app.core import db, jobs
from app.core.models import Job, JobState
from app.core.overtaking import OvertakenError
from app.projects import projects
from app.scoring import runs
from tests.localising import block
from tests.workflow.programme import Programme
from tests.world import World


def read(programme, rng):
    programme.next_read(programme.labellers[0], prefetch=rng.random() < 0.5)
    programme.submit_open_read(rng)


def paint(programme, rng):
    programme.take_masks(rng)
    person, page = programme.some_page(rng, programme.labellers, "mask")
    if page and page["needs_mask"]:
        person.on(page, "PATCH", "mask", {"paint": block().runs.tolist()})


def review(programme, rng):
    programme.take_review(rng)
    programme.submit_open_review(rng)


def try_each_job(app):
    """Once, since a job may have to wait for a twin that is under way."""
    for job_id in db.session().scalars(select(Job.id).filter_by(state=JobState.QUEUED)).all():
        with app.app_context(), suppress(OvertakenError):
            jobs.run(job_id)


def work_on_jobs(programme, rng):
    runs.refit_soon(programme.world.project)
    try_each_job(programme.world.app)


P = Programme
LABELLING = [*[read] * 10, *[paint, P.submit_open_mask] * 2, P.save_draft, P.prefetch, P.skip]
ADJUDICATING = [review, review, P.take_review, P.defer]
MANAGING = [
    *(P.lapse, P.lapse, P.add_case, P.add_case, P.make_gold, P.answer_flag, P.hold_or_release),
    *(P.change_rules, P.refer, P.exclude_or_reinstate),
]
RARE = [P.change_tree, P.change_questions, P.erase, P.want_in_full]


def own_world(world):
    """The same project, for another database session. Its jobs are left to whoever runs them."""
    own = World(world.app, name=world.name, project=projects.find(world.name))
    own._numbers, own.run_jobs = world._numbers, lambda: None
    return own
