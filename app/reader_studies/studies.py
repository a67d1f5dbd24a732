"""Setting up a reader study, and enrolling its readers."""

import secrets
from collections.abc import Sequence

from pydantic import Field
from sqlalchemy import func, insert, select
from typing_extensions import TypedDict

from app.cases import cases
from app.core import access, audit, db
from app.core.access import May, Role
from app.core.api import Input
from app.core.errors import ConflictError, ForbiddenError, NotFoundError, about
from app.predictions import outputs
from app.predictions.models import ModelCase
from app.projects import members
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.reader_studies import schedule
from app.reader_studies.models import Arm, Enrolment, Rating, Study, StudyCase
from app.releases import releases, truth
from ontology import Ontology
from radquorum.errors import InputError


class Design(Input):
    name: str
    release: str = Field(description="Its test cases are the study's.")
    model: str = Field(description="The model that the aided arm shows.")
    readers: list[str] = Field([], max_length=1000, description="Members who are study readers.")
    washout_days: float = Field(
        124, ge=0, le=3650, description="The least time between a reader's two looks at a case."
    )
    findings: list[str] = Field(
        [], max_length=5000, description="A finding to rate. Default: every leaf."
    )
    crossover: bool = Field(False, description="Every second reader starts with the aided arm.")
    external: bool = Field(False, description="Take in the release's external cases too.")
    validation_fold: str | None = Field(None, description="The fold that the model held out.")


class StudyRecord(TypedDict):
    name: str
    release: str
    model: str
    cases: int
    findings: int
    readers: int
    ratings: int
    washout_days: float
    closed: bool


class ReaderProgress(TypedDict):
    reader: str
    pseudonym: str
    first_arm: Arm
    unaided: int
    aided: int
    state: str


def everything(project: Project) -> Sequence[Study]:
    query = select(Study).filter_by(project_id=project.id).order_by(Study.id.desc())
    return db.session().scalars(query).all()


def _named(project: Project, name: str) -> Study | None:
    wanted = name.strip().casefold()
    return next((one for one in everything(project) if one.name.casefold() == wanted), None)


def find(project: Project, name: str) -> Study:
    if (study := _named(project, name)) is None:
        raise NotFoundError(f"{project} has no study {name[:100]!r}.")
    return study


def tree_of(study: Study) -> Ontology:
    return versions.tree(study.project, study.release.ontology_version)


def create(project: Project, design: Design) -> Study:
    with about("name"):
        name = outputs.checked_name(design.name, "study")
    release, model = releases.find(project, design.release), outputs.find(project, design.model)
    tree = versions.tree(project, release.ontology_version)
    chosen = {tree.resolve(text) for text in design.findings}
    findings = [leaf for leaf in tree.leaves if not chosen or chosen & tree.present([leaf])]
    if not (shown := [finding for finding in findings if finding in model.findings]):
        raise InputError(f"{model.name} has scored none of the study's findings. Choose others.")
    case_ids = truth.test_cases(release, external=design.external)
    if not case_ids:
        raise InputError(
            f"{release.name} has no test case with images. Choose a test set, adjudicate it, and "
            "make a release."
        )
    scored = db.session().scalars(select(ModelCase.case_id).filter_by(model_id=model.id))
    if set(scored).isdisjoint(case_ids):
        raise InputError(f"{model.name} has scored none of the test cases. Import those scores.")
    thresholds = truth.thresholds(model, release, shown, design.validation_fold)
    with db.writing() as session:
        with about("name"):
            if _named(project, name):
                raise ConflictError(f"The study {name!r} exists already. Choose another name.")
        study = Study(
            project=project,
            name=name,
            release=release,
            model=outputs.find(project, design.model),
            findings=tuple(findings),
            thresholds=thresholds,
            washout_days=design.washout_days,
            is_crossover=design.crossover,
            seed=secrets.randbits(31),
        )
        study.model.shown_in = study.model.shown_in or name
        session.add(study)
        session.flush()
        if rows := [{"study_id": study.id, "case_id": c} for c in cases.still_there(case_ids)]:
            session.execute(insert(StudyCase), rows)
        cases.note_changes(project.id, case_ids)
        audit.record("study.created", name, project.id, washout_days=design.washout_days)
        for reader in design.readers:
            enrol(study, members.find(project, reader))
    return study


def enrolments(study: Study) -> Sequence[Enrolment]:
    query = select(Enrolment).filter_by(study_id=study.id).order_by(Enrolment.id)
    return db.session().scalars(query).all()


def enrolments_of(member: Member) -> Sequence[Enrolment]:
    query = select(Enrolment).filter_by(member_id=member.id).order_by(Enrolment.id)
    return db.session().scalars(query).all()


def require_blind(member: Member) -> None:
    if (member.user and member.user.is_admin) or not access.refusal(member.roles, May.VIEW_CASES):
        raise ForbiddenError(
            f"{member.name} can see reports, as a manager, analyst or administrator, and a study "
            "reader must not. Use an account that has none of those roles."
        )


def enrol(study: Study, member: Member) -> Enrolment:
    """Safe to repeat."""
    with db.writing() as session:
        if Role.STUDY_READER not in member.roles:
            raise InputError(f"{member.name} is not a study reader. Give them that role first.")
        require_blind(member)
        others = enrolments(study)
        if found := next((one for one in others if one.member_id == member.id), None):
            return found
        first = Arm.AIDED if study.is_crossover and len(others) % 2 else Arm.UNAIDED
        session.add(enrolment := Enrolment(study=study, member=member, first_arm=first))
        audit.record("study.enrolled", study.name, study.project_id, reader=member.name)
    return enrolment


def set_closed(study: Study, closed: bool) -> None:
    """A closed study hands out no case and takes no rating. Drafts are kept."""
    with db.writing():
        study.is_closed = closed
        audit.record("study.closed" if closed else "study.reopened", study.name, study.project_id)
        theirs = select(StudyCase.case_id).filter_by(study_id=study.id)
        cases.note_changes(study.project_id, db.session().scalars(theirs))


def as_record(study: Study) -> StudyRecord:
    return {
        "name": study.name,
        "release": study.release.name,
        "model": study.model.name,
        "cases": db.count(select(StudyCase).filter_by(study_id=study.id)),
        "findings": len(study.findings),
        "readers": len(enrolments(study)),
        "ratings": db.count(select(Rating).join(Enrolment).filter_by(study_id=study.id)),
        "washout_days": study.washout_days,
        "closed": study.is_closed,
    }


def progress(study: Study) -> list[ReaderProgress]:
    counts = select(Rating.enrolment_id, Rating.arm, func.count()).join(Enrolment)
    counts = counts.filter_by(study_id=study.id).group_by(Rating.enrolment_id, Rating.arm)
    rated = {(enrolment, arm): count for enrolment, arm, count in db.session().execute(counts)}
    pool = schedule.Pool.of(study)
    return [
        {
            "reader": one.member.name,
            "pseudonym": one.member.pseudonym,
            "first_arm": one.first_arm,
            "unaided": rated.get((one.id, Arm.UNAIDED), 0),
            "aided": rated.get((one.id, Arm.AIDED), 0),
            "state": str(schedule.position(one, pool)),
        }
        for one in enrolments(study)
    ]
