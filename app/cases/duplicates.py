"""Possible duplicates: two patients with one hospital id, who may be one person.

They are worked out from the studies' origins each time. Only a manager's answer is stored.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple

from sqlalchemy import func, select, union_all
from typing_extensions import TypedDict

from app.cases import patients
from app.cases.models import Case, DifferentPatients, Origin, Patient, Status
from app.core import audit, db, events
from app.core.chunks import in_chunks
from app.core.errors import ConflictError
from app.projects.models import Project

#: An id that more patients share is an anonymiser's, and says nothing of who they are.
MOST_SHARING = 100
_SAID = ("header_id", "table_id", "authority", "has_issuer", "birth", "sex", "name_marks")


@dataclass(frozen=True)
class Erasing:
    """A manager is about to erase this patient, by joining them to one who was erased."""

    patient: Patient


class Pair(NamedTuple):
    """Patients' row ids, the lower first."""

    one: int
    other: int


def _shared_ids(project_id: int) -> list[str]:
    ids = union_all(
        *(
            select(column.label("hash"), Case.patient_id)
            .join(Origin.case)
            .where(column.is_not(None), Case.project_id == project_id)
            for column in (Origin.header_id, Origin.table_id)
        )
    ).subquery()
    several = func.min(ids.c.patient_id) < func.max(ids.c.patient_id)
    return list(db.session().scalars(select(ids.c.hash).group_by(ids.c.hash).having(several)))


def _pairs(shared: Iterable[str]) -> set[Pair]:
    session, found = db.session(), set[Pair]()
    said = select(Case.patient_id, *(getattr(Origin, name) for name in _SAID)).join(Origin.case)
    for some in map(set, in_chunks(shared, 2000)):
        holders: dict[str, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
        query = said.where(Origin.header_id.in_(some) | Origin.table_id.in_(some)).distinct()
        for origin in session.execute(query):
            for key in some & {origin.header_id, origin.table_id}:
                holders[key][origin.patient_id].append(origin)
        found |= {
            Pair(one, other)
            for origins in holders.values()
            if len(origins) <= MOST_SHARING
            for one, other in combinations(sorted(origins), 2)
            if any(patients.may_be_same(*two) for two in product(origins[one], origins[other]))
        }
    return found


def open_pairs(project_id: int) -> list[Pair]:
    """Those that nobody has answered for."""
    if not (pairs := _pairs(_shared_ids(project_id))):
        return []
    answered = select(DifferentPatients.patient_id, DifferentPatients.other_id)
    pairs -= set(map(Pair._make, db.session().execute(answered)))
    erased = set(db.session().scalars(patients.erased_ids(project_id)))
    return sorted(pair for pair in pairs if not erased.issuperset(pair))


class Suspect(TypedDict):
    patient: str
    site: str
    cases: list[str]
    erased: bool


class PairRecord(TypedDict):
    one: Suspect
    other: Suspect


def records(project: Project) -> list[PairRecord]:
    """Each open pair, with what a manager needs to look the two up."""
    pairs = open_pairs(project.id)
    described: dict[int, Suspect] = {}
    for some in in_chunks({id_ for pair in pairs for id_ in pair}, 5000):
        query = select(Patient.id, Patient.name, Case.name, Case.site, Case.status).join(Case)
        for id_, name, case, site, status in db.session().execute(
            query.where(Patient.id.in_(some)).order_by(Case.id)
        ):
            first = Suspect(patient=name, site=site or "", cases=[], erased=status == Status.ERASED)
            described.setdefault(id_, first)["cases"].append(case)
    return [{"one": described[one], "other": described[other]} for one, other in pairs]


def _answer(one: Patient, other: Patient, same: bool, may_erase: bool) -> str | None:
    one, other = sorted((one, other), key=lambda patient: patient.id)
    action = "patients.joined" if same else "patients.told-apart"
    audit.record(action, one.name, one.project_id, other=other.name)
    if not same:
        db.session().merge(DifferentPatients(patient_id=one.id, other_id=other.id))
        return None
    if patients.is_erased(other):
        one, other = other, one
    if patients.is_erased(other):
        return None
    if patients.is_erased(one) and not may_erase:
        raise ConflictError(
            f"{one.name} was erased, so this would erase {other.name} too. To do that, reload the "
            "page and answer again.",
            hint="Or add --erase, or `erase` in the API.",
        )
    if patients.is_erased(one):
        events.announce(Erasing(other))
        events.follow_now()
    patients.mark_known(one)
    return patients.move(patients.cases_of(other.id), one)


def answer(
    project: Project, one: str, other: str, *, same: bool, may_erase: bool = False
) -> str | None:
    """Join two patients, or record that they are two people. Returns any warning."""
    with db.writing():
        first, second = (patients.named(project, name) for name in (one, other))
        if first is not second:
            return _answer(first, second, same, may_erase)
    if not same:
        raise ConflictError(f"Both are now {first.name}. A case table can part their studies.")
    return None


def answer_for_sites(project: Project, sites: Iterable[str], *, same: bool) -> int:
    """Answer for every open pair between two sites, and return how many there were.

    A pair with an erased patient is left out, since joining those erases the other.
    """
    wanted = sorted(sites)
    pairs = [
        (one["patient"], other["patient"])
        for one, other in ((record["one"], record["other"]) for record in records(project))
        if sorted((one["site"], other["site"])) == wanted and not (one["erased"] or other["erased"])
    ]
    for one, other in pairs:
        answer(project, one, other, same=same)
    return len(pairs)
