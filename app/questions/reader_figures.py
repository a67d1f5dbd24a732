"""Each reader's habits on each question, in the figures that its kind is known by."""

from collections.abc import Iterator

from app.projects.models import Project
from app.projects.ontologies import versions
from app.questions import habits, naming
from app.questions.kinds import together
from app.questions.kinds.records import Measure


def of_project(project: Project) -> Iterator[tuple[str, Measure]]:
    """With the reader's pseudonym. The plain side and mask are left to `results`."""
    tree = versions.tree(project)
    for finding in naming.with_own_questions(tree):
        for question in (q for q in tree[finding].asked if not naming.is_plain(q.id)):
            panels = list(habits.panels(project, finding, question.id).values())
            for reader, measure in together.of_readers([question], panels):
                yield reader, measure._replace(finding=finding)
