"""Operations of the JSON API. A view's signature says what it takes and what it gives.

    @api.post("/projects/<project>/things", status=201)
    @allow(May.MANAGE)
    def create(project: Project, body: NewThing) -> ThingRecord:

`query`, `body` and `form` are read from the address, from JSON and from a multipart form. A view
with both `body` and `form` gets the one that was sent. It returns a `TypedDict` or any other type
that Pydantic knows, None for 204, or a `Response` for a file, whose media types go in `gives`.
Those of a body that the view reads itself go in `takes`; its `form` is then only for multipart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partialmethod, wraps
from typing import Annotated, Any, TypeVar, get_origin, get_type_hints

from flask import Blueprint, Response, request, url_for
from pydantic import BaseModel, InstanceOf, ValidationError, WithJsonSchema
from pydantic_core import to_json
from typing_extensions import TypedDict
from werkzeug.datastructures import FileStorage, MultiDict

from app.core.access import View
from app.core.errors import UnfitError
from app.core.models import Job
from radquorum.options import Input, alternatives, faults

PREFIX = "/api/v1"

_Model = TypeVar("_Model", bound=BaseModel)

#: A file in a `form`.
Upload = Annotated[InstanceOf[FileStorage], WithJsonSchema({"type": "string", "format": "binary"})]
#: A time in ISO 8601, in a record that is also stored as JSON. Other records hold a `datetime`.
Moment = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]


class Started(TypedDict):
    """Long work. Its `url` gives its progress, and then its result."""

    job: int
    url: str


def started(job: Job) -> Started:
    return {"job": job.id, "url": url_for("projects_api.job", job_id=job.id)}


def checked(model: type[_Model], values: object, place: str = "json") -> _Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UnfitError(place, dict(faults(model, error))) from None


def _from_lists(model: type[_Model], sent: MultiDict[str, Any], place: str) -> _Model:
    """A name may repeat only for a list. What a form leaves empty counts as not sent."""
    lists = {
        field.alias or name
        for name, field in model.model_fields.items()
        if any(get_origin(each) in (list, tuple) for each in alternatives(field.annotation))
    }
    values = {name: given for name, all_ in sent.lists() if (given := list(filter(None, all_)))}
    values.pop("csrf_token", None)
    if twice := [name for name in values.keys() - lists if len(values[name]) > 1]:
        raise UnfitError(place, {twice[0][:100]: "Give this only once"})
    return checked(model, {k: v if k in lists else v[0] for k, v in values.items()}, place)


def from_query(model: type[_Model]) -> _Model:
    """For a page that takes the same options as an operation."""
    return _from_lists(model, request.args, "query")


def from_form(model: type[_Model]) -> _Model:
    """For a page that takes the same options as an operation."""
    sent = MultiDict([*request.form.items(multi=True), *request.files.items(multi=True)])
    for name in sent:
        if sent.getlist(name) == ["false", "true"]:  # A ticked box, after its hidden field.
            sent[name] = "true"
    return _from_lists(model, sent, "form")


def _from_json(model: type[_Model]) -> _Model:
    try:
        return checked(model, request.get_json(force=True) if request.get_data() else {})
    except RecursionError:
        raise UnfitError("json", {"": "This JSON is nested too deeply."}) from None


_READERS = {"query": from_query, "body": _from_json, "form": from_form}


@dataclass(frozen=True)
class Operation:
    #: By the name of the view's parameter.
    inputs: dict[str, type[BaseModel]]
    output: Any
    status: int
    takes: Sequence[str]
    gives: Sequence[str]

    def read(self) -> dict[str, BaseModel]:
        if "query" not in self.inputs and request.args:
            from_query(Input)
        sent = dict(self.inputs)
        if self.takes and request.mimetype != "multipart/form-data":
            sent.pop("form", None)
        elif "body" in sent and "form" in sent:
            del sent["form" if request.is_json else "body"]
        return {name: _READERS[name](model) for name, model in sent.items()}

    def answer(self, result: Any) -> Any:
        if isinstance(result, Response):
            return result
        if result is None:
            return Response(status=204)
        headers = {"Location": result["url"]} if self.status == 202 else None
        content = to_json(result, inf_nan_mode="null")
        return Response(content, self.status, headers, mimetype="application/json")


class Operations(Blueprint):
    """One step's part of the API."""

    def __init__(self, name: str, module: str) -> None:
        super().__init__(f"{name}_api", module, url_prefix=PREFIX)

    def route(
        self,
        rule: str,
        *,
        status: int = 200,
        takes: Sequence[str] = (),
        gives: Sequence[str] = (),
        **options: Any,
    ) -> Callable[[View], View]:
        def declare(view: View) -> View:
            hints = get_type_hints(view, include_extras=True)
            inputs = {name: alternatives(hints[name])[0] for name in _READERS if name in hints}
            operation = Operation(inputs, hints["return"], status, takes, gives)

            @wraps(view)
            def call(**arguments: Any) -> Any:
                return operation.answer(view(**arguments, **operation.read()))

            vars(call)["operation"] = operation
            self.add_url_rule(rule, view_func=call, **options)
            return view

        return declare

    # Flask's own are typed for views that return a response.
    get = partialmethod(route, methods=["GET"])
    post = partialmethod(route, methods=["POST"])
    put = partialmethod(route, methods=["PUT"])
    patch = partialmethod(route, methods=["PATCH"])
    delete = partialmethod(route, methods=["DELETE"])
