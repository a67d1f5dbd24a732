"""Masks that start from a model's proposal."""

from sqlalchemy import Select, select

from app.projects.models import Project
from app.questions.models import Stage, Target


def awaited(project: Project) -> Select[int]:
    """The cases on which a reader may yet be given one."""
    query = select(Target.case_id).filter_by(project_id=project.id, is_positive=True, is_test=False)
    return query.where(Target.stage.in_((Stage.WAITING, Stage.OPEN)), Target.needs_mask)
