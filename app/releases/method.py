"""The data sheet's account of the reference standard, in the order that CLAIM and QUADAS-2 ask."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from app.projects import settings
from app.projects.models import Project
from app.projects.ontologies import versions
from app.releases import model_help
from radquorum.reporting.document import Facts, Section, Table

_METHODS = {
    "pooled": "Dawid–Skene with each reader's rates shrunk toward the population's",
    "classic": "Dawid–Skene as published",
    "majority": "the share of votes",
}


_READING = {
    "Annotators": "Labellers passed an assessment on cases with known answers, or a manager "
    "recorded a waiver. The table of readers gives each one's result and qualifications. A pass "
    "speaks only for the findings that were present in its cases.",
    "Tools and material": "Labellers read in the browser, with every series, age, sex and the "
    "clinical question.",
    "Blinding": "No labeller saw another's answer.",
}


#: For a release that was frozen before a manager could choose.
_ALL_SHOWN = "They saw the report and related studies, so the labels are not independent of those."


def _reading(reads: pl.DataFrame, material: str) -> dict[str, str]:
    """Only the reads that were made here can be vouched for."""
    imported = int(reads["imported"].cast(pl.Int64).sum())
    said = _READING | {"Tools and material": f"{_READING['Tools and material']} {material}"}
    if not imported:
        return said
    if imported == len(reads):
        return dict.fromkeys(_READING, "Not recorded: every read was made elsewhere and imported.")
    others = f" This is not known of the {imported:,} of {len(reads):,} reads that were imported."
    return {topic: text + others for topic, text in said.items()}


def _answers(
    project: Project, facts: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]
) -> dict[str, object]:
    tree, cases = versions.tree(project, facts["ontology_version"]), tables["cases"]
    signed = versions.find(project, facts["ontology_version"]).signed_off_by
    reading = _reading(tables["reads"], facts.get("material", _ALL_SHOWN))
    reading["Blinding"] += f" {model_help.blinding(facts, tables)}"
    tested = cases["test_reason"].drop_nulls()
    drawn = int(tested.str.starts_with("Drawn at").sum())
    return {
        "Definitions": f"{tree.name}, version {facts['ontology_version']}, in ontology.yaml: "
        f"{len(tree.leaves)} findings under {len(tree.parents)} parents. "
        + (f"Signed off by {signed}. " if signed else "Nobody has signed this version off. ")
        + tree.description,
        "Patient selection": "The cases are those that were imported and met the inclusion rules "
        "below. Whether they were consecutive at their source is not recorded here.",
        "De-identification": "Import kept a list of allowed fields, shifted dates, capped ages "
        "at 90 and struck known identifiers from reports. An export masks the faces in its "
        "images, unless a manager gave a reason to keep them, and faces.csv says which it altered.",
        **reading,
        "Combining reads": f"At least {facts['settings']['panel']['reads']} readers read each "
        f"case. Scores are by {_METHODS[facts['consensus']['method']]}, and a label is positive "
        f"above {facts['consensus']['threshold']}. A parent is scored from its own votes, and "
        "never below its highest child.",
        "Resolving discrepancies": "An adjudicator saw the reads by pseudonym, the scores, the "
        "reports and earlier and later imaging. A decision overrides the score.",
        "Same standard for all": "Every test case was decided in full. Training and external cases "
        "were adjudicated only where sources.csv says so.",
        "Timing": "The labels describe the case's own study. decisions.csv says where a decision "
        "rested on other imaging or on the report.",
        "Missing and indeterminate": "A finding that was not asked, that too few readers were "
        "asked, or that was decided to be indeterminate is empty, never negative.",
        "Partitions": "By patient, counting as one any patients who have the same pixels or may "
        "be one person. A patient keeps their split and fold in later releases. The five folds are "
        "stratified over findings.",
        "Withdrawals": "This sheet does not count cases that were erased after the freeze, which "
        "release.json lists. Their reads did help to fit the consensus, and to measure agreement.",
        "Test set": f"Of {len(tested):,} test cases, {drawn:,} form a random stratum. The others "
        "were added for their positives or to reach a size, so "
        "prevalence and precision there are not the population's."
        if len(tested)
        else "This release has none.",
    }


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "Not set" if value is None else str(value)


def describe(
    project: Project, facts: Mapping[str, Any], tables: Mapping[str, pl.DataFrame]
) -> list[Section]:
    rows = [
        (kind.heading, kind.model_fields[name].title, _setting(value))
        for key, kind in settings.SECTIONS.items()
        for name, value in facts["settings"].get(key, {}).items()
        if name in kind.model_fields
    ]
    return [
        Section("Method and reference standard", [Facts(_answers(project, facts, tables))]),
        Section("Settings", [Table(("Step", "Setting", "Value"), rows)]),
    ]
