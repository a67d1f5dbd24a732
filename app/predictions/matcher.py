"""From the names in a model's files to the project's cases and findings."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from app.cases.matching import match_cases
from app.projects.models import Project
from app.projects.ontologies import versions
from ontology import OntologyError


@dataclass
class Receipt:
    scores: int = 0
    sides: int = 0
    masks: int = 0
    answers: int = 0
    marks: int = 0
    unmatched_cases: list[str] = field(default_factory=list)
    unmatched_findings: list[str] = field(default_factory=list)
    refused_files: list[str] = field(default_factory=list)


class Matcher:
    """Gives the project's case or finding for each name, and lists those that have none."""

    def __init__(self, project: Project, receipt: Receipt) -> None:
        self.project, self.receipt = project, receipt
        self._tree = versions.tree(project)

    def cases(self, names: Sequence[str]) -> dict[str, int]:
        found = match_cases(self.project, names)
        _extend(self.receipt.unmatched_cases, (name for name in names if name not in found))
        return found

    def finding(self, name: str) -> str | None:
        """Unlike `findings`, this lists no name that has none."""
        with suppress(OntologyError):
            return self._tree.resolve(name)
        return None

    def findings(self, names: Sequence[str]) -> dict[str, str]:
        found = {name: id_ for name in names if (id_ := self.finding(name))}
        _extend(self.receipt.unmatched_findings, (name for name in names if name not in found))
        return found


def _extend(listed: list[str], more: Iterable[str]) -> None:
    listed[:] = dict.fromkeys([*listed, *more])
