"""Trees in files: YAML, or a table with a row for each finding."""

import sys
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path

from ontology import yaml_text
from ontology.fields import OntologyError
from ontology.tree import Ontology

MOST_BYTES = yaml_text.MOST_BYTES
TABLES = ("csv", "tsv", "xlsx", "parquet")


def parse_yaml(text: str | bytes) -> Ontology:
    return Ontology.from_dict(yaml_text.parse(text))


def parse(
    content: bytes,
    name: str,
    like: Ontology | None = None,
    tell: Callable[[str], object] = lambda note: print(note, file=sys.stderr),
) -> Ontology:
    """A file's tree, by the ending of its `name`. A table with no title takes that of `like`.

    `tell` is given a sentence that names any columns that were ignored.
    """
    try:
        if len(content) > MOST_BYTES:
            raise OntologyError(f"An ontology file may be up to {MOST_BYTES // 10**6} MB.")
        if Path(name).suffix.lower()[1:] not in (*TABLES, "xls", "txt"):
            return parse_yaml(content)
        from ontology import sheet

        about = {"name": like.name, "description": like.description} if like else {}
        return sheet.parse(content, name, {"name": Path(name).stem} | about, tell)
    except OntologyError as error:
        raise OntologyError(f"{name}: {error}") from error


def load(path: str | PathLike[str], like: Ontology | None = None) -> Ontology:
    with Path(path).open("rb") as file:
        return parse(file.read(MOST_BYTES + 1), Path(path).name, like)


def to_bytes(tree: Ontology, kind: str) -> bytes:
    """`kind` is a file's ending: `yaml`, or one of `TABLES`."""
    if kind in ("yaml", "yml"):
        return tree.to_yaml().encode()
    if kind not in TABLES:
        raise OntologyError(f"A tree is written as yaml, {', '.join(TABLES)}; not '{kind[:20]}'.")
    from ontology import sheet
    from radquorum.tables.writer import table_bytes

    return table_bytes(sheet.to_frame(tree), kind)


@cache
def head_ct() -> Ontology:
    """The bundled non-contrast head CT tree. Its definitions are model-written."""
    return parse_yaml(files("ontology").joinpath("head_ct.yaml").read_bytes())
