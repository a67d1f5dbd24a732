"""Figures for Prometheus. No label names a project, a person or a case.

prometheus_client decides at its import whether processes share their counts, so this module is
imported at the first request, after the server has said where to share them.
"""

import os
from collections.abc import Iterator
from datetime import UTC

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from app.core import db
from app.core.columns import now
from app.core.models import AuditEvent, Job, JobState
from app.operations import health
from app.reading.models import Read

REQUESTS = Histogram(
    "radquorum_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.3, 1, 3, 10),
    registry=None,
)


def _from_database() -> Iterator[Gauge]:
    session = db.session()
    yield Gauge("radquorum_workers", "Workers heard from in the last minute.", health.workers())
    jobs = Gauge("radquorum_jobs", "Jobs that are not done or cancelled.", labels=["kind", "state"])
    open_states = [state for state in JobState if state != JobState.DONE]
    counts = select(Job.kind, Job.state, func.count()).where(Job.state.in_(open_states))
    counts = counts.where(Job.cancelled_by.is_(None))
    for kind, state, number in session.execute(counts.group_by(Job.kind, Job.state)):
        jobs.add_metric([kind, state], number)
    yield jobs
    oldest = session.scalar(select(func.min(Job.created_at)).filter_by(state=JobState.QUEUED))
    wait = (now() - oldest).total_seconds() if oldest else 0
    yield Gauge("radquorum_job_wait_seconds", "Age of the oldest queued job.", wait)
    last_read = session.scalar(select(func.max(Read.id))) or 0
    yield Gauge("radquorum_last_read_id", "Rises by one with each read.", last_read)
    backups = select(AuditEvent.at).filter_by(
        project_id=None, subject="installation", action="backup.made"
    )
    last = session.scalar(backups.order_by(AuditEvent.id.desc()).limit(1))
    finished = last.astimezone(UTC).timestamp() if last else 0
    yield Gauge("radquorum_last_backup_timestamp_seconds", "When a backup last ended.", finished)


class _State(Collector):
    def collect(self) -> Iterator[Gauge]:
        parts = health.parts()
        up = Gauge("radquorum_up", "Whether a part is answering.", labels=["part"])
        for part, is_up in parts.items():
            up.add_metric([part], is_up)
        yield up
        yield Gauge("radquorum_disk_free_bytes", "Free space on this machine.", health.free_bytes())
        if parts["database"]:
            yield from _from_database()


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_State())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(REQUESTS)
    return generate_latest(registry)
