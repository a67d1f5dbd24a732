"""What changed from one release to another."""

import polars as pl
from typing_extensions import TypedDict

from app.releases import answer_changes, files
from app.releases.models import Release


class FindingChanges(TypedDict):
    finding: str
    turned_positive: int
    turned_negative: int
    filled: int
    emptied: int
    largest_score_shift: float | None


_Pair = TypedDict("_Pair", {"from": str, "to": str})


class ReleaseChanges(_Pair):
    ontology_versions: list[int]
    cases_in_both: int
    cases_added: int
    cases_removed: int
    cases_in_another_split: int
    labels_changed: int
    masks_added: int
    masks_removed: int
    masks_changed: int
    findings_added: list[str]
    findings_removed: list[str]
    findings: list[FindingChanges]
    questions: list[answer_changes.QuestionChanges]


def _aligned(old: Release, new: Release, name: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A table of each, cut to the cases that both have, in one order."""
    before, after = files.table(old, name), files.table(new, name)
    shared = before.select("case").join(after.select("case"), "case").sort("case")
    return (
        shared.join(before, "case", maintain_order="left"),
        shared.join(after, "case", maintain_order="left"),
    )


def _shared_findings(before: pl.DataFrame, after: pl.DataFrame) -> list[str]:
    return [finding for finding in after.columns[1:] if finding in before.columns]


def _changes(finding: str, old: pl.Series, new: pl.Series, shifts: pl.Series) -> FindingChanges:
    shift = shifts.abs().max()
    return {
        "finding": finding,
        "turned_positive": int(((old == 0) & (new == 1)).sum()),
        "turned_negative": int(((old == 1) & (new == 0)).sum()),
        "filled": int((old.is_null() & new.is_not_null()).sum()),
        "emptied": int((old.is_not_null() & new.is_null()).sum()),
        "largest_score_shift": shift if isinstance(shift, float) else None,
    }


def _changed(each: FindingChanges) -> int:
    return each["turned_positive"] + each["turned_negative"] + each["filled"] + each["emptied"]


def summary(old: Release, new: Release) -> ReleaseChanges:
    before, after = _aligned(old, new, "hard_labels")
    cases_before, cases_after = _aligned(old, new, "cases")
    scores_before, scores_after = _aligned(old, new, "labels")
    compared = (
        _changes(id_, before[id_], after[id_], scores_after[id_] - scores_before[id_])
        for id_ in _shared_findings(before, after)
    )
    findings = [each for each in compared if _changed(each) or each["largest_score_shift"]]
    masks_before, masks_after = (files.table(each, "private_mask_index") for each in (old, new))
    masks = masks_before.join(masks_after, ["case", "finding"])
    return {
        "from": old.name,
        "to": new.name,
        "ontology_versions": [old.ontology_version, new.ontology_version],
        "cases_in_both": len(before),
        "cases_added": sum(new.summary["splits"].values()) - len(before),
        "cases_removed": sum(old.summary["splits"].values()) - len(before),
        "cases_in_another_split": int((cases_before["split"] != cases_after["split"]).sum()),
        "labels_changed": sum(map(_changed, findings)),
        "masks_added": len(masks_after) - len(masks),
        "masks_removed": len(masks_before) - len(masks),
        "masks_changed": int((masks["mask_key"] != masks["mask_key_right"]).sum()),
        "findings_added": [each for each in after.columns if each not in before.columns],
        "findings_removed": [each for each in before.columns if each not in after.columns],
        "findings": findings,
        "questions": answer_changes.by_question(old, new, before["case"]),
    }


def changed_labels(old: Release, new: Release) -> pl.DataFrame:
    """A row for each hard label that differs, among the cases and findings that both have."""
    before, after = _aligned(old, new, "hard_labels")
    schema = {"case": pl.String, "finding": pl.String, "before": pl.Int8, "after": pl.Int8}
    parts = (
        pl.DataFrame({"case": before["case"], "before": before[each], "after": after[each]})
        .filter(pl.col("before").ne_missing(pl.col("after")))
        .select("case", pl.lit(each).alias("finding"), "before", "after")
        for each in _shared_findings(before, after)
    )
    return pl.concat([pl.DataFrame(schema=schema), *parts]).sort("case", maintain_order=True)
