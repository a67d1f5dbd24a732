"""What someone is shown of a case. All readers see the same, so it freezes when first assigned."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from flask import Response, request
from sqlalchemy import select

from app.cases.models import Case, Series, Status
from app.core import db
from app.core.installation import current
from tabular.errors import InputError

_SHOWN_AS_RELATED = (Status.READY, Status.RELATED, Status.EXCLUDED)


class View(Enum):
    #: A study reader's: the case's own series, age, sex and the clinical question.
    BLIND = auto()
    #: A labeller's: the report and related studies too, as they stood at the first assignment.
    FROZEN = auto()
    #: An adjudicator's or manager's: all that is known today.
    EVERYTHING = auto()


def _today(case: Case) -> dict[str, Any]:
    query = (
        select(Series.id, Case.id, Case.day)
        .join(Series.case)
        .where(Case.patient_id == case.patient_id)
        .where((Case.id == case.id) | Case.status.in_(_SHOWN_AS_RELATED))
        .order_by(Case.day, Case.id, Series.id)
    )
    studies: dict[int, dict[str, Any]] = {case.id: {"series": []}}
    for series_id, case_id, day in db.session().execute(query):
        offset = None if day is None or case.day is None else day - case.day
        study: dict[str, Any] = {"case": case_id, "offset_days": offset, "series": []}
        studies.setdefault(case_id, study)["series"].append(series_id)
    return {"series": studies.pop(case.id)["series"], "related": list(studies.values())}


def freeze(case: Case) -> None:
    if case.frozen is None:
        with db.writing():
            case.frozen = _today(case)


def _contents(case: Case, view: View) -> tuple[list[int], list[tuple[Case, dict[str, Any]]]]:
    plan = _today(case) if view is View.EVERYTHING or case.frozen is None else case.frozen
    related = [
        (db.session().get_one(Case, study["case"]), study)
        for study in (() if view is View.BLIND else plan["related"])
    ]
    # A study that has since been held, for showing identity, is shown beside nothing.
    return plan["series"], [each for each in related if each[0].status in _SHOWN_AS_RELATED]


def series_ids(case: Case, view: View) -> set[int]:
    own, related = _contents(case, view)
    return {*own, *(series for _, study in related for series in study["series"])}


def describe(case: Case, view: View, url_of: Callable[[int], str]) -> dict[str, Any]:
    """What the viewer is given. `url_of` takes a series' id."""
    own, related = _contents(case, view)
    wanted = [*own, *(series for _, study in related for series in study["series"])]
    found = {
        row.id: row for row in db.session().scalars(select(Series).where(Series.id.in_(wanted)))
    }

    def listed(study: Case, ids: list[int]) -> list[dict[str, Any]]:
        return [
            {
                "id": series.id,
                "url": url_of(series.id),
                "description": series.description,
                "modality": series.modality,
                "primary": series.id == study.primary_series_id,
                "index": series.index,
            }
            for series in (found[id_] for id_ in ids)
        ]

    return {
        "id": case.name,
        "age": case.age,
        "sex": case.sex,
        "question": case.question,
        "report": None if view is View.BLIND else case.report,
        "series": listed(case, own),
        "related": [
            {
                "offset_days": study["offset_days"],
                "modality": other.modality,
                "report": other.report,
                "series": listed(other, study["series"]),
            }
            for other, study in related
        ],
    }


def slices_response(series: Series) -> Response:
    """The compressed slices that `?slices=3,4,2` names, joined in that order; by default, all."""
    offsets, store = series.index["offsets"], current().store
    if "slices" not in request.args:
        return Response(store.stream(series.key), mimetype="application/octet-stream")
    named = request.args["slices"].split(",")
    known = {str(number): number for number in range(len(offsets) - 1)}
    if len(named) > len(known) or not known.keys() >= set(named):
        raise InputError(f"`slices` takes numbers from 0 to {len(known) - 1}, joined by commas.")
    ranges = [(offsets[known[name]], offsets[known[name] + 1]) for name in named]
    data = b"".join(store.get_ranges(series.key, ranges))
    return Response(data, mimetype="application/octet-stream")
