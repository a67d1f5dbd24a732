"""A project to test against, with short ways to fill it."""

import contextvars
from datetime import timedelta
from itertools import count

from flask.testing import FlaskClient
from sqlalchemy import select, update

from app.accounts import credentials, users
from app.accounts.models import Kind
from app.cases import cases
from app.core import db, jobs
from app.core.access import Role
from app.core.columns import now
from app.core.models import Job, JobState
from app.projects import members, projects
from app.reading import reads
from app.work import leases, tasks
from app.work import models as work
from tests.dicom_files import small_volume


def refresh():
    """Let the test's own session see what requests, commands and jobs have committed."""
    db.session().rollback()
    db.session().expire_all()


class Client(FlaskClient):
    """Each request has a context and a database session of its own, as on a real server."""

    def open(self, *args, **kwargs):
        kwargs.setdefault("buffered", True)
        response = contextvars.Context().run(super().open, *args, **kwargs)
        if contextvars.copy_context():
            refresh()
        return response


class World:
    def __init__(self, app, ontology=None, name="head", project=None):
        self.app, self.name = app, name
        self.project = project or projects.create(name, ontology)
        self.pages = f"/projects/{name}"
        self.api = f"/api/v1/projects/{name}"
        self._numbers = count(101 if project else 1)

    def member(self, *roles, name=None, qualified=True):
        """A new user with these roles. A labeller's gate is waived, unless `qualified` is off."""
        user = users.add(name or f"{self.project.name}-{roles[0]}-{next(self._numbers)}")
        for role in map(Role, roles):
            waiver = "test" if qualified and role == Role.LABELLER else None
            member = members.add(self.project, user, role, waive_gate=waiver, exception="test")
        return member

    def client(self, member):
        """Signed in as the member, for pages and the API, with the CSRF token sent for it."""
        client = Client(self.app, self.app.response_class)
        with client.session_transaction() as session:
            session.update(self.session_of(member), csrf_token="token")
        client.environ_base["HTTP_X_CSRFTOKEN"] = self._signed("token")
        return client

    def session_of(self, member):
        return {"_user_id": credentials.issue(member.user, Kind.SESSION), "_fresh": True}

    def _signed(self, token):
        from itsdangerous import URLSafeTimedSerializer

        return URLSafeTimedSerializer(self.app.secret_key, salt="wtf-csrf-token").dumps(token)

    def case(self, volume=None, **fields):
        """A ready case. Takes `patient` (a source id) and any column of `Case`."""
        return cases.add(self.project, volume or small_volume(next(self._numbers)), **fields)

    def read(self, member, case, findings=(), **details):
        """A live read of this very case, on a larger panel if need be."""
        with db.writing():
            given = leases.claim(tasks.of(case, work.Kind.PANEL), member, by_manager=True)
            return reads.submit(given, findings, **details)

    def run_jobs(self):
        """Do every queued job, as a worker would, without waiting out its delay."""
        queued = select(Job.id).filter_by(state=JobState.QUEUED).order_by(Job.id)
        refresh()
        while job_id := db.session().scalar(queued):
            with self.app.app_context():
                jobs.run(job_id)
            refresh()


def expire_leases():
    with db.writing() as session:
        past = now() - timedelta(seconds=1)
        session.execute(update(work.Assignment).filter_by(state="open").values(expires_at=past))
