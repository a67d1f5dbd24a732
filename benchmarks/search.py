"""Searches at full scale. The target is 300 ms for any, on the Cases page and in the API.

    python -m benchmarks.search FOLDER [--cases N] [--postgresql URL]

The programme is built in the folder, or used if it is there. This adds sites, scanners, fields and
a reserve to it, so give it a folder of its own.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from sqlalchemy import Text, case, cast, func, insert, literal, select, update

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases import fields
from app.cases.field_models import FieldValue
from app.cases.field_models import Kind as FieldKind
from app.cases.models import Case, Patient, Split
from app.core import db
from app.projects import projects
from app.projects.models import Member
from app.reading.models import Read
from app.search import labels
from app.search.models import LabelIndex
from benchmarks.programme import PROJECT, build

TARGET_MS, REPEATS = 300, 5
#: Reads that the index is taken not to have seen: five minutes of 143 labellers at 90 s a case.
BEHIND = 480
SEARCHES = (
    "",
    "page=200",
    "finding={rare}",
    "finding={common}&site=Site 1",
    "finding={common}&min_score=0.3&max_score=0.7&order=doubt",
    "finding={common}&label=any&order=score",
    "finding=group_0&finding=group_1&finding=group_2&without=group_3",
    "finding={common}&source=decision",
    "contested=true",
    "split=train",
    "reserved=true",
    "scanner=Scanner 3&sex=F&min_age=40&max_age=70&max_thickness=1.5",
    "reader={reader}",
    "mask=waiting",
    "mask=none&finding=leaf_0",
    "field=setting=emergency&field=gcs<=12",
    "find=unread-7",
    # Everything at once, with each part leaving as many cases as it can.
    "finding={common}&label=any&order=score&split=train&reserved=false&site=Site 1&site=Site 2"
    "&min_age=18&reader={reader}&mask=none&field=setting=emergency&field=gcs>=4",
)


def describe(project) -> None:
    """Twelve sites, twenty scanners, two fields, and a fifth of the patients in reserve."""
    if fields.of(project):
        return
    fields.keep(project, ["setting", "gcs"])
    gcs, setting = fields.of(project)
    varied = {
        "site": "Site " + cast(Case.id % 12, Text),
        "scanner": "Scanner " + cast(Case.id // 12 % 20, Text),
        "sex": case((Case.id % 7 < 3, "F"), else_="M"),
        "thickness": 0.5 + Case.id % 11 * 0.25,
    }
    with db.writing() as session:
        run = session.connection().execute
        run(update(Case).values(varied))
        run(update(Patient).where(Patient.id % 5 == 0).values(split=Split.TEST))
        gcs.kind, setting.kind = FieldKind.NUMBER, FieldKind.CATEGORY
        for field, column, value in (
            (gcs, "number", 3 + Case.id % 13),
            (setting, "text", case((Case.id % 17 < 12, "emergency"), else_="outpatient")),
        ):
            rows = select(Case.id, literal(field.id), value)
            run(insert(FieldValue).from_select(["case_id", "field_id", column], rows))


def index(project) -> None:
    began = time.process_time()
    if not db.count(select(LabelIndex)):
        labels.store(project)
        size = db.session().scalar(select(func.sum(func.length(LabelIndex.data))))
        print(f"Indexed in {time.process_time() - began:.1f} CPU s: {size / 1e6:.0f} MB")
    with db.writing() as session:
        # Imported reads come case by case, so four times as many touch as many cases as live ones.
        newest = session.scalar(select(func.max(Read.id)))
        session.connection().execute(update(LabelIndex).values(last_read=newest - 4 * BEHIND))


def measure(client, address: str) -> tuple[float, float, object]:
    """The median CPU and wall times in ms, after one call that warms the caches."""
    times = []
    for _ in range(REPEATS + 1):
        began = time.process_time(), time.perf_counter()
        answer = client.get(address)
        times.append((time.process_time() - began[0], time.perf_counter() - began[1]))
        assert answer.status_code == 200, answer.text
    cpu, wall = (1000 * statistics.median(each) for each in zip(*times[1:], strict=True))
    return cpu, wall, answer.get_json(silent=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=215_332)
    parser.add_argument("--postgresql", default="", metavar="URL", help="An empty database.")
    options = parser.parse_args()
    app = build(options.folder, options.cases, options.postgresql).open()
    with app.app_context():
        project = projects.find(PROJECT)
        describe(project)
        index(project)
        busiest = select(Member.pseudonym).join(Read, Read.member_id == Member.id)
        busiest = busiest.group_by(Member.pseudonym).order_by(func.count().desc())
        names = {"reader": db.session().scalar(busiest), "rare": "leaf_1", "common": "group_0"}
        signed_in = credentials.issue(users.find("analyst"), Kind.SESSION)
    client, slowest = app.test_client(), 0.0
    with client.session_transaction() as session:
        session.update(_user_id=signed_in, _fresh=True)
    print("  cases   API: CPU, wall   page: CPU, wall (ms)")
    for search in (each.format(**names) for each in SEARCHES):
        address = f"/projects/{PROJECT}/cases?{search}"
        *api, answer = measure(client, f"/api/v1{address}")
        *page, _ = measure(client, address)
        slowest = max(slowest, api[1], page[1])
        print(f"{answer['total']:7,}", *(f"{ms:8.0f}" for ms in (*api, *page)), "", search)
    print(f"The slowest took {slowest:.0f} ms, against a target of {TARGET_MS}.")
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
