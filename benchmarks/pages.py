"""A project's pages, as each role that may see them."""

import time
from http.client import HTTPConnection

import numpy as np
from sqlalchemy import select

from app.accounts import credentials
from app.accounts.models import Kind
from app.core import db
from app.projects import projects
from app.reading.models import Read
from app.releases import releases
from benchmarks.programme import PROJECT, Programme
from benchmarks.study import NAME
from benchmarks.timing import Row

REPEATS, SHOWN = 20, 6


def _with_arguments() -> list[str]:
    project = projects.find(PROJECT)
    read = db.session().scalars(select(Read).limit(1)).one()
    found = [f"adjudication/{queue}" for queue in ("contested", "test", "audit")]
    found += [f"cases/{read.case.name}", f"consensus/cases/{read.case.name}"]
    found += [f"people/{read.member_id}", f"dashboard/readers/{read.member_id}"]
    found += [f"releases/named/{each.name}" for each in releases.everything(project)[:1]]
    found += [f"{under}/{NAME}" for under in ("evaluation/models", "studies", "rate")]
    return [f"/projects/{PROJECT}/{path}" for path in found]


def slowest(programme: Programme) -> list[Row]:
    app, cookies = programme.open(), {}
    paths = [
        rule.rule.replace("<project>", PROJECT)
        for rule in app.url_map.iter_rules()
        if "GET" in rule.methods and rule.arguments == {"project"}
        if rule.rule.startswith("/projects") and "." not in rule.rule
    ]
    with app.app_context():
        paths += _with_arguments()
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
