"""Running a search: the database narrows the cases, and then their labels do."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Select, select

from app.cases.models import Case
from app.core import db
from app.projects.models import Project
from app.projects.ontologies import versions
from app.search import conditions, labels
from app.search.askers import Asker
from app.search.case_ids import Flags, Ids, are_in, fetch
from app.search.columns import ANY, STEPS, Column
from app.search.conditions import Tally
from app.search.options import ON_ANSWERS, ON_LABELS, Search
from app.search.splits import Splits
from app.search.stages import Stages
from radquorum.errors import InputError


@dataclass(frozen=True)
class Result:
    project: Project
    asker: Asker
    #: In the order asked for.
    case_ids: Ids
    #: The ids of the findings that were named.
    findings: list[str]
    #: If it asked about labels: those of the first finding, or else of any, in the same order.
    labels: Column | None
    #: Being in it says something of a case's answers.
    tells_answers: bool
    tally: Tally | None

    def __len__(self) -> int:
        return len(self.case_ids)

    def part(self, start: int, size: int) -> "Result":
        rows = slice(start, start + size)
        some = None if self.labels is None else self.labels.take(rows)
        return replace(self, case_ids=self.case_ids[rows], labels=some)

    def shown(self) -> list[int]:
        """Its cases, for showing to the asker."""
        case_ids: list[int] = self.case_ids.tolist()
        if self.tells_answers:
            self.asker.is_shown(case_ids)
        return case_ids


def _live(project: Project, name: str) -> str:
    tree = versions.tree(project)
    if not tree.is_live(finding := tree.resolve(name)):
        raise InputError(f"{finding} is retired. Name a finding of the current version.")
    return finding


def _by_database(
    project: Project, search: Search, asker: Asker, findings: list[str], tally: Tally | None
) -> Ids:
    where = list(conditions.on_description(project, search, tally))
    if text := search.find.strip():
        where.append(Case.id.in_(named := conditions.named(project, text)))
    if search.use:
        where.append(Case.use == search.use)
    within = list(conditions.with_fields(project, search.field))
    outside: list[Select[int]] = []
    if search.reader:
        within.append(conditions.read_by(asker.reader(project, search.reader)))
    for finding in (findings or [ANY]) if search.mask else ():
        stage, among = ("finished", outside) if search.mask == "none" else (search.mask, within)
        among.append(conditions.with_mask(project, str(stage), finding or None))
    if asker.member_id and search.given(ON_ANSWERS):
        outside.append(asker.auditing())
        if text:
            # That a case which they name is not found tells as much as that it is.
            asker.is_shown(set(named).difference(db.session().scalars(asker.auditing())))
    found = np.sort(fetch(select(Case.id).where(Case.project_id == project.id, *where)))
    for query in within:
        found = found[are_in(found, query)]
    for query in outside:
        found = found[~are_in(found, query)]
    splits, fits = Splits(project, found, tally), np.ones(len(found), bool)
    if search.reserved is not None:
        fits &= splits.reserved == search.reserved
    if search.split:
        fits &= getattr(splits, search.split)
    if search.stage:
        fits &= Stages(project, found).of(search.stage)
    return found[fits]


def _meets(column: Column, search: Search) -> Flags:
    meets = {
        "positive": column.positive,
        "negative": column.negative,
        "none": ~column.labelled,
        "any": np.ones(len(column.steps), bool),
    }[search.wanted_label]
    if search.min_score is not None:
        meets &= column.labelled & (column.steps >= round(search.min_score * STEPS, 6))
    if search.max_score is not None:
        meets &= column.steps <= round(search.max_score * STEPS, 6)
    if search.source:
        by_readers = column.labelled & ~column.decided
        meets &= column.decided if search.source == "decision" else by_readers
    if search.contested is not None:
        meets &= column.contested == search.contested
    return meets


def _in_order(column: Column, order: str) -> Column:
    """Those with no label come last."""
    steps = column.steps.astype(np.int32)
    rank = STEPS - steps if order == "score" else np.abs(steps - STEPS // 2)
    rank = np.where(column.labelled, rank, STEPS + 1).astype(np.uint16)
    return column.take(np.argsort(rank, kind="stable"))


def find(project: Project, search: Search, asker: Asker, tally: Tally | None = None) -> Result:
    """A caller that has the project's `tally` saves counting it again."""
    asker.require_allowed(search)
    findings, without = (
        [_live(project, name) for name in names] for names in (search.finding, search.without)
    )
    case_ids, first = _by_database(project, search, asker, findings, tally), None
    if search.given((*ON_LABELS, "order")):
        asked = findings or [ANY]
        # A command may have no worker to wait for.
        exact = asker.user_id is None
        columns = labels.of_cases(project, [*asked, *without], case_ids, exact=exact)
        meets = [_meets(columns[each], search) for each in asked]
        meets += [columns[each].negative for each in without]
        first = columns[asked[0]].take(np.logical_and.reduce(meets))
        first = _in_order(first, search.order) if search.order else first
        case_ids = first.case_ids
    tells_answers = bool(search.given(ON_ANSWERS))
    result = Result(project, asker, case_ids, findings, first, tells_answers, tally)
    return result.part(0, search.limit) if search.limit else result
