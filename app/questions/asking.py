"""Which questions someone is asked."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import kinds
from app.questions.context import Context
from app.questions.kinds.records import AskedQuestion
from app.questions.models import Target
from app.questions.rounds import Panels
from app.questions.settings import LocalisationSettings
from app.reading import reads
from app.reading.panels import PanelSettings
from app.work.models import Assignment
from ontology import Finding, Ontology, Question, When


def asked(tree: Ontology, finding: str) -> tuple[Question, ...]:
    return tree[finding].asked if tree.is_live(finding) else ()


def findings(tree: Ontology) -> list[str]:
    """Those that have any question."""
    return [id_ for id_ in tree.descendants(None) if tree[id_].asked]


def panels(project: Project) -> Panels:
    """A panel that is unanimous needs no more answers than its own."""
    readers = LocalisationSettings.of(project).readers
    return Panels(min(readers, PanelSettings.of(project).reads), readers)


def named(finding: Finding, ids: Collection[str]) -> list[Question]:
    """These questions, retired or not. One that depends on none of the others is simply asked."""
    found = filter(None, map(finding.question, ids))
    return [q if q.depends_on in ids else replace(q, depends_on=None, if_answer=()) for q in found]


def of_target(target: Target, version: int | None = None) -> list[Question]:
    """Its questions that a version of the tree still asks, by default the current one."""
    finding = versions.tree(target.case.project, version)[target.finding]
    live = {question.id for question in finding.asked}
    return named(finding, [id_ for id_ in target.questions if id_ in live] or target.questions)


def answerable(questions: Sequence[Question], context: Context) -> list[Question]:
    """Without those whose series the case lacks, and those that depend on them."""
    found: dict[str | None, Question] = {}
    for each in questions:
        if (each.depends_on is None or each.depends_on in found) and context.find_series(each):
            found[each.id] = each
    return list(found.values())


def with_read(assignment: Assignment, context: Context) -> dict[str, list[Question]]:
    """By finding. It never depends on the purpose, which would give gold away."""
    tree = versions.tree(assignment.member.project, assignment.ontology_version)
    within, found = tree.present(reads.asked_of(assignment)), {}
    for finding in (each for each in tree.findings if each.questions and each.id in within):
        if own := answerable([q for q in finding.asked if q.when == When.READ], context):
            found[finding.id] = own
    return found


def described(
    questions: Sequence[Question], context: Context, shown_id: Callable[[int], int] = int
) -> list[AskedQuestion]:
    """`shown_id` gives the id under which a page knows a series."""
    return [
        kinds.of(each).described(shown_id(context.series_id(each)))
        for each in answerable(questions, context)
    ]
