"""Holds every answer of the API, in every test, to the type that its description gives."""

from functools import cache
from types import NoneType

from flask import current_app, request
from pydantic import TypeAdapter

from app.core.api import alternatives
from app.core.openapi import json_type

_adapter = cache(TypeAdapter)


def check(response):
    operation = getattr(current_app.view_functions.get(request.endpoint), "operation", None)
    if operation is None or response.status_code >= 300:
        return response
    if response.status_code == 204:
        assert NoneType in alternatives(operation.output), request.endpoint
    elif response.mimetype not in operation.gives:
        assert response.is_json, f"{request.endpoint} gave {response.mimetype}."
        _adapter(json_type(operation)).validate_json(response.data, strict=True, extra="forbid")
    return response
