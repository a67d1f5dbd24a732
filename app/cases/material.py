"""What someone is shown of a case. All readers see the same, so it freezes when first assigned."""

from collections.abc import Callable, Collection
from enum import Enum, StrEnum, auto
from typing import Any

from flask import Response
from sqlalchemy import bindparam, select
from typing_extensions import TypedDict

from app.cases import texts
from app.cases.models import Case, Series, Status
from app.cases.settings import RelatedSettings
from app.core import db
from app.core.api import Input
from app.core.installation import current
from app.imaging.stored import IndexRecord
from radquorum.errors import InputError

SLICES_TYPE = "application/octet-stream"

_OF_PATIENT = (
    select(Series.id, Series.doubt, Case)
    .join(Series.case)
    .where(Case.patient_id == bindparam("patient"), ~Series.superseded)
    .order_by(Case.day.nulls_last(), Case.id, Series.id)
)
_SHOWN = select(
    Series.id, Series.description, Series.modality, Series.traits, Series.index.label("layout")
).where(Series.id.in_(bindparam("ids", expanding=True)))


class View(Enum):
    #: A study reader's: the case's own series, age, sex and the clinical question.
    BLIND = auto()
    #: A labeller's: the report and related studies too, as they stood at the first assignment.
    FROZEN = auto()
    #: An adjudicator's: all that is known today.
    EVERYTHING = auto()
    #: A manager's: the case's held series too.
    WITH_HELD = auto()


class Part(StrEnum):
    """What can be kept from a labeller."""

    REPORTS = "reports"
    #: Related studies, whether earlier or later.
    PRIORS = "priors"


class ShownSeries(TypedDict):
    id: int
    url: str
    description: str
    modality: str
    #: False for a CT whose values are not HU.
    hounsfield: bool
    #: The centre and width that the scanner suggests, where values are not HU.
    window: tuple[float, float] | None
    primary: bool
    index: IndexRecord


class RelatedStudy(TypedDict):
    offset_days: int | None
    modality: str | None
    report: str
    series: list[ShownSeries]


class Material(TypedDict):
    """What the viewer is given of a case."""

    id: str
    age: int | None
    sex: str | None
    question: str
    report: str | None
    series: list[ShownSeries]
    related: list[RelatedStudy]


class Slices(Input):
    slices: str | None = None
    """Their numbers, such as `3,4,2`. By default, all."""


def _may_be_shown(study: Case) -> bool:
    """A study that a person held or excluded may show identity, so it is shown beside nothing."""
    by_rule = study.status in (Status.EXCLUDED, Status.INCOMPLETE) and not study.status_chosen
    return by_rule or study.status in (Status.READY, Status.RELATED)


def _entry(study: Case) -> dict[str, Any]:
    """Texts are named and not copied, so that a name that is struck later goes everywhere."""
    named = [name for name in texts.FIELDS if getattr(study, name)]
    return {"series": [], "primary": study.primary_series_id, "texts": named}


def _today(case: Case, *, with_held: bool = False) -> dict[str, Any]:
    window = RelatedSettings.of(case.project)
    studies: dict[int, Any] = {case.id: _entry(case) | {"age": case.age, "sex": case.sex}}
    for series_id, doubt, other in db.session().execute(_OF_PATIENT, {"patient": case.patient_id}):
        if doubt and not (with_held and other is case):
            continue
        offset = None if other.day is None or case.day is None else other.day - case.day
        if other is case or (_may_be_shown(other) and window.covers(offset)):
            entry = _entry(other) | {"case": other.id, "offset_days": offset}
            studies.setdefault(other.id, entry)["series"].append(series_id)
    return studies.pop(case.id) | {"related": list(studies.values())}


def freeze(case: Case) -> None:
    if case.frozen is None:
        with db.writing():
            case.frozen = _today(case)


def _contents(
    case: Case, view: View, without: Collection[str] = ()
) -> list[tuple[Case, dict[str, Any]]]:
    """The case and then each related study, with what is shown of it."""
    frozen = case.frozen if view in (View.BLIND, View.FROZEN) else None
    plan = frozen or _today(case, with_held=view is View.WITH_HELD)
    related = [
        (db.session().get_one(Case, entry["case"]), entry)
        for entry in (() if view is View.BLIND or Part.PRIORS in without else plan["related"])
    ]
    return [(case, plan), *(each for each in related if _may_be_shown(each[0]))]


def related_today(case: Case) -> list[tuple[Case, int | None]]:
    """Each related study, with its offset in days."""
    related = _contents(case, View.EVERYTHING)[1:]
    return [(other, entry["offset_days"]) for other, entry in related]


def series_ids(case: Case, view: View, without: Collection[str] = ()) -> set[int]:
    return {series for _, entry in _contents(case, view, without) for series in entry["series"]}


def describe(
    case: Case, view: View, url_of: Callable[[int], str], without: Collection[str] = ()
) -> Material:
    """`url_of` takes a series' id, and `without` names the `Part`s to leave out."""
    (_, own), *related = contents = _contents(case, view, without)
    has_reports = view is not View.BLIND and Part.REPORTS not in without
    wanted = [series for _, entry in contents for series in entry["series"]]
    rows = db.session().execute(_SHOWN, {"ids": wanted})
    found, shown = {row.id: row for row in rows}, texts.guard(case)

    def listed(entry: dict[str, Any]) -> list[ShownSeries]:
        return [
            {
                "id": series.id,
                "url": url_of(series.id),
                "description": shown(series.description),
                "modality": series.modality,
                "hounsfield": (series.traits or {}).get("hounsfield", True),
                "window": (series.traits or {}).get("window"),
                "primary": series.id == entry["primary"],
                "index": series.layout,
            }
            for series in (found[id_] for id_ in entry["series"])
        ]

    def text(study: Case, entry: dict[str, Any], name: str) -> str:
        return shown(getattr(study, name)) if name in entry["texts"] else ""

    return {
        "id": case.name,
        "age": own["age"],
        "sex": own["sex"],
        "question": text(case, own, "question"),
        "report": text(case, own, "report") if has_reports else None,
        "series": listed(own),
        "related": [
            {
                "offset_days": entry["offset_days"],
                "modality": other.modality,
                "report": text(other, entry, "report") if has_reports else "",
                "series": listed(entry),
            }
            for other, entry in related
        ],
    }


def slices_response(series: Series, query: Slices) -> Response:
    """The compressed slices, joined in the order asked."""
    offsets, store = series.index["offsets"], current().store
    if query.slices is None:
        return Response(store.stream(series.key), mimetype=SLICES_TYPE)
    named = query.slices.split(",")
    known = {str(number): number for number in range(len(offsets) - 1)}
    if len(named) > len(known) or not known.keys() >= set(named):
        raise InputError(f"`slices` takes numbers from 0 to {len(known) - 1}, joined by commas.")
    ranges = [(offsets[known[name]], offsets[known[name] + 1]) for name in named]
    data = b"".join(store.get_ranges(series.key, ranges))
    return Response(data, mimetype=SLICES_TYPE)
