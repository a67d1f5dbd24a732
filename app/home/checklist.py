"""What a new project needs, in the order that spoils nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from app.cases.listing import NOT_CASES
from app.cases.models import Case
from app.core import audit, db
from app.core.access import May, Role
from app.core.errors import NotFoundError
from app.core.models import AuditEvent
from app.decisions.models import Ruling
from app.gate import assessment
from app.projects import members
from app.projects.models import Project
from app.projects.ontologies import versions
from app.reading.models import Read
from app.reading.panels import PanelSettings
from app.releases.models import ChosenCase, Release
from app.releases.settings import SplitSettings
from app.work.models import Purpose
from radquorum.wording import counted

_SKIPPED = "checklist.skipped"


class Step(NamedTuple):
    key: str
    title: str
    why: str
    is_done: bool
    #: The label, endpoint and permission of the page on which it is done.
    link: tuple[str, str, May]


def _any(query: Select[Any], project: Project) -> bool:
    return db.session().scalar(query.filter_by(project_id=project.id).limit(1)) is not None


def _steps(project: Project) -> Iterator[Step]:
    reads, splits = PanelSettings.of(project).reads, SplitSettings.of(project)
    roles = [role for member in members.everyone(project) for role in member.roles]
    has_test_set = _any(select(ChosenCase.case_id), project)
    yield Step(
        "findings",
        "Review the findings",
        "Have a specialist check the definitions and sign them off. A meaning that changes later "
        "has to be read again.",
        bool(versions.find(project).signed_off_by),
        ("Sign off the findings", "ontology.history", May.MANAGE),
    )
    yield Step(
        "reserve",
        "Reserve patients for testing",
        "A patient who has taught labellers, or has been released for training, can never be a "
        "test patient. The share also applies to every later import.",
        bool(splits.reserved_share or splits.held_out or has_test_set),
        ("Hold out whole sites", "releases.test_set", May.MANAGE_ANSWERS),
    )
    yield Step(
        "import",
        "Import studies",
        "Names, numbers and dates are taken out as the images and reports come in.",
        _any(select(Case.id).where(Case.status.not_in(NOT_CASES)), project),
        ("Import studies", "cases.imports", May.MANAGE),
    )
    yield Step(
        "people",
        "Invite the team",
        f"Each case needs {counted(reads, 'labeller')}, and an adjudicator settles their disputes. "
        "There is no assessment to pass yet, so waive the gate for the first labellers as you "
        "invite them.",
        roles.count(Role.LABELLER) >= reads and Role.ADJUDICATOR in roles,
        ("Invite people", "projects.people", May.MANAGE),
    )
    yield Step(
        "read",
        "Have the first cases read",
        "Send each labeller their link. Until there is an assessment, only those whose gate you "
        "have waived can read.",
        _any(select(Read.id).filter_by(purpose=Purpose.LIVE), project),
        ("See whose gate is waived", "projects.people", May.MANAGE),
    )
    yield Step(
        "adjudicate",
        "Have the first cases adjudicated",
        "Their settled answers can then teach and assess everyone else.",
        _any(select(Ruling.case_id), project),
        ("See what waits", "adjudication.overview", May.FOLLOW_ADJUDICATION),
    )
    yield Step(
        "teach",
        "Choose teaching cases",
        "New labellers practise, and pass an assessment, before they read live cases.",
        assessment.shortfall(project) is None,
        ("Review the proposed cases", "proposal.review", May.CURATE),
    )
    yield Step(
        "test",
        "Choose the test set",
        "Once enough cases are read, it is drawn from the reserved patients and adjudicated.",
        has_test_set,
        ("Choose test cases", "releases.test_set", May.MANAGE_ANSWERS),
    )
    yield Step(
        "release",
        "Freeze the first release",
        "A release is a fixed copy of the labels, from which a model is trained.",
        False,
        ("Freeze a release", "releases.index", May.EXPORT),
    )


class Checklist(NamedTuple):
    steps: list[Step]
    skipped: set[str]
    next: Step


def of(project: Project) -> Checklist | None:
    """None once the project has a release, or no step is left."""
    if _any(select(Release.id), project):
        return None
    steps = list(_steps(project))
    passed = select(AuditEvent.subject).filter_by(project_id=project.id, action=_SKIPPED)
    passed = passed.where(AuditEvent.subject.in_([step.key for step in steps]))
    skipped = set(db.session().scalars(passed))
    left = [step for step in steps if not step.is_done and step.key not in skipped]
    return Checklist(steps, skipped, left[0]) if left else None


def skip(project: Project, key: str) -> None:
    if key not in [step.key for step in _steps(project)]:
        raise NotFoundError("The checklist has no such step.")
    audit.record(_SKIPPED, key, project.id)
