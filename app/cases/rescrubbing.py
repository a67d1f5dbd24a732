"""Scrub stored texts again: a patient's when more is known of them, or a whole project's."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import select

from app.cases import identity, notes, texts
from app.cases.models import Case, Status
from app.cases.text_models import ProjectWords
from app.core import audit, db, jobs, schema
from app.core.turns import Turns

JOB = "scrub-texts"


def at_once(cases: Sequence[Case]) -> None:
    """Bring the texts and notes of some of one patient's cases into line with what is known."""
    if not cases:
        return
    with db.writing() as session:
        texts.rescrub(cases)
        if found := list(notes.find(Case.id.in_([case.id for case in cases]))):
            scrub = identity.rules_of(cases)[cases[0].patient_id].scrub_note
            for note in found:
                notes.rewrite(note, scrub)
            session.expire_all()


def learn(case: Case, marks: set[str]) -> None:
    """Add to what is known of a case's patient, whose other texts may have waited for it."""
    with db.writing() as session:
        is_news = not marks <= identity.rules_of([case])[case.patient_id].marks
        identity.add_marks(case, marks)
        if is_news:
            cases = session.scalars(select(Case).filter_by(patient_id=case.patient_id)).all()
            # Nobody has typed anything about cases that are still coming in.
            are_new = all(each.status == Status.IMPORTING for each in cases)
            (texts.rescrub if are_new else at_once)(cases)


def _cases(ids: Sequence[int]) -> Sequence[Case]:
    query = select(Case).where(Case.id.in_(ids), Case.status != Status.ERASED)
    return db.session().scalars(query).all()


def _scrub_notes(batch: Sequence[notes.Note], turns: Turns) -> None:
    with turns.writing():
        cases = {case.id: case for case in _cases([note.case_id for note in batch])}
        rules = identity.rules_of(list(cases.values()))
        for note in batch:
            if case := cases.get(note.case_id):
                notes.rewrite(note, rules[case.patient_id].scrub_note)


def _scrub_texts(ids: Sequence[int], turns: Turns) -> None:
    # The work is done before the writer's turn, and again in it only for what changed meanwhile.
    checker = cache(texts.check)
    before = texts.Texts(cases := _cases(ids), checker)
    for case in cases:
        before.rescrubbed(case)
    with turns.writing():
        now = texts.Texts(cases := _cases(ids), checker)
        now.store({case: now.rescrubbed(case) for case in cases})


@jobs.handler(JOB)
def _rescrub(run: jobs.Run) -> dict[str, int]:
    assert run.project_id is not None
    revision, turns = identity.words_of(run.project_id).revision, Turns()
    in_project = Case.project_id == run.project_id
    # Notes go first, since only the other texts are scrubbed as they are shown.
    found = list(notes.find(in_project))
    ids = db.session().scalars(select(Case.id).where(in_project).order_by(Case.id)).all()
    done, total = 0, len(found) + len(ids)
    for some in turns.batches(found, 3):
        _scrub_notes(some, turns)
        run.progress(done := done + len(some), total, "Scrubbing notes")
    for batch in turns.batches(ids, 20):
        _scrub_texts(batch, turns)
        run.progress(done := done + len(batch), total, "Scrubbing reports")
    with db.writing():
        words = identity.words_of(run.project_id)
        words.applied_revision = max(words.applied_revision, revision)
        audit.record("texts.scrubbed", f"revision {revision}", run.project_id, cases=len(ids))
    schema.empty_log()
    return {"cases": len(ids), "notes": len(found)}


def sweep() -> None:
    """Start the job where texts are behind the rules and none is under way, as after an upgrade."""
    behind = ProjectWords.revision != ProjectWords.applied_revision
    for project_id in db.session().scalars(select(ProjectWords.project_id).where(behind)).all():
        if all(job.is_finished for job in jobs.latest(JOB, project_id)):
            jobs.submit_once(JOB, project_id)
