"""The tree of findings that readers are asked about."""

from ontology.finding import Code, Finding, OntologyError
from ontology.sources import head_ct, load, parse_yaml
from ontology.tree import Ontology

__all__ = ["Code", "Finding", "Ontology", "OntologyError", "head_ct", "load", "parse_yaml"]
