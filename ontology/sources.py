"""Where a tree comes from."""

from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path

from ontology import yaml_text
from ontology.finding import OntologyError
from ontology.tree import Ontology


def parse_yaml(text: str | bytes) -> Ontology:
    return Ontology.from_dict(yaml_text.parse(text))


def load(path: str | PathLike[str]) -> Ontology:
    path = Path(path)
    with path.open("rb") as file:
        content = file.read(yaml_text.MOST_BYTES + 1)
    try:
        return parse_yaml(content)
    except OntologyError as error:
        raise OntologyError(f"{path.name}: {error}") from error


@cache
def head_ct() -> Ontology:
    """The bundled non-contrast head CT tree. Its definitions are model-written."""
    return parse_yaml(files("ontology").joinpath("head_ct.yaml").read_bytes())
