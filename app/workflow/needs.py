"""The tasks that a case should have, from its facts alone. Nothing else decides that."""

from collections.abc import Iterator

from app.adjudication import reviews
from app.adjudication.models import ORDINARY, Queue, Reason
from app.cases.models import Status, Use
from app.quality import gold
from app.questions import targets
from app.questions.models import Stage
from app.reader_studies.models import Arm
from app.work.models import Kind, Purpose
from app.work.tasks import Need
from app.workflow.facts import Facts, Order, Rules


def of(facts: Facts, rules: Rules) -> list[Need]:
    """A case that cannot be viewed keeps its tasks and their places, closed."""
    case = facts.case
    if case.status == Status.ERASED:
        return []
    is_live = case.use == Use.LIVE and case.status != Status.RELATED
    needs = [
        *(_reading(facts, rules) if is_live else ()),
        *_teaching(facts),
        *_localising(facts),
        *_adjudicating(facts, rules, is_live),
        *(Need(arm.kind, each.study_id, wanted=None) for each in facts.studies for arm in Arm),
    ]
    return needs if case.status == Status.READY else [n._replace(is_open=False) for n in needs]


def is_read(facts: Facts, needed: list[Need]) -> bool:
    """It is live, and has every read and re-read that it needs."""
    reading = [need for need in needed if need.kind in (Kind.PANEL, Kind.REREAD)]
    stored = ((need, facts.tasks.get((need.kind, need.subject))) for need in reading)
    return bool(reading) and all(task and task.done >= (n.wanted or 0) for n, task in stored)


def _reading(facts: Facts, rules: Rules) -> Iterator[Need]:
    size = max(rules.panel_size, facts.case.panel_size or 0)
    batch = facts.case.batch_id
    yield Need(Kind.PANEL, wanted=size, priority=facts.case.priority or 0, batch_id=batch)
    panel = facts.tasks.get((Kind.PANEL, 0))
    to_come = max(size - panel.done, 0) if panel else size
    for order in rules.orders:
        short = _readers_short(facts, order, rules.panel_size - to_come)
        task = facts.tasks.get((Kind.REREAD, order.id))
        if short or task:
            wanted = short + (task.done if task else 0)
            yield Need(
                Kind.REREAD,
                order.id,
                wanted,
                findings=order.findings,
                since_version=order.version,
                batch_id=batch,
            )


def _readers_short(facts: Facts, order: Order, wanted: int) -> int:
    """How many more readers the order's least-read finding needs, to have `wanted`."""
    seen = {*(facts.case.present or ()), *(id_ for vote in facts.votes for id_ in vote.ticked)}
    if order.is_stopped or (order.only_with is not None and seen.isdisjoint(order.only_with)):
        return 0
    asked = ({vote.reader for vote in facts.votes if id_ in vote.asked} for id_ in order.findings)
    return max([0, *(wanted - len(readers) for readers in asked)])


def _teaching(facts: Facts) -> Iterator[Need]:
    use = facts.case.key_use if facts.case.key_in_use else None
    if use == Purpose.PRACTICE:
        yield Need(Kind.PRACTICE, wanted=None)
    if use == Purpose.ASSESSMENT:
        yield from (
            Need(Kind.ASSESSMENT, a.attempt_id, priority=-a.position) for a in facts.attempts
        )
    # Gold that is no longer served is left to be finished, as a live case would be.
    if use == Purpose.GOLD or (Kind.GOLD, 0) in facts.tasks:
        wanted = None if use == Purpose.GOLD else 0
        yield Need(Kind.GOLD, wanted=wanted, priority=gold.lot_of(facts.case.id))


def _localising(facts: Facts) -> Iterator[Need]:
    for target in facts.targets:
        rank = targets.rank(target.is_test, target.priority or 0)
        if target.stage == Stage.KEYED:
            wanted = None if target.is_started else 0
            yield Need(Kind.KEYED, target.id, wanted, priority=gold.lot_of(facts.case.id))
        elif target.is_positive and target.stage == Stage.OPEN:
            wanted = target.readers - len(target.read_by)
            yield Need(Kind.LOCALISATION, target.id, wanted, priority=rank)
        elif (Kind.LOCALISATION, target.id) in facts.tasks or target.is_started:
            yield Need(Kind.LOCALISATION, target.id, wanted=0, is_open=target.is_positive)


def _adjudicating(facts: Facts, rules: Rules, is_live: bool) -> Iterator[Need]:
    for review in facts.reviews:
        is_routine = review.reason == Reason.ROUTINE
        if is_live or not is_routine:
            yield Need(
                Kind.AUDIT if is_routine and review.queue == Queue.AUDIT else Kind.REVIEW,
                review.id,
                reviews.places(facts.case.name, review.reason, rules.double_share),
                # Someone waits on it, or a test set does.
                priority=int(review.reason not in ORDINARY or bool(review.is_test)),
                follows_review_id=review.origin,
            )
