"""YAML in which every value is text, every entry knows its line, and size is bounded."""

from collections.abc import Iterator
from typing import Any

import yaml

from ontology.fields import OntologyError

MOST_BYTES = 5_000_000
MOST_NESTING = 32
MOST_VALUES = 300_000
MOST_CHARACTERS = 20_000_000


class Entry(dict[str, Any]):
    """A mapping that remembers where it was written."""

    place = ""


class _Builder:
    """Builds from the parser's events, so that limits apply before anything large exists."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.characters = 0

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def build(self, event: Any, depth: int) -> Any:
        line = event.start_mark.line + 1
        if depth > MOST_NESTING:
            raise OntologyError(f"Line {line} is nested more than {MOST_NESTING} deep.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise OntologyError(f"Line {line}: '*{event.anchor}' refers to nothing before it.")
            shared, values, characters = self.anchors[event.anchor]
            self.count(values, characters, line)
            return shared
        values, characters = self.values, self.characters
        self.count(1, len(getattr(event, "value", "")), line)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in ("", "~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.build(item, depth + 1) for item in self.until(yaml.SequenceEndEvent)]
        else:
            value = self.mapping(line, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - values, self.characters - characters
        return value

    def mapping(self, line: int, depth: int) -> Entry:
        entry = Entry()
        entry.place = f"line {line}"
        for event in self.until(yaml.MappingEndEvent):
            key, at = self.build(event, depth), event.start_mark.line + 1
            if not isinstance(key, str):
                raise OntologyError(f"Line {at}: a field's name must be plain text.")
            if (key := key.lower()) in entry:
                raise OntologyError(
                    f"Line {at}: '{key[:80]}' is given twice in the entry that starts at line "
                    f"{line}. Remove one, or start a new finding with '- id:'."
                )
            entry[key] = self.build(next(self.events), depth)
        if isinstance(entry.get("<<"), dict):
            entry.update(entry.pop("<<") | entry)
        return entry

    def count(self, values: int, characters: int, line: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MOST_VALUES or self.characters > MOST_CHARACTERS:
            raise OntologyError(
                f"Line {line}: with its aliases expanded, the file passes the limit of "
                f"{MOST_VALUES:,} values or {MOST_CHARACTERS:,} characters."
            )


def parse(text: str | bytes) -> Any:
    if len(text) > MOST_BYTES:
        raise OntologyError(f"An ontology file may be up to {MOST_BYTES // 10**6} MB.")
    builder = _Builder(yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    try:
        documents = [
            builder.build(event, 0) for event in builder.events if isinstance(event, yaml.NodeEvent)
        ]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise OntologyError(
            f"Line {line} is not valid YAML: {error.problem}. Indent with spaces, and put text "
            "that holds ': ' in quotes."
        ) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise OntologyError("The file is not YAML text. Save it as UTF-8.") from error
    documents = [document for document in documents if document is not None]
    if len(documents) > 1:
        raise OntologyError("The file holds several YAML documents. Keep one.")
    return documents[0] if documents else None


def dump(document: object, *, flow: bool = False) -> str:
    """With `flow`, in brackets, which need no indenting."""
    return yaml.safe_dump(
        document, sort_keys=False, allow_unicode=True, width=100, default_flow_style=flow
    )
