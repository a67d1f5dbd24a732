"""What changed from one release to another."""

from typing import Any

import polars as pl

from app.releases import files
from app.releases.models import Release

_CHANGES = {
    "turned_positive": lambda old, new: (old == 0) & (new == 1),
    "turned_negative": lambda old, new: (old == 1) & (new == 0),
    "filled": lambda old, new: old.is_null() & new.is_not_null(),
    "emptied": lambda old, new: old.is_not_null() & new.is_null(),
}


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


def summary(old: Release, new: Release) -> dict[str, Any]:
    before, after = _aligned(old, new, "hard_labels")
    cases_before, cases_after = _aligned(old, new, "cases")
    scores_before, scores_after = _aligned(old, new, "labels")
    findings = []
    for finding in _shared_findings(before, after):
        counts = {
            kind: is_(before[finding], after[finding]).sum() for kind, is_ in _CHANGES.items()
        }
        shift = (scores_after[finding] - scores_before[finding]).abs().max()
        if any(counts.values()) or shift:
            findings.append({"finding": finding, **counts, "largest_score_shift": shift})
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
        "labels_changed": sum(each[kind] for each in findings for kind in _CHANGES),
        "masks_added": len(masks_after) - len(masks),
        "masks_removed": len(masks_before) - len(masks),
        "masks_changed": int((masks["mask_key"] != masks["mask_key_right"]).sum()),
        "findings_added": [each for each in after.columns if each not in before.columns],
        "findings_removed": [each for each in before.columns if each not in after.columns],
        "findings": findings,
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
