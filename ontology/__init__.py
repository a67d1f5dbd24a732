"""The tree of findings that readers are asked about."""

from ontology.fields import OntologyError
from ontology.finding import Code, Finding
from ontology.question import Mark, Option, Question, QuestionKind, When
from ontology.sources import head_ct, load, parse_yaml
from ontology.tree import Ontology

__all__ = [
    "Code",
    "Finding",
    "Mark",
    "Ontology",
    "OntologyError",
    "Option",
    "Question",
    "QuestionKind",
    "When",
    "head_ct",
    "load",
    "parse_yaml",
]
