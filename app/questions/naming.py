"""Which questions have a row in a table of many, and under what name."""

from ontology import Ontology
from ontology.question import MASK, SIDE


def title(tree: Ontology, finding: str, question: str) -> str:
    """A lesion's question is `QUESTION/ITS_QUESTION`."""
    id_, _, part = question.partition("/")
    if (asked := tree[finding].question(id_)) is None:
        return f"{tree[finding].name}: {question}"
    own = {each.id: each.name for each in asked.questions}
    name = f"{asked.name}, {own.get(part, part)}" if part else asked.name
    return f"{tree[finding].name}: {name}"


def is_plain(question: str) -> bool:
    """The side and the mask that `side: true` and `mask: true` ask for."""
    return question in (SIDE.id, MASK.id)


def with_own_questions(tree: Ontology) -> list[str]:
    """The findings that have a question other than those."""
    return [each.id for each in tree.findings if each.questions and tree.is_live(each.id)]
