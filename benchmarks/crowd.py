"""Simulated labellers who pass the gate, at work in a real installation."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from app.accounts import users
from app.cases import cases
from app.cases.models import Case, Patient, Status
from app.core import db
from app.core.access import Role
from app.imaging.phantom import make_phantom
from app.projects import members, projects
from app.projects.models import Gate, Member, Project
from app.reading import reads
from app.workflow import reading
from benchmarks.programme import LEAVES, Programme, give_images
from benchmarks.workload import simulate
from ontology import Finding, Ontology


@dataclass(frozen=True)
class Crowd:
    """The true rates are (reader, finding)."""

    prevalence: np.ndarray
    sensitivity: np.ndarray
    false_positive: np.ndarray

    @property
    def findings(self) -> list[str]:
        return LEAVES[: len(self.prevalence)]

    @property
    def f1(self) -> np.ndarray:
        """(reader,) micro-averaged."""
        hits = self.sensitivity @ self.prevalence
        alarms = self.false_positive @ (1 - self.prevalence)
        return 2 * hits / (hits + alarms + self.prevalence.sum())

    def truth(self, rng: np.random.Generator, cases: int) -> np.ndarray:
        return rng.random((cases, len(self.prevalence))) < self.prevalence

    def ticks(self, rng: np.random.Generator, reader, truth: np.ndarray) -> np.ndarray:
        chance = np.where(truth, self.sensitivity[reader], self.false_positive[reader])
        return rng.random(chance.shape) < chance


def past_the_gate(readers: int, findings: int, seed: int) -> Crowd:
    """Readers of the full-scale workload whose true F1 is above 0.50.

    Fewer findings than its 192 are spread evenly over its prevalences.
    """
    work = simulate(1, readers=10 * readers, seed=seed)
    ranks = (np.arange(findings) + 0.5) * len(work.prevalence) / findings
    chosen = np.sort(np.argsort(work.prevalence)[ranks.astype(int)])
    crowd = Crowd(
        work.prevalence[chosen], work.sensitivity[:, chosen], work.false_positive[:, chosen]
    )
    kept = np.flatnonzero(crowd.f1 > 0.5)[:readers]
    return Crowd(crowd.prevalence, crowd.sensitivity[kept], crowd.false_positive[kept])


def names(chosen: np.ndarray) -> list[str]:
    return [LEAVES[at] for at in np.flatnonzero(chosen)]


@contextmanager
def installation(criticalities: Sequence[int]) -> Iterator[Project]:
    """A project in a temporary data folder, with a leaf of each of these criticalities."""
    leaves = zip(LEAVES, criticalities, strict=False)
    tree = Ontology("Simulated", [Finding(id_, id_, criticality=level) for id_, level in leaves])
    with tempfile.TemporaryDirectory() as folder, Programme(Path(folder)).open().app_context():
        yield projects.create("simulated", tree)


def enrol(project: Project, name: str) -> Member:
    """An account past the gate, which takes over any imported reads of that name."""
    with db.writing():
        member = members.imported(project, name)
        member.user, member.imported_name = users.add(name), None
        member.roles = member.roles_held = (Role.LABELLER,)
        members.set_gate(member, Gate.PASSED, "Simulated.")
    return member


def add_cases(project: Project, number: int) -> list[int]:
    """Live cases that share one small series."""
    with db.writing() as session:
        template = cases.add(project, make_phantom(0, shape=(4, 32, 32)).volume)
        rows = [{"project_id": project.id, "name": f"new-{at}"} for at in range(1, number)]
        patients = session.scalars(insert(Patient).returning(Patient.id), rows).all()
        rows = [
            row | {"patient_id": patient, "status": Status.READY}
            for row, patient in zip(rows, patients, strict=True)
        ]
        added = session.scalars(insert(Case).returning(Case.id), rows).all()
        give_images(project, template, unread=True)
    return [template.id, *sorted(added)]


def take_turn(member: Member, answer) -> bool:
    """`next`, then submit what `answer` ticks for the case's row id. False if nothing was given."""
    given = reading.next_for(member)
    for assignment in given:
        reads.submit(assignment, names(answer(assignment.case_id)))
    return bool(given)
