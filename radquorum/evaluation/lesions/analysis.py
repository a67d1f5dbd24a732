"""Detection figures over many scans."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from radquorum.errors import InputError
from radquorum.evaluation.intervals import proportion
from radquorum.evaluation.lesions import marks
from radquorum.evaluation.lesions.matching import (
    Lesion,
    Prediction,
    Scan,
    ScanResult,
    in_words,
    match_scan,
)
from radquorum.evaluation.options import Lesions
from radquorum.evaluation.scores import few

SIZES: dict[str, Callable[[float], bool]] = {
    "under 3 mm": lambda diameter: diameter < 3,
    "3 to 7 mm": lambda diameter: 3 <= diameter <= 7,
    "over 7 mm": lambda diameter: diameter > 7,
}
FROC_RATES = (0.125, 0.25, 0.5, 1, 2, 4, 8)


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    estimate: float | None
    ci: tuple[float, float] | None


@dataclass(frozen=True)
class FrocPoint:
    """What keeping the predictions at or above `threshold` gives."""

    threshold: float
    false_positives_per_scan: float
    sensitivity: float


@dataclass(frozen=True)
class LesionAnalysis:
    """`froc_score` is the mean sensitivity at `FROC_RATES` false positives a scan."""

    rule: str
    lesion_sensitivity: Share
    by_diameter: dict[str, Share]
    patient_sensitivity: Share
    patient_specificity: Share
    false_positives_per_scan: dict[str, float | None]
    dice: dict[str, float | None]
    froc_ranked_by: str
    froc: list[FrocPoint]
    froc_score: float | None
    scans: list[ScanResult]
    unmatched: list[str]
    notes: list[str]


def analyse_lesions(
    scans: Iterable[Scan | marks.MarkedScan],
    rule: Lesions | None = None,
    unmatched: Sequence[str] = (),
) -> LesionAnalysis:
    """Only one scan is held at a time. `unmatched` cases lack a truth or a prediction."""
    rule = rule or Lesions()
    results, are_masks = [], True
    for scan in scans:
        are_masks = isinstance(scan, Scan)
        results.append(
            match_scan(scan, rule) if isinstance(scan, Scan) else marks.match_marked(scan, rule)
        )
    if not results:
        raise InputError("No case has both a truth and a prediction. Add some that do.")
    ill, clear = ([one for one in results if bool(one.lesions) == has] for has in (True, False))
    lesions = [lesion for one in ill for lesion in one.lesions]
    ranked_by, froc = _froc(results, lesions, are_masks)
    reached = [
        max((one.sensitivity for one in froc if one.false_positives_per_scan <= rate), default=0)
        for rate in FROC_RATES
    ]
    notes = []
    if unmatched and not are_masks:
        notes.append(f"Left out for lack of a finished truth or a prediction: {few(unmatched)}.")
    elif unmatched:
        notes.append(
            f"Left out for lack of a true or a predicted mask: {few(unmatched)}. A scan with "
            "nothing in it needs an empty mask."
        )
    groups = {"all": results, "with_lesions": ill, "without_lesions": clear}
    return LesionAnalysis(
        in_words(rule) if are_masks else marks.in_words(rule),
        _sensitivity(ill, None),
        {name: _sensitivity(ill, within) for name, within in SIZES.items()},
        _share(sum(all(lesion.found_by for lesion in one.lesions) for one in ill), len(ill)),
        _share(sum(not one.false_positives for one in clear), len(clear)),
        {name: _mean([len(one.false_positives) for one in part]) for name, part in groups.items()},
        {
            "scans_with_lesions": _mean([one.dice for one in ill]),
            "found_lesions": _mean([lesion.dice for lesion in lesions if lesion.found_by]),
        },
        ranked_by,
        froc,
        _mean(reached) if lesions else None,
        results,
        list(unmatched),
        notes,
    )


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def _share(count: int, total: int, design_effect: float = 1) -> Share:
    interval = proportion(count / design_effect, total / design_effect)
    return Share(count, total, count / total if total else None, interval.ci)


def _sensitivity(scans: list[ScanResult], within: Callable[[float], bool] | None) -> Share:
    """One scan's lesions tend to be found or missed together, which widens the interval by Rao
    and Scott's (1992) design effect."""

    def counts(lesion: Lesion) -> bool:
        return within is None or (lesion.diameter_mm is not None and within(lesion.diameter_mm))

    by_scan = [[bool(one.found_by) for one in scan.lesions if counts(one)] for scan in scans]
    found, sizes = (np.array([count(one) for one in by_scan if one], int) for count in (sum, len))
    count, total = int(found.sum()), int(sizes.sum())
    if len(sizes) < 2 or count in (0, total):
        return _share(count, total)
    rate = count / total
    spread = ((found - rate * sizes) ** 2).sum() / (total * rate * (1 - rate))
    return _share(count, total, max(float(spread), 1))


def _froc(
    scans: list[ScanResult], lesions: list[Lesion], are_masks: bool
) -> tuple[str, list[FrocPoint]]:
    false = [prediction for scan in scans for prediction in scan.false_positives]
    finders = [lesion.found_by for lesion in lesions if lesion.found_by]
    plain = are_masks and all(one.peak == 1 for group in (false, *finders) for one in group)

    def rank(prediction: Prediction) -> float:
        return (prediction.volume_mm3 or 0) if plain else prediction.peak

    hits = np.sort([max(map(rank, group)) for group in finders])
    errors = np.sort([rank(one) for one in false])
    thresholds = np.union1d(hits, errors)[::-1] if lesions else np.empty(0)
    rates = (len(errors) - errors.searchsorted(thresholds)) / len(scans)
    found = (len(hits) - hits.searchsorted(thresholds)) / max(len(lesions), 1)
    points = list(map(FrocPoint, thresholds.tolist(), rates.tolist(), found.tolist()))
    return "volume" if plain else "peak probability" if are_masks else "score", points
