"""What the demo's steps share: its project, logins, simulated readers and phantoms."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.cases import cases
from app.cases.models import Case
from app.core.access import Role
from app.imaging.phantom import FINDINGS, Phantom, make_phantom
from app.projects.models import Member, Project
from app.projects.ontologies import versions

_QUESTIONS = ("Fall.", "Sudden headache.", "Weakness of one side.", "Confusion.", "Road accident.")


@dataclass(frozen=True)
class SimulatedReader:
    member: Member
    sensitivity: float
    #: For each finding that phantoms can have.
    overcall_rate: float


@dataclass
class Demo:
    project: Project
    #: The member whom a visitor signs in as, for each role.
    logins: dict[Role, Member] = field(default_factory=dict)
    more_logins: list[Member] = field(default_factory=list)
    crowd: list[SimulatedReader] = field(default_factory=list)
    #: The live cases that the crowd has read in full.
    read_cases: list[Case] = field(default_factory=list)
    #: Each case's truth, by its row id.
    phantoms: dict[int, Phantom] = field(default_factory=dict)
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def add_case(
        self, findings: Collection[str], shape: tuple[int, int, int] = (16, 128, 128), **fields: Any
    ) -> Case:
        """A phantom with these findings, from `phantom.FINDINGS`, and a report to match."""
        return self.add_phantom(make_phantom(len(self.phantoms), findings, shape=shape), **fields)

    def add_phantom(self, phantom: Phantom, **fields: Any) -> Case:
        number, tree = len(self.phantoms), versions.tree(self.project)
        lines = [f"{tree[each].name}, on the {phantom.sides[each]}." for each in phantom.findings]
        defaults: dict[str, Any] = {
            "patient": f"phantom-{number}",
            "age": int(self.rng.integers(19, 90)),
            "sex": "FM"[number % 2],
            "site": f"Synthetic site {'AB'[number % 3 == 0]}",
            "scanner": "Phantom generator",
            "day": 0,
            "question": _QUESTIONS[number % len(_QUESTIONS)],
            "report": "\n".join(["Synthetic report of a phantom.", *(lines or ["Normal."])]),
        }
        case = cases.add(self.project, phantom.volume, **(defaults | fields))
        self.phantoms[case.id] = phantom
        return case

    def some_findings(self) -> list[str]:
        number = self.rng.choice([0, 1, 1, 2])
        return [str(each) for each in self.rng.choice(FINDINGS, number, replace=False)]

    def answer(self, reader: SimulatedReader, case: Case) -> list[str]:
        """What this reader ticks on this case."""
        truth = self.phantoms[case.id].findings
        return [
            each
            for each in FINDINGS
            if self.rng.random() < (reader.sensitivity if each in truth else reader.overcall_rate)
        ]
