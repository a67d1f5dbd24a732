"""Schemathesis sends each operation of the OpenAPI description fitting and unfitting input.

Addresses name things that exist in the demo, and each call is made by someone who may make it, so
that the input reaches the code behind the guard.
"""

import json
import os
from collections import Counter
from contextlib import ExitStack

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from sqlalchemy import select

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases.models import Case
from app.core import db
from app.core.access import Role
from app.reading.models import Read
from app.releases.models import Release
from tests.databases import DATABASES, opened, postgresql_database
from tests.localising import BLEED

EXAMPLES = int(os.environ.get("RADQUORUM_TEST_API_EXAMPLES", 3))
# Who takes work from where. An operation on an assignment is tried on one of each.
QUEUES = (
    (Role.LABELLER, "next"),
    (Role.LABELLER, "localisation/next"),
    (Role.ADJUDICATOR, "adjudication/next?queue=contested"),
    (Role.ADJUDICATOR, "localisation/disputes/next"),
)


@pytest.fixture
def served(command, demo, tmp_path):
    """The demo, on the stricter database if there is one."""
    command(demo, "backup", tmp_path / "backup")
    with ExitStack() as stack:
        url = stack.enter_context(postgresql_database()) if "postgresql" in DATABASES else ""
        target = {"RADQUORUM_HOME": tmp_path / "home", "RADQUORUM_DATABASE_URL": url}
        command(target, "restore", tmp_path / "backup")
        yield stack.enter_context(opened(tmp_path / "home", url))


def callers(app):
    """Each role's header, and real values for the parameters of an address."""
    with app.app_context():
        with db.writing():
            users.find(Role.MANAGER).is_admin = True
        headers = {
            role: {"Authorization": f"Bearer {credentials.issue(users.find(role), Kind.TOKEN)}"}
            for role in Role
        }
        case = db.session().scalar(select(Case).join(Read).order_by(Case.id))
        release = db.session().scalar(select(Release.name))
        values = {"project": "demo", "case": case.name, "series_id": case.primary_series_id}
    values |= {"finding": BLEED, "name": release, "old": release, "file": "labels.csv"}
    return headers, values | {"key": "consensus", "job_id": 1, "number": 1}


def assignments(app, headers):
    for role, queue in QUEUES:
        answer = app.test_client().post(f"/api/v1/projects/demo/{queue}", headers=headers[role])
        if answer.status_code == 200:
            yield role, answer.json.get("targets", [answer.json])[0]["assignment"]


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


def test_no_input_causes_a_server_error(served):
    headers, real = callers(served)
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", served)
    schema.config.generation.update(with_security_parameters=False)
    errors, statuses = {}, Counter()

    def send(case, role, values):
        known = {name: values[name] for name in case.path_parameters or () if name in values}
        case.path_parameters = (case.path_parameters or {}) | known
        response = case.call(headers=headers[role])
        statuses[response.status_code] += 1
        if response.status_code >= 500:
            errors[case.operation.label] = case.formatted_path, case.query, case.body
        return response.status_code

    def exercise(operation):
        if "{assignment}" in operation.path:
            who = [(role, real | {"assignment": id_}) for role, id_ in assignments(served, headers)]
        else:
            who = [(role, real) for role in (Role.MANAGER, *Role)]

        @settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
        def attempt(case):
            send(case, Role.MANAGER, {"project": "demo"})
            for body in bodies(case):
                case.body = body
                any(send(case, role, values) not in (403, 404) for role, values in who)

        attempt()

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
        exercise(operation)
    assert errors == {}
    assert statuses[200] > len(operations) / 2
    assert statuses[422] > len(operations) / 4
