"""A region of a series, given as runs. Its value is its object's key, its volume and its series."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from statistics import fmean
from typing import Any

from app.imaging.masks.fused import Fused, fuse_masks
from app.imaging.masks.mask import MAX_RUNS, Mask
from app.questions.context import Context
from app.questions.kinds.base import Combined, Kind, Stored, Value
from app.questions.kinds.records import AnswerRow, Comparison, LoneLesion, MaskPair, Overlap
from ontology import QuestionKind

_MOST_LONE_LESIONS = 50


class Region(Kind, kind=QuestionKind.MASK):
    editor = "mask"
    is_drawn = True
    has_habits = False

    def check(self, given: object, context: Context) -> Value:
        """A caller that has a `Mask` already may give that."""
        series = context.series_id(self.question)
        if isinstance(given, list) and all(type(each) is int for each in given):
            given = Mask.from_runs(given, context.geometry(series).shape)
        if not isinstance(given, Mask):
            raise self.refusal(f"give up to {MAX_RUNS:,} runs, as a list of whole numbers.")
        if not given:
            raise self.refusal("this needs a mask. Paint one, or say that it is not there.")
        given.require_fusable()
        return self._kept(given, series, context)

    def _kept(self, mask: Mask, series: int, context: Context) -> Value:
        volume = mask.volume_ml(context.geometry(series))
        return {"key": context.keep(mask, series), "volume_ml": volume, "series": series}

    def shown(self, value: Value, context: Context) -> Any:
        return context.mask(value["key"]).runs.tolist()

    def shown_figures(self, figures: Stored, context: Context) -> Any:
        return {name: each for name, each in figures.items() if name != "probability"}

    def text(self, value: Value) -> str:
        return f"{value['volume_ml']:.2f} mL"

    def takes_mask(self, *, of_lesion: bool) -> bool:
        return not of_lesion

    def masks(self, value: Value) -> dict[str, str]:
        return {"": value["key"]}

    def combine(self, votes: Mapping[str, Value], habits: Any, context: Context) -> Combined:
        readers, settings = list(votes), context.settings
        series, drawn = (
            votes[readers[0]]["series"],
            [context.mask(v["key"]) for v in votes.values()],
        )
        fused = fuse_masks(drawn, context.geometry(series), settings.method)
        pairs, lone = _pairs(fused, readers), _lone_lesions(fused, readers)
        is_poor = not fused.mask or any(pair["dice"] < settings.least_dice for pair in pairs)
        figures = {"pairs": pairs, "lone_lesions": lone}
        return Combined(
            self._kept(fused.mask, series, context) if fused.mask else None,
            ["overlap"] * is_poor + ["lone-lesion"] * bool(lone),
            figures | {"probability": context.keep(fused.probability, series)},
            list(_overlaps(pairs, dict(zip(readers, fused.sensitivity, strict=True)))),
        )

    def compare(self, value: Value, key: Value, context: Context) -> Comparison:
        """Its credit is the Dice."""
        if value["series"] != key["series"]:
            return Comparison.of(False)
        both = context.mask(value["key"]) & context.mask(key["key"])
        volumes = value["volume_ml"] + key["volume_ml"]
        dice = min(2 * both.volume_ml(context.geometry(key["series"])) / volumes, 1)
        return Comparison.of(dice >= context.settings.least_dice, dice)

    def rows(self, value: Value, figures: Stored) -> Iterator[AnswerRow]:
        yield self.row(
            figures,
            value="mask",
            volume_ml=value["volume_ml"],
            series_id=value["series"],
            mask_key=value["key"],
            probability_key=figures.get("probability"),
        )


def _pairs(fused: Fused, readers: list[str]) -> list[MaskPair]:
    return [
        {
            "readers": [readers[pair.first], readers[pair.second]],
            "dice": pair.dice,
            "surface_distance_mm": asdict(pair.distance) if pair.distance else None,
        }
        for pair in fused.pairs
    ]


def _lone_lesions(fused: Fused, readers: list[str]) -> list[LoneLesion]:
    return [
        {"reader": readers[one.reader], "volume_ml": one.volume_mm3 / 1000, "voxel": [*one.voxel]}
        for one in fused.lone_lesions[:_MOST_LONE_LESIONS]
    ]


def _overlaps(pairs: list[MaskPair], sensitivities: Mapping[str, float]) -> Iterator[Overlap]:
    for reader, sensitivity in sensitivities.items():
        if own := [pair for pair in pairs if reader in pair["readers"]]:
            distances = filter(None, (pair["surface_distance_mm"] for pair in own))
            yield Overlap(
                reader,
                fmean(pair["dice"] for pair in own),
                fmean(each["mean"] for each in distances),
                None if math.isnan(sensitivity) else sensitivity,
            )
