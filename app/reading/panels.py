"""Each live case's panel, and which case a labeller reads next."""

from collections.abc import Callable

from flask import current_app
from pydantic import Field
from sqlalchemy import case as sql_case
from sqlalchemy import update

from app.cases.models import Case, Status, Use
from app.core import db
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import acknowledgements
from app.projects.settings import Section
from app.work import leases, tasks
from app.work.models import Assignment, Purpose, Task

#: Offers a labeller a task, or leaves it to the next source. Later steps put theirs in front, in
#: `app.extensions["reading_sources"]`.
Source = Callable[[Member], Task | None]


class PanelSettings(Section):
    key = "panel"
    heading = "Panel"

    reads: int = Field(
        3,
        ge=1,
        le=8,
        title="Reads for each case",
        description="The least number of different readers. A case with fewer is never released.",
    )


def follow_case(case: Case) -> None:
    if case.use == Use.LIVE and case.status != Status.RELATED:
        tasks.ensure(case, Purpose.LIVE, wanted=PanelSettings.of(case.project).reads)
    elif panel := tasks.find(case, Purpose.LIVE):
        tasks.withdraw(panel)


def follow_settings(project: Project, section: Section) -> None:
    if isinstance(section, PanelSettings):
        wanted = sql_case((Task.taken > section.reads, Task.taken), else_=section.reads)
        panels = update(Task).filter_by(project_id=project.id, purpose=Purpose.LIVE, topic="")
        db.session().execute(panels.values(wanted=wanted))


def first_in_line(member: Member) -> Task | None:
    return db.session().scalar(tasks.open_to(member, Purpose.LIVE).limit(1))


def next_for(member: Member, number: int = 1) -> list[Assignment]:
    sources: list[Source] = current_app.extensions["reading_sources"]

    def pick() -> Task | None:
        return next(filter(None, (source(member) for source in sources)), None)

    with db.writing():
        members.reload(member)
        members.require_qualified(member)
        # A read that is already open goes on, under the definitions that it began with.
        due = acknowledgements.is_due(member)
        purposes = (Purpose.LIVE, Purpose.GOLD)
        given = leases.hand_out(member, purposes, (lambda: None) if due else pick, number)
    if due and not given:
        raise acknowledgements.refusal()
    return given
