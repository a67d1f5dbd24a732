"""Why cases cannot be finished by those who are here, and what a manager can do about it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, exists, func, select, union_all
from typing_extensions import TypedDict

from app.adjudication import contested, reviews
from app.adjudication.models import Reason, Review
from app.cases.models import Case, Status, Use
from app.core import audit, db, jobs
from app.core.models import JobState
from app.projects.models import Project
from app.projects.ontologies import acknowledgements, versions
from app.questions import following, plans
from app.questions.models import Stage, Target
from app.reading import flags, rereads
from app.reading.models import AskedSet, Flag, Read
from app.reading.panels import PanelSettings
from app.scoring.models import CaseSummary
from app.work import leases, offers
from app.work.models import HAS_ROOM, IS_SHORT, Assignment, Kind, State, Task

_NAMED = 20
_MORE_LABELLERS = "Add a labeller, or let one more through the gate"
_MORE_ADJUDICATORS = "Add an adjudicator"
_MORE_ANSWERERS = f"{_MORE_LABELLERS}, or have one pass the test on questions."
_WORK = {
    Kind.PANEL: (
        "reads that no labeller here can give",
        f"{_MORE_LABELLERS}, or ask for fewer reads.",
    ),
    Kind.REREAD: ("re-reads that no labeller here can give", f"{_MORE_LABELLERS}."),
    Kind.LOCALISATION: (
        "sides, masks or other answers that no labeller here can give",
        _MORE_ANSWERERS,
    ),
    Kind.AUDIT: ("an audit that no adjudicator here can do", f"{_MORE_ADJUDICATORS}."),
}


class Obstacle(NamedTuple):
    #: Worded to follow a count of one case or of many.
    why: str
    remedy: str
    #: The page on which to do it, unless that is each case's own.
    endpoint: str | None
    #: The ids of the cases that it holds up.
    cases: Select[Any]


class Stuck(TypedDict):
    why: str
    remedy: str
    count: int
    #: The first few.
    cases: list[str]


def _unfillable(project: Project, kind: Kind) -> Select[Any]:
    return offers.beyond_everyone(project.id, kind).with_only_columns(Task.case_id)


def _skipped(project: Project) -> Select[Any]:
    """The skipped assignments on tasks that nobody else can fill."""
    kinds = Kind.PANEL, Kind.REREAD, Kind.LOCALISATION
    met = Task.case_id.in_(
        select(Assignment.case_id).filter_by(state=State.SKIPPED).correlate(None)
    )
    stuck = union_all(*(_unfillable(project, kind).where(met) for kind in kinds))
    skipped = select(Assignment.id).where(Assignment.case_id.in_(stuck))
    return skipped.where(
        Assignment.state == State.SKIPPED, Assignment.task.has(Task.kind.in_(kinds))
    )


def offer_skipped_again(project: Project) -> int:
    with db.writing() as session:
        audit.record("skips.returned", project.name, project.id)
        return leases.take_back_skips(Assignment.id.in_(session.scalars(_skipped(project)).all()))


def _people(project: Project) -> Iterator[Obstacle]:
    skipped = _skipped(project).with_only_columns(Assignment.case_id)
    is_named = offers.names_readers(Task.batch_id)
    short = offers.beyond_named_readers(project.id).with_only_columns(Task.case_id)
    yield Obstacle(
        "In a batch that names too few readers who are able to read.",
        "Name more readers for the batch, or none, so that every labeller reads it.",
        "dashboard.batch_list",
        select(union_all(short, _unfillable(project, Kind.REREAD).where(is_named)).subquery()),
    )
    for kind, (what, remedy) in _WORK.items():
        others = _unfillable(project, kind).where(Task.case_id.not_in(skipped.correlate(None)))
        yield Obstacle(f"Waiting for {what}.", remedy, "projects.people", others.where(~is_named))
    yield Obstacle(
        "Skipped by a labeller, and nobody else is left.",
        "Ask those who skipped once more, add a labeller, or exclude what cannot be read.",
        "obstacles.offer_again",
        skipped,
    )
    waiting = select(Target.case_id).filter_by(
        project_id=project.id, is_positive=True, stage=Stage.WAITING
    )
    yield Obstacle(
        "With findings to localise that no labeller here can begin.",
        _MORE_ANSWERERS,
        "projects.people",
        waiting.where(
            ~offers.anyone_may_start(project.id, Kind.LOCALISATION, Target.case_id, Target.id)
        ),
    )
    if full := plans.full(project, plans.of_project(project)):
        yield Obstacle(
            "With findings to localise beyond a cap.",
            "Raise the cap, if you want those too.",
            "localisation.overview",
            waiting.where(Target.finding.in_(full)),
        )
    if acknowledgements.waiting(project):
        kinds = Kind.PANEL, Kind.REREAD, Kind.LOCALISATION
        unread = select(Task.case_id).filter_by(project_id=project.id).where(HAS_ROOM)
        yield Obstacle(
            "Some labellers get no new case until they acknowledge a change of meaning.",
            "Ask them to open Findings.",
            "ontology.history",
            select(union_all(unread.where(Task.kind.in_(kinds)), waiting).subquery()),
        )


def _undecidable(project: Project) -> Select[Any]:
    return _unfillable(project, Kind.REVIEW).join(Review, Review.id == Task.review_id)


def send_back(project: Project) -> None:
    """Open what waits for a further adjudicator to those who have already answered it."""
    waiting = _undecidable(project).where(Review.origin.is_not(None)).with_only_columns(Review.id)
    for review_id in db.session().scalars(waiting).all():
        with db.writing() as session:
            if (review := session.get(Review, review_id)) and review.is_pending:
                tree = versions.tree(project)
                if findings := list(filter(tree.is_live, review.findings or ())):
                    reviews.refer(review.case, findings)
                if review.outcome:
                    reviews.end(review)
                    outcome, queue = review.outcome, review.queue
                    reviews.start(review.case, queue, (), Reason.REQUESTED, outcome=outcome)


def _adjudication(project: Project) -> Iterator[Obstacle]:
    stuck = _undecidable(project)
    yield Obstacle(
        "Waiting for a further adjudicator, and all who are here have answered.",
        f"{_MORE_ADJUDICATORS}, ask one to revise their answer, or send the findings back to them.",
        "obstacles.send_back",
        stuck.where(Review.origin.is_not(None)),
    )
    yield Obstacle(
        "Waiting for a decision that no adjudicator here can give.",
        f"{_MORE_ADJUDICATORS}, or lower the share of cases that go to two.",
        "projects.people",
        stuck.where(Review.origin.is_(None)),
    )
    in_doubt = select(CaseSummary.case_id).filter_by(project_id=project.id)
    nobody = ~offers.anyone_may_start(project.id, Kind.REVIEW, CaseSummary.case_id)
    yield Obstacle(
        "The readers disagree, and no adjudicator here can settle it.",
        f"{_MORE_ADJUDICATORS}. Until then the labels are the consensus.",
        "projects.people",
        in_doubt.where(contested.IS_WAITING, nobody),
    )


def _unasked(project: Project) -> Iterator[Obstacle]:
    """Findings that came into the tree after some reads, with no re-reads on their way."""
    orders = [
        each for each in rereads.everything(project) if not (each.is_stopped or each.only_ticked)
    ]
    ordered, tree = {id_ for each in orders for id_ in each.findings}, versions.tree(project)
    sets = db.session().scalars(select(AskedSet)).all()
    for version in range(2, project.ontology_version + 1):
        if new := [id_ for id_ in rereads.new_in(project, version) if id_ not in ordered]:
            asked = [each.id for each in sets if set(new) <= set(each.findings)]
            readers = select(func.count(Read.member_id.distinct())).where(
                Read.case_id == Task.case_id
            )
            readers = readers.where(Read.counted, Read.asked_id.in_(asked))
            panels = select(Task.case_id).filter_by(
                project_id=project.id, kind=Kind.PANEL, is_open=True
            )
            names = ", ".join(tree[id_].name for id_ in new[:5]) + ", …" * (len(new) > 5)
            yield Obstacle(
                f"Read before version {version}, and so with no label for: {names}.",
                "Order re-reads of all cases.",
                "rereads.index",
                panels.where(
                    readers.scalar_subquery() + Task.wanted - Task.done
                    < PanelSettings.of(project).reads
                ),
            )


def _cases(project: Project) -> Iterator[Obstacle]:
    unanswered = flags.holding(project).where(Flag.returned.is_(None))
    flagged = unanswered.with_only_columns(Flag.case_id).order_by(None)
    yield Obstacle("Flagged by a reader.", "Answer the flags.", "reading.flag_list", flagged)
    live = select(Case.id).filter_by(project_id=project.id, use=Use.LIVE)
    held = live.filter_by(status=Status.HELD).where(Case.id.not_in(flagged.correlate(None)))
    yield Obstacle("On hold.", "Release or exclude each on its page.", None, held)
    short = exists().where(Task.case_id == Case.id, Task.kind == Kind.PANEL, IS_SHORT)
    unseen = Case.status.in_((Status.NO_IMAGES, Status.INCOMPLETE, Status.IMPORTING))
    yield Obstacle(
        "Waiting for reads, and the images are not all in.",
        "Import the images.",
        "cases.imports",
        live.where(unseen, short),
    )
    if any(job.state == JobState.FAILED for job in jobs.latest(following.FUSE, project.id)):
        yield Obstacle(
            "The readers' answers could not be combined.",
            "Ask whoever runs the server to run `radquorum check --mend`, which tries again.",
            "localisation.listing",
            select(Target.case_id).filter_by(
                project_id=project.id, is_positive=True, stage=Stage.FUSING
            ),
        )


def every(project: Project) -> Iterator[Obstacle]:
    for source in (_cases, _people, _adjudication, _unasked):
        yield from source(project)


def of(project: Project) -> Iterator[tuple[str | None, Stuck]]:
    """Each obstacle that holds up any case, after the endpoint of the page that has its remedy."""
    for why, remedy, endpoint, query in every(project):
        if case_ids := sorted(set(db.session().scalars(query))):
            first = select(Case.name).where(Case.id.in_(case_ids[:_NAMED])).order_by(Case.id)
            names = list(db.session().scalars(first))
            yield endpoint, Stuck(why=why, remedy=remedy, count=len(case_ids), cases=names)
