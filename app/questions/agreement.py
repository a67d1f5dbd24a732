"""How well readers agree on each question, in the figures that its kind is known by."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import asking, finals
from app.questions.kinds import together
from app.questions.kinds.base import Panel
from app.questions.kinds.records import Measure


def panels(project: Project, findings: Collection[str] | None = None) -> dict[str, list[Panel]]:
    """By finding, a panel for each case. `together.narrowed` gives one question's from these."""
    said = defaultdict[str, dict[int, dict[str, dict[str, Any]]]](dict)
    for each in finals.readers_answers(project, findings):
        readers = said[each.finding].setdefault(each.case_id, {})
        readers.setdefault(each.reader, {})[each.question.id] = each.value
    return {finding: list(map(Panel, cases.values())) for finding, cases in said.items()}


def of_project(project: Project, findings: Collection[str] | None = None) -> list[Measure]:
    """In the tree's order. A question needs a case with two votes to have any."""
    tree, found = versions.tree(project), panels(project, findings)
    return [
        measure._replace(finding=finding)
        for finding in asking.findings(tree)
        for measure in together.agreement(tree[finding].asked, found.get(finding, ()))
    ]
