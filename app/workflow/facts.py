"""All that a case's work depends on, read for many cases at once."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Row, Select, bindparam, exists, select

from app.adjudication import reviews
from app.adjudication.models import FullCase, Review
from app.cases.models import Case
from app.core import db
from app.decisions.models import Ruling
from app.gate import models as gate
from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions.models import FIXED, Outcome, Plan, Stage, Target
from app.reader_studies.models import Study, StudyCase
from app.reading import rereads
from app.reading.models import AnswerKey, AskedSet, Flag, Read
from app.reading.panels import PanelSettings
from app.scheduling.models import BatchCase, ExtraReads
from app.scoring import summaries
from app.scoring.models import CaseSummary
from app.work import tasks

_CASES: BindParameter[list[int]] = bindparam("cases", expanding=True)

#: What few cases have. Each query begins with the case's id, and runs only for those that do.
_RARE: dict[str, Select[*tuple[Any, ...]]] = {
    "attempts": select(
        gate.AttemptCase.case_id, gate.AttemptCase.attempt_id, gate.AttemptCase.position
    )
    .join(gate.Attempt)
    .where(gate.Attempt.outcome == gate.Outcome.OPEN),
    "targets": select(
        *(Target.case_id, Target.id, Target.stage, Target.is_positive, Target.is_test),
        *(Target.is_started, Target.readers, Target.read_by, Plan.priority),
    )
    .outerjoin(Plan, (Plan.project_id == Target.project_id) & (Plan.finding == Target.finding))
    .where(Target.stage.in_((*FIXED, Stage.KEYED))),
    "reviews": select(
        Review.case_id, Review.id, Review.queue, Review.reason, Review.origin, Target.is_test
    )
    .outerjoin(Review.outcome)
    .outerjoin(Outcome.target)
    .where(Review.is_pending),
    "studies": select(StudyCase.case_id, StudyCase.study_id).join(Study).where(~Study.is_closed),
}
_OF_CASES = {
    name: query.where(query.selected_columns[0].in_(_CASES)) for name, query in _RARE.items()
}
_CASE = (
    select(
        *(Case.id, Case.name, Case.status, Case.use, ExtraReads.panel_size, BatchCase.batch_id),
        BatchCase.priority,
        AnswerKey.purpose.label("key_use"),
        (AnswerKey.asked_id.is_not(None) & ~AnswerKey.is_retired).label("key_in_use"),
        *(CaseSummary.positives, CaseSummary.is_complete, Ruling.present),
        summaries.IS_BEHIND_ITS_CASE.label("has_old_summary"),
        exists().where(Target.case_id == Case.id).label("has_any_target"),
        exists().where(FullCase.case_id == Case.id).label("is_test_case"),
        exists().where(Flag.case_id == Case.id, Flag.returned.is_not(True)).label("is_flagged"),
        *(
            query.where(query.selected_columns[0] == Case.id).exists().label(name)
            for name, query in _RARE.items()
        ),
    )
    .select_from(Case)
    .outerjoin(ExtraReads, ExtraReads.case_id == Case.id)
    .outerjoin(BatchCase, BatchCase.case_id == Case.id)
    .outerjoin(AnswerKey, AnswerKey.case_id == Case.id)
    .outerjoin(CaseSummary, CaseSummary.case_id == Case.id)
    .outerjoin(Ruling, Ruling.case_id == Case.id)
    .where(Case.id.in_(_CASES))
)
_VOTES = select(Read.case_id, Read.member_id, Read.asked_id, Read.findings).where(
    Read.case_id.in_(_CASES), Read.counted
)


class Order(NamedTuple):
    """An order for re-reads, as it stands under today's tree."""

    id: int
    version: int
    findings: tuple[str, ...]
    is_stopped: bool
    #: It is only for cases in which one of these was seen, or for all if None.
    only_with: set[str] | None


@dataclass(frozen=True)
class Rules:
    """What holds for all of a project's cases."""

    panel_size: int
    double_share: float
    orders: Sequence[Order]

    @classmethod
    def of(cls, project: Project) -> "Rules":
        tree = versions.tree(project)
        orders = [
            Order(
                each.id,
                each.version,
                tuple(id_ for id_ in each.findings if id_ in tree.leaves),
                each.is_stopped,
                rereads.kin_of(tree, each.findings) if each.only_ticked else None,
            )
            for each in (rereads.everything(project) if project.ontology_version > 1 else ())
        ]
        return cls(PanelSettings.of(project).reads, reviews.double_share(project), orders)


class Vote(NamedTuple):
    reader: int
    asked: frozenset[str]
    ticked: tuple[str, ...]


class Facts(NamedTuple):
    """One case's. The rows have the columns of this module's queries."""

    case: Row[Any]
    tasks: tasks.OfCase
    #: Read only while the project has an order for re-reads.
    votes: Sequence[Vote]
    attempts: Sequence[Row[Any]]
    #: Those that no longer wait.
    targets: Sequence[Row[Any]]
    reviews: Sequence[Row[Any]]
    studies: Sequence[Row[Any]]


def _rows(
    query: Select[*tuple[Any, ...]], case_ids: Collection[int], **values: int
) -> Mapping[int, list[Any]]:
    found = defaultdict[int, list[Any]](list)
    if case_ids:
        for row in (
            db.session().connection().execute(query, {"cases": list(case_ids), **values}).all()
        ):
            found[row[0]].append(row)
    return found


def _votes(case_ids: Collection[int]) -> Mapping[int, list[Vote]]:
    rows = _rows(_VOTES, case_ids)
    sets = {row.asked_id for of_case in rows.values() for row in of_case}
    asked = {id_: frozenset(db.session().get_one(AskedSet, id_).findings) for id_ in sets}
    return {
        case_id: [Vote(row.member_id, asked[row.asked_id], row.findings) for row in of_case]
        for case_id, of_case in rows.items()
    }


def load(rules: Rules, case_ids: Collection[int]) -> list[Facts]:
    """For up to a few thousand cases."""
    cases = [row for (row,) in _rows(_CASE, case_ids, least_reads=rules.panel_size).values()]
    stored, votes = tasks.stored(case_ids), _votes(case_ids if rules.orders else ())
    rare = [
        _rows(query, [case.id for case in cases if getattr(case, name)])
        for name, query in _OF_CASES.items()
    ]
    return [
        Facts(case, stored[case.id], votes.get(case.id, ()), *(rows[case.id] for rows in rare))
        for case in cases
    ]
