"""Starting points for a project: findings with their questions, and the settings that suit them.

Their definitions are model-written. Each is a file here, with either its own `tree`, or the
`questions` that it adds to findings of the head CT tree.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from ontology import yaml_text
from ontology.fields import OntologyError
from ontology.question_entries import questions_of
from ontology.sources import head_ct
from ontology.tree import Ontology

NAMES = ("head-ct", "aneurysms", "lung-nodules")


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    summary: str
    #: A project's settings, by section.
    settings: Mapping[str, Mapping[str, str]]
    _document: Mapping[str, Any]

    @cached_property
    def tree(self) -> Ontology:
        if "tree" in self._document:
            return Ontology.from_dict(self._document["tree"])
        asking = {
            id_: replace(head_ct()[id_], questions=questions_of(entries))
            for id_, entries in self._document["questions"].items()
        }
        return head_ct().with_findings(asking.get(each.id, each) for each in head_ct().findings)


@cache
def find(name: str) -> Template:
    if name not in NAMES:
        raise OntologyError(f"There is no template '{name[:80]}'. Use {', '.join(NAMES)}.")
    document = yaml_text.parse(files(__name__).joinpath(f"{name}.yaml").read_bytes())
    return Template(name, document["title"], document["summary"], document["settings"], document)
