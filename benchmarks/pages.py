"""Every page of a project that needs no further argument, as each role that may see it."""

import time
from http.client import HTTPConnection

import numpy as np

from app.accounts import credentials
from app.accounts.models import Kind
from benchmarks.programme import PROJECT, Programme
from benchmarks.timing import Row

REPEATS, SHOWN = 20, 6


def slowest(programme: Programme) -> list[Row]:
    app, cookies = programme.open(), {}
    paths = [
        rule.rule.replace("<project>", PROJECT)
        for rule in app.url_map.iter_rules()
        if "GET" in rule.methods and rule.arguments == {"project"}
        if rule.rule.startswith("/projects") and "." not in rule.rule
    ]
    with app.app_context():
        for role, (token, *_) in programme.tokens.items():
            session = {
                "_user_id": credentials.issue(credentials.holder(token, Kind.TOKEN), Kind.SESSION)
            }
            value = app.session_interface.get_signing_serializer(app).dumps(session)
            cookies[role] = f"{app.config['SESSION_COOKIE_NAME']}={value}"
    rows = []
    with programme.serve("--no-worker", "--processes", "1") as (port, _):
        connection = HTTPConnection("127.0.0.1", port)

        def fetch(path: str, role: str) -> tuple[int, float]:
            began = time.perf_counter()
            connection.request("GET", path, headers={"Cookie": cookies[role]})
            response = connection.getresponse()
            response.read()
            if response.status >= 500:
                raise RuntimeError(f"{path} failed for the {role}.")
            return response.status, 1000 * (time.perf_counter() - began)

        for path, role in ((path, role) for path in paths for role in cookies):
            if fetch(path, role)[0] == 200:
                p95 = np.percentile([fetch(path, role)[1] for _ in range(REPEATS)], 95)
                rows.append(Row(f"{path} as {role}: p95", p95, "ms", None, "300 ms", p95 < 300))
    rows.sort(key=lambda row: -row.figure)
    return [*rows[:SHOWN], Row("Pages and roles measured", len(rows))]
