"""Every route, as every kind of caller, against the tables in `allowed/`."""

import re
from pathlib import Path

import pytest
from sqlalchemy import event

from app.accounts import credentials
from app.accounts.models import Kind
from app.core import db
from app.work import leases, tasks
from app.work import models as work
from tests.world import Client, World

ROLES = ["labeller", "adjudicator", "study-reader", "analyst", "manager"]
TWO_ROLES = ["manager+labeller", "manager+study-reader", "analyst+adjudicator"]
MEMBERS = {*ROLES, *TWO_ROLES, "administrator"}
MANAGERS = {"manager", "administrator", "manager+labeller", "manager+study-reader"}
SIGHTED_MANAGERS = {"manager", "administrator"}
GROUPS = {
    "anyone": MEMBERS | {"outsider", "signed-out"},
    "signed-in": MEMBERS | {"outsider"},
    "administrator": {"administrator"},
    "manager-of-any-project": MANAGERS | {"outsider"},
    "member": MEMBERS,
    # The assignment in the address is this caller's.
    "its-holder": {"labeller"},
    "labeller": {"labeller", "manager+labeller"},
    "adjudicator": {"adjudicator", "analyst+adjudicator"},
    "study-reader": {"study-reader", "manager+study-reader"},
    "manager": MANAGERS,
    "data-team": MANAGERS | {"analyst", "analyst+adjudicator"},
    "data-team-or-adjudicator": MANAGERS | {"analyst", "analyst+adjudicator", "adjudicator"},
    # These show answers, so a second role that must stay blind loses them.
    "sighted-manager": SIGHTED_MANAGERS,
    "sighted-data-team": SIGHTED_MANAGERS | {"analyst", "analyst+adjudicator"},
    "curator": SIGHTED_MANAGERS | {"adjudicator", "analyst+adjudicator"},
    "model-team": SIGHTED_MANAGERS | {"analyst"},
}
#: What the guard says. Any other answer comes from the route itself.
REFUSALS = re.compile(
    "Sign in, or send|This needs the role|hidden from you while|Only an administrator may"
    "|Only a manager may make|You are in no project|You have no assignment"
)


def allowed():
    table = {}
    files = sorted(Path(__file__).with_name("allowed").glob("*.txt"))
    for line in (line for file in files for line in file.read_text().splitlines()):
        if line.endswith(":"):
            group = GROUPS[line[:-1]]
        elif line:
            methods, rule = line.split(maxsplit=1)
            for method in methods.split(","):
                assert table.setdefault((method, rule), group) is group
    return table


def routes(app):
    return {
        (method, rule.rule.replace("/projects/<project>", "/~"))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def callers(app, world):
    found = {
        name: world.member(*name.split("+"), name=name.replace("+", "-"))
        for name in MEMBERS - {"administrator"}
    }
    elsewhere = World(app, name="elsewhere")
    found["outsider"] = elsewhere.member(*ROLES)
    found["administrator"] = elsewhere.member("analyst")
    with db.writing():
        found["administrator"].user.is_admin = True
    return found


@pytest.fixture
def address_of(world, callers):
    case = world.case()
    held = leases.claim(tasks.find(case, work.Kind.PANEL), callers["labeller"])
    known = {"case": case.name, "assignment": held.id, "finding": "midline_shift"}

    def value(match):
        kind, _, name = match[1].rpartition(":")
        choice = re.match(r"any\(\W*([\w-]+)", kind)
        return str(choice[1] if choice else known.get(name, 999 if kind == "int" else "none"))

    return lambda rule: re.sub("<(.*?)>", value, rule.replace("/~", world.pages))


def is_refusal(response):
    sent_to_sign_in = response.status_code == 302 and response.location.startswith("/sign-in")
    refused = response.status_code in (401, 403, 404) and REFUSALS.search(response.text)
    return bool(sent_to_sign_in or refused)


def test_the_table_has_every_route_and_no_other(app):
    assert routes(app) ^ allowed().keys() == set()


def test_each_caller_is_let_in_exactly_where_the_table_says(app, world, callers, address_of):
    clients = {name: world.client(member) for name, member in callers.items()}
    clients["signed-out"] = Client(app, app.response_class)
    writes, wrong = [], []

    @event.listens_for(app.extensions["installation"].engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        if re.match(r"(INSERT INTO|UPDATE|DELETE FROM) (?!credentials)", statement):
            writes.append(statement)

    # Reads go first, and signing out last, so that no request spoils a later one.
    in_order = sorted(
        allowed().items(), key=lambda row: (row[0][0] != "GET", "sign-out" in row[0][1])
    )
    for (method, rule), group in in_order:
        for name, client in clients.items():
            writes.clear()
            body = {"json": {}} if rule.startswith("/api") and method != "GET" else {}
            response = client.open(address_of(rule), method=method, **body)
            refused = group is not GROUPS["anyone"] and is_refusal(response)
            if refused == (name in group) or (refused and writes) or response.status_code >= 500:
                wrong.append((method, rule, name, response.status_code))
    assert wrong == []


def test_no_change_is_taken_from_a_browser_without_the_page_s_token(world, callers, address_of):
    clients = {name: world.client(member) for name, member in callers.items()}
    for client in clients.values():
        del client.environ_base["HTTP_X_CSRFTOKEN"]
    for (method, rule), group in allowed().items():
        if method != "GET":
            client = clients[min(group & clients.keys())]
            response = client.open(address_of(rule), method=method)
            assert (response.status_code, "out of date" in response.text) == (403, True), rule


def test_a_token_opens_the_api_and_no_page(app, world, callers):
    token = credentials.issue(callers["manager"].user, Kind.TOKEN)
    client, headers = Client(app, app.response_class), {"Authorization": f"Bearer {token}"}
    assert client.get(f"{world.api}/members", headers=headers).status_code == 200
    assert is_refusal(client.get(f"{world.pages}/people", headers=headers))


def test_a_route_that_declares_nothing_is_closed(app, world):
    app.add_url_rule("/forgotten", "forgotten", lambda: "secret")
    assert world.client(world.member("manager")).get("/forgotten").status_code == 403
