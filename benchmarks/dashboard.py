"""The dashboard's pages, tables and plots, and a labeller's own pages, once the figures are in.

By default at a tenth of full scale; `--full` is full scale, and takes some minutes to build.
"""

import argparse
import tempfile
from pathlib import Path

from sqlalchemy import func, select

from app.accounts import credentials
from app.accounts.models import Kind
from app.core import db, jobs
from app.projects import members, projects
from app.quality.dashboard import charts, store
from app.reading.models import Read
from benchmarks.programme import PROJECT, Programme, build
from benchmarks.timing import Row, print_table, time_call
from benchmarks.workload import CASES


def measure(programme: Programme) -> list[Row]:
    app = programme.open()
    with app.app_context():
        project = projects.find(PROJECT)
        most = select(Read.member_id).group_by(Read.member_id).order_by(func.count().desc())
        busiest = members.by_id(project, db.session().scalar(most.limit(1)))
        pages = ["", "/readers", f"/readers/{busiest.id}", "/findings"]
        pages += [f"/plots/{name}.svg?member={busiest.id}" for name in charts.CHARTS]
        paths = [f"/projects/{PROJECT}/dashboard{page}" for page in pages]
        paths += [
            f"/api/v1/projects/{PROJECT}/dashboard/{each}?format=csv" for each in store.TABLES
        ]
        visits = {
            credentials.issue(members.find(project, "manager").user, Kind.SESSION): paths,
            credentials.issue(busiest.user, Kind.SESSION): [f"/projects/{PROJECT}/my-work"],
        }
        job = time_call(lambda: jobs.run_here(store.KIND, project.id, lambda *_: None))
    rows = [Row("The job that works out the figures: CPU", job.cpu, "s")]
    for secret, paths in visits.items():
        client = app.test_client()
        with client.session_transaction() as session:
            session["_user_id"] = secret
        for path in paths:
            if (status := client.get(path).status_code) != 200:
                raise RuntimeError(f"{path} answered {status}.")
            cpu = 1000 * time_call(lambda c=client, p=path: c.get(p), repeats=3).cpu
            rows.append(Row(f"{path}: CPU", cpu, "ms", None, "300 ms", cpu < 300))
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--folder", type=Path, help="Keep the programme here, or reuse it.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        made = build(options.folder or Path(temporary), CASES if options.full else CASES // 10)
        print_table("The dashboard", measure(made))
