"""Turning a target's answers into one of each, or into a dispute. A worker does it."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from sqlalchemy import select

from app.cases import cases
from app.core import db, jobs
from app.core.errors import ConflictError
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import answers, asking
from app.questions.context import Context
from app.questions.habits import Habits
from app.questions.kinds import together
from app.questions.kinds.records import Overlap
from app.questions.models import Answer, Outcome, Stage, Target


def run(job: jobs.Run) -> dict[str, int]:
    return {"fused": fuse_waiting(db.session().get_one(Project, job.project_id), job.progress)}


def fuse_waiting(project: Project, progress: jobs.Watcher = lambda *_: None) -> int:
    query = select(Target.id, Target.case_id, Target.finding).order_by(Target.id)
    query = query.filter_by(project_id=project.id, is_positive=True, stage=Stage.FUSING)
    waiting = db.session().execute(query).all()
    habits, failures = Habits(project, {(row.case_id, row.finding) for row in waiting}), []
    for done, row in enumerate(waiting):
        progress(done, len(waiting), "Combining answers")
        try:
            if (target := db.session().get(Target, row.id)) and target.stage == Stage.FUSING:
                _fuse(target, habits)
        except _OvertakenError:
            continue
        except Exception as error:  # One damaged mask must not keep the others waiting.
            failures.append(error)
    if failures:
        raise failures[0]
    return len(waiting)


def _fuse(target: Target, habits: Habits) -> None:
    context, given = Context(target.case), answers.counted(target)
    questions = asking.named(versions.tree(target.case.project)[target.finding], target.questions)
    by_reader = {each.member.pseudonym: each for each in given}
    said = {reader: each.contents for reader, each in by_reader.items()}
    agreed = together.combine(questions, said, partial(habits.of, target.finding), context)
    is_doubted, ids = any(each.not_seen for each in given), [each.id for each in given]
    outcome = Outcome(
        target_id=target.id,
        method=context.settings.method,
        answers=tuple(map(str, ids)),
        contents=agreed.values,
        figures=agreed.figures,
        disputed=tuple(id_ for id_, own in agreed.figures.items() if own["reasons"] or is_doubted),
        reasons=("not-seen",) * is_doubted + tuple(agreed.reasons),
    )
    with context.storing(), db.writing() as session:
        if target.stage != Stage.FUSING or [each.id for each in answers.counted(target)] != ids:
            raise _OvertakenError
        session.add(outcome)
        context.register()
        for reader, answer in by_reader.items():
            _mark(answer, [each for each in agreed.overlaps if each.reader == reader])
        target.outcome = outcome
        cases.note_change(target.case)


def _mark(answer: Answer, overlaps: Sequence[Overlap]) -> None:
    for name in ("dice", "surface_mm", "sensitivity") if overlaps else ():
        known = [value for each in overlaps if (value := getattr(each, name)) is not None]
        setattr(answer, name, fmean(known) if known else None)


class _OvertakenError(ConflictError):
    """Another worker has fused it, or its answers have changed and another job is queued."""
