"""The parts of a search that the database answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, func, select

from app.cases import fields, holding, matching, patients
from app.cases.listing import NOT_CASES
from app.cases.models import Case, Status
from app.core import db
from app.projects.models import Member, Project
from app.projects.ontologies import versions
from app.questions.models import Outcome, Stage, Target
from app.reading.models import Read
from app.search.options import Search
from app.work.models import Purpose
from radquorum.errors import InputError

Condition = ColumnElement[bool]

_FIELD_TERM = re.compile(r"([^<>=]+)(<=|>=|=)(.+)", re.DOTALL)
_STAGES = {
    "waiting": (Stage.WAITING,),
    "open": (Stage.OPEN, Stage.FUSING),
    "disputed": (Stage.DOUBTED, Stage.DISPUTED),
}


class Tally(NamedTuple):
    """How many of a project's cases have each value."""

    statuses: Counter[Status]
    sites: Counter[str]
    scanners: Counter[str]

    @classmethod
    def of(cls, project: Project) -> "Tally":
        tally, keys = cls(Counter(), Counter(), Counter()), (Case.status, Case.site, Case.scanner)
        query = select(*keys, func.count()).filter_by(project_id=project.id).group_by(*keys)
        for status, site, scanner, number in db.session().execute(query):
            tally.statuses[status] += number
            for counter, value in ((tally.sites, site), (tally.scanners, scanner)):
                if value:
                    counter[value] += number * (status not in NOT_CASES)
        return tally


def spelt(column: Any, known: Collection[str], wanted: Collection[str]) -> Condition:
    """In any letter case, which SQLite can ignore only in ASCII."""
    folded = {name.strip().casefold() for name in wanted}
    condition: Condition = column.in_([name for name in known if name.casefold() in folded])
    return condition


def named(project: Project, text: str) -> list[int]:
    """The cases that a case's or a patient's id, or an identifier from the source, stands for."""
    theirs = select(Case.id).where(Case.patient_id.in_(patients.with_id(project.id, text)))
    found = matching.candidates(project, [text, text.upper()]).values()
    return [*db.session().scalars(theirs), *(id_ for ids in found for id_ in ids)]


def with_fields(project: Project, terms: Sequence[str]) -> Iterator[Select[int]]:
    values = defaultdict[Any, list[str]](list)
    for term in terms:
        if not (parts := _FIELD_TERM.fullmatch(term)):
            raise InputError(f"Write {term[:100]!r} as NAME=VALUE, NAME<=NUMBER or NAME>=NUMBER.")
        name, sign, value = (part.strip() for part in parts.groups())
        field = fields.find(project, name)
        if sign == "=":
            values[field].append(value)
        elif re.fullmatch(r"-?(\d{1,20}\.?|\d{0,20}\.\d{1,20})", value):
            low, high = (float(value), None) if sign == ">=" else (None, float(value))
            yield fields.case_ids(field, low=low, high=high)
        else:
            raise InputError(f"{term[:100]!r} needs a number after its {sign}.")
    for field, wanted in values.items():
        yield fields.case_ids(field, wanted)


def on_description(project: Project, search: Search, tally: Tally | None) -> Iterator[Condition]:
    """What anyone who may view cases may ask."""
    if search.status:
        yield Case.status == search.status
    elif not (search.find.strip() or search.held_series):
        # Named one by one, so that the index leads on to a site.
        yield Case.status.in_([each for each in Status if each not in NOT_CASES])
    if search.held_series:
        yield Case.id.in_(holding.case_ids())
    if search.site or search.scanner:
        tally = tally or Tally.of(project)
        if search.site:
            yield spelt(Case.site, tally.sites, search.site)
        if search.scanner:
            yield spelt(Case.scanner, tally.scanners, search.scanner)
    if search.sex:
        yield Case.sex == search.sex
    for column, low, high in (
        (Case.age, search.min_age, search.max_age),
        (Case.thickness, search.min_thickness, search.max_thickness),
    ):
        if low is not None:
            yield column >= low
        if high is not None:
            yield column <= high


def read_by(member: Member) -> Select[int]:
    return select(Read.case_id).filter_by(member_id=member.id, purpose=Purpose.LIVE)


def with_mask(project: Project, stage: str, finding: str | None) -> Select[int]:
    """The cases with a mask at this stage: of the finding or a kind of it, or with None, of any."""
    tree = versions.tree(project)
    findings = [*([finding] if finding else []), *tree.descendants(finding)]
    query = select(Target.case_id).filter_by(project_id=project.id, is_positive=True)
    if stage == "finished":
        query = query.join(Outcome, Outcome.id == Target.outcome_id)
        query = query.where(Outcome.mask_key.is_not(None))
    else:
        query = query.where(Target.needs_mask)
    stages = _STAGES.get(stage, (Stage.FINISHED,))
    return query.where(Target.stage.in_(stages), Target.finding.in_(findings))
