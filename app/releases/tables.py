"""A release's tables of cases, findings, readers, reads and decisions."""

import re

import numpy as np
import polars as pl
from sqlalchemy import select

from app.cases import identity
from app.core import db
from app.core.access import Role
from app.core.frames import frame
from app.decisions.models import Decision
from app.gate import coverage
from app.gate.answers import standing
from app.gate.models import Attempt, Outcome
from app.projects import members
from app.projects.models import Member, Project
from app.reading.models import AskedSet, Read
from app.releases import cohort
from app.releases.labels import THRESHOLD, Labels
from app.scoring.figures import Figures
from ontology import Ontology

#: Words in an account's name that describe its holder, and name nobody.
_NO_NAME = re.compile("|".join([*Role, "reader", "(neuro)?radiologist", "simulated"]), re.I)


def cases(released: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    return released.select(
        *("case", "patient", "split", "fold", "reads", "site", "scanner", "age", "sex"),
        pl.col("patient_known").cast(pl.Int8),
        has_images=pl.col("series_id").is_not_null().cast(pl.Int8),
        contested=pl.Series(labels.contested.sum(axis=1)),
        decided=pl.Series(labels.decided.sum(axis=1)),
        test_reason="test_reason",
        same_pixels_as="same_pixels_as",
    )


def findings(tree: Ontology, released: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    listed = [tree[id_] for id_ in labels.findings]
    positives = {
        f"{split}_positives": labels.positive[(released["split"] == split).to_numpy()].sum(axis=0)
        for split in cohort.SPLITS
    }
    return pl.DataFrame(
        {
            "finding": list(labels.findings),
            "name": [each.name for each in listed],
            "parent": pl.Series([each.parent for each in listed], dtype=pl.String),
            "is_leaf": [int(not tree.children(each.id)) for each in listed],
            "criticality": [each.criticality for each in listed],
            "threshold": [THRESHOLD] * len(listed),
            "side": [int(each.side) for each in listed],
            "mask": [int(each.mask) for each in listed],
            "labelled": (~np.isnan(labels.score)).sum(axis=0),
            **positives,
        }
    )


def _pseudonyms(project: Project) -> pl.DataFrame:
    query = select(Member.id.label("member_id"), Member.pseudonym.label("reader"))
    return frame(query.filter_by(project_id=project.id, excluded_because=None))


def reads(project: Project, released: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The votes, and the sets of findings that they were asked."""
    columns = (Read.case_id, Read.member_id, Read.findings, Read.asked_id, Read.is_imported)
    found = frame(select(*columns).where(Read.project_id == project.id, Read.counted))
    found = found.join(released.select("case_id", "case"), "case_id")
    found = found.join(_pseudonyms(project), "member_id").sort("case", "reader", "asked_id")
    used = found["asked_id"].unique().to_list()
    asked = frame(
        select(AskedSet.id.label("asked_id"), AskedSet.findings)
        .where(AskedSet.id.between(min(used, default=0), max(used, default=0)))
        .order_by(AskedSet.id)
    ).filter(pl.col("asked_id").is_in(used))
    number = pl.col("asked_id").rank("dense").alias("asked_set")
    ticked = pl.when(pl.col("findings") != "").then("findings")
    return (
        found.select(
            "case", "reader", ticked, number, imported=pl.col("is_imported").cast(pl.Int8)
        ),
        asked.select(number, "findings"),
    )


def decisions(project: Project, released: pl.DataFrame) -> pl.DataFrame:
    """Every decision in its order, so a later row revises an earlier one."""
    names = dict(released.select("case_id", "case").iter_rows())
    query = (
        select(Decision.case_id, Member.pseudonym, Decision.verdicts, Decision.basis)
        .join(Decision.member)
        .where(Decision.project_id == project.id)
        .order_by(Decision.id)
    )
    rows = [
        (names[case_id], finding, verdict, adjudicator, str(basis))
        for case_id, adjudicator, verdicts, basis in db.session().execute(query)
        if case_id in names
        for finding, verdict in verdicts.items()
    ]
    columns = dict.fromkeys(("case", "finding", "verdict", "adjudicator", "basis"), pl.String)
    return pl.DataFrame(rows, columns, orient="row").sort("case", maintain_order=True)


def readers(project: Project) -> pl.DataFrame:
    """Everyone, by pseudonym. `totals.of_readers` counts their work, and keeps those with any."""
    attempts = select(Attempt.member_id, Attempt.f1).filter_by(outcome=Outcome.PASSED)
    passed = dict(db.session().execute(attempts.order_by(Attempt.id)).all())
    covered = coverage.of_passes(project)
    rows = [
        (
            member.pseudonym,
            0,
            0,
            _unnamed(member, member.qualifications),
            member.years_of_experience,
            *_gate(member),
            passed.get(member.id),
            covered.get(member.id),
            _unnamed(member, member.exception),
            0,
            standing.of(member),
        )
        for member in members.everyone(project)
    ]
    schema = {
        "reader": pl.String,
        "reads": pl.Int64,
        "cases_adjudicated": pl.Int64,
        "qualifications": pl.String,
        "years_of_experience": pl.Int64,
        "gate": pl.String,
        "gate_note": pl.String,
        "gate_f1": pl.Float64,
        "gate_findings": pl.Int64,
        "role_exception": pl.String,
        "answers": pl.Int64,
        "question_gate": pl.String,
    }
    return pl.DataFrame(rows, schema, orient="row").sort("reader")


def reader_rates(project: Project, figures: Figures) -> pl.DataFrame:
    """What the consensus run learnt of each reader on each finding."""
    reader, finding = figures.performance.votes.nonzero()
    rates = pl.DataFrame(
        {
            "member_id": pl.Series(figures.readers, dtype=pl.Int64).gather(reader),
            "finding": pl.Series(figures.findings).gather(finding),
            "sensitivity": figures.performance.sensitivity.value[reader, finding],
            "specificity": figures.performance.specificity.value[reader, finding],
        }
    )
    named = _pseudonyms(project).join(rates, "member_id", maintain_order="right")
    return named.drop("member_id").sort("reader", maintain_order=True)


def _unnamed(member: Member, text: str | None) -> str | None:
    """A note that names its reader would undo their pseudonym."""
    scrubber = identity.scrubber()
    name = member.user.name.partition("@")[0] if member.user else member.imported_name
    marks = scrubber.name_marks([_NO_NAME.sub(" ", name or "")])
    return scrubber.scrub(text, marks) if text else None


def _gate(member: Member) -> tuple[str | None, str | None]:
    if member.user_id is None:
        return "imported", None
    if Role.LABELLER not in member.roles_held:
        return None, None
    return str(member.gate), _unnamed(member, member.gate_note)
