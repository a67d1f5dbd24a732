"""What must hold of a `Programme` after every step, and once everyone has worked to the end."""

from contextlib import suppress
from datetime import timedelta

import numpy as np
from sqlalchemy import func, select, update

from app.adjudication import backlog, queues
from app.adjudication.models import Opinion, Queue, Review
from app.cases.models import Case, Status, Use
from app.core import db
from app.core.columns import now
from app.core.models import Job, JobState
from app.projects.ontologies import versions
from app.quality import exclusion
from app.questions import asking, finals
from app.questions.context import Context
from app.questions.kinds import together
from app.questions.models import Answer
from app.reading import reads, rereads
from app.reading.models import Read
from app.releases import labels
from app.work import leases
from app.work.models import Assignment, State, Task
from app.workflow import aligning
from tests.world import expire_leases, refresh


def answers_are_where_they_were_shown(programme):
    session, stored = db.session(), {}
    for kind in (Answer, Opinion, Read):
        query = select(kind, Case.name).join(kind.assignment).join(Assignment.case)
        query = query.where(Case.project_id == programme.world.project.id).order_by(kind.id)
        for row, name in session.execute(query):
            stored[row.assignment_id] = name, list(row.findings) if kind is Read else None
            assert kind is not Read or row.case.name == name
    expected = {id_: (programme.shown[id_], each) for id_, each in programme.acknowledged.items()}
    kept = {id_: each for id_, each in expected.items() if each[0] not in programme.erased}
    assert stored == kept
    for id_, answers in programme.answered.items():
        if id_ in kept:
            _require_stored(session.get_one(Assignment, id_), answers)


def _require_stored(assignment, answers):
    """Only an answer to a question that was retired meanwhile may be missing."""
    rows = db.session().scalars(select(Answer).filter_by(assignment_id=assignment.id)).all()
    read, tree = reads.current(assignment), versions.tree(assignment.case.project)
    newest = read.revision if read else max(each.revision for each in rows)
    stored = {each.finding: each for each in rows if each.revision == newest}
    assert stored.keys() == answers.keys()
    for finding, answer in stored.items():
        questions = asking.named(tree[finding], answer.questions)
        shown = together.shown(questions, answer.contents, Context(assignment.case))
        assert shown == {id_: v for id_, v in answers[finding].items() if id_ in answer.questions}
    assert not any(each.counted for each in rows if each.revision != newest)


def places_add_up(programme):
    def holding(*conditions):
        held = select(func.count(Assignment.place)).where(Assignment.task_id == Task.id)
        return held.where(*conditions).scalar_subquery()

    wrong = (Task.taken != holding()) | (Task.done != holding(Assignment.state == State.SUBMITTED))
    assert db.session().scalars(select(Task.id).where(wrong)).all() == []
    votes = select(Read).filter_by(project_id=programme.world.project.id, counted=True)
    asked = [
        (r.member_id, r.case_id, id_)
        for r in db.session().scalars(votes)
        for id_ in r.asked.findings
    ]
    assert len(asked) == len(set(asked)), "Someone has two votes on one finding."


def someone_draws_unaided(programme):
    query = select(Answer).filter_by(project_id=programme.world.project.id, counted=True)
    given = db.session().scalars(query).all()
    for target in {each.target for each in given if each.started_from}:
        aided = [each for each in given if each.target is target and each.started_from]
        assert len(aided) < target.readers, "A whole panel began from the model."


def _waits_for(kind):
    return db.count(select(Job).filter_by(state=JobState.QUEUED, kind=kind))


def tasks_follow_from_the_facts(programme):
    if not _waits_for(rereads.JOB):
        assert aligning.out_of_line(programme.world.project) == []


class _TrialOverError(Exception):
    pass


def _would_get(take):
    """How many assignments a call would give, which is then undone."""
    with suppress(_TrialOverError), db.writing():
        number = len(take())
        raise _TrialOverError
    return number


def counts_are_what_is_handed_out(programme, person):
    if _waits_for(exclusion.KIND):  # Until then, a count has cases that are no longer in doubt.
        return
    leases.lapse_expired()
    member = person.member
    counted = backlog.of(programme.world.project, member)["queues"]
    for queue in Queue:
        handed = _would_get(lambda queue=queue: queues.next_for(member, queue, 99))
        assert counted[queue]["cases"] == handed, (queue, counted[queue], handed)


def let_time_pass():
    expire_leases()
    with db.writing() as session:
        deferred = update(Assignment).where(Assignment.deferred_until.is_not(None))
        session.execute(deferred.values(deferred_until=now() - timedelta(seconds=1)))


def work_to_the_end(programme, rng):
    for _ in range(60):
        programme.world.run_jobs()
        let_time_pass()
        done = [
            programme.read(rng, each) or programme.localise(rng, each)
            for each in programme.labellers
        ]
        for person in programme.adjudicators:
            done += [programme.adjudicate(rng, person, queue.value) for queue in Queue]
            done.append(programme.settle_masks(rng, person))
        if not any(done) and not db.count(select(Job).filter_by(state=JobState.QUEUED)):
            return
    raise AssertionError("The work never ends.")


def unfinished(programme):
    """The names of the live cases that lack a label, a decision or an answer."""
    refresh()
    session, project = db.session(), programme.world.project
    live = select(Case).filter_by(project_id=project.id, use=Use.LIVE)
    cases = session.scalars(live.where(Case.status.in_([Status.READY, Status.HELD]))).all()
    found = labels.of_cases(project, [case.id for case in cases])
    gaps = (np.isnan(found.score) & ~found.decided) | found.contested
    open_ = set(found.case_ids[gaps.any(axis=1)].tolist())
    open_ |= set(session.scalars(select(Review.case_id).where(Review.is_pending)))
    open_ |= {each.case_id for each in finals.of_project(project) if each.state == "unfinished"}
    return {case.name for case in cases if case.id in open_}


def apply_remedies(programme, stuck):
    """What the page says to do, short of excluding a case."""
    urls, api = {each["url"] for each in stuck}, programme.world.api
    for flag in programme.manage("GET", "flags")["flags"]:
        programme.manage("PUT", f"flags/{flag['id']}", {"returned": True})
    for case in programme.manage("GET", "cases?status=held")["cases"]:
        programme.manage("PATCH", f"cases/{case['id']}", {"release": True})
    for url in urls:
        if url.endswith(("/skips", "/conflicts")):
            assert programme.manager.client.post(url).status_code == 303
        if url.endswith("/batches"):
            for batch in programme.manage("GET", "batches"):
                programme.manage("PATCH", f"batches/{batch['batch']}", {"readers": []})
        if url.endswith("/rereads"):
            for version in range(2, programme.world.project.ontology_version + 1):
                programme.manager.call(
                    "POST", f"{api}/ontology/rereads", {"version": version}, [422]
                )
    for role in ("labeller", "adjudicator"):
        if any(f"Add a{'n' * (role[0] == 'a')} {role}" in each["remedy"] for each in stuck):
            programme.add_person(programme.world.member(role))


def every_case_finishes_or_the_manager_is_told(programme, rng):
    for _ in range(10):
        work_to_the_end(programme, rng)
        stuck = programme.manage("GET", "stuck")
        assert unfinished(programme) <= {name for each in stuck for name in each["cases"]}
        if not stuck:
            return
        apply_remedies(programme, stuck)
    raise AssertionError(f"The remedies do not work: {stuck}")
