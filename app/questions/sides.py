"""Checking a side against its mask, and agreeing readers' sides by Dawid–Skene."""

from collections.abc import Collection
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlalchemy import Engine, func, select

from app.cases.models import Series
from app.core import db
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.core.installation import current
from app.imaging.masks.laterality import Shares, find_midline, find_shares
from app.imaging.masks.mask import Mask
from app.projects.models import Project
from app.questions import objects
from app.questions.models import Answer, Laterality, Outcome, Target
from consensus import Votes, fit_question
from consensus.question import QuestionModel

#: Readers' habits are learnt afresh for each fusion while a project has fewer sides than this, and
#: then each time that its work has grown by this share. All fits together thus take linear time.
_FEW_SIDES, _GROWTH = 1000, 0.05

_SIDES = select(Answer.target_id, Answer.member_id, Answer.side).where(
    Answer.counted, Answer.side.is_not(None)
)


@dataclass(frozen=True)
class _Habits:
    model: QuestionModel
    sides: int
    last_answer: int
    last_outcome: int


#: Each process keeps them, by database and project.
_learnt: WeakKeyDictionary[Engine, dict[int, _Habits]] = WeakKeyDictionary()


class SideQueryError(ConflictError):
    """The side contradicts the mask, and has not been confirmed."""


def shares_of(series: Series, mask: Mask) -> Shares:
    geometry = objects.geometry_of(series)
    return find_shares(mask, geometry, find_midline(objects.values_of(series), geometry))


def query(
    series: Series,
    side: Laterality | None,
    mask: Mask | None,
    remedy: str = "Change one of them, or confirm both.",
) -> None:
    if side and mask and (shares := shares_of(series, mask)).contradict(side):
        raise SideQueryError(
            f"The side is {side}, but {shares.left:.0%} of the mask lies on the patient's left and "
            f"{shares.right:.0%} on their right. {remedy}"
        )


def _learn(project: Project, target_ids: Collection[int]) -> _Habits:
    """From all the project's sides, and from those that were decided, but for these targets'."""
    session = db.session()
    newest = [session.scalar(select(func.max(table.id))) or 0 for table in (Answer, Outcome)]
    given = _SIDES.join(Answer.target).where(Target.project_id == project.id)
    records = [(target, member, side) for target, member, side in session.execute(given)]
    decided = (
        select(Target.id, Outcome.side)
        .join(Target.outcome)
        .where(Target.project_id == project.id, Outcome.member_id.is_not(None))
    )
    others = {target for target, _, _ in records}.difference(target_ids)
    truth = {id_: side for id_, side in session.execute(decided) if side and id_ in others}
    fit = fit_question(Votes.from_records(records, list(Laterality)), truth=truth)
    return _Habits(fit.model, len(records), *newest)


def _are_stale(habits: _Habits) -> bool:
    """Other projects' work counts too, which keeps the count to a range of each table."""
    answers = select(Answer).where(Answer.id > habits.last_answer)
    decided = select(Outcome).where(
        Outcome.id > habits.last_outcome, Outcome.member_id.is_not(None)
    )
    since = db.count(answers) + db.count(decided)
    return habits.sides < _FEW_SIDES or since >= _GROWTH * habits.sides


def agree(
    project: Project, target_ids: Collection[int]
) -> dict[int, tuple[Laterality | None, float]]:
    """Each target's likeliest side (None for a tie) and its score, by its readers' habits."""
    records = [
        (target, member, side)
        for some in in_chunks(target_ids, 1000)
        for target, member, side in db.session().execute(_SIDES.where(Answer.target_id.in_(some)))
    ]
    if not records:
        return {}
    learnt = _learnt.setdefault(current().engine, {})
    if (habits := learnt.get(project.id)) is None or _are_stale(habits):
        habits = learnt[project.id] = _learn(project, target_ids)
    votes = Votes.from_records(records, list(Laterality))
    scores = habits.model.score(votes)
    chosen = zip(habits.model.choose(scores), scores.max(1).tolist(), strict=True)
    return dict(zip(votes.cases, chosen, strict=True))
