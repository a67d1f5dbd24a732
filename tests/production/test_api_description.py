"""The OpenAPI description is valid, and Schemathesis holds the API's answers to it.

A tour of the demo makes each operation succeed. Then each gets fitting and unfitting input at the
address that the tour used, from the same caller, so that the input reaches the code behind the
guard.
"""

import json
import os
import re
from contextlib import ExitStack
from itertools import product
from typing import Any

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from app.core.api import PREFIX
from tests.databases import DATABASES, opened, postgresql_database
from tests.production.api_tour import Tour

EXAMPLES = int(os.environ.get("RADQUORUM_TEST_API_EXAMPLES", 3))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
#: It needs a PACS, and tests/app/cases/test_pacs.py has one.
NOT_TOURED = {"POST /api/v1/projects/{project}/imports/pacs"} | {
    # These need a model that has been trained, which `tests/app/assistance` has.
    f"{method} /api/v1/projects/{{project}}/models/{{name}}/{path}"
    for method, paths in (("GET", "card.html curves.svg weights.zip"), ("POST", "predictions"))
    for path in paths.split()
}
#: Where open assignments come from. The tour has finished its own.
QUEUES = {
    "labeller": ("next", "localisation/next"),
    "adjudicator": ("adjudication/next", "localisation/disputes/next"),
    "rater": ("rate/second/next",),
}


@pytest.fixture
def served(command, demo, tmp_path):
    """The demo, on the stricter database if there is one."""
    command(demo, "backup", tmp_path / "backup")
    with ExitStack() as stack:
        url = stack.enter_context(postgresql_database()) if "postgresql" in DATABASES else ""
        target = {"RADQUORUM_HOME": tmp_path / "home", "RADQUORUM_DATABASE_URL": url}
        command(target, "restore", tmp_path / "backup")
        yield stack.enter_context(opened(tmp_path / "home", url))


def load(app):
    schema = schemathesis.openapi.from_wsgi(f"{PREFIX}/openapi.json", app)
    schema.config.generation.update(with_security_parameters=False)
    return schema


def test_the_description_is_valid_and_complete(app):
    (schema := load(app)).validate()
    text, named = json.dumps(schema.raw_schema), schema.raw_schema["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', text)) <= named.keys()
    assert text.count('"$ref": "') == text.count('"$ref": "#/components/schemas/')
    assert [name for name in named if "__" in name] == [], "Two types have one name."
    ids = re.findall(r'"operationId": "(\w+)"', text)
    assert len(ids) == len(set(ids))
    assert '"summary": ""' not in text


def test_every_operation_is_typed_and_takes_nothing_unknown(app):
    rules = [rule for rule in app.url_map.iter_rules() if rule.rule.startswith(f"{PREFIX}/")]
    operations = {rule.endpoint: app.view_functions[rule.endpoint].operation for rule in rules}
    assert [name for name, each in operations.items() if each.output is Any] == []
    lenient = {
        model.__name__
        for each in operations.values()
        for model in each.inputs.values()
        if model.model_config.get("extra") != "forbid"
    }
    # A section refuses a setting that it does not know, and a draft is its writer's own.
    assert lenient == {"SettingValues", "Draft"}


def with_ending(value, ending):
    if isinstance(value, dict):
        return {key: with_ending(inner, ending) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_ending(inner, ending) for inner in value]
    return value + ending if isinstance(value, str) else value


def bodies(case):
    """As generated, and with text that JSON can carry and a database cannot, which is too rare."""
    endings = ("\0", "\ud800") if case.media_type == "application/json" else ()
    variants = (with_ending(case.body, ending) for ending in endings)
    return [*(json.dumps(each).encode() for each in variants if each != case.body), case.body]


def open_assignments(tour, caller):
    (queues,) = (queues for name, queues in QUEUES.items() if getattr(tour, name) is caller)
    for queue in queues:
        answer = caller.client.post(f"{PREFIX}/projects/demo/{queue}", headers=caller.headers)
        if answer.status_code == 200:
            yield {"assignment": answer.json["assignment"]}


def test_every_answer_fits_the_description(served, tmp_path):
    schema, addresses = load(served), served.url_map.bind("")
    operations = {each.ok().label: each.ok() for each in schema.get_all_operations()}
    reached = {}

    def heard(caller, response):
        method, path = response.request.method, response.request.path
        rule, values = addresses.match(path, method, return_rule=True)
        operation = operations[method + " " + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)]
        operation.Case(path_parameters=values).validate_response(response, checks=CHECKS)
        unknown = caller.client.open(f"{path}?colour=red", method=method, headers=caller.headers)
        assert (unknown.status_code, "colour" in unknown.text) == (422, True), operation.label
        reached.setdefault(operation.label, (caller, values))

    (tour := Tour(served, tmp_path / "study", heard)).make()
    assert operations.keys() - reached.keys() == NOT_TOURED

    def exercise(operation):
        caller, toured = reached.get(operation.label, (tour.manager, {"project": "demo"}))
        fresh = open_assignments(tour, caller) if "assignment" in toured else ()
        real = [toured, *(toured | each for each in fresh)]

        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
        def attempt(case):
            made_up = case.path_parameters or {}
            case.path_parameters = made_up | {"project": "demo"}
            case.call_and_validate(headers=caller.headers, checks=CHECKS)
            for body, values in product(bodies(case), real):
                case.body, case.path_parameters = body, made_up | values
                case.call_and_validate(headers=caller.headers, checks=CHECKS)

        attempt()

    for label in sorted(operations, key=lambda label: label.startswith("DELETE")):
        exercise(operations[label])
