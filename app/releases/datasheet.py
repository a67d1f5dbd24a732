"""A release's data sheet: who is in it, who labelled it, how, and how well."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from app.adjudication import accuracy
from app.projects.models import Project
from app.projects.ontologies import versions
from app.releases import answer_sheet, cohort, method
from app.scoring import runs
from app.scoring.models import ConsensusRun
from radquorum.evaluation.model.cohort import banded
from radquorum.reporting import plots
from radquorum.reporting.document import Block, Facts, Report, Section, Table, format_interval
from radquorum.wording import counted

Tables = Mapping[str, pl.DataFrame]

_AGES = [18, 40, 60, 80]
_AGE_BANDS = ["0–17", "18–39", "40–59", "60–79", "80 and over"]
_PLOTTED, _LISTED = 25, 200


def _table(frame: pl.DataFrame, caption: str = "") -> Table:
    columns = [name.replace("_", " ").capitalize().replace(" f1", " F1") for name in frame.columns]
    return Table(columns, frame.rows(), caption)


def _by_split(cases: pl.DataFrame, name: str, value: pl.Expr) -> Table:
    counts = ((pl.col("split") == split).sum().alias(split) for split in cohort.SPLITS)
    groups = cases.group_by(value.alias(name)).agg(*counts, all=pl.len())
    caption = f"Cases by {name.replace('_', ' ')}"
    if len(groups) > _LISTED:
        groups = groups.sort("all", name, descending=[True, False]).head(_LISTED)
        caption += f": the {_LISTED} commonest"
    group = pl.col(name).cast(pl.String).fill_null("not recorded")
    return _table(groups.sort(name, nulls_last=True).with_columns(group), caption)


def _cohort(cases: pl.DataFrame, summary: Mapping[str, Any], fields: Sequence[str]) -> Section:
    splits = cases.group_by("split").agg(
        cases=pl.len(),
        patients=pl.col("patient").n_unique(),
        median_age=pl.col("age").median().round().cast(pl.Int64),
        with_images=pl.col("has_images").cast(pl.Int64).sum(),
    )
    sites = cases["site"].fill_null("not recorded").value_counts(sort=True).head(_PLOTTED)
    passed = sum(((pl.col("age") >= low).cast(pl.Int64) for low in _AGES), pl.lit(0))
    band = passed.replace_strict(dict(enumerate(_AGE_BANDS)), default=None)
    blocks: list[Block] = [
        _table(splits.sort("split", descending=True)),
        Facts(
            {
                "Cases with no known patient": summary["cases_with_no_known_patient"],
                "Cases with another case's pixels": summary["cases_with_another_s_pixels"],
            }
        ),
        plots.bars(sites["site"].to_list(), sites["count"].to_list(), "Sites", x_label="Cases"),
    ]
    if len(ages := cases["age"].drop_nulls()):
        blocks.append(plots.histogram(ages, "Ages", bins=range(0, 96, 5), x_label="Years"))
    groups = {
        "site": pl.col("site"),
        "age": band,
        "sex": pl.col("sex"),
        "scanner": pl.col("scanner"),
        **{name: pl.lit(banded(cases[name])) for name in fields},
    }
    return Section("Cohort", [*blocks, *(_by_split(cases, *each) for each in groups.items())])


def _exclusions(left_out: pl.DataFrame) -> Section:
    if left_out.is_empty():
        return Section("Exclusions", ["No case was left out."])
    counts = left_out.group_by("reason", "detail").agg(cases=pl.len())
    counts = counts.sort("cases", "reason", descending=[True, False]).head(60)
    return Section("Exclusions", ["left_out.csv lists each case.", _table(counts)])


def _findings(findings: pl.DataFrame, run: ConsensusRun) -> list[Section]:
    agreement = runs.figures(run).agreement
    positives = pl.sum_horizontal(f"{split}_positives" for split in cohort.SPLITS)
    findings = findings.with_columns(
        prevalence=(positives / pl.col("labelled")).fill_nan(None),
        **{
            name: pl.Series(
                getattr(agreement[id_], name).value if id_ in agreement else float("nan")
                for id_ in findings["finding"]
            ).fill_nan(None)
            for name in ("fleiss_kappa", "gwet_ac1")
        },
    )
    seen = findings.filter(pl.col("is_leaf") == 1, pl.col("prevalence") > 0)
    common = seen.sort("prevalence", descending=True).head(_PLOTTED)
    blocks: list[Block] = [
        "Prevalence is the share of labelled cases that are positive. Agreement is among the "
        "readers, before adjudication, on all the project's reads. Kappa is low for a rare finding "
        "even when readers seldom differ; Gwet's AC1 is not."
    ]
    if len(common):
        shares = (common["prevalence"] * 100).to_list()
        blocks.append(
            plots.bars(common["name"].to_list(), shares, "Prevalence", x_label="% of cases")
        )
    if len(kappas := seen["fleiss_kappa"].drop_nulls()):
        blocks.append(plots.histogram(kappas, "Agreement", x_label="Fleiss' κ", y_label="Findings"))
    shown = findings.select("name", "labelled", "^.*_positives$", "prevalence", "^.*_(kappa|ac1)$")
    return [
        Section("Prevalence and agreement", blocks),
        Section("Each finding", [_table(shown)], folded=True),
    ]


def _readers(readers: pl.DataFrame, cases: pl.DataFrame, leaves: int) -> Section:
    labellers = readers.filter(pl.col("reads") > 0)
    gates = dict(labellers["gate"].fill_null("none").value_counts().sort("gate").iter_rows())
    panels = cases["reads"].value_counts().sort("reads")
    facts = {
        "Labellers": len(labellers),
        **{f"Gate: {gate}": number for gate, number in gates.items()},
        "Adjudicators": int((readers["cases_adjudicated"] > 0).sum()),
        "Median years of experience": readers["years_of_experience"].median(),
        "People excepted from the separation of roles": readers["role_exception"].count(),
    }
    if len(covered := labellers.get_column("gate_findings", default=pl.Series()).drop_nulls()):
        lowest, highest = covered.sort()[[0, -1]]
        facts["Findings present in the cases of each pass"] = f"{lowest} to {highest} of {leaves}"
    sizes = [counted(number, "read") for number in panels["reads"]]
    plot = plots.bars(sizes, panels["count"].to_list(), "Reads for each case", x_label="Cases")
    return Section("Readers", [Facts(facts), plot, _table(readers)])


def _adjudication(project: Project, cases: pl.DataFrame, summary: Mapping[str, Any]) -> Section:
    facts = {
        "Labels": summary["labels"],
        "Decided by an adjudicator": summary["labels_decided"],
        "Contested and undecided": summary["labels_contested"],
        "Cases with a decision": int((cases["decided"] > 0).sum()),
    }
    audit = accuracy.measure(project)
    if not audit["cases"]:
        unmeasured = "No case has been audited, so the labels' error has not been measured."
        return Section("Adjudication and measured error", [Facts(facts), unmeasured])
    measured: dict[str, object] = {
        f"{name.capitalize()} (95% interval)": format_interval(rate["estimate"], rate["ci"])
        for name in ("sensitivity", "precision", "specificity")
        if (rate := audit[name])
    }
    how = (
        f"An adjudicator read {counted(audit['cases'], 'case')} drawn at random from all, normal "
        "or not, before seeing any vote. Against those answers, the consensus had:"
    )
    return Section("Adjudication and measured error", [Facts(facts), how, Facts(measured)])


def build(project: Project, run: ConsensusRun, facts: Mapping[str, Any], tables: Tables) -> Report:
    cases, summary = tables["cases"], facts["summary"]
    subtitle = f"Frozen {facts['frozen_at'][:10]} by {facts['software']}."
    if erasures := facts.get("erasures"):
        subtitle += f" Written again on {erasures[-1]['at'][:10]}, after a patient was erased."
    if project.synthetic:
        subtitle += " Synthetic data: generated phantoms and simulated readers."
    sections = [
        _cohort(cases, summary, facts.get("fields", ())),
        _exclusions(tables["left_out"]),
        *_findings(tables["findings"], run),
        _readers(tables["readers"], cases, int(tables["findings"]["is_leaf"].sum())),
        _adjudication(project, cases, summary),
        *answer_sheet.describe(versions.tree(project, facts["ontology_version"]), tables),
        *method.describe(project, facts, tables),
    ]
    return Report(f"Data sheet: {project.name}, release {facts['release']}", sections, subtitle)
