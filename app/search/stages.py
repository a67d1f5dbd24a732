"""How far each case has come. A project's home counts these, and a search lists them."""

from functools import cached_property

import numpy as np
from sqlalchemy import select

from app.adjudication import contested
from app.adjudication.models import Queue, Reason, Review
from app.cases.models import Case, Status, Use
from app.projects.models import Project
from app.questions.models import Stage, Target
from app.releases import files, releases
from app.scoring.models import CaseSummary
from app.search.case_ids import Flags, Ids, are_in
from app.work.models import IS_SHORT, Kind, Task

#: Each stage's name in a search, and its title.
TITLES = {
    "unread": "Not yet read",
    "reading": "Being read",
    "localising": "Being localised",
    "disputed": "In dispute",
    "finished": "Finished",
    "released": "Released",
    "teaching": "Teaching cases",
    "aside": "Set aside",
}


class Stages:
    """Each stage is a property, with a flag for each case.

    A case can be localised while it is in dispute, and be at any stage after it was released.
    """

    def __init__(self, project: Project, case_ids: Ids) -> None:
        self._project, self._ids = project, case_ids
        self._cases = select(Case.id).filter_by(project_id=project.id)
        self._tasks = select(Task.case_id).filter_by(project_id=project.id)

    def of(self, stage: str) -> Flags:
        flags: Flags = getattr(self, stage)
        return flags

    def _with_targets(self, *stages: Stage) -> Flags:
        targets = select(Target.case_id).filter_by(project_id=self._project.id, is_positive=True)
        return are_in(self._ids, targets.where(Target.stage.in_(stages)))

    @cached_property
    def aside(self) -> Flags:
        unusable = [each for each in Status if each not in (Status.READY, Status.NO_IMAGES)]
        return are_in(self._ids, self._cases.where(Case.status.in_(unusable)))

    @cached_property
    def teaching(self) -> Flags:
        return ~self.aside & are_in(self._ids, self._cases.where(Case.use != Use.LIVE))

    @cached_property
    def _live(self) -> Flags:
        return ~self.aside & ~self.teaching

    @cached_property
    def unread(self) -> Flags:
        untouched = self._tasks.filter_by(kind=Kind.PANEL, done=0, taken=0)
        return self._live & are_in(self._ids, untouched)

    @cached_property
    def reading(self) -> Flags:
        short = self._tasks.where(Task.kind.in_((Kind.PANEL, Kind.REREAD)), IS_SHORT)
        return self._live & ~self.unread & are_in(self._ids, short)

    @cached_property
    def localising(self) -> Flags:
        return self._live & self._with_targets(Stage.WAITING, Stage.OPEN, Stage.FUSING)

    @cached_property
    def disputed(self) -> Flags:
        """Whatever waits for an adjudicator, except the random audit."""
        in_doubt = select(CaseSummary.case_id).filter_by(project_id=self._project.id)
        pending = select(Review.case_id).filter_by(project_id=self._project.id, is_pending=True)
        pending = pending.where((Review.queue != Queue.AUDIT) | (Review.reason != Reason.ROUTINE))
        return self._live & (
            are_in(self._ids, in_doubt.where(contested.IS_WAITING))
            | are_in(self._ids, pending)
            | self._with_targets(Stage.DOUBTED, Stage.DISPUTED)
        )

    @property
    def finished(self) -> Flags:
        return self._live & ~(self.unread | self.reading | self.localising | self.disputed)

    @property
    def released(self) -> Flags:
        """In the newest release."""
        newest = releases.everything(self._project)[:1]
        links = [files.table(each, "links", ["case_id"])["case_id"].to_numpy() for each in newest]
        return np.isin(self._ids, links)
