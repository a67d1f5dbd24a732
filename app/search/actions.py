"""What can be done with a search's result."""

from collections.abc import Callable
from datetime import date
from typing import Literal

from pydantic import Field
from typing_extensions import TypedDict

from app.adjudication import reviews
from app.cases import cases
from app.cases.models import Case, Split, Status, Use
from app.core import audit, db
from app.core.api import Input
from app.core.errors import ConflictError
from app.decisions import decisions
from app.decisions.models import Ruling
from app.gate import keys
from app.projects.ontologies import versions
from app.scheduling import batches
from app.search import labels
from app.search.results import Result
from app.work.models import Purpose
from radquorum.errors import InputError
from radquorum.wording import counted

#: A person must then look at each of these, so more is a slip.
MOST_ONE_BY_ONE = 500
MOST_IN_A_BATCH = 20_000


class Action(Input):
    expected: int | None = None
    """How many cases you saw. If the search now finds another number, nothing is done."""


class SearchBatch(Action):
    name: str
    readers: tuple[str, ...] = ()
    """Only these labellers get its cases first. By default, everyone."""
    due: date | None = None


class SearchReferral(Action):
    note: str = Field(default="", max_length=2000)
    """For the adjudicator."""


class TrainingOffer(Action):
    purpose: Literal["practice", "assessment"] = "practice"


class Taken(TypedDict):
    """How many cases were taken, and how many could not be."""

    cases: int
    passed_over: int


def _require_fit(result: Result, action: Action, most: int) -> None:
    if action.expected not in (None, len(result)):
        raise ConflictError(
            f"The search now finds {counted(len(result), 'case')}, not {action.expected:,}. "
            "Look at them, and try again."
        )
    if not len(result):
        raise InputError("The search finds no case. Widen it.")
    if len(result) > most:
        raise InputError(
            f"The search finds {len(result):,} cases, and this takes at most {most:,}. "
            "Narrow it, or give it a limit."
        )


def _each(result: Result, take: Callable[[Case], bool]) -> Taken:
    taken = 0
    for case_id in result.case_ids.tolist():
        with db.writing() as session:
            taken += take(session.get_one(Case, case_id))
    return {"cases": taken, "passed_over": len(result) - taken}


def make_batch(result: Result, batch: SearchBatch) -> Taken:
    _require_fit(result, batch, MOST_IN_A_BATCH)
    # A batch's own page lists its cases.
    made = batches.make(
        result.project, batch.name, result.shown(), readers=batch.readers, due=batch.due
    )
    return {"cases": made["cases"], "passed_over": len(result) - made["cases"]}


def refer(result: Result, referral: SearchReferral) -> Taken:
    """Adjudicators are asked about the findings searched for, or else each case's contested ones.

    A case with none of those, or that nobody can view, is passed over.
    """
    _require_fit(result, referral, MOST_ONE_BY_ONE)
    asked = dict.fromkeys(result.case_ids.tolist(), result.findings)
    asked = asked if result.findings else labels.contested(result.project, list(asked))

    def take(case: Case) -> bool:
        if is_fit := bool(case.status == Status.READY and asked.get(case.id)):
            reviews.refer(case, asked[case.id], referral.note)
        return is_fit

    return _each(result, take)


def offer_for_training(result: Result, offer: TrainingOffer) -> Taken:
    """Each leaves live work for Teaching cases. One decided in full has its answer already.

    A case that is there already, or that may not be, is passed over.
    """
    _require_fit(result, offer, MOST_ONE_BY_ONE)
    purpose = Purpose(offer.purpose)

    def take(case: Case) -> bool:
        try:
            keys.require_curatable(case, purpose)
        except ConflictError:
            return False
        key, ruling = keys.or_blank(case, purpose), db.session().get(Ruling, case.id)
        if case.use != Use.LIVE or key.is_retired:
            return False
        cases.set_use(case, Use.TRAINING)
        case.patient.split, key.purpose = Split.TRAINING, purpose
        is_decided = decisions.is_complete(versions.tree(case.project), ruling)
        if ruling and is_decided and key.asked_id is None:
            keys.answer(key, ruling.present, {*ruling.present, *ruling.absent})
        audit.record("key.offered", case.name, case.project_id)
        keys.save(key)
        return True

    return _each(result, take)
