"""Work that looks like any other target's, but is marked against a key: practice, tests, gold."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from app.cases import cases
from app.cases.models import Case
from app.core import db
from app.questions.models import Stage, Target


def serve(case: Case, questions: Mapping[str, Sequence[str]]) -> None:
    """From now on offer just these questions of the case, by finding. Safe to repeat.

    What someone has in hand can still be finished.
    """
    wanted = dict.fromkeys((finding, tuple(ids)) for finding, ids in questions.items() if ids)
    with db.writing() as session:
        have = session.scalars(select(Target).filter_by(case_id=case.id, stage=Stage.KEYED)).all()
        for target in have:
            target.is_started = (target.finding, target.questions) in wanted
            wanted.pop((target.finding, target.questions), None)
        for finding, ids in wanted:
            target = Target(project_id=case.project_id, case=case, finding=finding, questions=ids)
            target.round = -1 - sum(each.finding == finding for each in have)
            target.stage, target.is_positive, target.is_started = Stage.KEYED, False, True
            session.add(target)
        if have or wanted:
            session.flush()
            cases.note_change(case)
