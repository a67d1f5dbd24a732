"""The OpenAPI description, from the signatures of the API's views."""

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from types import NoneType
from typing import Any, Union

from flask import Flask, Response
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode
from typing_extensions import TypedDict
from werkzeug.routing import Rule

from app.core.access import May
from app.core.api import Operation, alternatives

_ARGUMENT = re.compile(r"<(?:(\w+):)?(\w+)>")
_BODIES = {"body": "application/json", "form": "multipart/form-data"}
_FILE = {"type": "string", "format": "binary"}


class Refusal(TypedDict):
    """Why a call was refused."""

    message: str
    #: For input that does not fit: by place and then by parameter, what is wrong with it.
    detail: dict[str, dict[str, list[str]]]


def json_type(operation: Operation) -> Any:
    """What it gives as JSON, if anything."""
    kinds = [each for each in alternatives(operation.output) if each not in (NoneType, Response)]
    return Union[tuple(kinds)] if kinds else None  # noqa: UP007


def _types(operation: Operation) -> Iterator[tuple[Any, JsonSchemaMode]]:
    yield from ((model, "validation") for model in operation.inputs.values())
    if output := json_type(operation):
        yield output, "serialization"


class _Schemas:
    def __init__(self, operations: list[Operation]) -> None:
        wanted = {(Refusal, "serialization"): None}
        wanted |= {each: None for operation in operations for each in _types(operation)}
        self.by_type, rest = TypeAdapter.json_schemas(
            [(kind, mode, TypeAdapter(kind)) for kind, mode in wanted],  # type: ignore[misc]
            ref_template="#/components/schemas/{model}",
        )
        self.named: dict[str, Any] = rest["$defs"]

    def json(self, kind: Any) -> dict[str, Any]:
        return {"application/json": {"schema": self.by_type[kind, "serialization"]}}

    def parameters(self, model: Any) -> Iterator[dict[str, Any]]:
        schema = self.named[self.by_type[model, "validation"]["$ref"].rpartition("/")[2]]
        for name, field in schema["properties"].items():
            # An address cannot carry a null: the parameter is left out instead.
            kinds = [each for each in field.get("anyOf", [field]) if each != {"type": "null"}]
            yield {
                "name": name,
                "in": "query",
                "required": name in schema.get("required", ()),
                "description": field.get("description", ""),
                "schema": kinds[0] if len(kinds) == 1 else {"anyOf": kinds},
            }


def _files(kinds: Sequence[str]) -> dict[str, Any]:
    return {kind: {"schema": {} if kind.endswith(("json", "yaml")) else _FILE} for kind in kinds}


def _responses(operation: Operation, schemas: _Schemas) -> dict[str, Any]:
    refusal = {"description": "Refused", "content": schemas.json(Refusal)}
    found: dict[str, Any] = {"4XX": refusal, "503": refusal | {"description": "Try again soon"}}
    if operation.gives:
        found["200"] = {"description": "The file", "content": _files(operation.gives)}
    if output := json_type(operation):
        done = found.setdefault(str(operation.status), {"description": "Done", "content": {}})
        done["content"] |= schemas.json(output)
    if NoneType in alternatives(operation.output):
        found["204"] = {"description": "There is nothing to give"}
    return dict(sorted(found.items()))


def _described(rule: Rule, view: Any, schemas: _Schemas) -> dict[str, Any]:
    operation, (step, _, name) = view.operation, rule.endpoint.partition("_api.")
    summary, _, more = (inspect.getdoc(view) or "").partition("\n\n")
    parameters = [
        {"name": each, "in": "path", "required": True}
        | {"schema": {"type": "integer", "minimum": 0} if kind == "int" else {"type": "string"}}
        for kind, each in _ARGUMENT.findall(rule.rule)
    ]
    found = {
        "operationId": f"{step}_{name}",
        "tags": [step.replace("_", " ").capitalize()],
        "summary": " ".join(summary.split()),
        "description": more,
        "parameters": parameters,
        "responses": _responses(operation, schemas),
        "security": [] if view.permission is May.ANYONE else [{"token": []}],
    }
    content = _files(operation.takes)
    for place, model in operation.inputs.items():
        if place == "query":
            parameters += schemas.parameters(model)
        else:
            content[_BODIES[place]] = {"schema": schemas.by_type[model, "validation"]}
    if content:
        found["requestBody"] = {"required": True, "content": content}
    return found


@lru_cache(1)
def describe(app: Flask) -> dict[str, Any]:
    views: list[tuple[Rule, Any]] = [
        (rule, view)
        for rule in app.url_map.iter_rules()
        if hasattr(view := app.view_functions[rule.endpoint], "operation")
    ]
    schemas = _Schemas([view.operation for _, view in views])
    paths: dict[str, dict[str, Any]] = {}
    for rule, view in views:
        for method in (rule.methods or set()) - {"HEAD", "OPTIONS"}:
            path = paths.setdefault(_ARGUMENT.sub(r"{\2}", rule.rule), {})
            path[method.lower()] = _described(rule, view, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "radquorum", "version": version("radquorum")},
        "paths": dict(sorted(paths.items())),
        "components": {
            "schemas": schemas.named,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
